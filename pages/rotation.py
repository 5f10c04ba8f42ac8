from crl_core import RotationConfig
from crl_ui.layout.experiment_page import ExperimentPage

page = ExperimentPage(
    RotationConfig,
    title="Fast adaptation also finds the hidden causes",
    lead=(
        "One hidden cause drives another, but we see them only after a rotation has mixed "
        "them. An encoder turns the data until a model of cause and effect has the lowest "
        "regret: its total error while it adapts to a change."
    ),
    controls=("decoder_angle", "encoder", "encoder_angle", "episodes"),
)
page.show_result()
