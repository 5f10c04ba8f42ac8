"""The one-page examples agree with the library on the same data, and work on any seed."""

import ast
import re
from pathlib import Path

import numpy as np
import pytest
import torch

import crl_core as crl
from crl_core.learners.meta_transfer.factorisations import TableModels
from crl_core.learners.meta_transfer.regret import PAIR, learn_beliefs
from examples import interventional_crl, meta_transfer

SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 4))]


@pytest.fixture(autouse=True)
def seeded_torch():
    with torch.random.fork_rng():
        torch.manual_seed(0)
        yield


def printed_numbers(example, seed, capsys):
    example.main(seed)
    return [float(each) for each in re.findall(r"-?\d+\.\d+", capsys.readouterr().out)]


@pytest.mark.parametrize("example", [interventional_crl, meta_transfer])
def test_an_example_needs_nothing_from_the_library(example):
    nodes = list(ast.walk(ast.parse(Path(example.__file__).read_text("utf-8"))))
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [each.name for node in nodes if isinstance(node, ast.Import) for each in node.names]
    assert {name.partition(".")[0] for name in modules} <= {"itertools", "numpy", "torch"}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.slow
def test_the_interventions_recover_the_latents(seed, capsys):
    before, after = printed_numbers(interventional_crl, seed, capsys)
    assert before < after == 100


def test_the_example_finds_the_librarys_codes_in_the_librarys_world():
    world = crl.World(
        "a = uniform(-1, 1); b = a^2 + uniform(-1, 1); c = a - b + uniform(-1, 1)", degree=2
    )
    data, truth = world.sample(1_000, ["a = 0.5", "b = 0", "c = 1"])
    x, *interventions = (
        torch.tensor(rows.to_numpy()) for rows in (data.baseline, *data.conditions.values())
    )
    mixed = interventional_crl.learn_encoder(x)
    codes = x @ interventional_crl.align(mixed, interventions)

    library = crl.learn_latents(data, latent_dim=3, degree=2).encode(data.baseline)
    assert abs(np.corrcoef(codes.numpy().T, library.T).diagonal(3)).min() > 0.9999
    for each in (x @ mixed, codes):
        score = interventional_crl.mcc(each, torch.tensor(truth.latents))
        assert score == pytest.approx(crl.mcc(each.numpy(), truth.latents))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.slow
def test_the_causal_model_adapts_faster_and_earns_the_belief(seed, capsys):
    causal, anticausal, belief = printed_numbers(meta_transfer, seed, capsys)
    assert causal > anticausal
    assert belief > 0.9


def test_the_example_adapts_as_the_library_does():
    p_b_given_a = meta_transfer.random_distributions(meta_transfer.N)
    joint = meta_transfer.random_distributions(1).T * p_b_given_a
    a, b = meta_transfer.sample(meta_transfer.random_distributions(1), p_b_given_a, 20, 50)
    example = [meta_transfer.adapt(joint, a, b, 0.7), meta_transfer.adapt(joint.T, b, a, 0.7)]

    models, library = TableModels(joint.numpy()[None]), []
    for cells in zip(a.numpy(), b.numpy(), strict=True):
        counts = np.zeros(joint.shape)
        np.add.at(counts, cells, 1)
        batch = models.batch(counts[None])
        library.append(models.log_likelihood(batch)[:, 0])
        models.step(batch, 0.7)
    np.testing.assert_allclose(torch.stack(example).numpy().T, library, rtol=1e-5)


@pytest.mark.parametrize("lead", [-1, 0, 1])
def test_the_example_learns_the_librarys_belief(lead, rng):
    log_likelihoods = rng.normal([lead - 50, -50], 2, (200, 2))
    example = meta_transfer.learn_belief(list(torch.tensor(log_likelihoods)))
    assert example == pytest.approx(learn_beliefs(log_likelihoods, PAIR, 0.01)[-1, 0], abs=1e-4)
