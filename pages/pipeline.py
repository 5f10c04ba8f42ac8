from crl_core import PipelineConfig
from crl_ui.layout.experiment_page import ExperimentPage

page = ExperimentPage(
    PipelineConfig,
    title="From raw observations to a causal graph",
    lead=(
        "First interventions recover the latents, scored by MCC. Then the regret after "
        "changes finds the arrows between them, scored by SHD."
    ),
    controls=("align", "interventions", "latent_dim", "degree", "graph"),
)
page.show_result()
