"""What the analysis of a table showed. With no truth, it rests on the learner's checks alone."""

from crl_core.analysis.table_summary import LEAST_MIXED_COLUMNS
from crl_core.configs.shared import INTERVENTION_LABELS
from crl_core.evaluation.findings import Findings, Outcome
from crl_core.evaluation.graph_recovery import WHAT_CONFIRMED_ASSUMES
from crl_core.evaluation.wording import joined
from crl_core.formatting import counted, subscript
from crl_core.learners.checks import Check, percent
from crl_core.learners.graphs.checks import (
    FEW_MECHANISMS_CHANGE,
    PREMISES,
    SEPARATE_MECHANISMS,
    SOMETHING_CHANGES,
)
from crl_core.learners.graphs.model import GraphModel
from crl_core.learners.latents.aligning import likely_alignment
from crl_core.learners.latents.model import LatentModel

QUESTIONS = {"latents": "What are the latents?", "graph": "What causes what?"}
ALIGN_BY = "How to unmix (align)"
AUTOMATIC = "auto"
ALIGNMENTS = {AUTOMATIC: "Automatic", **INTERVENTION_LABELS, "support": "Ranges alone"}
SIZES = {"latent_dim": "Number of latents", "degree": "Polynomial degree"}
MOST_UNEXPLAINED = 0.5  # above this share of the variance, the latents do not explain the columns

# Each starts with a bold headline. What follows may quote the file, and is shown as plain text.
ALL_IDENTIFIED = Outcome(
    "good",
    "identified",
    "**The learner identified {latents}.** It checked this from the data alone, "
    "as “Details” lists. {caveat}",
)
SOME_IDENTIFIED = Outcome(
    "neutral",
    "partly_identified",
    "**The learner identified {count} of {total} latents.** {reason} The checks under "
    "“Details” say more.",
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
    # Small counts are mostly noise. A network's identified codes have passed their own test of it.
    if model.training.error <= MOST_UNEXPLAINED or (
        model.degree is None and model.identified.any()
    ):
        return None
    text = (
        "The columns have too little in common for the learner to find their latents. Its fit "
        f"leaves {percent(model.training.error)} of the variance of new rows unexplained."
    )
    return Check("The columns share their causes", False, text)


def identified_codes(model: LatentModel) -> tuple[bool, ...]:
    """For each code that is not spare, whether the page calls it identified."""
    related = shares_too_little(model) is None
    return tuple(related and bool(each) for each in model.identified[: model.latent_dim])


def latent_findings(
    model: LatentModel, checks: list[Check], align: str, degree: int | None
) -> Findings:
    """`checks` are those that the page shows. `align` and `degree` are the visitor's choices."""
    dim, identified = model.latent_dim, identified_codes(model)
    if all(identified):
        caveat = (
            "But it needed as many latents as there are columns."
            if dim >= model.columns.count
            else ""
        )
        latents = {1: "1 latent", 2: "both latents"}.get(dim, f"all {dim} latents")
        return Findings(ALL_IDENTIFIED, {"latents": latents, "caveat": caveat})
    if any(identified):
        names = _unidentified(model)
        reason = _own_failures(names, checks) or f"{_not_identified(names)}."
        values = {"count": sum(identified), "total": dim, "reason": reason}
        return Findings(SOME_IDENTIFIED, values)
    failure = next((check.headline for check in reversed(checks) if not check.held), "")
    return Findings(NONE_IDENTIFIED, {"failure": failure, "advice": _advice(model, align, degree)})


def _unidentified(model: LatentModel) -> list[str]:
    return [subscript("ẑ", k) for k, passed in enumerate(identified_codes(model)) if not passed]


def _not_identified(names: list[str]) -> str:
    return f"{joined(names, 3)} {'are' if names[1:] else 'is'} not identified"


def _own_failures(names: list[str], checks: list[Check]) -> str:
    """What failed, for up to two of these codes. A check that names no code is passed over."""
    failures = [check.headline for check in checks if not check.held]
    own = (next((text for text in failures if text.startswith(f"{name} ")), "") for name in names)
    return " ".join([text for text in own if text][:2])


def _advice(model: LatentModel, align: str, degree: int | None) -> str:
    if shares_too_little(model):
        return f"Try “{QUESTIONS['graph']}” instead."
    if degree and not model.converged:
        return f"Clear “{SIZES['degree']}” under “More settings”, to allow other models."
    if better := _better_alignment(model, align):
        return f"Try “{ALIGNMENTS[better]}” under “{ALIGN_BY}”."
    return _SEE_DETAILS


def _better_alignment(model: LatentModel, align: str) -> str | None:
    if model.degree is None:
        # A network's code is never exactly flat, so it has its own test. "auto" uses that test
        # too, but leaves it to the user to say that interventions are perfect.
        likely, used = likely_alignment(model.seen), "do" if align == AUTOMATIC else align
        return likely if model.converged and likely != used else None
    if align == "support":  # this alignment never tries a network
        return None if model.converged else AUTOMATIC
    return "perfect" if align != "perfect" and _changed_without_flattening(model) else None


def _changed_without_flattening(model: LatentModel) -> bool:
    """Whether, after a good fit, some intervention had an effect but held no latent constant."""
    baseline, *conditions = model.seen
    if not model.converged or model.training.slack:
        return False
    return any(
        not each.too_far and not each.flat.size and each.differs_from(baseline)
        for each in conditions
    )


def no_prediction(model: LatentModel, *, has_graph: bool) -> str:
    """Why the page cannot predict from these latents."""
    if not (names := _unidentified(model)):
        return "A prediction follows the arrows of a graph, and a graph needs at least two latents."
    reason = _own_failures(names, model.check_list) or _SEE_DETAILS
    text = f"A prediction needs every latent, and {_not_identified(names)}. {reason}"
    if has_graph:
        text += (
            " The graph has only the identified codes. A latent that it leaves out may lie on the "
            "path of an arrow, or be a confounder."
        )
    return text


def _broken_premises(model: GraphModel) -> list[Check]:
    return [each for each in model.check_list if not each.held and each.check in PREMISES]


def _may_measure_latents(model: GraphModel) -> bool:
    """Whether mechanisms change together, as those of the columns that measure one latent do."""
    broken = {each.check for each in _broken_premises(model)}
    measurements = sum(kind == "measurement" for kind in model.kinds.values())
    together = broken & {FEW_MECHANISMS_CHANGE, SEPARATE_MECHANISMS}
    return bool(together) and measurements >= LEAST_MIXED_COLUMNS


def distrust(model: GraphModel) -> str:
    """Why predictions from this graph cannot be trusted. It is empty if its assumptions hold."""
    if not (broken := _broken_premises(model)):
        return ""
    return (
        f"They follow the graph, and the table breaks an assumption behind it. {broken[0].headline}"
    )


def graph_findings(model: GraphModel, *, of_codes: bool = False) -> Findings:
    arrows, confirmed = int(model.adjacency.sum()), int(model.confirmed.sum())
    if broken := _broken_premises(model):
        advice = "Read the graph as a guess." if arrows else ""
        if broken[0].check == SOMETHING_CHANGES:
            advice += " Check that “Condition column” names the right column."
        elif not of_codes and _may_measure_latents(model):
            advice += (
                f" The columns may measure a few hidden causes, so try “{QUESTIONS['latents']}”"
            )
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
