"""Latents from pixels: a smooth linear autoencoder, then a small MLP with a head per latent."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy.linalg import eigh
from torch import nn

from crl_core.data.arrays import Array, Rng, random_stream, standardise, subsample, whole_number
from crl_core.data.dataset import Dataset
from crl_core.data.pictures import Pictures, as_frames
from crl_core.data.spelling import listed
from crl_core.learners.latents.mlp import apply, mlp, take_step, tensor
from crl_core.learners.latents.model import PREVIEW_ROWS
from crl_core.threads import one_thread

CELLS = 16
CODES = 25
STEPS = 1_000
MAX_SIDE = 1_024
MAX_LATENTS = 25
MAX_FRAMES = 500_000  # under all the interventions together
MIN_IMAGES = 50

ImageIntervention = tuple[int, float | None, ArrayLike]


def _frames(images: ArrayLike, name: str, shape: tuple[int, ...] | None, min_rows: int) -> Array:
    frames = np.asarray(images) if shape is None else as_frames(images, shape, name)
    if frames.ndim != 4 or frames.shape[3] != 3:
        raise ValueError(f"{name} must have shape (rows, H, W, 3), not {frames.shape}")
    if frames.dtype != np.uint8:
        nan = " and holds NaN" if frames.dtype.kind == "f" and np.isnan(frames).any() else ""
        raise ValueError(f"{name} must be uint8, from 0 to 255, but is {frames.dtype}{nan}")
    if shape is not None and frames.shape[1:] != shape:
        raise ValueError(f"{name} has frames of shape {frames.shape[1:]}, not {shape}")
    if not 4 <= min(frames.shape[1:3]) <= max(frames.shape[1:3]) <= MAX_SIDE:
        raise ValueError(f"{name} has shape {frames.shape}; sides must be 4 to {MAX_SIDE:,} pixels")
    if len(frames) < min_rows:
        raise ValueError(f"{name} has too few rows: {len(frames)}, where {min_rows} are needed")
    return frames


def _blur(pixels: int, smoothing: float) -> Array:
    """`(CELLS, pixels)`: average pooling, then a Gaussian of `smoothing` cells."""
    cell = np.arange(CELLS)
    edges = np.arange(pixels + 1) * CELLS / pixels
    pool = np.diff(np.clip(edges, cell[:, None], cell[:, None] + 1), axis=1)
    gaussian = np.exp(-(((cell[:, None] - cell) / max(smoothing, 1e-3)) ** 2) / 2)
    return np.asarray(gaussian / gaussian.sum(axis=1).max() @ pool, dtype=np.float32)


def low_pass(frames: Array, smoothing: float) -> Array:
    """`(rows, CELLS × CELLS × 3)`, in chunks, so that the frames never exist as floats at once."""
    rows, height, width, _ = frames.shape
    down = _blur(height, smoothing)
    across = np.kron(_blur(width, smoothing), np.eye(3, dtype=np.float32)).T
    cells = np.empty((rows, CELLS * CELLS * 3), np.float32)
    chunk = max(1, 2**17 // (height * width))
    for start in range(0, rows, chunk):
        part = frames[start : start + chunk].reshape(-1, height, width * 3).astype(np.float32)
        cells[start : start + chunk] = ((down @ part).reshape(-1, width * 3) @ across).reshape(
            len(part), -1
        )
    return cells


@dataclass(frozen=True, repr=False)
class ImageModel:
    frame_shape: tuple[int, ...]
    smoothing: float
    mean: Array
    axes: Array  # (cells, CODES): principal directions, all divided by the largest spread
    heads: nn.Module
    latents: list[int]  # the latent index that each column of `encode` belongs to
    preview: dict[str, Array]  # a few of the codes of each data set that it learned from

    def __repr__(self) -> str:
        height, width, _ = self.frame_shape
        return f"<ImageModel: {height} × {width} pixels → {len(self.latents)} codes>"

    @one_thread()
    def features(self, images: ArrayLike) -> Array:
        """The stage 1 code, `(rows, 25)`."""
        frames = _frames(images, "images", self.frame_shape, 0)
        return np.asarray((low_pass(frames, self.smoothing) - self.mean) @ self.axes)

    @one_thread()
    def encode(self, images: ArrayLike) -> Array:
        """One column per intervened latent, in increasing order of its index."""
        return apply(self.heads, self.features(images))


@one_thread()
def learn_image_latents(
    images: Pictures | ArrayLike,
    interventions: Sequence[ImageIntervention] = (),
    *,
    smoothing: float = 4.0,
    seed: int = 0,
) -> ImageModel:
    """Recover latents from images, given several do-interventions on each.

    Args:
        images: uint8 `(rows, H, W, 3)` observational frames, or a data set of pictures.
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
    images = _frames(images, "images", None, MIN_IMAGES)
    groups = _grouped(interventions, images.shape[1:])
    cells = {
        latent: [low_pass(frames, smoothing) for _, frames in sets]
        for latent, sets in groups.items()
    }
    observed = low_pass(subsample(images, 5_000), smoothing)
    mean, axes = _principal_axes([observed, *(part for parts in cells.values() for part in parts)])

    inputs, targets = [], []
    for latent, sets in groups.items():
        codes = [(part - mean) @ axes for part in cells[latent]]
        given = [value for value, _ in sets]
        values = _estimate_values(codes) if None in given else np.array(given, dtype=float)
        inputs.append(np.concatenate(codes))
        targets.append(
            standardise(np.repeat(values, [len(part) for part in codes])[:, None])[0][:, 0]
        )
    heads = _train_heads(inputs, targets, rng)
    seen = {"baseline": (observed[:PREVIEW_ROWS] - mean) @ axes} | {
        f"latent {latent} pinned": subsample(codes, PREVIEW_ROWS)
        for latent, codes in zip(groups, inputs, strict=True)
    }
    preview = {name: apply(heads, codes) for name, codes in seen.items()}
    return ImageModel(images.shape[1:], smoothing, mean, axes, heads, list(groups), preview)


def _unpacked(
    data: Dataset, extra: Sequence[ImageIntervention]
) -> tuple[Array, list[ImageIntervention]]:
    if not isinstance(data, Pictures) or extra:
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
        sets.append((value, _frames(frames, f"the images of {name}", shape, 2)))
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
    if variances[-1] < 1e-6:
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


def _train_heads(inputs: list[Array], targets: list[Array], rng: Rng) -> nn.Module:
    """Each head regresses on its own latent's do-values, and ignores the other data sets."""
    heads, batch = len(inputs), 64
    network = mlp([CODES, 64, 64, heads], nn.SiLU(), rng)
    optimiser = torch.optim.AdamW(network.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=STEPS)
    sizes = np.array([len(part) for part in targets])[:, None]
    every_input, every_target = tensor(np.concatenate(inputs)), tensor(np.concatenate(targets))
    first, own = sizes.cumsum(axis=0) - sizes, torch.arange(heads)
    for _ in range(STEPS):
        rows = torch.from_numpy(first + rng.integers(sizes, size=(heads, batch)))
        loss = nn.functional.mse_loss(network(every_input[rows])[own, :, own], every_target[rows])
        take_step(optimiser, loss)
        schedule.step()
    return network
