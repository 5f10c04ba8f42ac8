"""Follows a grid on the latents through the training, and then through each alignment."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import polar
from scipy.spatial import KDTree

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
from crl_core.polynomials import Polynomial
from crl_core.worlds.truth import Truth

LINES = 9  # of the grid, in each direction
ALONG = 33  # points on each line
ROWS = 300  # held-out rows, on which each frame is whitened and scored
NEAR = 0.07  # the grid is drawn only this close to a row, with each side scaled to 1


class TrainingFrame(NamedTuple):
    step: int
    loss: float
    r2: float  # of the latents on an affine map of the code, on held-out rows
    grid: Array  # (lines, ALONG, dim), in the whitened code


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class WatchResult(IdentifyResult):
    grid: Array  # (lines, ALONG, 2): the pair's latents, and NaN off their support
    frames: list[TrainingFrame]  # the last is the trained encoder's

    def numbers(self) -> dict[str, float]:
        return super().numbers() | {"r2_at_start": self.frames[0].r2, "steps": self.frames[-1].step}

    def _tables(self) -> Tables:
        steps = pd.DataFrame([frame[:3] for frame in self.frames], columns=["step", "loss", "r2"])
        return super()._tables() | {"steps": steps}


@experiment_of(IdentifyConfig, "watch")
class WatchExperiment(IdentifyExperiment):
    def conflict(self) -> str | None:
        if not self.method:
            return "This view cannot show how a baseline trains. Choose another training method."
        return super().conflict()

    def learner(self) -> LatentLearner:
        latents = np.vstack([self._rows_shown, self._grid.reshape(-1, self.config.dim)])
        return replace(super().learner(), recorder=TrainingRecorder(self.world.observe(latents)))

    @cached_property
    def _rows_shown(self) -> Array:
        return self.held_out(self.world).latents[:ROWS]

    @cached_property
    def _grid(self) -> Array:
        """A grid over the two latents on show. The others are predicted from those."""
        latents, pair = self._baseline.latents, list(self.config.pair)
        low, high = np.quantile(latents[:, pair], [0.01, 0.99], axis=0)
        lines = np.mgrid[0 : 1 : LINES * 1j, 0 : 1 : ALONG * 1j].transpose(1, 2, 0)
        flat = (low + (high - low) * np.vstack([lines, lines[..., ::-1]])).reshape(-1, 2)
        # A latent that is nearly always the same does not vary between those quantiles.
        centre, spread = latents[:, pair].mean(axis=0), np.where(high > low, high - low, 1.0)
        plane = Polynomial.fit((latents[:, pair] - centre) / spread, latents, 1)
        return plane((flat - centre) / spread).reshape(2 * LINES, ALONG, -1)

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
        rows, grid = (
            each[..., list(self.config.pair)] for each in (self._baseline.latents, self._grid)
        )
        sides = np.ptp(grid, axis=(0, 1)) + 1e-300
        on_support = KDTree(rows / sides).query(grid / sides)[0] <= NEAR
        return WatchResult(
            **vars(found),
            grid=np.where(np.asarray(on_support)[..., None], grid, np.nan),
            frames=frames,
        )


def _whitened(codes: Array, dim: int) -> Array:
    white = (codes - codes[:ROWS].mean(axis=0)) @ whitener(codes[:ROWS])
    return np.pad(white, [(0, 0), (0, dim - white.shape[1])])
