"""Each public function on a small input, the usual one, and ten times the usual rows."""

import numpy as np

import crl_core as crl
from benchmarks.library import graph_world, learn
from benchmarks.report import fresh_seed, timed
from crl_core.learners.graphs.rotation import rotate
from crl_core.worlds.pairs import SplinePair
from crl_core.worlds.scenes import Scene, ball_scm, do_values
from crl_core.worlds.scm import Do


def _rotation(times, rng):
    world = SplinePair.draw(rng)
    data = world.sample(int(4_000 * times), rng), world.episodes("cause", int(40 * times), 200, rng)
    return timed(crl.learn_rotation, *(rotate(rows, 1.0) for rows in data))[1]


def _images(times, rng):
    def frames(rows, intervention=None):
        return Scene().render(ball_scm("uniform").sample(int(rows * times), rng, intervention))

    sets = [
        (latent, value, frames(750, Do(latent, value)))
        for latent in range(4)
        for value in do_values(3)
    ]
    return timed(crl.learn_image_latents, frames(3_000), sets)[1]


CALLS = {
    "learn_latents (6, 2)": lambda times, _: learn("dense", 6, 2, int(10_000 * times))[1],
    "learn_latents (10, 3)": lambda times, _: learn("dense", 10, 3, int(10_000 * times))[1],
    "learn_latents (10, 2), supports": lambda times, _: learn(
        "uniform", 10, 2, int(10_000 * times), align="support"
    )[1],
    "learn_image_latents": _images,
    "adaptation_curves": lambda times, _: timed(crl.adaptation_curves, episodes=int(100 * times))[
        1
    ],
    "learn_graph, M = 5, categorical": lambda times, _: graph_world(
        "random", 5, True, int(200 * times), int(10_000 * times)
    )[1],
    "learn_graph, M = 10, categorical": lambda times, _: graph_world(
        "random", 10, True, int(200 * times), int(10_000 * times)
    )[1],
    "learn_graph, M = 10, Gaussian": lambda times, _: graph_world(
        "random", 10, False, int(200 * times), int(10_000 * times)
    )[1],
    "learn_rotation": _rotation,
    "mcc, d = 10": lambda times, rng: timed(crl.mcc, *rng.random((2, int(10_000 * times), 10)))[1],
}


def scaling(report):
    rng = np.random.default_rng(fresh_seed())
    for name, call in CALLS.items():
        call(0.1, rng)  # the first call pays for imports
        for times in (0.1, 1, 10):
            report.note(f"{name}, {times} × the usual rows (s)", call(times, rng))
