"""Evaluates the equations of a structural causal model, with or without an intervention."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from crl_core.data.arrays import Array, Rng, random_stream
from crl_core.equations.equation import Equation, Formula, Values, causal_order, is_hidden
from crl_core.equations.parser import parse
from crl_core.formatting import listed, suggestion

Equations = str | Sequence[Equation]


def read(equations: Equations, place: str) -> dict[str, Equation]:
    if isinstance(equations, str):
        equations = parse(equations, place)
    if not isinstance(equations, list | tuple) or not all(
        isinstance(equation, Equation) for equation in equations
    ):
        raise ValueError(
            'Give equations as one text, such as "a = normal(0, 1); b = a + normal(0, 1)", and '
            f"not as {str(equations)[:60]}"
        )
    return {equation.name: equation for equation in equations}


class Mechanisms:
    def __init__(self, equations: Equations) -> None:
        self.equations = read(equations, "Line")
        _check_names(self.equations.values(), self.equations)
        self._parents = {name: equation.parents for name, equation in self.equations.items()}
        self._order = causal_order(self._parents, self.equations)

    def causes(self) -> dict[str, set[str]]:
        """Each variable's visible parents, including those that act through hidden variables."""
        found: dict[str, set[str]] = {}
        for name in self._order:
            parts = (found[part] if is_hidden(part) else {part} for part in self._parents[name])
            found[name] = set().union(*parts)
        return found

    def confounders(self) -> dict[str, set[str]]:
        """The noisy hidden variables that reach each variable through hidden ones alone."""
        found: dict[str, set[str]] = {}
        for name in self._order:
            found[name] = set().union(
                *(found[part] for part in self._parents[name] if is_hidden(part))
            )
            if is_hidden(name) and self.equations[name].noisy:
                found[name].add(name)
        return found

    def replacements(self, intervention: Equations) -> dict[str, Equation]:
        """Parse and check an intervention. Returns its equations by the variables they replace."""
        changes = read(intervention, "Intervention, line")
        used = {parent for change in changes.values() for parent in change.parents}
        for name, change in changes.items():
            is_helper = is_hidden(name) and name in used and name not in change.parents
            if name not in self.equations and not is_helper:
                raise change.mistake(_unknown(name, self.equations))
        _check_names(changes.values(), self.equations | changes)
        return changes

    def compute(
        self, rows: int, rng: Rng, changes: Mapping[str, Equation], apart: Rng | None = None
    ) -> dict[str, Array]:
        """Sample every variable, with the equations in `changes` in place of the usual ones.

        In a replacement, the variable's own name is the value that it would have had.
        Replacements draw their noise from `apart`, if it is given.
        """
        order = self._order_under(changes)
        values: dict[str, Array] = {}
        with np.errstate(all="ignore"):
            for name in order:
                equation = changes.get(name) or self.equations[name]
                source = apart if apart and name in changes else rng
                # If a replacement takes nothing from rng, the old equation is still sampled, so
                # that later variables get the same noise as without the intervention.
                draws_old_noise = order is self._order and (source is apart or not equation.noisy)
                if name in changes and (name in equation.parents or draws_old_noise):
                    values[name] = self.equations[name].mechanism(values, rows, rng)
                column = equation.mechanism(values, rows, source)
                if not np.isfinite(column).all():
                    raise _not_finite(equation, column, values, changes)
                values[name] = _keep_integers(values.get(name), column)
        return values

    def _order_under(self, changes: Mapping[str, Equation]) -> list[str]:
        if all(
            name in self._parents and set(change.parents) <= {name, *self._parents[name]}
            for name, change in changes.items()
        ):
            return self._order
        parents = dict(self._parents)
        for name, change in changes.items():
            others = tuple(parent for parent in change.parents if parent != name)
            parents[name] = others + (self._parents[name] if name in change.parents else ())
        # Replacements come first, so that a cycle is blamed on one of them.
        first = {name: parents[name] for name in changes}
        return causal_order(first | parents, self.equations | dict(changes))


def _keep_integers(old: Array | None, column: Array) -> Array:
    """A category that is set to a whole number is still a category."""
    if old is not None and old.dtype.kind == "i" and (column == column.astype(int)).all():
        return column.astype(int)
    return column


def _check_names(equations: Iterable[Equation], known: Mapping[str, Equation]) -> None:
    for equation in equations:
        for parent in equation.parents:
            if parent not in known:
                others = [name for name in known if name != equation.name]
                raise equation.mistake(_unknown(parent, others))


def _unknown(name: str, known: Iterable[str]) -> str:
    names = list(known)
    every = f"The variables are {listed(names, 12)}." if names else ""
    return f"There is no variable {name[:40]!r}. {suggestion(name, names, every)}".rstrip()


def _not_finite(
    equation: Equation, column: Array, values: Values, changes: Mapping[str, Equation]
) -> ValueError:
    bad = np.flatnonzero(~np.isfinite(column))
    what = f"The result is undefined or infinite in {len(bad):,} of {len(column):,} rows"
    if changes and equation.name not in changes:
        what += (
            f" after the intervention {'; '.join(change.text for change in changes.values())[:100]}"
        )
    if equation.parents:
        inputs = (f"{name} = {values[name][bad[0]]:.4g}" for name in equation.parents[:5])
        what += f", for example at {', '.join(inputs)}"
    if isinstance(equation.mechanism, Formula) and (
        reason := equation.mechanism.explain_not_finite(values, len(column), random_stream(0))
    ):
        what += f": {reason}"
    return equation.mistake(f"{what}.")
