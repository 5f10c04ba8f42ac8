"""Validates images, then pools and blurs them to a small grid of cells."""

import numpy as np
from numpy.typing import ArrayLike

from crl_core.data.arrays import Array
from crl_core.data.dataset import as_frames

CELLS = 16  # along each side of the grid
MIN_SIDE = 4
MAX_SIDE = 1_024
CHUNK_PIXELS = 2**17  # converted to floats at a time, to save memory


def read_frames(
    images: ArrayLike, name: str, shape: tuple[int, ...] | None, min_rows: int
) -> Array:
    """`(rows, H, W, channels)` from grey, RGB or RGBA frames, as bytes or floats."""
    frames = np.asarray(images) if shape is None else as_frames(images, shape, name)
    frames = frames[..., None] if frames.ndim == 3 else frames
    if frames.ndim != 4 or frames.shape[3] not in {1, 3, 4}:
        raise ValueError(
            f"{name} must have shape (rows, H, W), (rows, H, W, 3) or (rows, H, W, 4), with any "
            f"channels last, not {np.shape(images)}"
        )
    if frames.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold numbers, not {frames.dtype}")
    if shape is not None and frames.shape[1:] != shape:
        raise ValueError(f"{name} has frames of shape {frames.shape[1:]}, not {shape}")
    if not MIN_SIDE <= min(frames.shape[1:3]) <= max(frames.shape[1:3]) <= MAX_SIDE:
        raise ValueError(
            f"{name} has shape {frames.shape}; sides must be {MIN_SIDE} to {MAX_SIDE:,} pixels"
        )
    if len(frames) < min_rows:
        raise ValueError(f"{name} has too few rows: it has {len(frames)}, and needs {min_rows}")
    if (
        frames.dtype.kind == "f"
        and not np.isfinite([frames.min(initial=0), frames.max(initial=0)]).all()
    ):
        raise ValueError(f"{name} holds NaN or infinity")
    return frames


def same_kind(frames: Array, kind: str, name: str) -> Array:
    """Bytes run to 255 and floats often to 1, so the two must not be mixed."""
    if (frames.dtype.kind == "f") != (kind == "f"):
        wanted = "floats" if kind == "f" else "whole numbers"
        raise ValueError(
            f"{name} holds {frames.dtype}, but the first images hold {wanted}; use one scale"
        )
    return frames


def _blur(pixels: int, smoothing: float) -> Array:
    """`(CELLS, pixels)`: average pooling, then a Gaussian of `smoothing` cells."""
    cell = np.arange(CELLS)
    edges = np.arange(pixels + 1) * CELLS / pixels
    pool = np.diff(np.clip(edges, cell[:, None], cell[:, None] + 1), axis=1)
    gaussian = np.exp(-(((cell[:, None] - cell) / max(smoothing, 1e-3)) ** 2) / 2)
    return np.asarray(gaussian / gaussian.sum(axis=1).max() @ pool, dtype=np.float32)


def low_pass(frames: Array, smoothing: float) -> Array:
    """Pool and blur the frames to `(rows, CELLS × CELLS × channels)`."""
    rows, height, width, channels = frames.shape
    down = _blur(height, smoothing)
    across = np.kron(_blur(width, smoothing), np.eye(channels, dtype=np.float32)).T
    cells = np.empty((rows, CELLS * CELLS * channels), np.float32)
    chunk = max(1, CHUNK_PIXELS // (height * width))
    for start in range(0, rows, chunk):
        part = frames[start : start + chunk].astype(np.float32)
        shortened = down @ part.reshape(-1, height, width * channels)
        pooled = shortened.reshape(-1, width * channels) @ across
        cells[start : start + chunk] = pooled.reshape(len(part), -1)
    return cells
