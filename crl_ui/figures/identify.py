"""Charts and readings for /identify."""

import numpy as np

from crl_core.data.arrays import Array
from crl_core.experiments.identification import (
    AFFINE,
    RECOVERED,
    Alignment,
    Approximation,
    Identification,
)
from crl_core.experiments.identify import IdentifyConfig
from crl_core.experiments.polynomial_world import distinct_pair
from crl_core.worlds.scm import SCM_TYPES
from crl_ui.charts import (
    INTERVENTIONAL,
    LEARNED,
    OBSERVATIONAL,
    Figure,
    Reading,
    Role,
    Spec,
    axis,
    cloud,
    line,
    log_axis,
    matrix,
    names,
    plot,
    subscript,
)

POINTS = 400


def intervened(config: IdentifyConfig) -> range:
    return range(config.interventions if config.align == "do" else 0)


def story(config: IdentifyConfig, result: Identification) -> dict[str, Figure]:
    """The same points three times: as latents, as the autoencoder's code, and after alignment."""
    pair = distinct_pair(config.first, config.second)
    targets = [latent for latent in pair if latent in intervened(config)]
    samples = [result.test, *(result.intervened[latent] for latent in targets)]
    labels = ["observed", *(f"do({subscript('z', latent)})" for latent in targets)]
    roles = [OBSERVATIONAL, INTERVENTIONAL, Role(INTERVENTIONAL.colour, symbol="cross")]

    def panel(title: str, points: list[Array], x: str, y: str) -> Figure:
        traces = [
            cloud(part[:POINTS], label, role)
            for part, label, role in zip(points, labels, roles, strict=False)
        ]
        return plot(
            title,
            f"{title}: {y} against {x}, for {', '.join(labels)}",
            traces,
            axis(x),
            axis(y),
            365,
        )

    def coded(title: str, alignment: Alignment) -> Figure:
        axes = alignment.view(result.test, pair)
        x, y = (
            f"Code {subscript('ẑ', alignment.matches[latent])} (standardised)" for latent in pair
        )
        return panel(title, [sample.codes @ axes for sample in samples], x, y)

    x, y = (f"Latent {subscript('z', latent)}" for latent in pair)
    return {
        "true_latents": panel(
            "1. True latents", [sample.latents[:, pair] for sample in samples], x, y
        ),
        "autoencoder": coded("2. After the autoencoder", result.before),
        "aligned": coded("3. After alignment", result.after),
    }


def correlation(title: str, alignment: Alignment) -> Figure:
    dim = len(alignment.matches)
    matched = np.arange(dim)[:, None] == alignment.matches
    return matrix(
        title,
        alignment.correlation,
        names("ẑ", dim),
        names("z", dim),
        "True latent",
        "Code",
        marked=matched,
    )


def by_count(config: IdentifyConfig, result: Identification) -> Figure:
    scores = [alignment.mcc for alignment in result.by_count]
    now = line([config.interventions], [result.after.mcc], "this run", INTERVENTIONAL, markers=True)
    now["marker"]["size"] = 16
    traces = [
        line(range(len(scores)), scores, "MCC", LEARNED, markers=True),
        now | {"mode": "markers"},
    ]
    alt = f"MCC goes from {scores[0]:.0f} with no interventions to {scores[-1]:.0f} with all"
    return plot(
        "MCC by number of interventions",
        alt,
        traces,
        axis("Interventions", dtick=1),
        axis("MCC (0 to 100)"),
        270,
    )


def pinned_by_count(result: Identification) -> Figure:
    matched = np.array([alignment.matched for alignment in result.by_count]).T
    pinned = np.array([alignment.pinned[alignment.matches] for alignment in result.by_count]).T
    dim = len(matched)
    counts = [str(count) for count in range(dim + 1)]
    return matrix(
        "|Correlation| with its code; framed if pinned",
        matched,
        names("z", dim),
        counts,
        "Interventions",
        "Latent",
        marked=pinned,
    )


def stage_one_flaw(config: IdentifyConfig, result: Identification) -> str:
    """The assumption of affine identification that these settings break, if any."""
    if config.decoder == "ripple":
        return "The true decoder is not a polynomial, so the code is only roughly affine."
    if config.learned_degree < config.degree:
        return "The learned degree is below the true one, so no decoder of that degree fits."
    if config.observation_dim < config.monomials - 1:
        return (
            f"There are only n = {config.observation_dim} observed columns for q = "
            f"{config.monomials} monomials, so the decoder lacks full rank."
        )
    if config.method == "paper_mlp":
        return "An MLP decoder can undo a bent code, so nothing forces the code to be affine."
    if config.learned_degree > config.degree:
        return "The learned degree is above the true one, so the decoder can undo a bent code."
    if config.decoder == "one_power" and config.degree > 1:
        return (
            "Only one latent has a pure power in the decoder, so a code such as z₂ + z₁² "
            "reconstructs just as well."
        )
    if config.noise:
        return "The theorem assumes no observation noise, and here the noise blurs the code."
    if not result.training.converged:
        return "It was stopped early, or is in a local minimum."
    return (
        "Adam ends near the exact fit that the theorem assumes, not at it."
        if config.method != "fast"
        else ""
    )


def reading(config: IdentifyConfig, result: Identification) -> Reading:
    dim, after = config.latent_dim, result.after
    head = f"**{after.recovered} of {dim} latents recovered** (correlation ≥ {RECOVERED})."
    flaw = stage_one_flaw(config, result)
    if not result.training.converged:
        error = f"it leaves {result.training.error:.2%} of the held-out variance unexplained"
        if config.method != "fast":
            flaw = f"More epochs may help. {flaw}"
        if config.observation_dim == dim:
            error = "with as many codes as columns, reconstruction proves nothing"
        return Reading("bad", f"{head} **Training has not converged:** {error}. {flaw}")
    if after.recovered < dim and result.r2 < AFFINE:
        return Reading(
            "bad",
            f"{head} The code is not an affine image of the latents (R² = {result.r2:z.2f}). "
            f"{flaw}",
        )
    if config.align == "support":
        return _support_reading(config, result, head, flaw)
    count, pinned = config.interventions, int(after.pinned.sum())
    if after.recovered == dim and count == dim:
        return Reading(
            "good",
            f"{head} Each do-intervention flattens the cloud along one direction, and that "
            "direction is a latent.",
        )
    if after.recovered < count:
        if config.method == "paper" and result.r2 > 0.995 and not config.noise:
            flaw = (
                "Regression to a constant breaks down when a do-plane passes near the code's "
                "origin."
            )
        return Reading(
            "bad", f"{head} The interventions pinned {pinned} codes, but not cleanly. {flaw}"
        )
    free = after.recovered - count
    luck = f" {free} came out without one, which the theorem does not promise." if free else ""
    rest = " The other codes are still mixtures." if after.recovered < dim else ""
    pins = f"An intervention pins {count} of them." if count else "No intervention pins any."
    return Reading("neutral", f"{head} {pins}{luck}{rest}")


def _support_reading(
    config: IdentifyConfig, result: Identification, head: str, flaw: str
) -> Reading:
    gap = f"The largest support gap between two codes is {result.support_gap:.2f}."
    if broken := SCM_TYPES[config.scm].support_flaw:
        if result.after.recovered == config.latent_dim:
            gap = f"That it worked is luck. {gap}"
        return Reading(
            "bad",
            f"{head} The method needs bounded, independent supports, but here {broken}. {gap}",
        )
    if result.after.recovered == config.latent_dim:
        return Reading(
            "good",
            f"{head} The supports are independent, so the smallest box around the codes has the "
            f"latents as its sides. {gap}",
        )
    return Reading(
        "bad",
        f"{head} The search did not find the true box. "
        f"{flaw or 'More rows would fill its corners.'} {gap}",
    )


def approximation(config: IdentifyConfig, result: Approximation) -> dict[str, Figure]:
    dashes = zip(
        ("dot", "solid", "dash", "dashdot"), ("x", "circle", "square", "triangle-up"), strict=True
    )
    roles = [Role(LEARNED.colour, *style) for style in dashes]

    def curves(title: str, values: Array, y: Spec) -> Figure:
        traces = [
            line(
                result.sizes,
                row,
                f"degree {degree}" + " (true)" * (degree == config.degree),
                role,
                markers=True,
                width=6 if degree == config.degree else 1.5,
            )
            for row, degree, role in zip(values, result.degrees, roles, strict=True)
        ]
        x = axis("Support size (× the usual)", type="log", tickvals=result.sizes)
        return plot(title, f"{title}, by support size and learned degree", traces, x, y, 380)

    return {
        "approximation_r2": curves(
            "How affine the code is",
            result.r2,
            axis("Affine R²", range=[min(0, result.r2.min()) - 0.05, 1.05]),
        ),
        "approximation_terms": curves(
            "Size of the code's nonlinear terms",
            np.maximum(result.nonlinear, 1e-6),
            log_axis("Nonlinear ÷ linear coefficients", dtick=1),
        ),
    }


def approximation_reading(config: IdentifyConfig, result: Approximation) -> Reading:
    row = result.degrees.index(config.degree)
    others = np.delete(result.r2, row, axis=0)
    return Reading(
        "neutral",
        f"With the matching degree {config.degree}, **R² goes from {result.r2[row, 0]:.3f} to "
        f"{result.r2[row, -1]:.3f}** as the support grows, and the nonlinear terms from "
        f"{result.nonlinear[row, 0]:.1e} to {result.nonlinear[row, -1]:.1e}. With the other "
        f"degrees, R² lies between {others.min():z.2f} and {others.max():.2f}.",
    )
