"""From scores to a graph: find the likeliest edges, test them, and ban those that are refuted."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from crl_core.data.arrays import Array, Rng
from crl_core.learners.graphs.edge_tests import EdgeTests, EdgeVerdict
from crl_core.learners.graphs.effect_size_check import EquivalenceTest
from crl_core.learners.graphs.known_arrows import KnownArrows
from crl_core.learners.graphs.node_sets import ancestors, as_sets, parent_masks
from crl_core.learners.graphs.scores.families import FamilyScorer
from crl_core.learners.graphs.search.edge_probabilities import exact_beliefs, sampled_beliefs
from crl_core.learners.graphs.search.orderings import OrderedDag, OrderingSearch

EXACT_NODES = 6  # up to here every family is scored. Their number doubles with each further node.
MIN_CONFIRMED_BELIEF = 0.9  # the least belief in a confirmed edge
SWEEPS = 300  # of Gibbs sampling, which give a belief to within a few percent
HISTORY_SWEEPS = 100  # are enough for the earlier checkpoints of a history

type Edge = tuple[int, int]


@dataclass(frozen=True)
class Structure:
    """A learned graph, and what its tests found.

    An array is `(variables, variables)` with i → j at `[i, j]`, unless its shape is given.

    Attributes:
        beliefs: each edge's posterior probability.
        adjacency: the edges of the graph.
        confirmed: the edges that passed every test.
        hidden: the pairs that seem to share a confounder, where i moved and j did not follow.
        decided_by: the condition that confirmed an edge or exposed a confounder, and else −1.
        changes_with_cause: the edges whose effect's mechanism changed whenever the cause's did.
        cancelled: the edges whose effect did not move, as if another path cancelled them.
        ambiguous: the edges that a neighbouring variable could explain away.
        failed_equivalence: the edges that failed only the equivalence test.
        required, forbidden: the edges that the user required, and those that they forbade.
        contradicted: the required edges that the interventions refute.
        changed: `(conditions, variables)`: the probability that the mechanism changed.
        clearly_changed: `(conditions, variables)`: whether the data alone show a change, whatever
            targets the user gave.
        noiseless: `(variables,)`: whether a measurement is determined by its parents.
    """

    beliefs: Array
    adjacency: Array
    confirmed: Array
    hidden: Array
    decided_by: Array
    changes_with_cause: Array
    cancelled: Array
    ambiguous: Array
    failed_equivalence: Array
    required: Array
    forbidden: Array
    contradicted: Array
    changed: Array
    clearly_changed: Array
    noiseless: Array

    @property
    def undecided(self) -> Array:
        """The edges that are neither confirmed nor required."""
        return np.asarray(self.adjacency & ~self.confirmed & ~self.required)

    def among_first(self, count: int) -> Structure:
        """The same structure, restricted to the first `count` variables."""
        by_variable = {name: each[..., :count] for name, each in vars(self).items()}
        pairs = by_variable.keys() - {"changed", "clearly_changed", "noiseless"}
        return replace(self, **by_variable | {name: by_variable[name][:count] for name in pairs})


def find_structure(
    scorer: FamilyScorer,
    checkpoint: int,
    rng: Rng,
    start: Structure | None,
    effects: int,
    known: KnownArrows,
) -> Structure:
    """Search for the best graph, ban its refuted edges, and repeat until none is refuted.

    Args:
        start: the result at the previous checkpoint, to save time. A large graph is improved from
            there. An edge that it confirmed skips some tests while both ends keep their parents.
        effects: only this many variables, the first ones, may have parents.
    """
    varies = np.array(scorer.data.levels) != 1
    allowed = np.outer(varies, varies) & ~np.eye(scorer.nodes, dtype=bool)
    allowed &= ~known.forbidden & ~known.required.T
    allowed[:, effects:] = False
    refuted: dict[Edge, EdgeVerdict] = {}
    best = start and OrderedDag.of(as_sets(start.adjacency))
    while True:
        search = OrderingSearch(scorer, checkpoint, as_sets(allowed), as_sets(known.required))
        if scorer.nodes <= EXACT_NODES:
            beliefs = exact_beliefs(_every_family_score(search))
        else:
            best = search.climb(best) if best else search.best()
            beliefs = sampled_beliefs(
                search, best.parents, rng, HISTORY_SWEEPS if start else SWEEPS
            )
        adjacency = likeliest_dag(beliefs)
        tests = EdgeTests(scorer, checkpoint, as_sets(adjacency))
        verdicts = {(i, j): tests.verdict(i, j) for i, j in np.argwhere(adjacency).tolist()}
        failed = {edge: verdict for edge, verdict in verdicts.items() if verdict.sign < 0}
        contradicted = [edge for edge in failed if known.required[edge]]
        for edge in contradicted:  # it stays, since the user required it
            del failed[edge], verdicts[edge]
        if not failed:
            found = untested_structure(scorer, checkpoint, beliefs, adjacency)
            found = replace(found, required=known.required, forbidden=known.forbidden)
            for edge in contradicted:
                found.contradicted[edge] = True
            _mark_confirmed(found, tests, verdicts, start)
            _mark_confounders(found, tests, refuted | verdicts)
            return found
        # From now on edges may only be reversed or removed. New ones would imitate a confounder.
        allowed &= beliefs + beliefs.T > 1 - MIN_CONFIRMED_BELIEF
        for edge in failed:
            allowed[edge] = False
        refuted |= failed


def untested_structure(
    scorer: FamilyScorer, checkpoint: int, beliefs: Array, adjacency: Array
) -> Structure:
    """A structure with these edges, none of which is confirmed or flagged yet."""
    tests = EdgeTests(scorer, checkpoint, as_sets(adjacency))
    fits = [tests.fit(node, parents) for node, parents in enumerate(tests.parents)]
    return Structure(
        beliefs,
        adjacency,
        confirmed=np.zeros(adjacency.shape, bool),
        hidden=np.zeros(adjacency.shape, bool),
        decided_by=np.full(adjacency.shape, -1),
        changes_with_cause=np.zeros(adjacency.shape, bool),
        cancelled=np.zeros(adjacency.shape, bool),
        ambiguous=np.zeros(adjacency.shape, bool),
        failed_equivalence=np.zeros(adjacency.shape, bool),
        required=np.zeros(adjacency.shape, bool),
        forbidden=np.zeros(adjacency.shape, bool),
        contradicted=np.zeros(adjacency.shape, bool),
        changed=np.transpose([fit.p_changed for fit in fits]),
        clearly_changed=np.transpose([fit.log_odds > 2 * tests.threshold for fit in fits]),
        noiseless=np.array([tests.is_noiseless(node) for node in range(scorer.nodes)]),
    )


def _mark_confirmed(
    found: Structure, tests: EdgeTests, verdicts: dict[Edge, EdgeVerdict], start: Structure | None
) -> None:
    """Record in `found` which edges pass all three tests, and why the others fail."""
    for node in range(len(tests.parents)):
        found.changes_with_cause[tests.parents_it_changes_with(node), node] = True

    # 1. The effect followed its cause.
    supported = np.zeros_like(found.adjacency)
    for edge, verdict in verdicts.items():
        supported[edge] = verdict.sign > 0
        found.cancelled[edge] = tests.is_cancelled(*edge)
    supported &= ~_unconfirmable(found)
    if start:
        same_parents = (start.adjacency == found.adjacency).all(axis=0)
        found.confirmed[:] = supported & start.confirmed & np.outer(same_parents, same_parents)

    # 2. No other variable explains that.
    lacks_fit = cache(tests.lacks_fit)
    for j, i in np.argwhere((supported & ~found.confirmed).T).tolist():
        # A cause that moved only with its parents may be a proxy for their effect on j.
        targeted = (tests.surely_changed(i) & tests.unchanged(j)).any()
        may_be_proxy = not targeted and lacks_fit(i)
        found.ambiguous[i, j] = may_be_proxy or tests.may_be_indirect(i, j)

    # 3. The effect moved as far as predicted.
    equivalence = EquivalenceTest(tests)
    for i, effects in enumerate(supported & ~found.confirmed & ~found.ambiguous):
        found.confirmed[i, equivalence.passing(i, np.flatnonzero(effects).tolist())] = True
    found.failed_equivalence[:] = supported & ~found.confirmed & ~found.ambiguous
    for i, j in np.argwhere(found.confirmed).tolist():
        found.decided_by[i, j] = verdicts[i, j].condition


def _mark_confounders(
    found: Structure, tests: EdgeTests, verdicts: dict[Edge, EdgeVerdict]
) -> None:
    """Record in `found` the pairs that are still dependent, though their edge was refuted."""
    for (i, j), verdict in sorted(verdicts.items(), key=lambda item: -item[1].strength):
        if verdict.sign < 0 and not (found.adjacency[j, i] or found.hidden[j, i]):
            stayed = found.changed[verdict.condition, j] < 0.5
            if stayed and tests.are_dependent(i, j):
                found.hidden[i, j], found.decided_by[i, j] = True, verdict.condition


def _unconfirmable(found: Structure) -> Array:
    """The edges that no condition can confirm, since the graph around them may be wrong."""
    # Where one column is a function of others, any of them can replace the rest.
    determined = found.noiseless | found.adjacency[:, found.noiseless].any(axis=1)
    suspect = determined | found.changes_with_cause.any(axis=0)
    doubtful = (found.beliefs < MIN_CONFIRMED_BELIEF) | suspect | suspect[:, None]
    # The effect of a cancelled edge may really be a common cause of its other parents.
    for effect in np.flatnonzero(found.cancelled.any(axis=0)):
        others = found.adjacency[:, effect] & ~found.cancelled[:, effect]
        doubtful[:, effect] = True
        doubtful[np.ix_(others, others)] = True
    return np.asarray(doubtful)


def likeliest_dag(beliefs: Array) -> Array:
    """The DAG that gives each pair its likeliest state: no edge, i → j or j → i.

    The surest edges are placed first. One that would close a cycle is reversed or left out.
    """
    adjacency, parents = np.zeros(beliefs.shape, bool), [0] * len(beliefs)
    beliefs = beliefs.round(6)  # so that rounding error does not break a tie
    likeliest = np.argwhere((beliefs >= beliefs.T) & (beliefs > 1 - beliefs - beliefs.T)).tolist()
    for cause, effect in sorted(likeliest, key=lambda edge: -beliefs[tuple(edge)]):
        if ancestors(parents, 1 << cause) >> effect & 1:
            cause, effect = effect, cause
        if beliefs[cause, effect] >= 1 - beliefs[cause, effect] - beliefs[effect, cause]:
            adjacency[cause, effect] = beliefs[cause, effect] > 0
            parents[effect] |= int(adjacency[cause, effect]) << cause
    return adjacency


def _every_family_score(search: OrderingSearch) -> Array:
    """`(nodes, parent sets)`, with −∞ for a set that holds a banned parent."""
    masks = parent_masks(len(search.allowed)).tolist()
    return np.array(
        [
            [-np.inf if each & ~allowed else search.score(node, each) for each in masks[node]]
            for node, allowed in enumerate(search.allowed)
        ]
    )
