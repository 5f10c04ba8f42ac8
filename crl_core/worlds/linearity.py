"""Whether a typed formula is a weighted sum of variables, plus a noise that depends on none."""

from enum import IntEnum

from crl_core.worlds.equations import Call, Formula


class _Kind(IntEnum):
    NUMBER, NOISE, LINEAR, CURVED = range(4)


_MEAN_AT = {"normal": 0, "laplace": 0, "student_t": 1}


def is_linear(formula: Formula) -> bool:
    """
    >>> from crl_core.worlds.parser import parse
    >>> lines = "a = normal(2*x, 1)/3; b = x*normal(); c = x + uniform(0, 1)^2; d = x^2"
    >>> [is_linear(equation.mechanism) for equation in parse(lines)]
    [True, False, True, False]
    """
    stack: list[_Kind] = []
    for step in formula.steps:
        if isinstance(step, Call):
            first = len(stack) - step.arguments
            stack[first:] = [_kind(step, stack[first:])]
        else:
            stack.append(_Kind.LINEAR if isinstance(step, str) else _Kind.NUMBER)
    return stack[0] != _Kind.CURVED


def _kind(call: Call, operands: list[_Kind]) -> _Kind:
    most = max([_Kind.NOISE if call.noisy else _Kind.NUMBER, *operands])
    varying = [place for place, kind in enumerate(operands) if kind != _Kind.NUMBER]
    stays_linear = (
        call.name in {"Add", "Sub", "USub", "UAdd"}
        or (call.name == "Mult" and len(varying) == 1)
        or (call.name == "Div" and varying == [0])
        or varying == [_MEAN_AT.get(call.name)]
    )
    return most if most <= _Kind.NOISE or stays_linear else _Kind.CURVED
