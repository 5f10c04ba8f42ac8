"""One judge per page, which shares no code with the verdicts.

Each works out from the rows, the model or the curves which findings are true, and which numbers
the sentence must hold.
"""

from itertools import permutations, product
from math import comb

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

import crl_core as crl
from crl_core.experiments.base import experiment_for
from crl_core.plots import identify as identify_charts

LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def held_out(result):
    rows = experiment_for(result.config).held_out(result.truth.world)
    return rows.latents, np.asarray(result.model.encode(rows.observed))


def matched(latents, codes):
    """Each latent's correlation with its code."""
    with np.errstate(all="ignore"):
        table = np.nan_to_num(abs(np.corrcoef(latents.T, codes.T)))[
            : latents.shape[1], latents.shape[1] :
        ]
    table = np.pad(table, [(0, 0), (0, len(table) - table.shape[1])])
    return table[linear_sum_assignment(table, maximize=True)]


def gap(pair):
    unit = (pair - pair.min(axis=0)) / np.ptp(pair, axis=0)
    probes = np.mgrid[0:1:41j, 0:1:41j].reshape(2, -1).T
    return cdist(probes, unit).min(axis=1).max()


def box_is_larger(result):
    latents, codes = result.truth.latents, result.model.encode(result.data.baseline)
    mixing = np.linalg.lstsq(latents - latents.mean(axis=0), codes - codes.mean(axis=0))[0]
    with np.errstate(divide="ignore"):
        volume = np.ptp(latents @ mixing, axis=0).prod() / abs(np.linalg.det(mixing))
    return not volume <= 1.02 * np.ptp(latents, axis=0).prod()


def headline(own):
    names = ", ".join(f"z{k + 1}".translate(LOWERED) for k in np.flatnonzero(own >= 0.99))
    count = (own >= 0.99).sum()
    return f"{count} of {len(own)} latents recovered ({names * int(count < len(own))}"


def rival_by_turning(cells):
    """Tries every pair of directions, a quarter of a degree apart, on points in the cells."""
    own = np.argwhere(cells)
    corners = np.vstack([own + corner for corner in product((0, 1), repeat=2)])
    inside = np.vstack([own + spot for spot in product((0.2113, 0.7887), repeat=2)])
    angles = np.radians(np.arange(0, 180, 0.25))
    normals = np.array([np.cos(angles), np.sin(angles)])
    agrees = abs(np.corrcoef((inside @ normals).T, inside.T)[:-2, -2:]) >= 0.99
    sides = np.ptp(corners @ normals, axis=0)
    with np.errstate(divide="ignore"):
        areas = np.outer(sides, sides) / abs(np.sin(angles[:, None] - angles))
    latents = np.outer(agrees[:, 0], agrees[:, 1])
    return areas[~latents & ~latents.T].min() / np.ptp(corners, axis=0).prod()


def drawing(result, own):
    cells = result.cells
    independent = np.linalg.matrix_rank(cells.astype(float)) == 1
    ratio, found = rival_by_turning(cells), own.min() >= 0.99
    findings = {
        "recovered": independent and found,
        "unsuited_supports": not independent and found and ratio > 0.999,
        "tied_boxes": not independent and 0.91 < ratio < 1.09,
        "wrong_box": not independent and ratio < 0.93,
        "learner_missed": not found and ratio > 0.999,
        "not_converged": not result.model.converged,
    }
    return findings, [f"MCC {100 * own.mean():.1f}"]


def supports(result):
    config, own = result.config, matched(*held_out(result))
    if config.view == "draw":
        return drawing(result, own)
    pinned = own[config.target - 1] >= 0.99
    if config.view == "unmix":
        if config.intervention == "do":
            assert result.unmixing.spreads[round(result.unmixing.path[-1, 0]) % 180] < 0.05
            return {"turn_one_axis": True}, []
        # From the very points that the browser draws.
        cloud = result.unmixing.intervened if result.intervened else result.unmixing.points
        angles = np.radians(np.arange(180))
        sides = np.ptp(cloud @ [np.cos(angles), np.sin(angles)], axis=0)
        with np.errstate(divide="ignore"):
            areas = np.outer(sides, sides) / abs(np.sin(angles[:, None] - angles))
        assert areas[*np.round(result.unmixing.path[-1]).astype(int) % 180] == pytest.approx(
            areas.min()
        )
        return {"turn_both_axes": True}, [f"{max(0, 1 - result.unmixing.area / areas.min()):.2f}"]
    if config.intervention == "do":
        return {
            "pinned": pinned,
            "badly_pinned": not pinned,
            "not_converged": not result.model.converged,
        }, []
    if config.view == "shape":
        drawn = gap((result.intervened or result.observed).latents)
        full = round(drawn, 2) <= min(round(7.6 / config.rows**0.5, 2), 0.12)
        graph, pair = nx.DiGraph(result.true_graph), result.pair
        freed = config.intervention == "perfect" or (
            config.intervention == "imperfect" and config.strength > 0
        )
        if freed:
            graph.remove_edges_from(list(graph.in_edges(config.target - 1)))
        tied = config.scm in {"curved", "additive"} and any(
            nx.has_path(graph, *ends) for ends in permutations(pair)
        )
        findings = {
            "box_filled": full,
            "too_few_rows": not full,
            "dependent_supports": not full and tied,
        }
        return findings, [f"{drawn:.2f}"]
    if not result.model.converged:
        return {"not_converged": True}, []
    if config.intervention == "none":
        every, independent = own.min() >= 0.99, config.scm in {"uniform", "correlated"}
        return {
            "recovered": every and independent,
            "unsuited_supports": every and not independent,
            "search_missed": not every and box_is_larger(result),
            "wrong_box": not every and not box_is_larger(result),
        }, [headline(own)]
    apart = (
        set(range(len(own)))
        - nx.descendants(nx.DiGraph(result.true_graph), config.target - 1)
        - {config.target - 1}
    )
    if not apart:
        return {"no_partners": True}, ["chance"] * int((own >= 0.99).any())
    assert set(np.flatnonzero(~result.blocks.predicted[0])) == apart
    latents, codes = held_out(result)
    squares = (
        np.linalg.lstsq((latents - latents.mean(axis=0)) / latents.std(axis=0), codes)[0].T ** 2
    )
    shares = squares / squares.sum(axis=1, keepdims=True)
    overlap = np.minimum(shares[0], shares[1 : 1 + len(apart)]).sum(axis=1).max()
    separate = round(overlap, 3) <= 0.03
    return {
        "blocks_separate": separate,
        "blocks_overlap": not separate,
        "search_missed": not separate,
    }, [f"{overlap:.3f}"]


def identify(result):
    config = result.config
    if config.view == "bend":
        enough = config.learned_degree >= config.degree * (2 if config.bend else 1)
        return {
            "not_rebuilt": not enough,
            "spare_degree": enough and config.bend,
            "rebuilt": enough and not config.bend,
        }, []
    if config.view == "approximation":
        same = result.runs.query(f"learned_degree == {config.degree}")
        exact = config.decoder != "ripple" and not config.noise
        straight = same["nonlinear"].max() < 1e-5
        numbers = [] if straight else [f"{same['r2'].iloc[end]:z.3f}" for end in (0, -1)]
        return {"exact_decoder": exact and straight, "measured": not straight}, numbers
    latents, codes = held_out(result)
    own, dim, count = matched(latents, codes), config.latent_dim, config.interventions
    design = np.c_[np.ones(len(codes)), codes]
    r2 = (
        1
        - (
            (latents - design @ np.linalg.lstsq(design, latents)[0]).var(axis=0)
            / latents.var(axis=0)
        ).mean()
    )
    found, converged = (own >= 0.99).sum(), getattr(result.model, "converged", True)
    cells = identify_charts.matchings(result)["after"].data[0]["z"]
    assert (cells[result.after.matches, range(dim)].round(2) >= np.float32(0.99)).sum() == found
    by_support = "interventions" not in config.in_effect()
    missed = not by_support and (own[:count] < 0.99).any()
    findings = {
        "recovered": found == dim and converged,
        "not_converged": not converged,
        "not_affine": found < dim and r2 < 0.98,
        "mixed": found < dim and r2 >= 0.98,
        "too_few_codes": codes.shape[1] < dim,
        "badly_pinned": found < count,
        "partly_pinned": count <= found and count < dim,
        "noises_found": missed and config.soft,
        "not_linear": missed and config.scm in {"correlated", "mixture", "curved"},
        "check_failed": missed and not result.model.checks["held"].all()
        if hasattr(result.model, "checks")
        else False,
        "inexact": missed,
        "unsuited_supports": by_support and config.scm not in {"uniform", "correlated"},
        "search_missed": by_support and found < dim and box_is_larger(result),
        "wrong_box": by_support and found < dim and not box_is_larger(result),
    }
    return findings, [headline(own)]


def images(result):
    config = result.config
    own = abs(np.corrcoef(result.codes.T, result.latents.T).diagonal(4))
    straight = own.min() >= 0.95
    if config.view != "move":
        findings = {"one_value": config.do_values == 1, "recovered": straight, "bent": not straight}
        return findings, [f"MCC {100 * matched(result.latents, result.codes).mean():.1f}"]
    travel = np.ptp(result.moving_codes[config.moved_latent], axis=0)
    moving = np.flatnonzero(20 * travel >= travel.max()).tolist()
    alone = moving == [config.moved_latent]
    findings = {
        "bent": not straight,
        "one_code_moves": straight and alone,
        "several_codes_move": not alone,
    }
    return findings, [f"moves {len(moving)} of 4"]


def adaptation(result):
    config = result.config
    if config.view == "fit":
        return {"equal_fit": np.ptp(result.log_likelihood, axis=0).max() < 1e-9}, []
    if config.view == "bayes":
        return {"moved": config.cause != "45,30,15,10"}, ["4 numbers have moved for A→B, and 20"]
    if config.view == "gradients":
        still = {"cause": "P(B|A)", "none": "P(A), P(B|A), P(B), P(A|B)"}.get(
            config.intervene, "P(A)"
        )
        return {"zero_gradient": True}, [f"zero for {still}:"]
    if config.view == "belief":
        belief = np.median(result.beliefs[-1])
        findings = {
            "causal": belief >= 0.6995,
            "anticausal": belief <= 0.3005,
            "undecided": 0.3 < belief < 0.7,
        }
        return {"no_change": True} if config.intervene == "none" else findings, [f"{belief:.3f}"]
    regrets = result.optimum[:, None] - np.array([result.causal, result.anticausal])
    if config.intervene == "none" and not config.drawn:
        worst = np.median(regrets, axis=1).max(axis=1)
        return {"no_change": True}, [f"{each:.2f}" for each in worst if worst.max() >= 0.01]
    causal, anticausal = regrets.sum(axis=2)
    wins, count = int((causal < anticausal).sum()), config.episodes
    clear = 2 * sum(comb(count, k) for k in range(min(wins, count - wins) + 1)) / 2**count <= 0.05
    findings = {
        "causal_wins": clear and 2 * wins > count,
        "anticausal_wins": clear and 2 * wins < count,
        "no_winner": not clear,
    }
    return findings, [f"{100 * (max(wins, count - wins) if clear else wins) / count:.0f}%"]


def wrong_pairs(result):
    learned, true = result.learned_graph, result.truth.adjacency
    pairs = zip(*np.triu_indices(len(true), 1), strict=True)
    return sum((learned[i, j], learned[j, i]) != (true[i, j], true[j, i]) for i, j in pairs)


def graph(result):
    config = result.config
    if config.view == "estimator":
        return {"measured": result.bias[-1] < result.bias[0]}, [f"{result.bias[0]:.3f}"]
    distance, learned, free = wrong_pairs(result), result.learned_graph, config.method == "slides"
    findings = {
        "exact": not distance,
        "one_sample": distance and free and config.samples == 1,
        "two_way_edges": (learned & learned.T).any(),
        "wrong": distance,
    }
    said = f"confirm {result.model.confirmed.sum()} of {learned.sum()} arrow"
    return findings, [f"SHD {distance}", *[said] * int(not free and learned.any())]


def rotation(result):
    config, angle = result.config, np.degrees(result.path.angles[-1, 0])
    error = abs(
        (angle + 90 * (result.path.beliefs[-1, 0] < 0.5) + config.decoder_angle + 90) % 180 - 90
    )
    degrees = np.arange(180)
    lowest = degrees[result.landscape(np.radians(degrees))[:, :, 0].sum(axis=1).argmax()]
    findable = abs((lowest + config.decoder_angle + 90) % 180 - 90) <= 5
    plotted = crl.plot(result, "angle").data[0].y
    assert 0 <= np.nanmin(plotted) <= np.nanmax(plotted) <= 180
    findings = {
        "recovered": error < 5.05,
        "search_missed": error > 5 and findable,
        "too_little_data": error > 5 and not findable,
    }
    return findings, [f"{error:.1f}°", f"ends at {plotted[-1]:.0f}°"]


def pipeline(result):
    own, distance = matched(*held_out(result)), wrong_pairs(result)
    every = own.min() >= 0.99
    findings = {
        "exact": every and not distance,
        "wrong": every and distance,
        "mixed": not every,
        "not_converged": not result.model.converged,
    }
    return findings, [f"MCC {100 * own.mean():.1f}, SHD {distance}"]
