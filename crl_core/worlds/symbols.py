"""Rewrites the characters of a pasted equation, such as ⁻¹, ₁ and ½, as those of a keyboard.

Unicode's own normalisation (NFKC) cannot do this, because it turns 10⁶ into 106. A character is
replaced only where that keeps its meaning, and is refused otherwise.
"""

import re
import unicodedata

from crl_core.worlds.equations import Unreadable

_POWER = re.compile("[⁺⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_POWER_OF_A_POWER = re.compile(rf"{_POWER.pattern}(?:\s*\^|\s*\*\*|\s+{_POWER.pattern})")
_ENDS_IN_A_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*$")
# Unicode's tags for a character that differs from a plain one only in its width or its font.
_SAME_MEANING = {"<wide>", "<narrow>", "<small>", "<font>"}


def plain(line: str) -> str:
    """
    >>> plain("z₁ = ½ * 10⁻⁶")
    'z1 = (1/2) * 10^(-6)'
    """
    if line.isascii():
        return line
    if _POWER_OF_A_POWER.search(line):
        raise Unreadable("A power of a power needs brackets, as in (a²)³.")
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
        raise Unreadable(f"{character!r} cannot be read as a power. Use ^, as in a^(b + 1).")
    if tag == "<sub>":
        if simple.isalnum() and _ENDS_IN_A_NAME.search(before):
            return simple
        raise Unreadable(
            f"The subscript {character!r} cannot be used here. A subscript must be a letter or a "
            "digit in a name, as in z₁."
        )
    if tag == "<fraction>":
        return f"({simple})"
    if tag in _SAME_MEANING or character.isalpha() or character.isspace():
        return simple
    raise Unreadable(f"{character!r} cannot be used in an equation.")
