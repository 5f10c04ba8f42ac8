"""Learns latents from images: blur, PCA, and then a small MLP with one output per latent."""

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
from crl_core.learners.images.mlp import train_heads
from crl_core.learners.images.preprocessing import CELLS, low_pass, read_frames, same_kind
from crl_core.learners.latents.model import PREVIEW_ROWS
from crl_core.learners.networks import FrozenMlp
from crl_core.threads import one_thread

FEATURES = 25  # principal components that the MLP sees
MAX_LATENTS = 25
MAX_FRAMES = 500_000  # under all the interventions together
MIN_IMAGES = 50
PCA_ROWS = 5_000  # more observational frames hardly change the principal components
CHECK_ROWS = 1_000  # of each data set, which is enough to measure a variance to a few percent
ROUNDING = 1e-12  # frames that vary by less than this share of their squared size are all equal
DISCRIMINANT_RIDGE = 1e-3  # some features do not vary within a data set

type ImageIntervention = tuple[int, float | None, ArrayLike]


@dataclass(frozen=True, repr=False)
class ImageModel:
    """An encoder from images to latent variables, as `learn_image_latents` returns it.

    Attributes:
        latents: the latent index that each column of `encode` belongs to.
        frame_shape: the `(height, width, channels)` of the frames that it accepts.
        kind: the NumPy dtype kind of the training frames, such as `"u"` or `"f"`.
        smoothing: the width of the blur, in sixteenths of the frame.
        mean: the mean of the blurred frames.
        axes: their principal directions, all divided by the largest standard deviation.
        heads: the MLP from `features` to codes.
        preview: the codes of a few frames from each training data set, for plots.
        check_list: the rows of `checks`, one for each code.
    """

    frame_shape: tuple[int, ...]
    kind: str
    smoothing: float
    mean: Array
    axes: Array
    heads: FrozenMlp
    latents: list[int]
    preview: dict[str, Array]
    check_list: list[Check]

    @property
    def checks(self) -> pd.DataFrame:
        """A table with one check for each code: its name, whether it held, and the evidence."""
        return as_table(self.check_list)

    @property
    def identified(self) -> Array:
        """For each code, whether it passed the check that it follows its latent."""
        return np.array([check.held for check in self.check_list])

    def __repr__(self) -> str:
        height, width, _ = self.frame_shape
        codes = f"{len(self.latents)} codes, {self.identified.sum()} identified"
        return f"<ImageModel: {height} × {width} pixels → {codes}>"

    @one_thread()
    def features(self, images: ArrayLike) -> Array:
        """Compute the principal components of the blurred frames, which are the MLP's input.

        Args:
            images: frames of the same shape and scale as the training frames.

        Returns:
            A `(rows, 25)` array.
        """
        frames = same_kind(read_frames(images, "images", self.frame_shape, 0), self.kind, "images")
        return np.asarray((low_pass(frames, self.smoothing) - self.mean) @ self.axes)

    @one_thread()
    def encode(self, images: ArrayLike) -> Array:
        """Estimate the latents of some frames.

        Args:
            images: frames of the same shape and scale as the training frames.

        Returns:
            A `(rows, codes)` array with one column for each intervened latent, in the order of
            `latents`. A code estimates its latent up to scale and shift.
        """
        return self.heads(self.features(images))


@one_thread()
def learn_image_latents(
    images: ImageDataset | ArrayLike,
    interventions: Sequence[ImageIntervention] = (),
    *,
    smoothing: float = 4.0,
    seed: int = 0,
) -> ImageModel:
    """Recover latent variables from images, given several do-interventions on each.

    A do-intervention holds one latent at a fixed value. Give each latent three values or more. Only
    a latent with at least four known values can count as identified. Objects must differ in colour,
    because the encoder blurs their shapes away.

    Args:
        images: grey, RGB or RGBA observational frames, as bytes or floats with the channels last,
            or the data set of an `ImagesConfig`.
        interventions: `(latent_index, value, images)` for each do-intervention. With `value=None`
            the learner knows only that those images share one value, and estimates it.
        smoothing: the width of the encoder's blur, in sixteenths of the frame.
        seed: the same seed gives the same result.

    Returns:
        An `ImageModel`. Its `encode(images)` estimates the latents, `identified` says which codes
        passed their check, and `checks` says why.

    Example:
        >>> import crl_core as crl
        >>> import numpy as np
        >>> def frames(positions):  # a vertical bar at each position
        ...     bar = abs(np.linspace(0, 1, 32) - positions[:, None]) < 0.1
        ...     return np.repeat(bar[:, None], 32, axis=1).astype(float)
        >>> positions = np.random.default_rng(0).uniform(0.2, 0.8, 400)
        >>> held = [(0, value, frames(np.full(20, value))) for value in np.linspace(0.2, 0.8, 5)]
        >>> model = crl.learn_image_latents(frames(positions[:300]), held)
        >>> crl.mcc(model.encode(frames(positions[300:])), positions[300:, None]) > 99
        True
    """
    rng = random_stream(seed)
    if not 0 <= smoothing <= CELLS:
        raise ValueError(f"smoothing must be from 0 to {CELLS}, not {smoothing!r}")
    if isinstance(images, Dataset):
        images, interventions = _unpack_dataset(images, interventions)
    images = read_frames(images, "images", None, MIN_IMAGES)
    groups, kind = _group_by_latent(interventions, images.shape[1:]), images.dtype.kind
    cells = {
        latent: [
            low_pass(same_kind(frames, kind, f"latent {latent}"), smoothing) for _, frames in sets
        ]
        for latent, sets in groups.items()
    }
    observed = low_pass(subsample(images, PCA_ROWS), smoothing)
    mean, axes = _principal_axes([observed, *(part for parts in cells.values() for part in parts)])

    inputs, targets, by_value = [], [], []
    for latent, sets in groups.items():
        features = [(part - mean) @ axes for part in cells[latent]]
        given = [value for value, _ in sets]
        values = _estimate_values(features) if None in given else np.array(given, dtype=float)
        inputs.append(np.concatenate(features))
        by_value.append(
            [np.concatenate([*compress(features, values == value)]) for value in np.unique(values)]
        )
        value_of_frame = np.repeat(values, [len(part) for part in features])
        targets.append(standardise(value_of_frame[:, None])[0][:, 0])
    heads = train_heads(inputs, targets, rng)
    baseline = (observed[:CHECK_ROWS] - mean) @ axes

    def with_code(features: Array, code: int) -> tuple[Array, Array]:
        return features, heads(features)[:, code]

    checks = [
        check_code(
            subscript("ẑ", code),
            with_code(baseline, code),
            [with_code(subsample(features, CHECK_ROWS), code) for features in by_value[code]],
            values_known=sets[0][0] is not None,
        )
        for code, sets in enumerate(groups.values())
    ]
    data_sets = {"baseline": baseline}
    for latent, features_under_do in zip(groups, inputs, strict=True):
        data_sets[f"latent {latent} pinned"] = features_under_do
    preview = {name: heads(subsample(x, PREVIEW_ROWS)) for name, x in data_sets.items()}
    shape = images.shape[1:]
    return ImageModel(shape, kind, smoothing, mean, axes, heads, list(groups), preview, checks)


def _unpack_dataset(
    data: Dataset, extra: Sequence[ImageIntervention]
) -> tuple[Array, list[ImageIntervention]]:
    if not isinstance(data, ImageDataset) or extra:
        raise ValueError("Give frames and their interventions, or a data set of pictures alone")
    if unknown := [name for name in data.conditions if name not in data.pins]:
        raise ValueError(f"Set .pins[name] = (latent_index, value) for {listed(unknown)}")
    sets = data.conditions.items()
    return data.frames(data.baseline), [(*data.pins[name], data.frames(x)) for name, x in sets]


def _group_by_latent(
    interventions: Sequence[ImageIntervention], shape: tuple[int, ...]
) -> dict[int, list[tuple[float | None, Array]]]:
    """Validate the interventions, and list each latent's `(value, frames)` pairs."""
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
    variances, axes = eigh(scatter / rows, subset_by_index=(len(mean) - FEATURES, len(mean) - 1))
    if variances[-1] <= ROUNDING * (mean**2).sum():
        raise ValueError("the images are all the same")
    # Not whitened: the weak components vary fastest with position, and would make the MLP overfit.
    return mean.astype(np.float32), (axes[:, ::-1] / np.sqrt(variances[-1])).astype(np.float32)


def _estimate_values(features: list[Array]) -> Array:
    """Order and space the data sets along their first linear discriminant."""
    means = np.array([part.mean(axis=0) for part in features], dtype=float)
    within = np.concatenate([part - part.mean(axis=0) for part in features]).astype(float)
    between = means - means.mean(axis=0)
    spread = within.T @ within / len(within) + DISCRIMINANT_RIDGE * np.eye(FEATURES)
    return np.asarray(means @ eigh(between.T @ between, spread)[1][:, -1])
