"""Parses typed equations. The text is untrusted, so only the syntax on an allow-list is accepted.

Python's parser only builds the syntax tree. Nothing is ever compiled or run by it.
"""

import ast
import re
import unicodedata
from contextlib import suppress
from functools import lru_cache, partial
from itertools import accumulate

import numpy as np

from crl_core.data.arrays import Array
from crl_core.equations import functions
from crl_core.equations.equation import Call, Equation, Formula, ParseError, mistake
from crl_core.formatting import suggestion

_POWER = re.compile("[⁺⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_POWER_OF_A_POWER = re.compile(rf"{_POWER.pattern}(?:\s*\^|\s*\*\*|\s+{_POWER.pattern})")
_ENDS_IN_A_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*$")
# Unicode's tags for a character that differs from a plain one only in its width or its font.
_SAME_MEANING = {"<wide>", "<narrow>", "<small>", "<font>"}

# These limits bound the time and the recursion depth that any text can cost.
MAX_CHARACTERS = 20_000
MAX_VARIABLES = 200
MAX_NESTING = 30
MAX_OPERATIONS = 600  # in one equation: room for a weighted sum of all the other variables
MAX_ARGUMENTS = 100

_TYPOGRAPHY = str.maketrans(
    {"−": "-", "–": "-", "×": "*", "·": "*", "÷": "/", "π": " pi "}
    | {"≤": "<=", "≥": ">=", "≠": "!=", "∼": "~", "←": "=", "\ufeff": "", "\u200b": ""}
)
_NAME = r"[^\W\d]\w*"
_EQUATION = re.compile(rf"({_NAME})\s*(?::=|=(?!=)|~|<-)(.*)")
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    rf"|(?P<name>{_NAME})|(?P<sign>\*\*|[<>=!]=|&&?|\|\|?|[-+*/%^<>=(),\[\]])|(?P<other>\S)"
)
_SIGNS = {"^": "**", "&": "and", "&&": "and", "|": "or", "||": "or"}
_KEYWORDS = {"and", "or", "not", "if", "else"}
_PREFIX = "v"  # goes before every name, so that yield and lambda are names like any other
_OPERATORS: dict[type, functions.Function] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Not: partial(functions.logical, np.logical_not),
    ast.And: partial(functions.logical, partial(functions.fold, np.logical_and)),
    ast.Or: partial(functions.logical, partial(functions.fold, np.logical_or)),
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
}


def in_plain_characters(line: str) -> str:
    """Rewrite the characters of a pasted equation, such as ⁻¹, ₁ and ½, as those of a keyboard.

    Unicode's own normalisation (NFKC) cannot do this, because it turns 10⁶ into 106. A character is
    replaced only where that keeps its meaning, and is refused otherwise.

    >>> in_plain_characters("z₁ = ½ * 10⁻⁶")
    'z1 = (1/2) * 10^(-6)'
    """
    if line.isascii():
        return line
    if _POWER_OF_A_POWER.search(line):
        raise ParseError("A power of a power needs brackets, as in (a²)³.")
    line = _POWER.sub(lambda power: f"^({_normalised(power[0])})", line)
    written = ""
    for character in unicodedata.normalize("NFC", line):
        written += _replacement(character, written)
    return written


def _normalised(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("−", "-").replace("⁄", "/")


def _replacement(character: str, before: str) -> str:
    tag = unicodedata.decomposition(character).partition(" ")[0]
    if not tag.startswith("<"):
        return character
    simple = _normalised(character)
    if tag == "<super>":
        raise ParseError(f"{character!r} cannot be read as a power. Use ^, as in a^(b + 1).")
    if tag == "<sub>":
        if simple.isalnum() and _ENDS_IN_A_NAME.search(before):
            return simple
        raise ParseError(
            f"The subscript {character!r} cannot be used here. A subscript must be a letter or a "
            "digit in a name, as in z₁."
        )
    if tag == "<fraction>":
        return f"({simple})"
    if tag in _SAME_MEANING or character.isalpha() or character.isspace():
        return simple
    raise ParseError(f"{character!r} cannot be used in an equation.")


@lru_cache(maxsize=256)
def parse(text: str, place: str = "Line") -> tuple[Equation, ...]:
    """Equations separated by new lines or semicolons. `#` starts a comment.

    >>> [equation.parents for equation in parse("a = normal(0, 1); b = a^2")]
    [(), ('a',)]
    """
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"The text has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}")
    lines = [
        (f"{place} {number}", part.strip())
        for number, line in enumerate(text.translate(_TYPOGRAPHY).splitlines(), 1)
        for part in line.partition("#")[0].split(";")
        if part.strip()
    ]
    if len(lines) > MAX_VARIABLES:
        raise ValueError(f"There are {len(lines):,} equations; the limit is {MAX_VARIABLES}")
    equations: dict[str, Equation] = {}
    for where, line in lines:
        try:
            equation = _equation(line, where)
        except ParseError as error:
            raise mistake(where, line, str(error)) from None
        if first := equations.get(equation.name):
            raise equation.mistake(f"{equation.name} already has an equation: {first.text[:80]}")
        equations[equation.name] = equation
    return tuple(equations.values())


def _equation(line: str, place: str) -> Equation:
    plain = in_plain_characters(line)
    if do := re.fullmatch(r"do\s*\((.*)\)", plain):
        plain = do[1].strip()
    if not (found := _EQUATION.fullmatch(plain)) or not found[2].strip():
        raise ParseError("An equation is a name, = and a formula, such as b = 2*a + normal(0, 1).")
    if found[1] in _KEYWORDS or found[1] == "pi":
        raise ParseError(f"{found[1]} is a reserved word. Choose another name.")
    steps = _postfix(_tree(found[2]))
    parents = tuple(dict.fromkeys(step for step in steps if isinstance(step, str)))
    noisy = any(isinstance(step, Call) and step.noisy for step in steps)
    return Equation(found[1], line, parents, Formula(steps), noisy, place)


def _tree(formula: str) -> ast.expr:
    tokens = [_token(found) for found in _TOKEN.finditer(formula)]
    depths = list(accumulate((token in "([") - (token in ")]") for token in tokens))
    if max(depths) > MAX_NESTING:
        raise ParseError(f"It is nested too deeply; the limit is {MAX_NESTING} levels.")
    if min(depths) < 0 or depths[-1]:
        raise ParseError("Its brackets do not match. An equation must fit on one line.")
    operands = sum(
        token[0] == _PREFIX or token[0].isdigit() or token in "()[]," for token in tokens
    )
    if len(tokens) - operands + tokens.count("(") > MAX_OPERATIONS:
        raise ParseError(f"It has more than {MAX_OPERATIONS} operations, which is the limit.")
    try:
        return ast.parse(" ".join(tokens), mode="eval").body
    except SyntaxError, RecursionError, MemoryError:
        if touching := re.search(r"(?<!\w)([0-9.]+)\s*((?![eE][-+0-9])[^\W\d]\w*)", formula):
            hint = f" Write products with *, as in {touching[1]}*{touching[2][:40]}."
        elif re.search(rf",\s*{_NAME}\s*=(?!=)", formula):
            hint = " Separate equations with ; or a new line."
        else:
            hint = " Is an operator or a value missing? To test for equality, write ==."
        raise ParseError(f"This is not a formula.{hint}") from None


def _token(found: re.Match[str]) -> str:
    word = found[0]
    if found.lastgroup == "number":
        if not np.isfinite(float(word)):
            raise ParseError(f"{word[:40]} is too large a number.")
        return repr(float(word))
    if found.lastgroup == "name":
        return word if word in _KEYWORDS else _PREFIX + word
    if found.lastgroup == "other":
        hint = " Write sin(a), with no np. or math. before it." if word == "." else ""
        raise ParseError(f"{word!r} cannot be used in an equation.{hint}")
    return _SIGNS.get(word, word)


def _postfix(tree: ast.expr) -> tuple[np.float64 | str | Call, ...]:
    """The steps in postfix order. It uses no recursion, because a long sum is a deep tree."""
    steps: list[np.float64 | str | Call] = []
    todo = [(tree, 0)]
    while todo:
        node, depth = todo.pop()
        if depth > MAX_NESTING:
            raise ParseError(f"It is nested too deeply; the limit is {MAX_NESTING} levels.")
        step, operands = _step(node)
        if len(operands) > 2 * MAX_ARGUMENTS:
            raise ParseError(
                f"Too many values are passed or compared; the limit is {MAX_ARGUMENTS}."
            )
        steps.append(step)
        # In a + b + c the left side only looks nested.
        chained = node.left if isinstance(node, ast.BinOp) else None
        todo += [(operand, depth + (operand is not chained)) for operand in operands]
    return tuple(reversed(steps))


def _step(node: ast.expr) -> tuple[np.float64 | str | Call, list[ast.expr]]:
    """The allow-list: what a node computes, and from which operands."""
    match node:
        case ast.Constant(value=int(number) | float(number)):
            return np.float64(number), []
        case ast.Name(id=name):
            return np.float64(np.pi) if name[1:] == "pi" else name[1:], []
        case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
            return _operator(operator, 2), [left, right]
        case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
            return _operator(sign, 1), [operand]
        case ast.BoolOp(word, values):
            return _operator(word, len(values)), values
        case ast.Compare(left, signs, others):
            tests = tuple(_OPERATORS[type(sign)] for sign in signs)
            name = " ".join(type(sign).__name__ for sign in signs)
            return Call(partial(functions.compare, tests), len(others) + 1, name), [left, *others]
        case ast.IfExp(condition, yes, no):
            return Call(functions.where, 3, "where"), [condition, yes, no]
        case ast.Call(ast.Name(id=name), arguments, keywords):
            named = {(keyword.arg or _PREFIX)[1:]: keyword.value for keyword in keywords}
            if len(named) < len(keywords):
                raise ParseError("An argument is given twice.")
            return _call(name[1:], arguments, named)
        case ast.Call():
            raise ParseError("Write products with *, as in 2*(a + b).")
        case ast.Tuple():
            raise ParseError("There is a stray comma. Write 0.5, not 0,5, and ; between equations.")
    raise ParseError("This is not a formula. Only choice and table take square brackets.")


def _operator(operator: ast.AST, operands: int) -> Call:
    return Call(_OPERATORS[type(operator)], operands, type(operator).__name__)


def _call(
    typed: str, arguments: list[ast.expr], named: dict[str, ast.expr]
) -> tuple[Call, list[ast.expr]]:
    name = typed.lower()
    if name == "choice":
        operands = _choices(arguments, named)
        return Call(functions.choice, len(operands), name, noisy=True), operands
    if name == "table":
        weights, parents = _weights(arguments, named), arguments[:-1]
        return Call(partial(functions.table, weights), len(parents), name, noisy=True), parents
    if name in functions.FOLDS:
        if named or not 2 <= len(arguments) <= MAX_ARGUMENTS:
            raise ParseError(f"{name} takes 2 to {MAX_ARGUMENTS} values, as in {name}(a, 0).")
        return Call(functions.FOLDS[name], len(arguments), name), arguments
    if not (known := functions.NOISES.get(name) or functions.FUNCTIONS.get(name)):
        every = f"The functions are {', '.join(functions.NAMES)}. Write products with *."
        hint = suggestion(functions.OTHER_NAMES.get(name, name), functions.NAMES, every)
        if name in {"spline", "p"}:
            hint = (
                "It only stands for a built-in mechanism, and cannot be typed. "
                "Write a formula, or give probabilities as in table(a, [[0.9, 0.1], [0.2, 0.8]])."
            )
        raise ParseError(f"There is no function {typed[:40]!r}. {hint}")
    function, parameters = known
    given = dict(zip(parameters, arguments, strict=False)) | named
    required = {key for key, default in parameters.items() if default is functions.REQUIRED}
    if len(given) < len(arguments) + len(named) or not required <= set(given) <= set(parameters):
        numbers = all(isinstance(argument, ast.Constant) for argument in arguments[-2:])
        comma = " Write 0.5, not 0,5." if numbers and len(arguments) > len(parameters) else ""
        raise ParseError(f"Write it as {name}({', '.join(parameters)}).{comma}")
    operands = [given.get(key) or ast.Constant(default) for key, default in parameters.items()]
    return Call(function, len(operands), name, name in functions.NOISES), operands


def _choices(arguments: list[ast.expr], named: dict[str, ast.expr]) -> list[ast.expr]:
    """The operands of `choice`: its values, and then as many weights."""
    parts = [*arguments, *named.values()]
    lists = [part.elts for part in parts if isinstance(part, ast.List | ast.Tuple)]
    if not lists and not named:
        lists = [arguments, [ast.Constant(1)] * len(arguments)]
    elif len(lists) == len(parts) == 1 and not named:
        lists = [lists[0], [ast.Constant(1)] * len(lists[0])]
    elif not (len(lists) == len(parts) == 2 and arguments and set(named) <= {"p", "weights"}):
        lists = []
    if not lists or len(lists[0]) != len(lists[1]) or len(lists[0]) < 2:
        raise ParseError(
            "Write choice(0, 1, 2) for equal chances, or choice([0, 1, 2], [0.2, 0.3, 0.5]) with "
            "one weight for each value."
        )
    return [*lists[0], *lists[1]]


def _weights(arguments: list[ast.expr], named: dict[str, ast.expr]) -> Array:
    with suppress(ValueError, TypeError, IndexError):
        weights = np.array(ast.literal_eval(arguments[-1]), float)
        if (
            weights.ndim == len(arguments)
            and not named
            and weights.min() >= 0 < weights.sum(-1).min()
        ):
            return weights
    raise ParseError(
        "Write table(a, [[0.9, 0.1], [0.2, 0.8]]): first the causes, and then one list for each "
        "value of a. Each list holds weights ≥ 0 for the categories 0, 1 and so on. Every further "
        "cause adds a level of brackets."
    )
