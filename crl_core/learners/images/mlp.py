"""Trains the image learner's MLP, which has one output, or head, for each latent."""

import numpy as np
lazy import torch

from crl_core.data.arrays import Array, Rng
from crl_core.learners.networks import WIDTH, FrozenMlp, Mlp, OneCycleAdam, as_tensor
from crl_core.threads import using_torch

BATCH = 32  # frames for each latent
STEPS = 750


@using_torch()
def train_heads(inputs: list[Array], targets: list[Array], rng: Rng) -> FrozenMlp:
    """Each head regresses on its own latent's do-values, and ignores the other data sets."""
    heads = Mlp.random([inputs[0].shape[1], WIDTH, WIDTH, len(inputs)], rng)
    optimiser, sizes = OneCycleAdam([heads], STEPS), np.array([[len(part)] for part in targets])
    x, y = (as_tensor(np.concatenate(parts)) for parts in (inputs, targets))
    batches = sizes.cumsum(axis=0) - sizes + rng.integers(sizes, size=(STEPS, len(sizes), BATCH))
    own_head = torch.arange(len(inputs)).repeat_interleave(BATCH)[:, None]
    for rows in torch.from_numpy(batches.reshape(STEPS, -1)):
        outputs = heads(x.index_select(0, rows)).gather(1, own_head)
        optimiser.step(torch.nn.functional.mse_loss(outputs, y[rows, None]))
    return heads.frozen()
