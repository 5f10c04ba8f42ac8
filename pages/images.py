from crl_core import ImagesConfig
from crl_core.experiments.images import ImagesResult
from crl_core.plots import images as figures
from crl_ui import shipped_results
from crl_ui.layout.experiment_page import ExperimentPage
from crl_ui.state.controls import control

BOUND = ("epsilon", "delta", "curvature", "density")

page = ExperimentPage(
    ImagesConfig,
    title="From pixels, one do-value is not enough",
    lead=(
        "The latents are the positions of two balls. Each code is trained to stay constant under "
        "do-interventions on one of them, and MCC scores the result."
    ),
    controls=("do_values", "mechanism", "smoothing", "told", "moved"),
    elsewhere=BOUND,
)
config = page.config

with page.body:
    result = page.result()
    if config.view == "count":  # its chart needs the shipped results, which the library lacks
        assert isinstance(result, ImagesResult)
        ours, theirs = (
            shipped_results.rows(table, "images", config.mechanism)
            for table in (shipped_results.measured(), shipped_results.published())
        )
        page.show(by_count=figures.by_count(result, ours, theirs))
        told = "This run is told them too." if config.told else "This run is not told them."
        page.prose.say(f"The paper's ResNet-18 is told the do-values. {told}")
    else:
        page.show_contents(result)
    if theory := page.show_theory(result):
        for column, name in zip(theory.columns(len(BOUND)), BOUND, strict=True):
            with column:
                control(config, name)
