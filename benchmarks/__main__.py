"""Prints every measurement beside its target. Exits with 1 if one is missed."""

import argparse
import sys

from benchmarks import claims, library, pages, scaling
from benchmarks.report import Report

SECTIONS = {
    "latents": library.latents,
    "theory": library.theory,
    "recipe": library.recipe,
    "transfer": library.transfer,
    "images": library.images,
    "promise": claims.promise,
    "sizes": claims.sizes,
    "perfect": claims.perfect,
    "curved": claims.curved,
    "homework": library.homework,
    "scaling": scaling.scaling,
    "server": pages.server_side,
    "browser": pages.browser_side,
}

parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("sections", nargs="*", choices=[[], *SECTIONS], metavar="section")
report = Report()
for name in parser.parse_args().sections or SECTIONS:
    print(f"\n{name}")
    SECTIONS[name](report)
sys.exit(report.missed)
