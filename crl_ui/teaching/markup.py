"""Makes a lecturer's Markdown show as it was written."""

import re
from collections.abc import Callable

# A dollar beside a number is money, unless what follows is plainly a formula, as in $2x$.
MATHS = re.compile(
    r"(?<![\w\\])(?:\$\$[^$]+\$\$|\$(?!\d)[^$]+\$(?!\d)"
    r"|\$\d[^$]*(?<![\s(–-])\$(?!\d)|\$\d[^$]*[\\^_][^$]*\$(?!\d))"
)
CODE = r"(?P<ticks>`+).+?(?<!`)(?P=ticks)(?!`)|<https?://[^\s<>]+>|\\\$"
LINK = r"\[[^\]]*\]\([^)]*\)"
PIECES = re.compile(
    rf"(?P<verbatim>{CODE})|(?P<link>{LINK})|(?P<maths>{MATHS.pattern})|.[^$`<\\\[]*", re.DOTALL
)


def as_written(text: str, prose: Callable[[str], str] = str) -> str:
    """HTML and money stay text. `prose` may add to what is neither maths, code nor a link."""

    def written(piece: re.Match[str]) -> str:
        if piece["verbatim"]:
            return piece[0]
        if piece["maths"]:
            return piece[0].replace("<", r"\lt ")
        safe = piece[0].replace("<", "&lt;")
        return safe if piece["link"] else prose(safe.replace("$", r"\$"))

    return PIECES.sub(written, text)
