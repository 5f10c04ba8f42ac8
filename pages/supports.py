from crl_core import SupportsConfig
from crl_ui.layout.experiment_page import ExperimentPage

page = ExperimentPage(
    SupportsConfig,
    title="An intervention changes the shape of the data",
    lead=(
        "The support of an SCM's latents keeps its shape in an autoencoder's code, up to an "
        "affine map, so a flat side or a filled box shows where the latents lie."
    ),
    controls=("scm", "intervention", "shown", "latent_dim", "target", "value", "strength"),
    elsewhere=("drawing", "cut", "cut_at"),
)
page.show_result()
