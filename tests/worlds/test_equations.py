import contextlib
import math
import random
import re
import sys
import unicodedata

import numpy as np
import pytest
from scipy import stats

import crl_core as crl
from crl_core.equations import functions


def column(equations, name="y", rows=5):
    return crl.World(equations).sample(rows)[0].baseline[name].to_numpy()


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("2 + 3*4 - 6/4", 12.5),
        ("-2^2", -4),
        ("2**3^2", 512),
        ("2^-1 * 3", 1.5),
        ("7 % 4 + .5e1 + 007", 15),
        ("(1 < 2) + (2 <= 1) + (1 == 1) + (1 != 1) + (0 < 1 < 0.5)", 2),
        ("3 > 0 & 2 > 1", 1),
        ("not (0 or 2) and 1", 0),
        ("where(0, 1, 2) + (3 if 1 else 4)", 5),
        ("Max(1, 5, 2) + min(1, -1) + clip(9, 0, 2)", 6),
        ("sigmoid(1) + softplus(0) + relu(-1)", 1 / (1 + math.exp(-1)) + math.log(2)),
        ("3² − 2×π", 9 - 2 * math.pi),
        ("10⁶", 1_000_000),
        ("2²³ + 2¹⁰", 2**23 + 1024),
        ("3×10⁻² + 4⁻¹ + 2⁺² + 5⁰", 5.28),
        ("-(1 + 1)⁴ * 2", -32),
        ("1/½ + ¾²", 2 + 9 / 16),
        ("log₂(8) + log₁₀(100)", 5),
        ("１２ ＋ 𝟑", 15),
        ("normal(sd=0, mean=3) + choice([1, 2], p=[0, 5])", 5),
    ],
)
def test_a_formula_has_the_value_that_a_reader_expects(formula, value):
    np.testing.assert_allclose(column(f"y = {formula}"), value)


def random_formula(rng, depth):
    if not depth or rng.random() < 0.2:
        return rng.choice(["a", "b", f"{rng.uniform(0.1, 3):.2f}"])
    left, right = random_formula(rng, depth - 1), random_formula(rng, depth - 1)
    shapes = ["{} + {}", "{} - {}", "{} * {}", "-{} + ({})**2", "tanh({}) / (2 + cos({}))"]
    return rng.choice([*shapes, "max({}, {})", "({} < {})", "abs({} - ({}))"]).format(left, right)


def test_random_formulas_agree_with_python_itself():
    rng = random.Random(0)
    for _ in range(200):
        formula = random_formula(rng, 4)
        expected = eval(formula, {"a": 0.7, "b": -1.3, "tanh": math.tanh, "cos": math.cos})
        found = column(f"y = {formula.replace('**', '^')}; a = 0.7; b = -1.3")
        np.testing.assert_allclose(found, float(expected), atol=1e-12, err_msg=formula)


@pytest.mark.parametrize(
    ("noise", "truth"),
    [
        ("uniform(-1, 3)", stats.uniform(-1, 4)),
        ("normal(2, 0.5)", stats.norm(2, 0.5)),
        ("laplace(1, 2)", stats.laplace(1, 2)),
        ("student_t(3, 1, 2)", stats.t(3, 1, 2)),
        ("normal() + normal()", stats.norm(0, 2**0.5)),
    ],
)
def test_noise_follows_its_distribution(noise, truth):
    assert stats.kstest(column(f"y = {noise}", rows=40_000), truth.cdf).statistic < 0.01


@pytest.mark.parametrize(
    ("noise", "chances"),
    [
        ("bernoulli(0.2)", [0.8, 0.2]),
        ("choice(0, 1, 2)", [1 / 3] * 3),
        ("choice([2, 0, 1], [1, 2, 5])", [2 / 8, 5 / 8, 1 / 8]),
    ],
)
def test_categories_have_their_chances(noise, chances):
    counts = np.bincount(column(f"y = {noise}", rows=40_000).astype(int))
    np.testing.assert_allclose(counts / 40_000, chances, atol=0.01)


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff  a ~ Normal(0, 1) ;; b := a**2  # a square\r\n\r\n",
        "a <- normal(0,1)\nb = a²",
        "a\u00a0=\u00a0normal(0, 1)\n\tb = a * a",
    ],
)
def test_equations_as_people_type_them_give_the_clean_rows(typed):
    clean = column("a = normal(0, 1); b = a^2", "b")
    np.testing.assert_allclose(column(typed, "b"), clean)


def test_a_superscript_is_a_power_even_if_a_variable_has_that_digit():
    assert column("a = 2; a4 = 7; y = a⁴ + a₄")[0] == 16 + 7


def test_no_character_that_looks_like_a_digit_is_read_as_one_unless_it_is_one():
    """Every character of Unicode whose normal form has a digit in it."""
    for character in map(chr, range(128, sys.maxunicode + 1)):
        looks_numeric = re.search("[0-9]", unicodedata.normalize("NFKC", character))
        if looks_numeric and not character.isdecimal():
            with contextlib.suppress(ValueError):
                value = column(f"y = 3{character}")[0]
                assert character in "⁰¹²³⁴⁵⁶⁷⁸⁹"
                assert value == 3 ** unicodedata.digit(character)


def test_any_word_can_be_a_name():
    world = crl.World("yield = lambda + z₁; lambda = 2; z1 = Größe; Größe = 1; exp = exp(0)")
    assert world.sample(1)[0].baseline.iloc[0].to_dict() == {
        **{"yield": 3, "lambda": 2},
        **dict.fromkeys(("z1", "Größe", "exp"), 1),
    }


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("y = rian + 1", "Did you mean 'rain'"),
        ("y = Rain", "Did you mean 'rain'"),
        ("y = nromal(0, 1)", "Did you mean 'normal'"),
        ("y = N(0, 1)", "Did you mean 'normal'"),
        ("y = y + 1", "cycle y → y"),
        ("y = u; u = w; w = y", "cycle y → w → u → y"),
        ("y = 2rain", r"as in 2\*rain"),
        ("y = 2(rain + 1)", "Write products"),
        ("y = (rain + 1", "brackets do not match"),
        ("y = rain +", "not a formula"),
        ("y = 0,5 * rain", "not 0,5"),
        ("y = normal(0, 0,3)", r"normal\(mean, sd\)"),
        ("y = uniform(1)", r"uniform\(low, high\)"),
        ("y = np.sin(rain)", "no np"),
        ("y = choice([1, 2], [1])", "one weight for each value"),
        ("y == 1", "An equation is a name"),
        ("rain = 1", "already has an equation"),
        ("y = __import__('os')", "cannot be used"),
        ("y = 1e999", "too large"),
        ("y = 10₂", "subscript"),
        ("y = 1e₂", "subscript"),
        ("y = rain₊₁", "subscript"),
        ("y = 2ⁿ", "cannot be read as a power"),
        ("y = rain⁽¹⁾", "cannot be read as a power"),
        ("y = rain²^3", "power of a power"),
        ("y = rain²3", "not a formula"),
        ("y = 1½", "Write products"),
        ("y = 1①", "cannot be used"),
        ("y⁴ = 1", "An equation is a name"),
        ("y = log(rain)", "for example at rain = -.*logarithm needs"),
        ("y = log(rain) > 0", "logarithm needs"),
        ("y = normal(0, rain)", "sd ≥ 0"),
        ("y = 1/(rain - rain)", "divisor"),
        ("y = 9^9^9^9", "became too large"),
        ("y = spline(rain)", r"cannot be typed\. Write a formula"),
    ],
)
def test_a_mistake_shows_its_line_and_its_cause(line, cause):
    with pytest.raises(ValueError, match=cause) as error:
        crl.World(f"rain = normal(0, 1)\n\n{line}").sample(100)
    assert str(error.value).startswith(f"Line 3: {line.split(';')[0]}\n")


def test_an_impossible_value_that_is_never_used_is_no_mistake():
    assert (column("a = normal(0, 1); y = where(a > 0, sqrt(a), 0)", rows=100) >= 0).all()


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (";".join(f"v{k} = 1" for k in range(201)), "200"),
        ("a = 1" + " " * 20_000, "20,000"),
        ("a = " + "(" * 31 + "1" + ")" * 31, "30"),
        ("a = " + "-" * 500 + "1", "30"),
        ("a = " + "1^" * 500 + "1", "30"),
        ("a = " + "1+" * 9_000 + "1", "600"),
        ("a = " + "1<" * 500 + "1", "100"),
    ],
    ids=lambda text: text[:12],
)
def test_a_limit_is_named(text, limit):
    with pytest.raises(ValueError, match=f"limit is {limit}|{limit} operations"):
        crl.World(text)


def test_the_largest_world_works():
    chain = [f"v{k} = v{k + 1} + 1" for k in range(198)]
    total = "y = " + " + ".join(f"2*v{k}" for k in range(199))
    assert column("\n".join([total, *chain, "v198 = 0"]))[0] == 198 * 199


def test_no_text_does_anything_but_sample_or_raise_a_value_error():
    pieces = [*"()[],=+-*/^%<>!&|~:;.#'\"\\{}@_ \n\0é²9", *functions.NAMES, "a", "b", "0", "1e308"]
    pieces += [
        "**",
        "if",
        "else",
        "not",
        "lambda",
        "for",
        "__import__",
        "await",
        "a =",
        "p=",
        "do(",
    ]
    valid = (
        "a = normal(0, 1)\nb = where(a > 0, choice([1, 2], [1, 3]), max(a, 1)^2) + uniform(0, 1)"
    )
    rng, sampled = random.Random(0), 0
    for _ in range(4_000):
        text = valid
        for _ in range(rng.choice([1, 1, 1, 2, 4])):
            at, piece = rng.randrange(len(text)), rng.choice(pieces) * rng.choice([1, 1, 1, 2, 400])
            text = text[:at] + piece + text[at + rng.randrange(3) :]
        with contextlib.suppress(ValueError):
            assert np.isfinite(crl.World(text).sample(5, [text])[1].latents).all()
            sampled += 1
    assert sampled > 50
