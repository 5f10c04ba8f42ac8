from crl_core import RotationConfig
from crl_core.experiments.rotation import Rotation
from crl_core.plots import rotation as figures
from crl_ui.layout.page import Page

page = Page(
    RotationConfig,
    title="Fast adaptation also finds the right variables",
    lead=(
        "Cause and effect are hidden by a rotation. Regret is lowest when the encoder undoes it, "
        "since each episode then disturbs only one module."
    ),
    controls=("decoder_angle", "encoder", "encoder_angle", "episodes"),
)

with page.body:
    result = page.result()
    assert isinstance(result, Rotation)
    page.show(**figures.three_views(result))
    page.show(landscape=figures.landscape(result))
    page.details()
    page.show(**figures.descent(result))

    page.checks(result)
    page.equations(result)
    page.theory(
        r"""
**The set-up.** The learner sees $(X, Y) = R(\theta_D)\,(A, B)$, and its encoder outputs
$(U, V) = R(\theta_E)\,(X, Y)$. It descends the same regret as before,
$R = -\log\left[\sigma(\gamma) L_{U \to V} + (1 - \sigma(\gamma)) L_{V \to U}\right]$, in $\theta_E$
and $\gamma$ together.

**Valid solutions.** At $\theta_E = -\theta_D$, $U$ is the cause. A quarter turn further, $V$ is.
A half turn only flips both signs.

**What helps it.** The conditional module is a smooth curve plus Gaussian noise. That fits best in
the causal frame even before a change, so the landscape reflects fit as well as adaptation.
"""
    )
