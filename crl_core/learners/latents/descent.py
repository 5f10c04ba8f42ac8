"""L-BFGS on a torch loss."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from scipy.optimize import OptimizeResult, minimize

from crl_core.data.arrays import Array


@dataclass(frozen=True)
class Descent:
    path: list[Array]  # the start, then the parameters after each step
    losses: list[float]  # one for each entry of the path


def descend(
    loss: Callable[[torch.Tensor], torch.Tensor],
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
        parameters = torch.tensor(flat.reshape(start.shape), requires_grad=True)
        value = loss(parameters)
        (gradient,) = torch.autograd.grad(value, parameters)
        if not losses:
            losses.append(value.item())
        return value.item(), gradient.numpy().ravel()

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
