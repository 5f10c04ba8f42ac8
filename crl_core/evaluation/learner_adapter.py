"""Calls a learner, ours or a student's, and checks what comes back."""

from annotationlib import Format
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from inspect import Parameter, getattr_static, signature
from pathlib import Path
from traceback import extract_tb
from typing import Any

import numpy as np
import pandas as pd

from crl_core.data.arrays import Array
from crl_core.data.dataset import Dataset
from crl_core.formatting import listed
from crl_core.learners.catalogue import LEARNERS, Hints, LearnerEntry, Task, name_of

Learner = str | Callable[..., Any]
NO_OTHER = "This view studies its own learner, and takes no other"


class LearnerError(ValueError):
    """A learner raised an exception, or returned something that cannot be scored.

    It is a ValueError. Its message says what went wrong, and in which line of the learner.

    Example:
        >>> import crl_core as crl
        >>> try:
        ...     crl.run(crl.IdentifyConfig(), lambda data: None)
        ... except crl.LearnerError as error:
        ...     print(str(error)[:36])
        The learner '<lambda>' returned None
    """


def resolved(learner: Learner) -> Learner:
    """The name in `LEARNERS` if this is one of our learners, and otherwise the function itself."""
    if isinstance(learner, str):
        return name_of(learner)
    if not callable(learner):
        raise ValueError(
            f"learner must be one of {listed(LEARNERS, 20)}, or a function from a Dataset to a "
            f"model, and not {str(learner)[:60]}"
        )
    ours = (
        name
        for name, known in LEARNERS.items()
        if learner is known or learner is getattr(known.learn, "func", known.learn)
    )
    return next(ours, learner)


def label(learner: Learner) -> str:
    function = learner.func if isinstance(learner, partial) else learner
    return learner if isinstance(learner, str) else getattr(function, "__name__", "learner")


@contextmanager
def _as_learner_error(who: str) -> Iterator[None]:
    """Turns any exception into a LearnerError that names the learner and its line."""
    try:
        yield
    except Exception as error:
        theirs = extract_tb(error.__traceback__)[2:3]  # past this function and its caller
        place = "".join(f" ({Path(at.filename).name}, line {at.lineno})" for at in theirs)
        raise LearnerError(f"{who} raised {type(error).__name__}{place}: {error}") from error


@dataclass(frozen=True)
class Fitted:
    """A model, with checks on everything that is read from it."""

    model: Any
    who: str
    task: Task
    data: Dataset
    note: str = ""

    def has(self, part: str) -> bool:
        with _as_learner_error(f"The .{part} of {self.who}"):
            # A property that raises AttributeError is a mistake, not a missing attribute.
            declared = getattr_static(self.model, part, None) is not None
            return (
                getattr(self.model, part) if declared else getattr(self.model, part, None)
            ) is not None

    def encode(self, x: Array | pd.DataFrame, most: int | None = None) -> Array:
        """The model gets a DataFrame, like those that it learned from."""
        if not isinstance(x, pd.DataFrame):
            x = pd.DataFrame(x.reshape(len(x), -1), columns=self.data.baseline.columns, copy=False)
        who = f"The .encode of {self.who}"
        with _as_learner_error(who):
            returned = self.model.encode(x.copy(deep=False))
        codes = _numbers(returned, who)
        if codes.ndim != 2 or len(codes) != len(x) or not codes.shape[1]:
            raise LearnerError(
                f"{who} returned the wrong shape: {codes.shape} for {len(x):,} rows. It must "
                f"return ({len(x)}, codes), with a row for each row and a column for each code."
            )
        if most is not None and codes.shape[1] > most:
            raise LearnerError(
                f"{who} returned the wrong shape: {codes.shape}, which is {codes.shape[1]} codes "
                f"for {most} latents. Spare codes would flatter MCC, so return at most {most}. A "
                "learner with a latent_dim parameter is told that number."
            )
        return codes

    def adjacency(self, size: int, names: list[str] | None = None) -> Array:
        who, returned = f"The .adjacency of {self.who}", self.model.adjacency
        if names and isinstance(returned, pd.DataFrame):
            if set(returned.index) == set(returned.columns) == set(names):
                returned = returned.loc[names, names]
            elif not all(isinstance(axis, pd.RangeIndex) for axis in returned.axes):
                raise LearnerError(f"{who} must name its rows and columns {listed(names)}.")
        graph = _numbers(returned, who)
        if graph.shape != (size, size):
            raise LearnerError(f"{who} has the wrong shape: {graph.shape}, not {(size, size)}.")
        if not np.isin(graph, (0, 1)).all() or graph.diagonal().any():
            raise LearnerError(
                f"{who} must hold True where i → j and False elsewhere, on its diagonal too. "
                "Compare weights or beliefs with a threshold first."
            )
        return graph.astype(bool)


def _numbers(returned: Any, who: str) -> Array:
    try:
        array = np.asarray(returned.detach() if hasattr(returned, "detach") else returned)
        if returned is None or array.dtype.kind == "c":
            raise TypeError
        array = array.astype(float)
    except TypeError, ValueError:
        raise LearnerError(f"{who} must give real numbers, not {str(returned)[:60]}") from None
    if not np.isfinite(array).all():
        raise LearnerError(f"{who} gave NaN or infinity.")
    return array


def fit(learner: Learner, data: Dataset, hints: Hints, tasks: tuple[Task, ...]) -> Fitted:
    """`tasks` are what the caller can score, and `hints` what a learner may be told."""
    who = f"the learner {label(learner)!r}"
    if isinstance(learner, str):
        known = check_task(learner, tasks)
        note = known.note and f"{known.label} {known.note}."
        return Fitted(known.with_hints(hints)(data), who, known.task, data, note)
    told = _required(learner, hints, who)
    with _as_learner_error(who[0].upper() + who[1:]):
        model = learner(data.copy(), **told)
    parts: dict[Task, str] = {task: "adjacency" if task == "graph" else "encode" for task in tasks}
    for task, part in parts.items():
        if (fitted := Fitted(model, who, task, data)).has(part):
            return fitted
    wanted = " or ".join(dict.fromkeys(f".{part}" for part in parts.values()))
    filler = "model.transform" if hasattr(model, "transform") else "..."
    raise LearnerError(
        f"T{who[1:]} returned {'None' if model is None else 'a ' + type(model).__name__}, which "
        f"has no {wanted}. Return an object that has, such as "
        f"types.SimpleNamespace({next(iter(parts.values()))}={filler})."
    )


def check_task(name: str, tasks: tuple[Task, ...]) -> LearnerEntry:
    if not tasks:
        raise ValueError(NO_OTHER)
    if LEARNERS[name].task not in tasks:
        suited = [other for other, known in LEARNERS.items() if known.task in tasks]
        raise ValueError(
            f"The learner {name!r} does not suit these data. Try {listed(suited, 20)}."
        )
    return LEARNERS[name]


def _required(function: Callable[..., Any], hints: Hints, who: str) -> Hints:
    """The hints for a student's function: `seed`, and its parameters that have no default."""
    try:
        # As strings, because an annotation may name something that was never imported.
        _, *others = signature(function, annotation_format=Format.STRING).parameters.values()
    except ValueError:  # it takes nothing or hides its parameters, and the call will tell
        return {}
    plain = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
    names = [each.name for each in others if each.default is each.empty and each.kind in plain]
    if not isinstance(function, partial) or "seed" not in function.keywords:
        names += [each.name for each in others if each.name == "seed"]
    if unknown := [name for name in names if name not in hints]:
        raise LearnerError(
            f"T{who[1:]} needs {listed(unknown)}. It gets a Dataset, and can ask for "
            f"{listed(hints)}."
        )
    return {name: hints[name] for name in names}
