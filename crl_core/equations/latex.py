"""Equations as LaTeX. Only names and numbers come from typed text, so it can add no command."""

import math
import re
from typing import NamedTuple

from crl_core.equations.equation import Call, Equation, Formula

LOGIC, COMPARISON, SUM, PRODUCT, POWER, ATOM = range(6)  # how tightly each kind of term binds

_GREEK = [
    "alpha",
    "beta",
    "gamma",
    "delta",
    "epsilon",
    "zeta",
    "eta",
    "theta",
    "kappa",
    "lambda",
    "mu",
    "nu",
    "xi",
    "rho",
    "sigma",
    "tau",
    "phi",
    "chi",
    "psi",
    "omega",
]
_INFIX = {
    "Add": ("+", SUM),
    "Sub": ("-", SUM),
    "Mult": (r"\cdot", PRODUCT),
    "Mod": (r"\bmod", PRODUCT),
    "And": (r"\text{ and }", LOGIC),
    "Or": (r"\text{ or }", LOGIC),
}
_COMPARISONS = {
    "Lt": r"\lt",
    "LtE": r"\le",
    "Gt": r"\gt",
    "GtE": r"\ge",
    "Eq": "=",
    "NotEq": r"\ne",
}
_ENCLOSING = {
    "sqrt": r"\sqrt{%s}",
    "abs": r"\left|%s\right|",
    "floor": r"\left\lfloor %s\right\rfloor",
    "ceil": r"\left\lceil %s\right\rceil",
}


class _Term(NamedTuple):
    latex: str
    binds: int = ATOM

    def within(self, binds: int) -> str:
        """As an operand of an operator that binds this tightly, in brackets if it needs them."""
        if self.binds <= COMPARISON < binds:  # a test among numbers counts as 1 or 0
            return rf"\mathbf{{1}}\!\left[{self.latex}\right]"
        return self.latex if self.binds >= binds else rf"\left({self.latex}\right)"


def typeset(equation: Equation) -> str:
    r"""The equation as LaTeX.

    >>> from crl_core.equations.parser import parse
    >>> print(typeset(*parse("z2 = (z1 - 1)^2 / 3")))
    z_{2} := \frac{\left(z_{1} - 1\right)^{2}}{3}
    """
    left = _name(equation.name)
    if not isinstance(equation.mechanism, Formula):  # a built-in one, whose text is a summary
        right = re.sub(r"\w+(?![\w(])", lambda word: _name(word[0]), equation.text)
        right = re.sub(r"(\w{2,})\(", r"\\operatorname{\1}(", right)
        return right.replace("~", r"\sim").replace("|", r"\mid").replace("=", ":=")
    stack: list[_Term] = []
    for step in equation.mechanism.steps:
        if isinstance(step, Call):
            first = len(stack) - step.arguments
            stack[first:] = [_applied(step.name, stack[first:], left)]
        else:
            stack.append(_Term(_name(step)) if isinstance(step, str) else _number(step))
    return f"{left} := {stack[0].within(SUM)}"


def _name(name: str) -> str:
    if name.isdigit():
        return name
    stem, index = re.findall(r"^(.+?)_?([0-9]*)$", name)[0]
    if stem in _GREEK:
        stem = f"\\{stem}"
    elif not re.fullmatch("[A-Za-z]", stem):
        stem = r"\textit{%s}" % stem.replace("_", r"\_")  # noqa: UP031
    return f"{stem}_{{{index}}}" if index else str(stem)


def _number(value: float) -> _Term:
    if abs(value - math.pi) < 1e-15:
        return _Term(r"\pi")
    digits, _, power = f"{value:.12g}".partition("e")
    return _Term(rf"{digits} \cdot 10^{{{int(power)}}}", PRODUCT) if power else _Term(digits)


def _applied(name: str, terms: list[_Term], left: str) -> _Term:
    plain = [term.within(SUM) for term in terms]
    if name in _INFIX:
        sign, binds = _INFIX[name]
        first, *others = terms
        parts = [first.within(binds + (binds == LOGIC))]
        # a − (b + c) needs its brackets, and so does a + (−b).
        for term in others:
            signed = term.latex.startswith("-")
            parts.append(term.within(POWER if signed else binds + (name not in {"Add", "Mult"})))
        if name == "Mult" and re.fullmatch(r"-?[0-9.]+", parts[0]) and parts[1][0].isalpha():
            sign = r"\,"
        return _Term(f" {sign} ".join(parts), binds)
    if name.split()[0] in _COMPARISONS:
        signs = [f" {_COMPARISONS[test]} " for test in name.split()]
        return _Term("".join(map("".join, zip(plain, [*signs, ""], strict=True))), COMPARISON)
    if name in _ENCLOSING:
        return _Term(_ENCLOSING[name] % plain[0])
    match name:
        case "Div":
            return _Term(rf"\frac{{{plain[0]}}}{{{plain[1]}}}", POWER)
        case "Pow":
            return _Term(f"{terms[0].within(ATOM)}^{{{plain[1]}}}", POWER)
        case "USub":
            return _Term(f"-{terms[0].within(POWER if plain[0][0] == '-' else PRODUCT)}", PRODUCT)
        case "UAdd":
            return terms[0]
        case "Not":
            return _Term(rf"\text{{not }} {terms[0].within(COMPARISON)}", LOGIC)
        case "where":
            yes = rf"{plain[1]} & \text{{if }} {terms[0].latex}"
            return _Term(rf"\begin{{cases}} {yes} \\ {plain[2]} & \text{{else}} \end{{cases}}", SUM)
        case "normal":
            return _Term(rf"\mathcal{{N}}\!\left({plain[0]},\ {terms[1].within(ATOM)}^2\right)")
        case "table":
            given = rf" \mid {', '.join(plain)}" if terms else ""
            return _Term(rf"\text{{a draw from }} P({left}{given})")
        case "choice":
            half = len(plain) // 2
            values, weights = ", ".join(plain[:half]), plain[half:]
            if len(set(weights)) > 1:
                values += rf"\text{{ with weights }} {', '.join(weights)}"
            plain = [values]
    function = r"\mathcal{U}" if name == "uniform" else rf"\mathrm{{{name}}}".replace("_", r"\_")
    arguments = r",\ ".join(plain)
    return _Term(rf"{function}\!\left({arguments}\right)")
