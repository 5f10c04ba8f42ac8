"""How well `learn_latents` does behind decoders that are no polynomials."""

import tracemalloc

import numpy as np
import pandas as pd

import crl_core as crl
from benchmarks import latent_worlds
from benchmarks.neural_worlds import FAMILIES, FLAWS, UNTESTABLE, Trial
from benchmarks.report import fresh_seed, timed

RIGHT = 0.97  # the rank correlation that an identified code should have with its latent


def judge(seed, align, flaw="", method="auto"):
    rng = np.random.default_rng(seed)
    trial = Trial(rng, FAMILIES[seed % len(FAMILIES)], int(rng.integers(2, 7)), align, flaw)
    model, seconds = timed(crl.learn_latents, *trial.data(), align=align, method=method)
    score, own = trial.judge(model)
    return {
        "seed": seed,
        "family": trial.family,
        "align": align,
        "flaw": flaw,
        "latents": trial.dim,
        "found": model.latent_dim,
        "degree": model.degree,
        "mcc": score,
        "identified": int(model.identified.sum()),
        "right": int((own[model.identified] >= RIGHT).sum()),
        "seconds": seconds,
    }


def jobs(worlds):
    """Half are sound. The others take the flaws in turn."""
    flaws = [(align, flaw) for align, each in FLAWS.items() for flaw in each]
    sound = [(("do", "perfect")[index % 2], "") for index in range(worlds // 2)]
    broken = [flaws[index % len(flaws)] for index in range(worlds // 2)]
    first = fresh_seed()
    return [(first + index, *job) for index, job in enumerate(sound + broken)]


def summarise(report, table):
    sound = table[table["flaw"] == ""]
    for align, name in (("do", "five do-values"), ("perfect", "perfect interventions")):
        rows = sound[sound["align"] == align]
        report.at_least(f"{name}, {len(rows)} worlds: mean rank MCC", rows["mcc"].mean(), 99)
        report.at_least("  worst", rows["mcc"].min(), 97)
        share = 100 * rows["identified"].sum() / rows["latents"].sum()
        if align == "do":
            report.at_least("  latents identified (%)", share, 80)
        else:
            report.note("  latents identified (%)", share)
    right_size = 100 * (sound["found"] == sound["latents"]).mean()
    report.at_least("number of latents found, in the sound worlds (%)", right_size, 90)
    report.note(f"identified codes in {len(table)} worlds, half broken", table["identified"].sum())
    right = 100 * table["right"].sum() / table["identified"].sum()
    report.at_least(f"  with a rank correlation ≥ {RIGHT} (%)", right, 99)


def accuracy(report):
    summarise(report, pd.DataFrame([judge(*job) for job in jobs(300)]))
    soft = pd.DataFrame([judge(fresh_seed(), "perfect", UNTESTABLE) for _ in range(10)])
    report.note(
        "soft interventions that are given as perfect: identified", soft["identified"].sum()
    )
    report.note("  of which right", soft["right"].sum())


def files(report, folder):
    if folder is None:
        print("  skipped: give the data sets' folder with --data")
        return
    for name in ("tunnel_simulated", "network_mixing"):
        stored = np.load(folder / f"{name}.npz")
        # The learner does not see the rows on which it is scored.
        x, held_out = np.split(stored["baseline"], [-500])
        data, latents = crl.Dataset(x, stored["conditions"]), stored["latents"][-500:]
        model = crl.learn_latents(data, align="perfect", seed=fresh_seed())
        score = crl.mcc(model.encode(held_out), latents, rank=True)
        report.at_least(f"{name}, size not given: rank MCC", score, 98.5)
    _, seconds = timed(crl.learn_latents, data, latent_dim=latents.shape[1], align="perfect")
    report.at_most("network_mixing, size given (s)", seconds, 2.5)


def speed(report):
    rng = np.random.default_rng(fresh_seed())
    data = Trial(rng, "tanh", 2, "do").data()
    crl.learn_latents(*data, method="neural", epochs=1)  # imports torch
    report.at_most("two latents (s)", timed(crl.learn_latents, *data, method="neural")[1], 1.5)
    totals = np.zeros(2)
    for _ in range(40):
        trial = latent_worlds.sound(rng, str(rng.choice(["do", "perfect"])))
        data = trial.data()
        totals += [
            timed(crl.learn_latents, *data, align=trial.align, method=method)[1]
            for method in ("auto", "fast")
        ]
    report.at_most('40 polynomial worlds: time of "auto" ÷ "fast"', totals[0] / totals[1], 1.1)
    for rows, columns in ((10_000, 200), (100_000, 200), (10_000, 2_000), (100_000, 2_000)):
        world = crl.World(
            "a = normal(); b = a + normal(); c = normal()",
            decoder="saturating",
            observation_dim=columns,
        )
        held = [f"{name} = {value}" for name in "abc" for value in (-1.5, 0, 1.5)]
        data = world.sample(rows // 10, held)[0]
        for method in ("neural", "auto"):
            tracemalloc.start()
            seconds = timed(crl.learn_latents, data, method=method)[1]
            what = f"{rows:,} rows × {columns:,} columns, {method}"
            report.note(f"{what} (s)", seconds)
            report.note("  memory beyond the data (MB)", tracemalloc.get_traced_memory()[1] / 1e6)
            tracemalloc.stop()
