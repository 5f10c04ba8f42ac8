from crl_core import RotationConfig
from crl_ui.layout.experiment_page import ExperimentPage

page = ExperimentPage(
    RotationConfig,
    title="Fast adaptation also finds the hidden causes",
    lead=(
        "Two hidden causes, or latents, are seen only after a rotation has mixed them. An encoder "
        "rotates them back, by seeking the lowest regret: a model's total error while it adapts "
        "to a change."
    ),
    controls=("decoder_angle", "encoder", "encoder_angle", "episodes"),
)
page.show_result()
