"""One judge per page, which shares neither code nor thresholds with the verdicts.

A judge works out from the rows, the model or the curves which pairs of a tone and a finding are
true, and which numbers the verdict's text must hold. Where a verdict states its threshold, the
judge holds it to that. Elsewhere it has two bounds of its own, and between them lies a grey zone
in which either answer is fair.
"""

import re
from itertools import product
from math import comb

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

import crl_core as crl
from crl_core.experiments.base import experiment_for
from crl_core.plots import identify as identify_charts

SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
MIXED = 0.97  # a code that correlates less with its latent is plainly a mixture
CLEAN = 0.998  # and one that correlates more is plainly that latent
NO_HOLE = 0.04  # a smaller gap in a unit box cannot be seen
HOLE = 0.15  # and nobody could miss a larger one
MANY_ROWS = 1_000_000  # a hundred times the most that /supports offers


def stated(result, pattern):
    """The number that the verdict gives where the pattern has a #."""
    found = re.search(pattern.replace("#", r"(\d+(?:\.\d+)?)"), str(result.verdict))
    assert found, (pattern, result.config, result.verdict)
    return float(found[1])


def held_out(result):
    rows = experiment_for(result.config).held_out(result.truth.world)
    return rows.latents, np.asarray(result.model.encode(rows.observed))


def matched(latents, codes):
    """Each latent's correlation with its code."""
    dim = latents.shape[1]
    with np.errstate(all="ignore"):
        table = np.nan_to_num(abs(np.corrcoef(latents.T, codes.T)))[:dim, dim:]
    table = np.pad(table, [(0, 0), (0, dim - table.shape[1])])
    return table[linear_sum_assignment(table, maximize=True)]


def gap(pair):
    """The radius of the largest empty circle in the bounding box, once that is a unit square."""
    unit = (pair - pair.min(axis=0)) / np.ptp(pair, axis=0)
    probes = np.mgrid[0:1:41j, 0:1:41j].reshape(2, -1).T
    return KDTree(unit, balanced_tree=False).query(probes)[0].max()


def gap_with_many_rows(result):
    world = crl.World(result.truth.world.equations)
    latents = world.draw(MANY_ROWS, np.random.default_rng(0), "".join(result.interventions)).latents
    return gap(latents[:, result.pair])


def box_ratio(result):
    """The volume of the codes' bounding box over that of the latents'."""
    latents, codes = result.truth.latents, result.model.encode(result.data.baseline)
    mixing = np.linalg.lstsq(latents - latents.mean(axis=0), codes - codes.mean(axis=0))[0]
    with np.errstate(all="ignore"):
        volume = np.ptp(latents @ mixing, axis=0).prod() / abs(np.linalg.det(mixing))
    return np.nan_to_num(volume / np.ptp(latents, axis=0).prod(), nan=np.inf)


def headline(result, own):
    """The correlation from which the verdict counts a latent, and how it must then begin."""
    bar = stated(result, "correlation ≥ #")
    assert MIXED <= bar <= CLEAN
    found = [f"z{k + 1}".translate(SUBSCRIPTS) for k in np.flatnonzero(own >= bar)]
    names = ", ".join(found) if len(found) < len(own) else ""
    return bar, f"{len(found)} of {len(own)} latents recovered ({names}"


def rival_by_turning(cells):
    """The smallest box whose sides are not the latents, as a share of the latents' own box.

    Tries every pair of directions, a quarter of a degree apart, on points in the cells.
    """
    own = np.argwhere(cells)
    corners = np.vstack([own + corner for corner in product((0, 1), repeat=2)])
    inside = np.vstack([own + spot for spot in product((0.2113, 0.7887), repeat=2)])
    angles = np.radians(np.arange(0, 180, 0.25))
    normals = np.array([np.cos(angles), np.sin(angles)])
    agrees = abs(np.corrcoef((inside @ normals).T, inside.T)[:-2, -2:]) >= (MIXED + CLEAN) / 2
    sides = np.ptp(corners @ normals, axis=0)
    with np.errstate(divide="ignore"):
        areas = np.outer(sides, sides) / abs(np.sin(angles[:, None] - angles))
    latents = np.outer(agrees[:, 0], agrees[:, 1])
    return areas[~latents & ~latents.T].min() / np.ptp(corners, axis=0).prod()


def supports(result):
    config, own = result.config, matched(*held_out(result))
    if config.view == "draw":
        return drawing(result, own)
    if config.view == "unmix":
        return unmixing(result)
    if config.view == "blocks" and not result.model.converged:
        return {("bad", "not_converged"): True}, []
    if config.intervention == "do":
        target = own[config.target - 1]
        assert stated(result, "correlates #") == pytest.approx(target, abs=0.002)
        return {("good", "pinned"): target > MIXED, ("bad", "badly_pinned"): target < CLEAN}, []
    if config.view == "shape":
        return shape(result)
    return supports_alone(result, own) if config.intervention == "none" else blocks(result, own)


def drawing(result, own):
    independent = np.linalg.matrix_rank(result.cells.astype(float)) == 1
    ratio, found = rival_by_turning(result.cells), own.min() > MIXED
    if "% smaller" in result.verdict.text:
        assert stated(result, "#% smaller") == pytest.approx(100 * (1 - ratio), abs=2)
    if "% larger" in result.verdict.text:
        # The verdict quotes a local minimum. A slight turn of the latents' box can be smaller.
        assert -2 < 100 * (ratio - 1) < stated(result, "#% larger") + 2
    findings = {
        ("good", "recovered"): independent and found,
        ("neutral", "unsuited_supports"): not independent and found and ratio > 1.02,
        ("neutral", "tied_boxes"): not independent and 0.85 < ratio < 1.15,
        ("bad", "wrong_box"): not independent and ratio < 0.98,
        ("bad", "learner_missed"): own.min() < CLEAN and ratio > 0.999,
        ("bad", "not_converged"): not result.model.converged,
    }
    return findings, [f"MCC {100 * own.mean():.1f}"]


def unmixing(result):
    puzzle = result.unmixing
    if result.config.intervention == "do":
        assert puzzle.spreads[round(puzzle.path[-1, 0]) % 180] < 0.05
        return {("neutral", "turn_one_axis"): True}, []
    cloud = puzzle.intervened if result.intervened else puzzle.points  # as the browser draws it
    angles = np.radians(np.arange(180))
    sides = np.ptp(cloud @ [np.cos(angles), np.sin(angles)], axis=0)
    with np.errstate(divide="ignore"):
        areas = np.outer(sides, sides) / abs(np.sin(angles[:, None] - angles))
    assert areas[*np.round(puzzle.path[-1]).astype(int) % 180] == pytest.approx(areas.min())
    return {("neutral", "turn_both_axes"): True}, [f"{max(0, 1 - puzzle.area / areas.min()):.2f}"]


def shape(result):
    config, now = result.config, gap((result.intervened or result.observed).latents)
    if result.verdict.finding == "box_filled":
        return {("good", "box_filled"): now < HOLE}, [f"{now:.2f}"]
    graph = nx.DiGraph(result.true_graph)
    if config.intervention == "perfect" or (config.intervention == "imperfect" and config.strength):
        graph.remove_edges_from(list(graph.in_edges(config.target - 1)))
    causes = [nx.ancestors(graph, latent) | {latent} for latent in result.pair]
    tied = config.scm in {"curved", "additive"} and bool(set.intersection(*causes))
    later = gap_with_many_rows(result)
    findings = {
        ("neutral", "too_few_rows"): now > NO_HOLE and later < min(HOLE, now / 2),
        ("neutral", "gap_unclear"): now > NO_HOLE and later < now,
        ("bad", "dependent_supports"): tied and later > NO_HOLE,
    }
    return findings, [f"{now:.2f}"]


def supports_alone(result, own):
    (bar, head), ratio = headline(result, own), box_ratio(result)
    every, independent = own.min() >= bar, result.config.scm in {"uniform", "correlated"}
    findings = {
        ("good", "recovered"): every and independent,
        ("neutral", "unsuited_supports"): every and not independent,
        ("bad", "search_missed"): not every and ratio > 1,
        ("bad", "wrong_box"): not every and ratio < 1.05,
    }
    return findings, [head]


def blocks(result, own):
    target = result.config.target - 1
    apart = set(range(len(own))) - nx.descendants(nx.DiGraph(result.true_graph), target) - {target}
    if not apart:
        return {("bad", "no_partners"): True}, ["chance"] if own.max() > CLEAN else []
    assert set(np.flatnonzero(~result.blocks.predicted[0])) == apart
    latents, codes = held_out(result)
    standardised = (latents - latents.mean(axis=0)) / latents.std(axis=0)
    squares = np.linalg.lstsq(standardised, codes)[0].T ** 2
    shares = squares / squares.sum(axis=1, keepdims=True)
    overlap = np.minimum(shares[0], shares[1 : 1 + len(apart)]).sum(axis=1).max()
    findings = {
        ("good", "blocks_separate"): overlap < 0.06,
        ("bad", "blocks_overlap"): overlap > 0.01,
        ("bad", "search_missed"): overlap > 0.01 and result.blocks.gap > result.blocks.true_gap,
    }
    return findings, [f"{overlap:.3f}"]


def identify(result):
    config = result.config
    if config.view == "bend":
        enough = config.learned_degree >= config.degree * (2 if config.bend else 1)
        return {
            ("good", "rebuilt"): enough and not config.bend,
            ("neutral", "spare_degree"): enough and config.bend,
            ("bad", "not_rebuilt"): not enough,
        }, []
    return approximation(result) if config.view == "approximation" else recovery(result)


def approximation(result):
    config = result.config
    same = result.runs.query(f"learned_degree == {config.degree}")
    exact, nonlinear = config.decoder != "ripple" and not config.noise, same["nonlinear"].max()
    findings = {
        ("neutral", "exact_decoder"): exact and nonlinear < 1e-3,
        ("neutral", "measured"): nonlinear > 1e-8,
    }
    if result.verdict.finding == "exact_decoder":
        return findings, []
    return findings, [f"{same['r2'].iloc[end]:z.3f}" for end in (0, -1)]


def recovery(result):
    config, (latents, codes) = result.config, held_out(result)
    own, dim, count = matched(latents, codes), config.latent_dim, config.interventions
    design = np.c_[np.ones(len(codes)), codes]
    residuals = latents - design @ np.linalg.lstsq(design, latents)[0]
    r2 = 1 - (residuals.var(axis=0) / latents.var(axis=0)).mean()
    bar, head = headline(result, own)
    found, converged = (own >= bar).sum(), getattr(result.model, "converged", True)
    cells = identify_charts.matchings(result)["after"].data[0]["z"]
    assert (cells[result.after.matches, range(dim)].round(2) >= np.float32(bar)).sum() == found

    every, by_support = found == dim, "interventions" not in config.in_effect()
    missed = not by_support and (own[:count] < bar).any()
    unsuited = by_support and config.scm not in {"uniform", "correlated"}
    ratio = box_ratio(result) if by_support else np.nan
    checks_hold = not hasattr(result.model, "checks") or result.model.checks["held"].all()
    findings = {
        ("good", "recovered"): every and converged and not unsuited,
        ("neutral", "partly_pinned"): count <= found and count < dim,
        ("neutral", "unsuited_supports"): unsuited and every,
        ("bad", "unsuited_supports"): unsuited and not every,
        ("bad", "not_converged"): not converged,
        ("bad", "not_affine"): not every and r2 < 0.995,
        ("bad", "mixed"): not every and r2 > 0.95,
        ("bad", "too_few_codes"): codes.shape[1] < dim,
        ("bad", "badly_pinned"): found < count,
        ("bad", "noises_found"): missed and config.soft,
        ("bad", "not_linear"): missed and config.scm in {"correlated", "mixture", "curved"},
        ("bad", "check_failed"): missed and not checks_hold,
        ("bad", "inexact"): missed,
        ("bad", "search_missed"): not every and ratio > 1,
        ("bad", "wrong_box"): not every and ratio < 1.05,
    }
    return findings, [head]


def images(result):
    config = result.config
    weakest = abs(np.corrcoef(result.codes.T, result.latents.T).diagonal(4)).min()
    straight, bent = weakest > 0.9, weakest < 0.98
    if config.view != "move":
        findings = {
            ("good", "recovered"): straight and config.do_values > 1,
            ("bad", "one_value"): config.do_values == 1,
            ("bad", "bent"): bent,
        }
        return findings, [f"MCC {100 * matched(result.latents, result.codes).mean():.1f}"]
    travel = np.ptp(result.moving_codes[config.moved_latent], axis=0)
    shares, moving = travel / travel.max(), stated(result, "moves # of 4")
    assert (shares > 0.15).sum() <= moving <= (shares > 0.02).sum()
    alone = moving == 1 and travel.argmax() == config.moved_latent
    findings = {
        ("good", "one_code_moves"): straight and alone,
        ("neutral", "several_codes_move"): straight and not alone,
        ("bad", "bent"): bent,
    }
    return findings, []


def adaptation(result):
    config = result.config
    if config.view == "fit":
        return {("neutral", "equal_fit"): np.ptp(result.log_likelihood, axis=0).max() < 1e-9}, []
    if config.view == "bayes":
        moved = config.cause != "45,30,15,10"
        return {("good", "moved"): moved}, ["4 numbers have moved for A→B, and 20"]
    if config.view == "gradients":
        unchanged = {"cause": "P(B|A)", "none": "P(A), P(B|A), P(B), P(A|B)"}
        still = unchanged.get(config.intervene, "P(A)")
        return {("neutral", "zero_gradient"): True}, [f"zero for {still}:"]
    return belief(result) if config.view == "belief" else race(result)


def belief(result):
    final = np.median(result.beliefs[-1])
    findings = {
        ("good", "causal"): final > 0.8,
        ("neutral", "causal"): 0.6 < final < 0.97,
        ("neutral", "undecided"): 0.2 < final < 0.8,
        ("bad", "anticausal"): final < 0.4,
    }
    if result.config.intervene == "none":
        findings = {("neutral", "no_change"): True}
    return findings, [f"{final:.3f}"]


def race(result):
    config = result.config
    regrets = result.optimum[:, None] - np.array([result.causal, result.anticausal])
    if config.intervene == "none" and not config.drawn:
        worst = np.median(regrets, axis=1).max(axis=1)
        if "stay within" in result.verdict.text:
            return {("neutral", "no_change"): worst.max() <= stated(result, "within # nats")}, []
        return {("neutral", "no_change"): True}, [f"{each:.2f}" for each in worst]
    causal, anticausal = regrets.sum(axis=2)
    wins, count = int((causal < anticausal).sum()), config.episodes
    p_value = 2 * sum(comb(count, k) for k in range(min(wins, count - wins) + 1)) / 2**count
    findings = {
        ("good", "causal_wins"): p_value < 0.1 and 2 * wins > count,
        ("neutral", "no_winner"): p_value > 0.01,
        ("bad", "anticausal_wins"): p_value < 0.1 and 2 * wins < count,
    }
    quoted = count - wins if result.verdict.finding == "anticausal_wins" else wins
    return findings, [f"{100 * quoted / count:.0f}%"]


def wrong_pairs(result):
    learned, true = result.learned_graph, result.truth.adjacency
    pairs = zip(*np.triu_indices(len(true), 1), strict=True)
    return sum((learned[i, j], learned[j, i]) != (true[i, j], true[j, i]) for i, j in pairs)


def graph(result):
    config = result.config
    if config.view == "estimator":
        falls = result.bias[-1] < result.bias[0]
        return {("neutral", "measured"): falls}, [f"{result.bias[0]:.3f}"]
    distance, learned, free = wrong_pairs(result), result.learned_graph, config.method == "slides"
    least_belief = 1 if free else result.model.beliefs[result.truth.adjacency].min(initial=1)
    findings = {
        ("good", "exact"): not distance and least_belief > 0.75,
        ("neutral", "exact"): not distance and least_belief < 0.97,
        ("bad", "one_sample"): distance and free and config.samples == 1,
        ("bad", "two_way_edges"): (learned & learned.T).any(),
        ("bad", "wrong"): distance,
    }
    quoted = [f"SHD {distance}"]
    if not free and learned.any():
        quoted.append(f"confirm {result.model.confirmed.sum()} of {learned.sum()} arrow")
    return findings, quoted


def rotation(result):
    def off_by(angle):
        return abs((angle + result.config.decoder_angle + 90) % 180 - 90)

    swapped = result.path.beliefs[-1, 0] < 0.5
    error = off_by(np.degrees(result.path.angles[-1, 0]) + (90 if swapped else 0))
    degrees = np.arange(180)
    lowest = degrees[result.landscape(np.radians(degrees))[:, :, 0].sum(axis=1).argmax()]
    plotted = crl.plot(result, "angle").data[0].y
    assert 0 <= np.nanmin(plotted) <= np.nanmax(plotted) <= 180
    findings = {
        ("good", "recovered"): error < 10,
        ("bad", "search_missed"): error > 2 and off_by(lowest) < min(error, 10),
        ("bad", "too_little_data"): error > 2 and off_by(lowest) > 2,
    }
    return findings, [f"{error:.1f}°", f"ends at {plotted[-1]:.0f}°"]


def pipeline(result):
    own, distance = matched(*held_out(result)), wrong_pairs(result)
    every, aligned = own.min() > MIXED, result.config.align
    findings = {
        ("good", "exact"): every and not distance and aligned,
        ("neutral", "exact"): every and not distance and not aligned,
        ("bad", "wrong"): every and distance,
        ("bad", "mixed"): own.min() < CLEAN,
        ("bad", "not_converged"): not result.model.converged,
    }
    return findings, [f"MCC {100 * own.mean():.1f}, SHD {distance}"]
