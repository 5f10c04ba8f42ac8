"""Rewrites an intervention on the user's columns in the language of equations.

That language has only identifiers and numbers. So a name such as "unit price" gets an alias, and a
text category gets the number that stands for it.
"""

import re
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from crl_core.equations.equation import Equation
from crl_core.equations.mechanisms import Equations, read
from crl_core.equations.parser import MAX_CHARACTERS, parse
from crl_core.formatting import listed, suggestion
from crl_core.learners.graphs.column_scales import ColumnScale
from crl_core.learners.graphs.prediction.kept_rows import label_key

type Intervention = Equations | Mapping[Any, Any]

PLACE = "Intervention, line"
_parse = parse.__wrapped__  # without its cache, which would keep the names in a visitor's table
_QUOTED = r"""`[^`\n]*`|"[^"\n]*"|'[^'\n]*'|“[^”\n]*”"""
_ASSIGNS = r"\s*(?::=|=(?!=)|~|<-|←)"
_WORDS = {"and", "or", "not", "if", "else"}
_TRUTH = {"true": "1", "false": "0"}


class Vocabulary:
    """The names and categories of one table.

    Attributes:
        aliases: each column's name in an equation.
    """

    def __init__(self, scales: Sequence[ColumnScale]) -> None:
        self._scales, self._names = scales, [each.name for each in scales]
        self.aliases: list[str] = []
        for name in self._names:
            alias = name
            if name in self.aliases or not _is_identifier(name):
                alias = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")
                alias = alias if _is_identifier(alias) else f"column_{alias}"
                while alias in self._names or alias in self.aliases:
                    alias += "_"
            self.aliases.append(alias)
        # A name that reads as a number or a keyword needs no quotes where it is being assigned to.
        odd = [name for name in self._names if name not in self.aliases and name.strip()]
        bare = (
            rf"(?<![\w.]){re.escape(name)}(?![\w.])"
            + (rf"(?={_ASSIGNS})" if name in _WORDS or not re.search(r"[^\W\d]", name) else "")
            for name in sorted(odd, key=len, reverse=True)
        )
        self._token = re.compile("|".join([_QUOTED, *bare, r"#.*", r"(?<![\w.])[^\W\d]\w*"]))

    def node(self, name: object) -> int:
        if str(name) not in self._names:
            hint = suggestion(name, self._names, f"The variables are {listed(self._names, 12)}.")
            raise ValueError(f"There is no variable {str(name)[:40]!r}. {hint}")
        return self._names.index(str(name))

    def number(self, node: int, value: object) -> float:
        """One value of this column, as the number that an equation uses."""
        scale = self._scales[node]
        if (found := _stand_in(scale, value)) is not None:
            return found
        if scale.is_text:
            raise scale.never_occurred(value)
        if not isinstance(value, Real | np.bool_) or not np.isfinite(float(value)):
            raise ValueError(f"{scale.name!r} must be a finite number, not {repr(value)[:60]}")
        return float(value)

    def equations(self, intervention: Intervention) -> list[Equation]:
        if isinstance(intervention, Mapping):
            text = "\n".join(self._line(self.node(k), each) for k, each in intervention.items())
        elif isinstance(intervention, str):
            text = self._rewritten(intervention)
        else:
            return list(read(intervention, PLACE).values())
        return list(_parse(text, PLACE))

    def _line(self, node: int, value: object) -> str:
        scale = self._scales[node]
        is_formula = isinstance(value, str) and (not scale.is_text or "(" in value)
        if is_formula and _stand_in(scale, value) is None:
            return self._rewritten(f"{self.aliases[node]} = {value}")
        return f"{self.aliases[node]} = {self.number(node, value)!r}"

    def _rewritten(self, text: str) -> str:
        if len(text) > MAX_CHARACTERS:
            return text  # for the parser to refuse
        mentioned: list[ColumnScale] = []  # the text columns so far, whose categories may follow

        def replacement(token: re.Match[str]) -> str:
            word, after = token[0], text[token.end() :]
            is_quoted = word not in self._names and bool(re.fullmatch(_QUOTED, word))
            name = word[1:-1] if is_quoted else word
            is_assigned = bool(re.match(_ASSIGNS, after))
            if not is_quoted and (
                re.match(r"\s*\(", after) or (word in _WORDS and not is_assigned)
            ):
                return word
            known = (_stand_in(scale, name) for scale in [*reversed(mentioned), *self._scales])
            category = next((number for number in known if number is not None), None)
            is_name = word[0] == "`" or is_assigned or not is_quoted or category is None
            if is_name and (name in self._names or name in self.aliases):
                node = (self._names if name in self._names else self.aliases).index(name)
                mentioned.extend([self._scales[node]] if self._scales[node].is_text else [])
                return self.aliases[node]
            if category is not None and not is_assigned:
                self._refuse_if_a_number_is_due(text, token)
                return repr(category)
            is_last_value = re.match(r"\s*(?:[;)\n]|$)", after) and _follows_text(token, text)
            if mentioned and not is_assigned and (is_quoted or is_last_value) and name[:1] != "_":
                raise mentioned[-1].never_occurred(name)
            is_variable = (
                word.isidentifier()
                and word.isascii()
                and not (word.startswith("_") or word.lower() in {"pi", *_TRUTH})
                and not (is_assigned and re.search(r"[(,]\s*$", text[: token.start()]))  # as sd=1
            )
            if is_quoted or (is_variable and self.aliases != self._names):
                self.node(name)  # raises an error with the user's own names, and not their aliases
            return _TRUTH.get(word.lower(), word)

        def _follows_text(token: re.Match[str], text: str) -> bool:
            """Whether the token comes straight after `column =`, for the last text column."""
            name = re.escape(mentioned[-1].name) if mentioned else ""
            return bool(re.search(rf"{name}\W?\s*=+\s*$", text[: token.start()]))

        return self._token.sub(replacement, text)

    def _refuse_if_a_number_is_due(self, text: str, category: re.Match[str]) -> None:
        """The equation of a numeric column may use a text category only in a comparison."""
        start = re.split(r"[;\n]", text[: category.start()])[-1]
        line = start + re.split(r"[;\n]", text[category.start() :])[0]
        if re.search(r"[=!]=", line):
            return
        assigned = re.findall(rf"(?:^|[(,])\s*[`\"'“]?([^(,]+?)[`\"'”]?{_ASSIGNS}", start)
        for scale, alias in zip(self._scales, self.aliases, strict=True):
            if not scale.is_text and {scale.name, alias} & {*assigned[-1:]}:
                raise ValueError(f"{scale.name!r} must be a number, not {category[0][:60]}")


def _stand_in(scale: ColumnScale, label: object) -> float | None:
    """The number of a text category, if the column has it."""
    if not scale.stand_ins:
        return None
    for key in (str, label_key, str.casefold):
        if (typed := key(str(label))) in (keys := [key(str(each)) for each in scale.categories]):
            return scale.stand_ins[keys.index(typed)]
    return None


def _is_identifier(name: str) -> bool:
    try:
        return [each.name for each in _parse(f"{name} = 0")] == [name]
    except ValueError:
        return False
