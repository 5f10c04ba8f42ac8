"""Charts and readings for /adaptation."""

import numpy as np

from crl_core.arrays import Array
from crl_core.experiments.adaptation import MODULES, SAMPLE_SIZES, AdaptationConfig, Fit, Gradients
from crl_core.experiments.belief import Belief
from crl_core.experiments.race import Race
from crl_core.worlds.pairs import TARGETS
from crl_ui.charts import (
    ANTICAUSAL,
    CAUSAL,
    DIRECTIONS,
    INTERVENTIONAL,
    LEARNED,
    OBSERVATIONAL,
    TRUTH,
    Figure,
    Reading,
    Role,
    Spec,
    animated,
    axis,
    band,
    bars,
    cloud,
    floats,
    heat,
    line,
    log_axis,
    plot,
)

MODULE_ROLES = (
    Role(CAUSAL.colour, "dash", "diamond"),
    CAUSAL,
    Role(ANTICAUSAL.colour, "dot", "triangle-up"),
    ANTICAUSAL,
)
LIKELIHOOD = "Log-likelihood (nats per example)"


def race(result: Race, height: int = 400) -> Figure:
    x = result.examples
    curves = zip((result.causal, result.anticausal), DIRECTIONS, strict=True)
    traces = [trace for values, style in curves for trace in band(x, values, *style)]
    traces.append(line(x[[0, -1]], [np.median(result.optimum)] * 2, "optimum", TRUTH, width=2))
    alt = (
        "Log-likelihood of the causal and the anticausal model against examples seen after the "
        "change"
    )
    return plot(
        "Adapting after the change", alt, traces, axis("Examples seen"), axis(LIKELIHOOD), height
    )


def race_reading(config: AdaptationConfig, result: Race) -> Reading:
    numbers = result.numbers()
    share = numbers["causal_share"]
    lower = f"A→B has the lower regret in {share:.0f}% of {config.episodes} episodes."
    if config.intervene == "none":
        return Reading(
            "neutral",
            "**Nothing changed, so there is nothing to win.** Both models start at the optimum "
            f"and only jitter around it. {lower}",
        )
    if "gap_closed" not in numbers:
        return Reading(
            "bad",
            "**The race has no finish:** at least one model never gains on the optimum. Add "
            f"steps, raise the batch size or change the rate. {lower}",
        )
    causal, anticausal = numbers["examples_causal"], numbers["examples_anticausal"]
    closing = (
        f"To close {numbers['gap_closed']:.0f}% of the gap, A→B needs {causal:,} examples and B→A "
        f"{anticausal:,}."
    )
    if share >= 65 and causal < anticausal:
        return Reading(
            "good",
            f"**A→B is ahead by {anticausal - causal:,} examples**, and wins {share:.0f}% of "
            f"{config.episodes} episodes. {closing}",
        )
    if share <= 35 and anticausal < causal:
        why = (
            "The argument for A→B assumes a change to the cause alone."
            if config.intervene != "cause"
            else "At these settings the noise of SGD outweighs A→B's head start."
        )
        return Reading(
            "bad",
            f"**B→A, the wrong direction, is ahead by {causal - anticausal:,} examples**, and "
            f"wins {100 - share:.0f}% of {config.episodes} episodes. {closing} {why}",
        )
    return Reading("neutral", f"**No clear winner.** {lower} {closing}")


def tables(result: Race) -> Figure:
    """Each model's marginal as bars beside the new truth, and its conditional as a heatmap."""
    *snapshots, truth = result.tables
    values = np.arange(1, truth.shape[-1] + 1)

    def changes(tables: Array) -> list[Spec]:
        return [
            change
            for table in tables
            for change in ({"y": floats(table[0])}, {"z": floats(table[1:])})
        ]

    traces: list[Spec] = []
    layout: Spec = {"height": 330, "showlegend": False, "annotations": [], "bargap": 0.15}
    labels = [("A", "Probability"), ("B", "Given A"), ("B", "Probability"), ("A", "Given B")]
    for index, (module, (x, y)) in enumerate(zip(MODULES, labels, strict=True)):
        role, suffix = DIRECTIONS[index // 2][1], str(index + 1).removeprefix("1")
        place: Spec = {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}", "x": values}
        if index % 2:
            traces.append(
                heat(
                    truth[0, 1:],
                    module,
                    role,
                    top=float(np.quantile(result.tables[:, :, 1:], 0.99)),
                    y=values,
                    **place,
                )
            )
        else:
            traces.append({"type": "bar", "name": module, "marker": {"color": role.colour}} | place)
        domain = [0.265 * index, 0.265 * index + 0.19]
        reach = {} if index % 2 else {"range": [0, 1.1 * float(result.tables[:, :, 0].max())]}
        layout[f"xaxis{suffix}"] = axis(x, domain=domain, anchor=f"y{suffix}")
        layout[f"yaxis{suffix}"] = axis(
            y, anchor=f"x{suffix}", domain=[0, 0.88], showgrid=False, **reach
        )
        layout["annotations"].append(
            {
                "text": f"<b>{module}</b>",
                "font": {"color": role.colour, "size": 16},
                "x": np.mean(domain),
                "xanchor": "center",
                "y": 1.02,
                "xref": "paper",
                "yref": "paper",
                "showarrow": False,
            }
        )
    for direction, suffix in enumerate(("", "3")):
        points = np.column_stack([values, truth[direction, 0]])
        traces.append(
            cloud(
                points,
                f"true {MODULES[2 * direction]}",
                TRUTH,
                size=8,
                opacity=1,
                xaxis=f"x{suffix}",
                yaxis=f"y{suffix}",
            )
        )
    frames = {
        f"{step * result.batch_size:,}": changes(tables)
        for step, tables in zip(result.snapshot_steps, snapshots, strict=True)
    }
    figure = Figure(
        "The four tables in one episode; crosses mark the new truth",
        "The four probability tables, adapting",
        traces,
        layout,
    )
    return animated(figure, "Examples seen: ", frames)


def parameters_to_relearn(config: AdaptationConfig) -> tuple[int, int]:
    marginal = config.categories - 1
    conditional = config.categories * marginal
    causal = {"cause": marginal, "none": 0}.get(config.intervene, conditional)
    return causal, 0 if config.intervene == "none" else marginal + conditional


def _by_direction(title: str, values: tuple[float, float], y: str) -> Figure:
    traces = [
        bars([name], [value], name, role, ",.0f")
        for value, (name, role) in zip(values, DIRECTIONS, strict=True)
    ]
    alt = f"{title}: {values[0]:.0f} for the causal model, {values[1]:.0f} for the anticausal one"
    return plot(
        title,
        alt,
        traces,
        axis("Model"),
        axis(y, range=[0, 1.18 * max(*values, 1)]),
        260,
        showlegend=False,
    )


def workload(config: AdaptationConfig, result: Race) -> dict[str, Figure]:
    numbers = result.numbers()
    distances = numbers["distance_causal"], numbers["distance_anticausal"]
    return {
        "parameters": _by_direction(
            "Parameters to relearn", parameters_to_relearn(config), "Free parameters"
        ),
        "distances": _by_direction(
            "Distance to the new logits", distances, "Squared distance (median)"
        ),
    }


def workload_reading(config: AdaptationConfig, result: Race) -> str:
    (causal, anticausal), numbers = parameters_to_relearn(config), result.numbers()
    if config.intervene == "none":
        return "Neither model has anything to relearn."
    counts = f"A→B must relearn {causal:,} parameters and B→A {anticausal:,}"
    distances = (
        f"The squared distances to their new logits are {numbers['distance_causal']:,.0f} and "
        f"{numbers['distance_anticausal']:,.0f}."
    )
    if config.intervene == "cause":
        return f"{counts}: N − 1 against N² − 1. {distances}"
    loses = (
        ", yet A→B loses most episodes, so counting does not explain this race"
        if numbers["causal_share"] < 50
        else ""
    )
    return f"{counts}{loses}. {distances}"


def fit(result: Fit) -> dict[str, Figure]:
    traces = [
        line(SAMPLE_SIZES, values, *style, width=width)
        for values, style, width in zip(result.log_likelihood, DIRECTIONS, (7, 3), strict=True)
    ]
    traces.append(line(SAMPLE_SIZES[[0, -1]], [result.optimum] * 2, "true model", TRUTH, width=2))
    alt = "Both factorisations give the same training likelihood at every sample size"
    figures = {
        "fit": plot(
            "Fit to the training data",
            alt,
            traces,
            log_axis("Training examples"),
            axis(LIKELIHOOD),
            380,
        )
    }
    values = np.arange(1, result.joints.shape[1] + 1)
    for key, title, joint, (_, role) in zip(
        ("causal_joint", "anticausal_joint"),
        ("P(A) P(B|A)", "P(B) P(A|B)"),
        result.joints,
        DIRECTIONS,
        strict=True,
    ):
        trace = heat(joint, title, role, top=float(result.joints.max()), x=values, y=values)
        figures[key] = plot(
            title,
            f"The joint table {title}, from 1,000 examples",
            [trace],
            axis("B"),
            axis("A", showgrid=False),
            380,
        )
    return figures


def fit_reading(result: Fit) -> Reading:
    difference = result.numbers()["largest_difference"]
    return Reading(
        "neutral",
        f"**The two log-likelihoods differ by at most {difference:.0e} nats**, which is rounding. "
        "Both models give the same joint table (here from 1,000 examples), so no amount of "
        "unchanged data tells them apart.",
    )


def gradients(result: Gradients) -> dict[str, Figure]:
    targets = [AdaptationConfig.settings()["intervene"].options[target] for target in TARGETS]
    exact = [
        bars(targets, values.round(12), module, role, ".2~f")
        for values, module, role in zip(result.exact.T, MODULES, MODULE_ROLES, strict=True)
    ]
    for trace, shape in zip(exact, (".", "", "x", "/"), strict=True):
        trace["marker"]["pattern"]["shape"] = shape
    sampled = [
        line(SAMPLE_SIZES, values, module, role, markers=True, width=2)
        for values, module, role in zip(result.sampled, MODULES, MODULE_ROLES, strict=True)
    ]
    return {
        "exact_gradients": plot(
            "Exact expected gradient",
            "The expected gradient's length for each module and target",
            exact,
            axis("Intervention on"),
            axis("Gradient length"),
            380,
        ),
        "sampled_gradients": plot(
            "Sampled gradient, for the chosen target",
            "The sampled gradient's length against the number of examples",
            sampled,
            log_axis("Examples averaged"),
            log_axis("Gradient length", dtick=1),
            380,
        ),
    }


def gradients_reading(result: Gradients) -> Reading:
    exact = result.exact[TARGETS.index(result.target)]
    still = [module for module, length in zip(MODULES, exact, strict=True) if length < 1e-12]
    moving = [
        f"{module} ({length:.2f})"
        for module, length in zip(MODULES, exact, strict=True)
        if length >= 1e-12
    ]
    rest = f" It is not zero for {', '.join(moving)}." if moving else ""
    return Reading(
        "neutral",
        f"**The expected gradient is zero for {', '.join(still)}**: a module that is right and "
        "unchanged has nothing to learn, and its sampled gradient is noise that averages "
        f"away.{rest}",
    )


def belief(result: Belief) -> dict[str, Figure]:
    episodes = np.arange(len(result.beliefs))
    traces = [
        *band(episodes, result.beliefs.T, "belief in A→B", LEARNED),
        line(episodes[[0, -1]], [0.5, 0.5], "undecided", TRUTH, width=2),
    ]
    alt = f"The belief in A→B over episodes, ending at {result.numbers()['belief']:.2f}"
    figures = {
        "belief": plot(
            "Belief, learned from the regret",
            alt,
            traces,
            axis("Episodes"),
            axis("σ(γ), the probability of A→B", range=[-0.02, 1.02]),
            400,
        )
    }
    if result.example:
        before, after = result.example
        low, high = np.quantile(np.vstack(result.example)[:, 1], [0.01, 0.99]).tolist()
        clouds = [cloud(before, "before", OBSERVATIONAL), cloud(after, "after", INTERVENTIONAL)]
        figures["shift"] = plot(
            "One world, before and after a change",
            "B against A, before and after one change",
            clouds,
            axis("A"),
            axis("B", range=[low - 3, high + 3]),
            400,
        )
    return figures


def belief_reading(config: AdaptationConfig, result: Belief) -> Reading:
    numbers = result.numbers()
    final = (
        f"σ(γ) ends at {numbers['belief']:.3f} (median of {config.worlds} seeds, from "
        f"{numbers['lowest_belief']:.3f} to {numbers['highest_belief']:.3f})"
    )
    if config.intervene == "none":
        return Reading(
            "neutral",
            f"**{final}.** With no change there is no evidence for either direction, and the "
            "belief only drifts.",
        )
    if numbers["belief"] >= 0.9:
        return Reading("good", f"**{final}.** The learner settles on A→B, the true direction.")
    if numbers["belief"] < 0.3:
        why = (
            " The method assumes that changes fall on the cause."
            if config.intervene != "cause"
            else ""
        )
        return Reading("bad", f"**{final}.** The learner leans to B→A, the wrong direction.{why}")
    return Reading("neutral", f"**{final}.** The learner has not made up its mind.")
