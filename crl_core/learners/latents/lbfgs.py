"""Minimises a loss with L-BFGS. The gradient comes from torch, or is written out in NumPy."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import OptimizeResult, minimize
lazy import torch

from crl_core.data.arrays import Array


@dataclass(frozen=True)
class Descent:
    path: list[Array]  # the start, then the parameters after each step
    losses: list[float]  # one for each entry of the path


type Objective = Callable[[Array], tuple[float, Array]]  # parameters → the loss and its gradient


def by_autograd(loss: Callable[[torch.Tensor], torch.Tensor]) -> Objective:
    """Add the gradient to a torch loss. Evaluate the result inside `using_torch`."""

    def objective(values: Array) -> tuple[float, Array]:
        parameters = torch.tensor(values, requires_grad=True)
        value = loss(parameters)
        return value.item(), torch.autograd.grad(value, parameters)[0].numpy()

    return objective


def descend(
    objective: Objective,
    start: Array,
    *,
    steps: int,
    good_enough: float = -np.inf,
    done: Callable[[list[float]], bool] = lambda _: False,
) -> Descent:
    """Minimise until the loss is `good_enough`, `done(losses)` holds, or the steps run out."""
    path: list[Array] = [start]
    losses: list[float] = []

    def value_and_gradient(flat: Array) -> tuple[float, Array]:
        value, gradient = objective(flat.reshape(start.shape))
        if not losses:
            losses.append(value)
        return value, gradient.ravel()

    def record(intermediate_result: OptimizeResult) -> None:
        path.append(intermediate_result.x.reshape(start.shape).copy())
        losses.append(float(intermediate_result.fun))
        if losses[-1] <= good_enough or done(losses):
            raise StopIteration

    # SciPy's L-BFGS, because the first use of torch.optim costs a second of imports.
    minimize(
        value_and_gradient,
        start.ravel(),
        jac=True,
        method="L-BFGS-B",
        callback=record,
        options={"maxiter": steps, "ftol": 0.0, "gtol": 1e-12, "maxls": 10},
    )
    return Descent(path, losses)
