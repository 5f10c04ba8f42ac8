"""Cells of a measurement that are cut off from all the rest, such as −999 for “missing”."""

import re

import numpy as np
import pandas as pd

from crl_core.data.arrays import Array

CODE = re.compile(r"-?99+[89]?|-[19]")  # these stand for “missing”, however common they are
FAR = 6.0  # standard deviations
GAP = 2.0  # a wild cell is this many times as far out as every tame one
FEW, REPEATED = 0.005, 0.25  # the most that can be wild: of different values, and of one value


def wild_cells(column: Array, part: Array) -> Array:
    """`part` numbers each row's condition, since a whole condition may well lie far out."""
    baseline = column[part == 0]
    for end in (baseline.min(), baseline.max()):
        rest = baseline[baseline != end]
        if (
            CODE.fullmatch(f"{end:g}")
            and len(np.unique(rest)) > 6
            and abs(rest - end).min() > np.ptp(rest)
        ):
            wild = column == end
            wild[~wild] = wild_cells(column[~wild], part[~wild])
            return np.asarray(wild)
    low, middle, high = np.quantile(baseline, [0.3, 0.5, 0.7])
    distance, wild = abs(column - middle), np.zeros(len(column), bool)
    if high == low or distance.max() < FAR * (high - low):
        return wild
    distance /= high - low  # which for a normal is about its standard deviation
    if (far := distance > FAR).any():
        # Where most of a condition is far out, or much of it and not at one value, it has changed.
        rows = pd.DataFrame({"far": far, "value": np.where(far, column, np.nan)}).groupby(part)
        share, values = rows["far"].transform("mean"), rows["value"].transform("nunique")
        if (changed := np.asarray((share > 0.5) | ((share > 0.2) & (values > 1)))).any():
            cells = pd.Series(column[changed])
            off = (cells - cells.groupby(part[changed]).transform("median")).abs()
            spread = 1.5 * off.groupby(part[changed]).transform("quantile", 0.6)
            distance[changed] = np.minimum(distance[changed], off / spread.clip(high - low))
    order = np.argsort(distance)[int((1 - REPEATED) * len(column)) :]
    tail = distance[order]
    for gap in np.flatnonzero((tail[1:] > GAP * tail[:-1]) & (tail[1:] > FAR)):
        beyond = order[gap + 1 :]
        found, counts = np.unique(column[beyond], return_counts=True)
        # Many different values out there are a second group, such as a rare disease.
        codes = counts[(counts > 2) & (found % 1 == 0)]
        if len(beyond) - np.sort(codes)[-3:].sum() <= max(3, FEW * len(column)):
            wild[beyond] = True
            break
    return wild
