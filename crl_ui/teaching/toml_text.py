"""Reads TOML as lecturers write it, and says where a mistake really is."""

import re
import tomllib
from collections.abc import Iterable
from itertools import pairwise
from string import ascii_lowercase
from typing import Any

from crl_ui.teaching.markup import MATHS

# Comments and the four kinds of string. A backslash escapes only within double quotes.
TOKENS = re.compile(
    r"""#[^\n]*|'''.*?'''|'[^'\n]*'|("{3}(?:\\.|[^\\])*?"{3}|"(?:\\.|[^"\\\n])*")""", re.DOTALL
)
# A backslash that TOML would misread or refuse, where LaTeX is surely meant.
COMMAND = (
    r"\\(?=[a-mo-qsv-zA-TV-Z]|t(?:heta|au|imes|ext|ilde|o\b)|r(?:ho|ight)|n(?:u\b|eq?\b|abla))"
)
KEPT = r"""\\["\n]|\\u[0-9A-Fa-f]{4}"""
HEADER = re.compile(r"(?mi)^[ \t]*\[+[ \t]*(step|preset)s?\b(?![ \t]*\.)[^\n#]*")
PART = re.compile(r"(?m)^[ \t]*part[ \t]*=[ \t]*true\b")


def parsed(text: str) -> dict[str, Any]:
    """Raises ValueError, whose message starts with the place, as in ", step 2: …"."""
    text = TOKENS.sub(lambda token: _with_latex(token[0]) if token[1] else token[0], text)
    # Blanked, since a line of Markdown may well start like a header.
    blanked = TOKENS.sub(lambda token: " " * len(token[0]), text)
    headers = list(HEADER.finditer(blanked))
    entries = list(pairwise([0, *(header.start() for header in headers), len(text)]))
    numbers = step_numbers(PART.search(blanked, start, end) for start, end in entries[1:])
    places = [f", {header[1].lower()} {n}" for header, n in zip(headers, numbers, strict=True)]
    for place, header in zip(places, headers, strict=True):
        if "".join(header[0].split()) != (right := f"[[{header[1].lower()}]]"):
            raise ValueError(f"{place}: its header must be {right}")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        # An open bracket is noticed only at the next header, so try each entry on its own.
        for place, (start, end) in zip(["", *places], entries, strict=True):
            try:
                tomllib.loads("\n" * text.count("\n", 0, start) + text[start:end])
            except tomllib.TOMLDecodeError as own:
                why = str(own).replace("end of document", "its end; is a ], } or quote missing?")
                raise ValueError(f"{place}: {why}") from error
        raise ValueError(f": {error}") from error


def step_numbers(are_parts: Iterable[object]) -> list[str]:
    """
    >>> step_numbers([False, True, True, False])
    ['1', '1b', '1c', '2']
    """
    numbers, whole, parts = [], 0, 0
    for is_part in are_parts:
        whole, parts = (whole, parts + 1) if is_part and whole and parts < 25 else (whole + 1, 0)
        numbers.append(f"{whole}{ascii_lowercase[parts] if parts else ''}")
    return numbers


def _with_latex(string: str) -> str:
    r"""The \b of \beta is no backspace. A formula with doubled backslashes is left alone."""

    def doubled(text: str, backslash: str, kept: str) -> str:
        return re.sub(f"({kept})|{backslash}", lambda found: found[1] or r"\\", text)

    def formula(maths: re.Match[str]) -> str:
        lone = "\\" in re.sub(rf"\\\\|{KEPT}", "", maths[0])
        return doubled(maths[0], r"\\", KEPT) if lone else maths[0]

    return doubled(MATHS.sub(formula, string), COMMAND, rf"\\\\|{KEPT}")
