from crl_core import RotationConfig
from crl_ui.layout.experiment_page import ExperimentPage

page = ExperimentPage(
    RotationConfig,
    title="The same regret finds the right variables",
    lead=(
        "Cause and effect are hidden by a rotation. Regret is lowest when the encoder undoes it: "
        "the modules then fit best, and a change disturbs only one of them."
    ),
    controls=("decoder_angle", "encoder", "encoder_angle", "episodes"),
)
page.show_result()
