import numpy as np
import pytest

import crl_core as crl
from crl_core.equations.latex import typeset
from crl_core.equations.parser import parse
from crl_core.experiments.world_editing import world_draft
from crl_core.worlds.trial_sample import is_linear

EVERY_FORM = """\
_größe_1 = student_t(3)
alpha2 = -(_größe_1 - -1) / 1e-7 % 2 + normal(0, 2*pi)^2
b = where(0 < alpha2 <= 1 and not alpha2 == 2 or alpha2 != 3, sqrt(abs(alpha2)), floor(alpha2))
c_d = choice([0, 1], [1, 2]) * choice(0, 1)
雨 = table(c_d, [[1, 2], [3, 1]]) + min(b, 2) + (b > 0) + ceil(log1p(b^2))^2^0.5"""


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("a = b - (c + d)", r"a := b - \left(c + d\right)"),
        ("a = b - c + d", "a := b - c + d"),
        ("a = (-b)^2", r"a := \left(-b\right)^{2}"),
        ("a = -b^2", "a := -b^{2}"),
        ("a = (b/c)^2", r"a := \left(\frac{b}{c}\right)^{2}"),
        ("a = 2*3*b", r"a := 2 \cdot 3 \cdot b"),
        ("a = 2*(b < 1)", r"a := 2 \cdot \mathbf{1}\!\left[b \lt 1\right]"),
        ("a = normal(1, 2*b)", r"a := \mathcal{N}\!\left(1,\ \left(2 \, b\right)^2\right)"),
        ("input = 1  # \\href{x}{y} $", r"\textit{input} := 1"),
    ],
)
def test_a_formula_keeps_its_meaning(text, latex):
    assert typeset(*parse(text)) == latex


@pytest.mark.parametrize(
    "formula",
    [
        "2*x - y/3 + normal()",
        "x*y",
        "normal(x + y, 2)",
        "normal(0, exp(x))",
        "x*uniform(0, 1)",
        "1/(2 + x^2)",
        "-(x + uniform(0, 1)^3)",
        "tanh(x)",
        "laplace(x)*2",
    ],
)
def test_linear_means_that_a_step_in_the_parents_always_has_the_same_effect(formula, rng):
    mechanism = parse(f"a = {formula}")[0].mechanism
    x, y = rng.standard_normal((2, 50))
    before, after = (
        mechanism({"x": x + step, "y": y + step}, 50, np.random.default_rng(1)) for step in (0, 1)
    )
    assert is_linear(mechanism) == (np.ptp(after - before) < 1e-9)


def test_a_typed_table_draws_by_its_weights():
    world = crl.World(
        "a = choice(0, 1); b = choice(0, 1, 2); "
        "c = table(a, b, [[[1, 0], [1, 1], [0, 1]], [[1, 3], [1, 0], [1, 0]]])"
    )
    shares = world.sample(30_000)[0].baseline.groupby(["a", "b"])["c"].mean()
    assert shares.tolist() == pytest.approx([0, 0.5, 1, 0.75, 0, 0], abs=0.02)
    with pytest.raises(ValueError, match="table needs each cause to be a whole number"):
        world.sample(10, ["b = 3"])
    with pytest.raises(ValueError, match="first the causes, and then one list for each value"):
        crl.World("a = choice(0, 1); b = table(a, [1, 2])")


@pytest.mark.parametrize(
    "config",
    [
        crl.GraphConfig(hidden=True, seed=4),
        crl.GraphConfig(kind="curved"),
        crl.IdentifyConfig(scm="mixture"),
        crl.PipelineConfig(),
        crl.SupportsConfig(latent_dim=3),
    ],
)
def test_the_editor_starts_from_the_world_on_show(config):
    shown = crl.simulate(config)[1].world
    typed = crl.World(world_draft(config).equations, order=shown.names)
    rows = [world.sample(2_000)[1].latents for world in (shown, typed)]
    assert (typed.adjacency == shown.adjacency).all()
    assert np.isclose(*rows).mean() > 0.99
