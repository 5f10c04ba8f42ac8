"""`help()` is enough to use every public name. pytest runs the examples as doctests."""

import doctest
import inspect
import pydoc
import re
from annotationlib import Format

import pytest

import crl_core as crl
from crl_core.configs.base import Config

PUBLIC = [name for name in crl.__all__ if name != "LEARNERS"]
CONFIGS = [getattr(crl, name) for name in PUBLIC if name.endswith("Config")]


def docstring(name):
    """Its own, and not one that it inherits."""
    return inspect.cleandoc(getattr(crl, name).__doc__ or "")


def section(text, *titles):
    pattern = rf"^(?:{'|'.join(titles)}):\n((?: .*\n|\n)+)"
    return "".join(re.findall(pattern, f"{text}\n", re.MULTILINE))


def parameters(thing):
    if inspect.isclass(thing) and not inspect.isfunction(thing.__init__):
        return []  # an exception that takes only its message
    signature = inspect.signature(thing, annotation_format=Format.STRING)
    return [name for name in signature.parameters if not name.startswith("_")]


@pytest.mark.parametrize("name", PUBLIC)
def test_it_starts_with_a_summary(name):
    summary = docstring(name).partition("\n\n")[0]
    assert summary.endswith(".")
    assert len(summary.split()) >= 4


@pytest.mark.parametrize("name", PUBLIC)
def test_it_documents_each_parameter(name):
    entries = section(docstring(name), "Args", "Attributes")
    documented = re.findall(r"^ {4}\**(\w+): +\S", entries, re.MULTILINE)
    assert [each for each in parameters(getattr(crl, name)) if each not in documented] == []


@pytest.mark.parametrize("name", [n for n in PUBLIC if not inspect.isclass(getattr(crl, n))])
def test_a_function_says_what_it_returns(name):
    assert section(docstring(name), "Returns").strip()


@pytest.mark.parametrize("name", PUBLIC)
def test_it_has_an_example_that_shows_a_result(name):
    examples = doctest.DocTestParser().get_examples(section(docstring(name), "Example"))
    assert [each.source for each in examples[:1]] == ["import crl_core as crl\n"]
    assert any(each.want for each in examples)


@pytest.mark.parametrize("kind", CONFIGS)
def test_the_help_of_a_config_is_short_and_free_of_internals(kind):
    text = pydoc.render_doc(kind, renderer=pydoc.plaintext)
    assert not re.search(r"lambda| at 0x|Annotated|__pydantic|model_dump|<factory>", text)
    assert len(text.splitlines()) < 200


@pytest.mark.parametrize("kind", CONFIGS)
def test_the_signature_of_a_config_has_its_true_defaults(kind):
    shown = {name: each.default for name, each in inspect.signature(kind).parameters.items()}
    assert shown == dict(kind())
    explained = [name for name, setting in kind.settings().items() if setting.default_rule]
    assert explained == [name for name in shown if kind.follows(name)]


def test_the_documented_range_is_the_one_that_python_accepts():
    text = " ".join(crl.IdentifyConfig.__doc__.split())
    low, high = map(int, re.search(r"latent_dim: .*? From (\d+) to (\d+)\.", text).groups())
    assert [crl.IdentifyConfig(latent_dim=each).dim for each in (low, high)] == [low, high]
    for outside in (low - 1, high + 1):
        with pytest.raises(ValueError, match="latent_dim must be"):
            crl.IdentifyConfig(latent_dim=outside)


def test_a_subclass_needs_no_docstring():
    class Mine(Config):
        pass

    assert list(inspect.signature(Mine).parameters) == ["seed"]


def test_the_package_lists_its_functions():
    functions = [name for name in PUBLIC if not inspect.isclass(getattr(crl, name))]
    assert [name for name in functions if not re.search(rf"\b{name}\b", crl.__doc__)] == []
