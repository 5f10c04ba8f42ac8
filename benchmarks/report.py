"""Prints each measurement beside its target."""

import random
from time import perf_counter


class Report:
    def __init__(self):
        self.missed = False

    def note(self, what, value, verdict=""):
        print(f"{what:<72} {value:>9.4g}  {verdict}", flush=True)

    def at_most(self, what, value, target):
        self._judge(what, value, f"≤ {target}", value <= target)

    def at_least(self, what, value, target):
        self._judge(what, value, f"≥ {target}", value >= target)

    def _judge(self, what, value, target, met):
        self.missed |= not met
        self.note(what, value, f"target {target}{'' if met else '  MISSED'}")


def timed(function, *arguments, **options):
    began = perf_counter()
    return function(*arguments, **options), perf_counter() - began


def fresh_seed():
    """New on every run, so that nothing can be tuned to it."""
    return random.randrange(10**6, 2**32)
