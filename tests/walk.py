"""What both random walks through the app share. Set WALK to the number of actions in each."""

import os

WORLDS = [
    "a = uniform(0, 1)\nb = a + uniform(0, 1)",
    "x = uniform(0, 1)\ny = x + uniform(0, 1)",
    "rain = uniform(0, 2)\nsoil = rain^2 + uniform(0, 2)\ncrop = normal(8 - soil, 1)",
    "b = normal()\na = b + normal()\n_h = normal()\nc = _h + a\nd = _h + normal()",
    "coin = bernoulli(0.5)\nwin = choice(0, 1, 2) + coin",
    "only = uniform(0, 1)",
    "x = normal(300, 30)\nb = exp(x)",
    "a = b +",
    "",
]
INTERVENTIONS = ["a = 0.5", "x = 1\ny = 1", "rain = 1; soil = 2", "b = b + 1", "nobody = 1", ""]


def length(usual):
    return int(os.environ.get("WALK", usual))
