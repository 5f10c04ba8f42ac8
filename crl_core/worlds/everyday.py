"""Small worlds with everyday names, and a room whose lights show a world as a picture."""

from typing import NamedTuple

import numpy as np

from crl_core.data.arrays import Array


class EverydayWorld(NamedTuple):
    label: str  # it names the subject, and must not give the graph away
    equations: str  # the variable to set comes first, and the one to watch second


WORLDS = {
    "house": EverydayWorld(
        "Heating a house",
        "heating = 9 - 0.35*outdoor_temperature + normal(0, 0.8)\n"
        "room_temperature = 6 + heating + 0.8*outdoor_temperature + normal(0, 0.8)\n"
        "outdoor_temperature = normal(10, 5)",
    ),
    "beach": EverydayWorld(
        "A day at the beach",
        "ice_cream = 100 + 20*_sunshine + normal(0, 10)\n"
        "sunburn = 30 + 6*_sunshine + normal(0, 4)\n"
        "_sunshine = normal(0, 1)",
    ),
    "fame": EverydayWorld(
        "Talent, luck and fame",
        "talent = normal(50, 10)\nluck = normal(50, 10)\nfame = talent + luck + normal(0, 5)",
    ),
    "medicine": EverydayWorld(
        "Taking a medicine",
        "medicine = bernoulli(0.1 + 0.8*severe_illness)\n"
        "recovery = bernoulli(0.7 + 0.25*medicine - 0.65*severe_illness)\n"
        "severe_illness = bernoulli(0.5)",
    ),
    "hotel": EverydayWorld(
        "Running a hotel",
        "price = 60 + 0.08*tourists + normal(0, 7)\n"
        "bookings = 80 + 0.15*tourists - 0.9*price + normal(0, 4)\n"
        "tourists = normal(800, 200)\n"
        "breakfasts = 1.5*bookings + normal(0, 12)",
    ),
}
ROOM = "daylight = uniform(0, 10)\nlamplight = 9 - 0.8*daylight + uniform(-1, 1)"

HEIGHT, WIDTH = 16, 24  # of a picture, in pixels
USUAL_LIGHT = 2.0  # a variable at its mean shines as much as this many standard deviations add


def room_picture(latents: Array) -> Array:
    """`(rows, pixels)` from standardised latents. The first is a window, and each other a lamp.

    Light adds up, so every pixel is a weighted sum of all the latents.
    """
    down, across = np.mgrid[:HEIGHT, :WIDTH]
    frame = (across == 5) | (down == 6)
    panes = (abs(across - 5) <= 3) & (abs(down - 6) <= 4) & ~frame
    lights = [np.where(panes, 1, 0.25 * np.exp(-np.hypot(across - 5, down - 8) / 9))]
    lamps = latents.shape[1] - 1
    for centre in np.linspace(10, WIDTH, 2 * lamps + 1)[1::2]:
        aside, spread = abs(across - centre), 1 / lamps
        shade = (down >= 3) & (down <= 6) & (aside <= 0.5 + (down - 2) * 0.7 * spread)
        beam = (down > 6) & (aside <= 0.5 + (down - 1) * 0.55 * spread)
        glow = 0.2 * np.exp(-np.hypot(aside, down - 5) / 7)
        lights.append(np.where(shade, 1, glow + 0.3 * beam))
    weights = np.reshape(lights, (len(lights), -1))
    return np.asarray((latents + USUAL_LIGHT) @ weights / (2 * USUAL_LIGHT))
