"""Records an encoder's codes for some rows while it trains. It does not train on those rows."""

from dataclasses import dataclass, field
from typing import NamedTuple

from crl_core.data.arrays import Array

SPACING = 1.3  # the ratio of one recorded step to the last, since training slows down


class Snapshot(NamedTuple):
    step: int
    loss: float
    codes: Array


@dataclass
class TrainingRecorder:
    x: Array
    snapshots: list[Snapshot] = field(default_factory=list)  # of the current run, or the one kept

    def is_due(self, step: int) -> bool:
        return step == 0 or step >= SPACING * self.snapshots[-1].step

    def record(self, step: int, loss: float, codes: Array) -> None:
        """Add a snapshot. Step 0 begins a new run, and drops the snapshots of the last one."""
        earlier = self.snapshots if step else []
        self.snapshots = [*earlier, Snapshot(step, loss, codes)]
