"""Follows a grid on the latents through the training, and then through each alignment."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import polar

from crl_core.configs.identify import IdentifyConfig
from crl_core.data.arrays import Array
from crl_core.data.dataset import Dataset
from crl_core.data.principal_components import whitener
from crl_core.evaluation.result import Tables
from crl_core.evaluation.scores import affine_r2
from crl_core.experiments.base import experiment_of
from crl_core.experiments.identify.experiment import IdentifyExperiment
from crl_core.experiments.identify.result import IdentifyResult
from crl_core.learners.latents.learn import LatentLearner
from crl_core.learners.latents.model import LatentModel
from crl_core.learners.latents.training_recorder import TrainingRecorder
from crl_core.worlds.truth import Truth

ROWS = 300  # held-out rows, on which each frame is whitened and scored


class TrainingFrame(NamedTuple):
    step: int
    loss: float
    r2: float  # of the latents on an affine map of the code, on held-out rows
    grid: Array  # (lines, points, dim), in the whitened code


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class WatchResult(IdentifyResult):
    frames: list[TrainingFrame]  # the last is the trained encoder's

    def numbers(self) -> dict[str, float]:
        return super().numbers() | {"r2_at_start": self.frames[0].r2, "steps": self.frames[-1].step}

    def _tables(self) -> Tables:
        steps = pd.DataFrame([frame[:3] for frame in self.frames], columns=["step", "loss", "r2"])
        return super()._tables() | {"steps": steps}


@experiment_of(IdentifyConfig, "watch")
class WatchExperiment(IdentifyExperiment):
    def conflict(self) -> str | None:
        if self.config.method == "auto":
            return "This view follows one model as it trains. Choose another training method."
        if not self.config.two_stages:
            return "This view cannot show how a baseline trains. Choose another training method."
        return super().conflict()

    def learner(self) -> LatentLearner:
        latents = np.vstack([self._rows_shown, self._grid.reshape(-1, self.config.dim)])
        return replace(super().learner(), recorder=TrainingRecorder(self.world.observe(latents)))

    @cached_property
    def _rows_shown(self) -> Array:
        return self.held_out(self.world).latents[:ROWS]

    def score(
        self, learner: LatentLearner, model: LatentModel, data: Dataset, truth: Truth
    ) -> WatchResult:
        found, dim = super().score(learner, model, data, truth), self.config.dim
        assert learner.trainer
        recorder = learner.trainer.recorder
        assert recorder
        final = model.whitened_code(recorder.x)
        whitened = [_whitened(shot.codes, dim) for shot in recorder.snapshots]
        # Rotate every frame alike, so that the last has the axes that the alignments start from.
        turn = polar(whitened[-1][:ROWS].T @ final[:ROWS])[0]
        snapshots = zip(
            recorder.snapshots, [*(each @ turn for each in whitened[:-1]), final], strict=True
        )
        frames = [
            TrainingFrame(
                shot.step,
                shot.loss,
                affine_r2(codes[:ROWS], self._rows_shown),
                codes[ROWS:].reshape(self._grid.shape),
            )
            for shot, codes in snapshots
        ]
        return WatchResult(**vars(found), frames=frames)


def _whitened(codes: Array, dim: int) -> Array:
    white = (codes - codes[:ROWS].mean(axis=0)) @ whitener(codes[:ROWS])
    return np.pad(white, [(0, 0), (0, dim - white.shape[1])])
