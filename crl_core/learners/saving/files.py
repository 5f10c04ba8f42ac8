"""`save` and `load`. A model file is an uncompressed zip of one JSON file and of .npy arrays."""

import json
import os
import shutil
from io import BytesIO
from pathlib import Path
from typing import IO, Any
from uuid import uuid4
from zipfile import ZIP_STORED, ZipFile, ZipInfo

import numpy as np

from crl_core.learners.saving.json_values import from_json, to_json
from crl_core.learners.saving.stored_classes import MODELS, VERSION

CONTENTS = "crl-lab-model.json"
# A zip's first entry has its name at this byte. So even a file that was cut short is known as ours.
FIRST_NAME_AT = 30


class _UnsupportedFileError(ValueError):
    """The file may well be intact, but it is not one that this release can read."""


def save(model: object, path: str | os.PathLike[str]) -> None:
    """Save a model to a file that this release and every later one can load.

    A graph model holds a sample of your rows, unless you save `model.without_rows()`.

    Args:
        model: What one of our learners returned, or a result's `.model`.
        path: The file to write, such as `"model.crl"`. It replaces an existing file only once the
            whole model has been written.

    Returns:
        Nothing.

    Example:
        >>> import crl_core as crl
        >>> from tempfile import TemporaryDirectory
        >>> data, _ = crl.World("a = normal(); b = a + normal()").sample(500, ["a = a + 2"])
        >>> with TemporaryDirectory() as folder:
        ...     crl.save(crl.learn_graph(data), f"{folder}/graph.crl")
        ...     crl.load(f"{folder}/graph.crl").names
        ['a', 'b']
    """
    if type(model) not in MODELS.values():
        raise ValueError(
            "save takes a model from one of CRL Lab's learners and then a path, but its first "
            f"argument is of type {type(model).__name__}. For a result, pass its .model."
        )
    contents, arrays = to_json(model)
    header = {"version": VERSION, "arrays": len(arrays), "model": contents}
    target = Path(path).resolve()  # a symbolic link keeps pointing at the model
    unfinished = target.parent / f".{uuid4().hex}.tmp"
    try:
        with unfinished.open("xb") as file:
            if target.is_file():  # a private file stays private
                shutil.copymode(target, unfinished)
            with ZipFile(file, "w") as archive:
                archive.writestr(ZipInfo(CONTENTS), json.dumps(header, allow_nan=False))
                for place, array in enumerate(arrays):
                    with archive.open(f"{place}.npy", "w", force_zip64=True) as entry:
                        np.save(entry, array, allow_pickle=False)
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(target)
    except OSError as error:  # name the user's file, and not the temporary one
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        if unfinished.exists():
            unfinished.unlink()


def load(path: str | os.PathLike[str]) -> Any:
    """Load a model that `save` wrote. Unlike a pickle, the file cannot run code.

    Args:
        path: A file from this release or an earlier one.

    Returns:
        The model, with all its methods and checks.

    Raises:
        ValueError: if the file is damaged, is not a model, or is from a newer release.

    Example:
        >>> import crl_core as crl
        >>> from tempfile import TemporaryDirectory
        >>> data, _ = crl.World("a = normal(); b = a + normal()", degree=1).sample(500, ["a = 1"])
        >>> with TemporaryDirectory() as folder:
        ...     crl.save(crl.learn_latents(data), f"{folder}/latents.crl")
        ...     crl.load(f"{folder}/latents.crl").encode(data.baseline).shape
        (500, 2)
    """
    name = repr(os.fspath(path))
    with Path(path).open("rb") as file:
        file.seek(FIRST_NAME_AT)
        if file.read(len(CONTENTS)) != CONTENTS.encode():
            raise ValueError(f"{name} is not a model file. load opens only what crl.save wrote.")
        try:
            return _read(file, name)
        except _UnsupportedFileError, MemoryError:
            raise
        except Exception as error:  # zipfile, json, NumPy and pandas each fail in their own ways
            raise ValueError(
                f"{name} is damaged, so its model cannot be loaded. Copy the file again, or save "
                "the model again."
            ) from error


def _read(file: IO[bytes], name: str) -> Any:
    with ZipFile(file) as archive:
        # `save` compresses nothing, so a small file never unpacks into a huge one.
        if any(entry.compress_type != ZIP_STORED for entry in archive.infolist()):
            raise ValueError("An entry is compressed")
        header = json.loads(archive.read(CONTENTS))
        if header["version"] > VERSION:
            raise _UnsupportedFileError(
                f"{name} is from a newer release of CRL Lab. Its format has version "
                f"{header['version']}, and this release reads up to {VERSION}. Upgrade CRL Lab."
            )
        # Reading a whole entry verifies its checksum.
        entries = (BytesIO(archive.read(f"{place}.npy")) for place in range(header["arrays"]))
        arrays = [np.load(entry, allow_pickle=False) for entry in entries]
    model = from_json(header["model"], arrays)
    if type(model) not in MODELS.values():
        raise ValueError("The file holds no model")
    return model
