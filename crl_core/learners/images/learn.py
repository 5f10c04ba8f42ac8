"""Latents from pixels: a smooth linear autoencoder, then a small MLP with a head per latent."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from numbers import Real

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.linalg import eigh

from crl_core.data.arrays import Array, random_stream, standardise, subsample, whole_number
from crl_core.data.dataset import Dataset, ImageDataset
from crl_core.formatting import listed, subscript
from crl_core.learners.checks import Check, as_table
from crl_core.learners.images.checks import check_code
from crl_core.learners.images.mlp import PerLatentMlp, train_heads
from crl_core.learners.images.preprocessing import CELLS, low_pass, read_frames, same_kind
from crl_core.learners.latents.model import PREVIEW_ROWS
from crl_core.threads import one_thread

CODES = 25
MAX_LATENTS = 25
MAX_FRAMES = 500_000  # under all the interventions together
MIN_IMAGES = 50
CHECK_ROWS = 1_000

ImageIntervention = tuple[int, float | None, ArrayLike]


@dataclass(frozen=True, repr=False)
class ImageModel:
    frame_shape: tuple[int, ...]
    kind: str  # of the frames' dtype
    smoothing: float
    mean: Array
    axes: Array  # (cells, CODES): principal directions, all divided by the largest spread
    heads: PerLatentMlp
    latents: list[int]  # the latent index that each column of `encode` belongs to
    preview: dict[str, Array]  # a few of the codes of each data set that it learned from
    check_list: list[Check]  # one for each code

    @property
    def checks(self) -> pd.DataFrame:
        return as_table(self.check_list)

    @property
    def identified(self) -> Array:
        """For each code, whether the frames bear out that it follows its latent."""
        return np.array([check.held for check in self.check_list])

    def __repr__(self) -> str:
        height, width, _ = self.frame_shape
        codes = f"{len(self.latents)} codes, {self.identified.sum()} identified"
        return f"<ImageModel: {height} × {width} pixels → {codes}>"

    @one_thread()
    def features(self, images: ArrayLike) -> Array:
        """The stage 1 code, `(rows, 25)`."""
        frames = same_kind(read_frames(images, "images", self.frame_shape, 0), self.kind, "images")
        return np.asarray((low_pass(frames, self.smoothing) - self.mean) @ self.axes)

    @one_thread()
    def encode(self, images: ArrayLike) -> Array:
        """One column per intervened latent, in increasing order of its index."""
        return self.heads(self.features(images))


@one_thread()
def learn_image_latents(
    images: ImageDataset | ArrayLike,
    interventions: Sequence[ImageIntervention] = (),
    *,
    smoothing: float = 4.0,
    seed: int = 0,
) -> ImageModel:
    """Recover latents from images, given several do-interventions on each.

    Args:
        images: grey, RGB or RGBA observational frames, or a data set of pictures.
        interventions: `(latent_index, value, images)` for each data set. With `value=None` the
            learner knows only that those images share one value, and estimates it.
        smoothing: the encoder's blur, in sixteenths of the frame.
        seed: fixes the result.
    """
    rng = random_stream(seed)
    if not 0 <= smoothing <= CELLS:
        raise ValueError(f"smoothing must be from 0 to {CELLS}, not {smoothing!r}")
    if isinstance(images, Dataset):
        images, interventions = _unpacked(images, interventions)
    images = read_frames(images, "images", None, MIN_IMAGES)
    groups, kind = _grouped(interventions, images.shape[1:]), images.dtype.kind
    cells = {
        latent: [
            low_pass(same_kind(frames, kind, f"latent {latent}"), smoothing) for _, frames in sets
        ]
        for latent, sets in groups.items()
    }
    observed = low_pass(subsample(images, 5_000), smoothing)
    mean, axes = _principal_axes([observed, *(part for parts in cells.values() for part in parts)])

    inputs, targets, by_value = [], [], []
    for latent, sets in groups.items():
        codes = [(part - mean) @ axes for part in cells[latent]]
        given = [value for value, _ in sets]
        values = _estimate_values(codes) if None in given else np.array(given, dtype=float)
        inputs.append(np.concatenate(codes))
        by_value.append(
            [np.concatenate([*compress(codes, values == value)]) for value in np.unique(values)]
        )
        targets.append(
            standardise(np.repeat(values, [len(part) for part in codes])[:, None])[0][:, 0]
        )
    heads = train_heads(inputs, targets, rng)
    usual = (observed[:CHECK_ROWS] - mean) @ axes

    def with_code(features: Array, code: int) -> tuple[Array, Array]:
        return features, heads(features)[:, code]

    checks = [
        check_code(
            subscript("ẑ", code),
            with_code(usual, code),
            [with_code(subsample(features, CHECK_ROWS), code) for features in by_value[code]],
            told=sets[0][0] is not None,
        )
        for code, sets in enumerate(groups.values())
    ]
    seen = {"baseline": usual} | {
        f"latent {k} pinned": x for k, x in zip(groups, inputs, strict=True)
    }
    preview = {name: heads(subsample(x, PREVIEW_ROWS)) for name, x in seen.items()}
    shape = images.shape[1:]
    return ImageModel(shape, kind, smoothing, mean, axes, heads, list(groups), preview, checks)


def _unpacked(
    data: Dataset, extra: Sequence[ImageIntervention]
) -> tuple[Array, list[ImageIntervention]]:
    if not isinstance(data, ImageDataset) or extra:
        raise ValueError("Give frames and their interventions, or a data set of pictures alone")
    if unknown := [name for name in data.conditions if name not in data.pins]:
        raise ValueError(f"Set .pins[name] = (latent_index, value) for {listed(unknown)}")
    sets = data.conditions.items()
    return data.frames(data.baseline), [(*data.pins[name], data.frames(x)) for name, x in sets]


def _grouped(
    interventions: Sequence[ImageIntervention], shape: tuple[int, ...]
) -> dict[int, list[tuple[float | None, Array]]]:
    groups: dict[int, list[tuple[float | None, Array]]] = {}
    for index, entry in enumerate(interventions):
        name = f"interventions[{index}]"
        if len(entry) != 3:
            raise ValueError(f"{name} must be (latent_index, value, images)")
        latent, value, frames = entry
        if value is not None and not (isinstance(value, Real) and np.isfinite(value)):
            raise ValueError(
                f"the value of {name} must be a finite number or None, not NaN or {value!r}"
            )
        sets = groups.setdefault(whole_number(latent, f"the latent index of {name}", 0, 10**6), [])
        if sets and (sets[0][0] is None) != (value is None):
            raise ValueError(f"latent {latent} has both known values and None; give all or none")
        sets.append((value, read_frames(frames, f"the images of {name}", shape, 2)))
    if not 1 <= len(groups) <= MAX_LATENTS:
        raise ValueError(f"interventions must cover 1 to {MAX_LATENTS} latents, not {len(groups)}")
    if (total := sum(len(frames) for sets in groups.values() for _, frames in sets)) > MAX_FRAMES:
        raise ValueError(f"interventions hold {total:,} frames; the limit is {MAX_FRAMES:,}")
    return dict(sorted(groups.items()))


def _principal_axes(parts: list[Array]) -> tuple[Array, Array]:
    rows = sum(len(part) for part in parts)
    mean = np.sum([part.sum(axis=0, dtype=float) for part in parts], axis=0) / rows
    scatter = np.zeros((len(mean), len(mean)))
    for part in parts:
        centred = part - mean.astype(np.float32)
        scatter += centred.T @ centred
    variances, axes = eigh(scatter / rows, subset_by_index=(len(mean) - CODES, len(mean) - 1))
    if variances[-1] <= 1e-12 * (mean**2).sum():
        raise ValueError("the images are all the same")
    # Left unwhitened: the weak axes are the wiggly ones, and should stay quiet.
    return mean.astype(np.float32), (axes[:, ::-1] / np.sqrt(variances[-1])).astype(np.float32)


def _estimate_values(codes: list[Array]) -> Array:
    """Order and space the data sets along their first linear discriminant."""
    means = np.array([part.mean(axis=0) for part in codes], dtype=float)
    within = np.concatenate([part - part.mean(axis=0) for part in codes]).astype(float)
    between = means - means.mean(axis=0)
    spread = within.T @ within / len(within) + 1e-3 * np.eye(CODES)
    return np.asarray(means @ eigh(between.T @ between, spread)[1][:, -1])
