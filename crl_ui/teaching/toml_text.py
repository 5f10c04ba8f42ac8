"""Reads TOML as lecturers write it, and says where a mistake really is."""

import re
import tomllib
from itertools import pairwise
from typing import Any

from crl_ui.teaching.markup import MATHS

# Comments and the four kinds of string. A backslash escapes only within double quotes.
TOKENS = re.compile(
    r"""#[^\n]*|'''.*?'''|'[^'\n]*'|("{3}(?:\\.|[^\\])*?"{3}|"(?:\\.|[^"\\\n])*")""", re.DOTALL
)
KEPT_ESCAPES = r"""\\[\\"\n]|\\u[0-9A-Fa-f]{4}"""
HEADER = re.compile(r"(?mi)^[ \t]*\[+[ \t]*(step|preset)s?\b[^\n#]*")


def parsed(text: str) -> dict[str, Any]:
    """Raises ValueError, whose message starts with the place, as in ", step 2: …"."""
    text = TOKENS.sub(lambda token: MATHS.sub(_as_latex, token[0]) if token[1] else token[0], text)
    headers = list(HEADER.finditer(text))
    for number, header in enumerate(headers, 1):
        if "".join(header[0].split()) != (right := f"[[{header[1].lower()}]]"):
            raise ValueError(f", {header[1].lower()} {number}: its header must be {right}")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        # An open bracket is noticed only at the next header, so try each entry on its own.
        bounds = [0, *(header.start() for header in headers), len(text)]
        for number, (start, end) in enumerate(pairwise(bounds)):
            try:
                tomllib.loads("\n" * text.count("\n", 0, start) + text[start:end])
            except tomllib.TOMLDecodeError as own:
                place = f", {headers[0][1].lower()} {number}" if number else ""
                why = str(own).replace("end of document", "its end; is a ], } or quote missing?")
                raise ValueError(f"{place}: {why}") from error
        raise ValueError(f": {error}") from error


def _as_latex(maths: re.Match[str]) -> str:
    r"""Within maths, the \b of \beta is no backspace."""
    return re.sub(rf"({KEPT_ESCAPES})|\\", lambda found: found[1] or r"\\", maths[0])
