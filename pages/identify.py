import streamlit as st

from crl_core import IdentifyConfig
from crl_core.evaluation.latent_recovery import LatentRecovery
from crl_core.evaluation.wording import agreeing
from crl_core.experiments.identify.approximation import ApproximationResult
from crl_core.experiments.identify.bend import BendResult
from crl_core.experiments.identify.result import IdentifyResult
from crl_core.experiments.identify.watch import WatchResult
from crl_core.plots import draggable, latent_grid
from crl_core.plots import identify as figures
from crl_core.plots.training import loss_curves
from crl_ui.layout import components
from crl_ui.layout.experiment_page import ExperimentPage
lazy from crl_core.plots.sweeps import approximation

page = ExperimentPage(
    IdentifyConfig,
    title="One intervention pins down one hidden cause",
    lead=(
        "An autoencoder finds the latents of an SCM only up to an affine mix, and each "
        "intervention unmixes one of them; MCC scores the result."
    ),
    controls=(
        "latent_dim",
        "degree",
        "scm",
        "align",
        "interventions",
        "soft",
        *{"watch": ["method"], "bend": ["learned_degree"]}.get(st.query_params.get("view", ""), []),
    ),
    elsewhere=("bend", "turn", "stretch"),
)
config = page.config

with page.body:
    result = page.result()
    if isinstance(result, BendResult):
        components.sketch("bend", draggable.bend(result), config)
        page.details()
        st.caption(
            "The best decoder is fitted afresh at every move, and scored on the grid. Raise "
            "“Learned degree” to see a spare degree hide the bend."
        )
    elif isinstance(result, WatchResult):
        page.show([3, 4, 3], **latent_grid.film(result))
        page.details()
        start = "It starts at random, where the usual run starts from a good guess. " * (
            config.method == "fast"
        )
        st.caption(
            f"These are the encoder's own codes at each step, standardised. {start}An affine map "
            "of "
            f"the code explains R² = {result.frames[0].r2:z.2f} of the latents at first, and "
            f"{result.r2:z.3f} in the end. "
            "Each alignment is one step, shown as a turn."
        )
        page.checks(result)
    elif isinstance(result, IdentifyResult):
        page.show(**figures.story(result))
        training = result.training
        page.metrics(
            (
                "MCC before",
                f"{result.before.mcc:.1f}",
                "Of the autoencoder's own code, on held-out rows. 100 is perfect.",
            ),
            (
                "MCC after",
                f"{result.after.mcc:.1f}",
                "Of the aligned code, on held-out rows. 100 is perfect.",
            ),
            (
                "Affine R²",
                f"{result.r2:.3f}",
                "How much of the latents an affine map of the code explains, on held-out rows.",
            ),
            (
                "Reconstruction error",
                f"{training.error:.1e}",
                "The unexplained share of held-out variance. Noise alone would leave "
                f"{training.noise_floor:.1e}.",
            ),
            (
                "Monomials q / columns n",
                f"{result.monomials} / {config.observation_dim}",
                "The theorem needs n ≥ q. Refining each row's code reaches somewhat below that.",
            ),
        )
        page.details()
        page.checks(result)
        if config.align != "support":
            page.show(**figures.counts(result))
            recovered = ", ".join(str(alignment.recovered) for alignment in result.by_count)
            st.caption(
                f"Latents recovered with 0 to {len(result.by_count) - 1} interventions: "
                f"{recovered}."
            )
        page.show(**figures.matchings(result))
        weakest = [agreeing(each.matched.min(), each.bar) for each in (result.before, result.after)]
        st.caption(
            "Frames mark the best one-to-one matching. Its weakest pair goes from "
            f"{weakest[0]:.2f} to {weakest[1]:.2f}."
        )
        page.show(graph=figures.graph(result), training=loss_curves(training.curves, training.unit))
        st.caption(
            "Squares are intervened on. The learner never sees the graph. Training "
            f"{'converged' if training.converged else 'did not converge'} after "
            f"{len(training.curves)} {'start' if len(training.curves) == 1 else 'starts'}, judged "
            "by held-out reconstruction alone."
        )
    elif isinstance(result, LatentRecovery):
        page.show(**figures.story(result))
        page.details()
        page.show(**figures.matchings(result), graph=figures.graph(result))
        st.caption("Frames mark the best one-to-one matching. Squares are intervened on.")
    elif isinstance(result, ApproximationResult):
        page.show(**approximation(result))
        page.details()

    page.theory(result)
    page.equations(result)
