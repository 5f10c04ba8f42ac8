"""Records what an encoder makes of some rows while it trains. They have no say in the training."""

from dataclasses import dataclass, field
from typing import NamedTuple

from crl_core.data.arrays import Array

SPACING = 1.3  # between the steps that are recorded


class Snapshot(NamedTuple):
    step: int
    loss: float
    codes: Array


@dataclass
class TrainingRecorder:
    x: Array
    shots: list[Snapshot] = field(
        default_factory=list
    )  # of the start that is under way, or was kept

    def wants(self, step: int) -> bool:
        return not step or step >= SPACING * self.shots[-1].step

    def take(self, step: int, loss: float, codes: Array) -> None:
        self.shots = [*(self.shots if step else []), Snapshot(step, loss, codes)]
