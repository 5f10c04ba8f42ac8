r"""Reads a teaching file with tomllib, and words its syntax errors for a lecturer.

In a double-quoted TOML string a backslash starts an escape, so tomllib would refuse "$\alpha$" and
read a backspace in "$\beta$". Lessons may hold LaTeX written that way, so its backslashes are
doubled first.
"""

import re
import tomllib
from typing import Any

from crl_ui.teaching.markup import MATHS

# Comments and the four kinds of string. Group 1 matches the double-quoted kinds.
TOKENS = re.compile(
    r"""#[^\n]*|'''.*?'''|'[^'\n]*'|("{3}(?:\\.|[^\\])*?"{3}|"(?:\\.|[^"\\\n])*")""", re.DOTALL
)
# A backslash that starts a LaTeX command, even outside dollar signs.
LATEX_COMMAND = (
    r"\\(?=[a-mo-qsv-zA-TV-Z]|t(?:heta|au|imes|ext|ilde|o\b)|r(?:ho|ight)|n(?:u\b|eq?\b|abla))"
)
# The escapes that keep their TOML meaning, even inside a formula.
TOML_ESCAPE = r"""\\["\n]|\\u[0-9A-Fa-f]{4}"""


def parse_toml(text: str) -> dict[str, Any]:
    """Raises a ValueError whose message can follow the file's name, as in ", line 7: …"."""
    escaped = TOKENS.sub(lambda token: _escape_latex(token[0]) if token[1] else token[0], text)
    try:
        entries = tomllib.loads(escaped)
    except tomllib.TOMLDecodeError as error:
        # An error at the end of the file is shown on the last line that has text.
        lines = text.rstrip().split("\n")[: error.lineno]
        line = lines[-1].strip()
        hint = _header_hint(line) or "Is a ], } or quote missing on this line or above it?"
        raise ValueError(f", line {len(lines)}: {error.msg}. {hint} The line is: {line}") from error
    # A misspelt header is valid TOML, and its preset would be dropped without a word.
    for name, value in entries.items():
        header = f"[[{name}]]" if isinstance(value, list) else f"[{name}]"
        if isinstance(value, list | dict) and (spelling := _header_hint(header)):
            raise ValueError(f", {header}: {spelling}")
    return entries


def _header_hint(line: str) -> str | None:
    """The right spelling, if the line is a misspelt [[step]] or [[preset]]."""
    found = re.match(r"\[+\s*(step|preset)s?\s*(\]+|$)", line, re.IGNORECASE)
    if found and found[0].replace(" ", "") != (header := f"[[{found[1].lower()}]]"):
        return f"The header must be {header}."
    return None


def _escape_latex(string: str) -> str:
    """Doubles the backslashes of LaTeX, except in a formula where all are doubled already."""

    def doubled(text: str, backslash: str, kept: str) -> str:
        return re.sub(f"({kept})|{backslash}", lambda found: found[1] or r"\\", text)

    def formula(maths: re.Match[str]) -> str:
        has_single_backslash = "\\" in re.sub(rf"\\\\|{TOML_ESCAPE}", "", maths[0])
        return doubled(maths[0], r"\\", TOML_ESCAPE) if has_single_backslash else maths[0]

    return doubled(MATHS.sub(formula, string), LATEX_COMMAND, rf"\\\\|{TOML_ESCAPE}")
