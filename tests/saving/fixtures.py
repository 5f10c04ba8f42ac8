"""Writes the model files of the current format, their numbers, and the list of stored fields.

Run `python -m tests.saving.fixtures`. Never rewrite a version that has been released: its files
stand for the ones that users have.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import crl_core as crl
from crl_core.learners.saving.stored_classes import CLASSES, VERSION, stored_fields

FOLDER = Path(__file__).parent
CURRENT = FOLDER / f"version_{VERSION}"
PAIR = "a = uniform(-1, 1); b = a + uniform(-0.7, 0.7)"
SHOP = """
    _season = normal(0, 1)
    price = normal(10, 2)
    sales = round(80 - 3*price + 5*_season + normal(0, 3))
    sunburn = _season + normal(0, 0.5)
    restock = sales + normal(0, 4) > 55
"""


def fields():
    return {name: sorted(stored_fields(kind)) for name, kind in CLASSES.items()}


def frames(positions):
    bar = abs(np.linspace(0, 1, 8) - positions[:, None]) < 0.2
    return np.broadcast_to(255 * bar[:, None, :, None], (len(positions), 8, 8, 1)).astype("uint8")


def models():
    """Each kind of model by name, with some rows to encode or an intervention to predict."""
    rng, world = np.random.default_rng(0), crl.World(PAIR, degree=2, observation_dim=8)
    data, _ = world.sample(300, ["a = 0.8", "b = -1"])
    rows, sizes = data.baseline[:4].to_numpy().tolist(), {"latent_dim": 2, "degree": 2}
    yield "causal", crl.learn_causal_model(data, **sizes), {"x": rows, "do": "z1 = 0.5"}
    noisy, _ = crl.World(PAIR, degree=2, observation_dim=8, noise=0.02).sample(300, ["a = 0.8"])
    yield "polynomial", crl.learn_latents(noisy, method="fast", **sizes), {"x": rows}
    yield "neural", crl.learn_latents(data, method="neural", latent_dim=2), {"x": rows}
    for method in ("paper", "paper_mlp"):
        yield method, crl.learn_latents(data, method=method, epochs=2, **sizes), {"x": rows}
    yield "ica", crl.LEARNERS["ica"](data, latent_dim=2), {"x": rows}
    yield "ivae", crl.LEARNERS["ivae"](data, latent_dim=2, steps=20), {"x": rows}

    shop, _ = crl.World(SHOP).sample(400, ["price = 7", "sunburn = normal(2, 1)"])
    table = shop.to_frame()
    table["restock"] = np.where(table["restock"], "yes", "no")
    shop = crl.Dataset.from_frame(table, condition="condition", baseline="baseline")
    graph = crl.learn_graph(shop, history=True)
    yield "graph", graph, {"do": "price = 12"}
    yield "graph_without_rows", graph.without_rows(), {}

    sets = [(0, value, frames(np.full(5, value))) for value in (0.2, 0.4, 0.6, 0.8)]
    images = crl.learn_image_latents(frames(rng.uniform(0.2, 0.8, 60)), sets)
    yield "images", images, {"x": frames(np.array([0.3, 0.7])).tolist()}
    pair, _ = crl.World(PAIR).sample(200, ["a = a + 1", "a = a - 1", "a = 2*a"])
    yield "rotation", crl.learn_rotation(pair), {"x": [[0.1, 0.5], [-1.0, 2.0]]}


def answers(model, asked):
    """What a user would read from this model, as flat lists."""
    found = {}
    if "x" in asked:
        x = np.array(asked["x"])
        found["codes"] = model.encode(x.astype("uint8") if x.ndim == 4 else x)
        if hasattr(model, "decode"):
            found["decoded"] = model.decode(found["codes"])
    if "do" in asked:
        found["predicted"] = model.effects(asked["do"])["change"]
    for name in ("identified", "adjacency", "confirmed", "beliefs", "loadings"):
        if isinstance(value := getattr(model, name, None), np.ndarray | pd.DataFrame):
            found[name] = value
    if hasattr(model, "checks"):
        found["checks"] = model.checks
    if hasattr(model, "edges"):
        found["edges"] = model.edges()[["cause", "effect", "status"]]
    return {name: np.asarray(value).ravel().tolist() for name, value in found.items()}


def main():
    expected = {}
    CURRENT.mkdir(exist_ok=True)
    for name, model, asked in models():
        crl.save(model, CURRENT / f"{name}.crl")
        expected[name] = {"asked": asked, "answers": answers(model, asked)}
    for file, entries in {"expected.json": expected, "fields.json": fields()}.items():
        lines = (f"{json.dumps(name)}: {json.dumps(each)}" for name, each in entries.items())
        (CURRENT / file).write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
