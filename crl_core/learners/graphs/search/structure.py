"""From scores to a graph: find the likeliest arrows, test them, and ban those that fail."""

from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from crl_core.data.arrays import Array, Rng
from crl_core.learners.graphs.edge_tests import EdgeTests, Outcome, lacks_fit
from crl_core.learners.graphs.equivalence_test import EquivalenceTest
from crl_core.learners.graphs.node_sets import ancestors, as_sets, parent_masks
from crl_core.learners.graphs.scores.families import Families
from crl_core.learners.graphs.search.edge_probabilities import SWEEPS, edge_beliefs, sampled_beliefs
from crl_core.learners.graphs.search.orderings import Ordered, OrderingSearch

EXACT_NODES = 6
SURE = 0.9  # the least belief in an arrow that is called confirmed

Arrow = tuple[int, int]


@dataclass(frozen=True)
class Structure:
    """`[i, j]` always means i → j."""

    beliefs: Array
    adjacency: Array
    confirmed: Array
    hidden: Array  # pairs that seem to share a hidden cause, where j did not follow i
    decided_by: Array  # the condition behind either of those, or −1
    shaken: Array  # arrows whose effect's mechanism changed whenever their cause's did
    cancelled: Array  # arrows whose effect stayed still, since another path undid their work
    ambiguous: Array  # arrows that a mechanism which no module fits could explain away
    inexact: Array  # arrows that failed only the equivalence test
    changed: Array  # (conditions, variables): the probability that the mechanism changed
    surprising: Array  # (conditions, variables): whether it clearly did, whatever the user said
    noiseless: Array  # (variables,): whether its parents give a measurement exactly

    def among_first(self, count: int) -> Structure:
        """Without any later variables."""
        by_variable = {name: each[..., :count] for name, each in vars(self).items()}
        pairs = by_variable.keys() - {"changed", "surprising", "noiseless"}
        return replace(self, **by_variable | {name: by_variable[name][:count] for name in pairs})


def untested(families: Families, case: int, beliefs: Array, adjacency: Array) -> Structure:
    """These arrows, with no claim about any."""
    trials, nodes = EdgeTests(families, case, as_sets(adjacency)), families.nodes
    modules = [trials.module(*family) for family in enumerate(trials.parents)]
    confirmed, hidden, shaken, cancelled, ambiguous, inexact = np.zeros((6, nodes, nodes), bool)
    changed = np.transpose([module.changed for module in modules])
    surprising = np.transpose([module.odds > 2 * trials.clear for module in modules])
    decided_by = np.full((nodes, nodes), -1)
    noiseless = np.array([*map(trials.is_noiseless, range(nodes))])
    return Structure(
        beliefs,
        adjacency,
        confirmed,
        hidden,
        decided_by,
        shaken,
        cancelled,
        ambiguous,
        inexact,
        changed,
        surprising,
        noiseless,
    )


def find_structure(
    families: Families, case: int, rng: Rng, start: Structure | None, effects: int
) -> Structure:
    """With a `start`, a large graph is only improved from there, and not searched for afresh.
    An arrow that it confirmed is not tested in full again while both ends keep their parents.

    Only the first `effects` variables may have parents.
    """
    varies = np.array(families.data.levels) != 1
    allowed = np.outer(varies, varies) & ~np.eye(families.nodes, dtype=bool)
    allowed[:, effects:] = False
    refuted: dict[Arrow, Outcome] = {}
    best = start and Ordered.of(as_sets(start.adjacency))
    while True:
        search = OrderingSearch(families, case, as_sets(allowed))
        if families.nodes <= EXACT_NODES:
            beliefs = _exact_beliefs(search)
        else:
            best = search.climb(best) if best else search.best(rng)
            beliefs = sampled_beliefs(search, best.parents, rng, SWEEPS // (3 if start else 1))
        adjacency = likeliest_arrows(beliefs)
        trials = EdgeTests(families, case, as_sets(adjacency))
        outcomes = {(i, j): trials.outcome(i, j) for i, j in np.argwhere(adjacency).tolist()}
        # One false parent can discredit a true one, so only each child's worst goes in a round.
        failed = [arrow for arrow, outcome in outcomes.items() if outcome.sign < 0]
        worst = {arrow[1]: arrow for arrow in sorted(failed, key=lambda a: outcomes[a].strength)}
        if not worst:
            found = untested(families, case, beliefs, adjacency)
            return _judged(found, trials, refuted | outcomes, start)
        # From here on arrows only turn or go. New ones would stand in for a hidden cause.
        allowed &= beliefs + beliefs.T > 1 - SURE
        for (cause, effect), outcome in outcomes.items():
            allowed[effect, cause] &= outcome.sign <= 0
        for arrow in worst.values():
            refuted[arrow], allowed[arrow] = outcomes[arrow], False


def _judged(
    found: Structure, trials: EdgeTests, outcomes: dict[Arrow, Outcome], start: Structure | None
) -> Structure:
    for node in range(len(trials.parents)):
        found.shaken[trials.shaken_by(node), node] = True
    for arrow in np.argwhere(found.adjacency).tolist():
        found.cancelled[*arrow] = trials.is_cancelled(*arrow)
    supported = found.adjacency & ~_doubtful(found)
    for i, j in np.argwhere(supported).tolist():
        supported[i, j] = outcomes[i, j].sign > 0
    if start:
        same = (start.adjacency == found.adjacency).all(axis=0)
        found.confirmed[:] = supported & start.confirmed & np.outer(same, same)
    misfits = cache(partial(lacks_fit, trials))
    for j, i in np.argwhere((supported & ~found.confirmed).T).tolist():
        # A cause that moved only with its parents may merely show what they do to the effect.
        targeted = (trials.targeted(i) & trials.held(j)).any()
        may_stand_in = not targeted and (trials.may_be_sibling(i, j) or misfits(i))
        found.ambiguous[i, j] = may_stand_in or trials.may_be_indirect(i, j)
    equivalence = EquivalenceTest(trials)
    for i, effects in enumerate(supported & ~found.confirmed & ~found.ambiguous):
        found.confirmed[i, equivalence.passing(i, np.flatnonzero(effects).tolist())] = True
    found.inexact[:] = supported & ~found.confirmed & ~found.ambiguous
    for i, j in np.argwhere(found.confirmed).tolist():
        found.decided_by[i, j] = outcomes[i, j].condition
    for (i, j), outcome in sorted(outcomes.items(), key=lambda item: -item[1].strength):
        if outcome.sign < 0 and not (found.adjacency[j, i] or found.hidden[j, i]):
            stayed = found.changed[outcome.condition, j] < 0.5
            if stayed and trials.noises_are_linked(i, j):
                found.hidden[i, j], found.decided_by[i, j] = True, outcome.condition
    return found


def _doubtful(found: Structure) -> Array:
    """The arrows that no condition can confirm, since the graph around them may be wrong."""
    # Where one column is a function of others, any of them can stand in for the rest.
    tied = found.noiseless | found.adjacency[:, found.noiseless].any(axis=1)
    suspect = tied | found.shaken.any(axis=0)
    doubtful = (found.beliefs < SURE) | suspect | suspect[:, None]
    # If the effect of a cancelled arrow is really a cause, its other parents lack a common cause.
    for effect in np.flatnonzero(found.cancelled.any(axis=0)):
        others = found.adjacency[:, effect] & ~found.cancelled[:, effect]
        doubtful[:, effect] = True
        doubtful[np.ix_(others, others)] = True
    return np.asarray(doubtful)


def likeliest_arrows(beliefs: Array) -> Array:
    """Each pair's likeliest state, from the surest down, unless it would close a cycle."""
    adjacency, parents = np.zeros(beliefs.shape, bool), [0] * len(beliefs)
    beliefs = beliefs.round(6)  # so that rounding does not break a tie
    likeliest = np.argwhere((beliefs >= beliefs.T) & (beliefs > 1 - beliefs - beliefs.T)).tolist()
    for cause, effect in sorted(likeliest, key=lambda arrow: -beliefs[tuple(arrow)]):
        if ancestors(parents, 1 << cause) >> effect & 1:
            cause, effect = effect, cause
        if beliefs[cause, effect] >= 1 - beliefs[cause, effect] - beliefs[effect, cause]:
            adjacency[cause, effect] = beliefs[cause, effect] > 0
            parents[effect] |= int(adjacency[cause, effect]) << cause
    return adjacency


def _exact_beliefs(search: OrderingSearch) -> Array:
    scores = [
        [-np.inf if each & ~allowed else search.score(node, each) for each in sets]
        for node, (sets, allowed) in enumerate(
            zip(parent_masks(len(search.allowed)).tolist(), search.allowed, strict=True)
        )
    ]
    return np.asarray(edge_beliefs(np.array([scores]))[0])
