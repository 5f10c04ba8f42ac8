import pytest

from crl_ui.paths import ROOT


@pytest.mark.parametrize(
    ("page", "script"), [("identify", "interventional_crl.py"), ("rotation", "meta_transfer.py")]
)
def test_a_page_sends_its_papers_example_only_once_that_is_opened(visit, page, script):
    source, shown = (ROOT / "examples" / script).read_text("utf-8").strip(), visit(page)
    assert source not in [code.value for code in shown.app.code]
    shown.app.session_state["example_code"] = True
    assert source in [code.value for code in shown.run().app.code]
