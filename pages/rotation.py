from crl_core import RotationConfig
from crl_core.experiments.rotation import RotationResult
from crl_core.plots import rotation as figures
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

with page.body:
    result = page.result()
    assert isinstance(result, RotationResult)
    views = figures.three_views(result)
    page.show(
        [3, 3, 4],
        observed=views["observed"],
        encoded=figures.turning(result),
        landscape=figures.landscape(result),
    )
    page.details()
    page.show(causal_pair=views["causal_pair"].styled(height=300), **figures.descent(result))

    page.checks(result)
    page.theory(result)
    page.equations(result)
