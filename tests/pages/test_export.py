import ast
from urllib.parse import parse_qsl, urlsplit

import pytest

from crl_ui.backend.service import shared_jobs
from crl_ui.page_list import PAGES
from crl_ui.state.url import from_query


@pytest.mark.parametrize("name", [name for name in PAGES if name not in {"compare", "data"}])
@pytest.mark.slow
def test_the_snippet_runs_and_the_link_reproduces_it(visit, name, capsys):
    kind = PAGES[name].config
    link, snippet, *_ = (
        block.value for block in visit(name, **({"seed": 42} if kind else {})).app.code
    )
    exec(snippet, {})
    printed = ast.literal_eval(capsys.readouterr().out.splitlines()[0])
    if kind:
        config, notes = from_query(kind, dict(parse_qsl(urlsplit(link).query)))
        assert (config.seed, notes) == (42, [])
        assert printed == pytest.approx(shared_jobs().result(config).numbers(), abs=1e-9)
    else:
        assert (printed if name == "results" else printed["mcc"]) > 99.9


@pytest.mark.parametrize("name", PAGES)
@pytest.mark.slow
def test_presenter_mode_keeps_the_main_chart_and_drops_the_rest(visit, name):
    page = visit(name, presenter=1)
    assert page.charts or name in {"home", "whatif"}  # a script draws their figures
    assert not page.app.expander
    assert not page.app.code
