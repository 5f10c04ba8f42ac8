"""Tells maths, code and links from the prose around them."""

import re

# A dollar before a digit is money, unless its partner hugs the formula, as in $2x$.
MATHS = re.compile(r"(?<!\\)(?:\$\$[^$]+\$\$|\$(?!\d)[^$]+\$(?!\d)|\$\d[^$]*(?<![\s(–-])\$(?!\d))")
CODE = r"(?P<ticks>`+).+?(?<!`)(?P=ticks)(?!`)"
LINK = r"\[[^\]]*\]\([^)]*\)"
PIECES = re.compile(
    rf"(?P<code>{CODE})|(?P<link>{LINK})|(?P<maths>{MATHS.pattern})|(?P<prose>.(?:[^$`\[])*)",
    re.DOTALL,
)
