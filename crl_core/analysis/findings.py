"""What the analysis of a table showed. With no truth, it rests on the learner's checks alone."""

from crl_core.evaluation.findings import Findings, Outcome
from crl_core.evaluation.graph_recovery import WHAT_CONFIRMED_ASSUMES
from crl_core.evaluation.wording import joined
from crl_core.formatting import counted, subscript
from crl_core.learners.checks import Check, percent
from crl_core.learners.graphs.checks import PREMISES, SOMETHING_CHANGES
from crl_core.learners.graphs.model import GraphModel
from crl_core.learners.latents.model import LatentModel

QUESTIONS = {"latents": "What are the latents?", "graph": "What causes what?"}
ALIGN_BY = "How to unmix (align)"
ALIGNMENTS = {
    "do": "Do-interventions",
    "perfect": "Perfect interventions",
    "support": "Ranges alone",
}
MOST_UNEXPLAINED = 0.5  # above this share of the variance, the latents do not explain the columns

# Each starts with a bold headline. What follows may quote the file, and is shown as plain text.
ALL_IDENTIFIED = Outcome(
    "good",
    "identified",
    "**The learner identified {latents}.** No truth is needed for that: it tested each estimate "
    "against the data, as “Details” lists. {caveat}",
)
SOME_IDENTIFIED = Outcome(
    "neutral",
    "partly_identified",
    "**The learner identified {count} of {total} latents.** {mixed} may still mix several "
    "latents. The checks under “Details” say why.",
)
NONE_IDENTIFIED = Outcome(
    "bad", "not_identified", "**No latent was identified.** {failure} {advice}"
)
ASSUMPTION_FAILS = Outcome(
    "bad",
    "assumption_fails",
    "**The table breaks {assumptions} of the method.** {failure} {advice}",
)
NO_ARROWS = Outcome(
    "neutral",
    "no_arrows",
    "**The learner found no arrow.** In these data, no column seems to cause another.",
)
ALL_CONFIRMED = Outcome(
    "good",
    "confirmed",
    "**The interventions confirm {confirmed} of {arrows}.** When a cause moved, its effect "
    "followed as the arrow predicts.",
)
SOME_UNDECIDED = Outcome(
    "good",
    "undecided",
    "**The interventions confirm {confirmed} of {arrows}.** An undecided arrow may be false, or "
    "point the wrong way. An intervention on its cause can test it.",
)

_SEE_DETAILS = "The checks under “Details” say more."


def shares_too_little(model: LatentModel) -> Check | None:
    """A failed check if even the best fit leaves most of the columns' variance unexplained."""
    if model.training.error <= MOST_UNEXPLAINED:
        return None
    text = (
        "The columns have too little in common to come from a few hidden causes. The best fit "
        f"leaves {percent(model.training.error)} of the variance of new rows unexplained."
    )
    return Check("The columns share their causes", False, text)


def latent_findings(model: LatentModel, checks: list[Check], align: str) -> Findings:
    """`checks` are those that the page shows."""
    dim = model.latent_dim
    identified = model.identified[:dim] & (shares_too_little(model) is None)
    if identified.all():
        caveat = (
            "But it needed as many latents as there are columns."
            if dim >= model.columns.count
            else ""
        )
        latents = {1: "1 latent", 2: "both latents"}.get(dim, f"all {dim} latents")
        return Findings(ALL_IDENTIFIED, {"latents": latents, "caveat": caveat})
    if identified.any():
        mixed = [subscript("ẑ", code) for code in range(dim) if not identified[code]]
        values = {"count": identified.sum(), "total": dim, "mixed": joined(mixed, 3)}
        return Findings(SOME_IDENTIFIED, values)
    failure = next((check.headline for check in reversed(checks) if not check.held), "")
    advice = _SEE_DETAILS
    if shares_too_little(model):
        advice = f"Try “{QUESTIONS['graph']}” instead."
    elif align == "do" and _changed_without_flattening(model):
        advice = f"Try “{ALIGNMENTS['perfect']}” under “{ALIGN_BY}”."
    return Findings(NONE_IDENTIFIED, {"failure": failure, "advice": advice})


def _changed_without_flattening(model: LatentModel) -> bool:
    """Whether, after a good fit, some intervention had an effect but held no latent constant."""
    baseline, *conditions = model.seen
    if not model.converged or model.training.slack:
        return False
    return any(
        not each.too_far and not each.flat.size and each.differs_from(baseline)
        for each in conditions
    )


def graph_findings(model: GraphModel) -> Findings:
    arrows, confirmed = int(model.adjacency.sum()), int(model.confirmed.sum())
    if broken := [each for each in model.check_list if not each.held and each.check in PREMISES]:
        advice = "Read the graph as a guess." if arrows else ""
        if broken[0].check == SOMETHING_CHANGES:
            advice += " Check that “Condition column” names the right column."
        assumptions = counted(len(broken), "assumption") if broken[1:] else "an assumption"
        failure = " ".join(each.headline for each in broken[:2])
        return Findings(
            ASSUMPTION_FAILS, {"assumptions": assumptions, "failure": failure, "advice": advice}
        )
    if not arrows:
        return Findings(NO_ARROWS)
    outcome = ALL_CONFIRMED if confirmed == arrows else SOME_UNDECIDED
    values = {"confirmed": confirmed, "arrows": counted(arrows, "arrow")}
    return Findings(outcome if confirmed else outcome._replace(tone="neutral"), values)


def confirmation_caveat(model: GraphModel) -> str:
    return WHAT_CONFIRMED_ASSUMES if model.confirmed.any() else ""
