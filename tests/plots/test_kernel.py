"""Charts in a real Jupyter kernel, which is all that VS Code installs for a notebook."""

import pytest

pytest.importorskip("ipykernel")
manager = pytest.importorskip("jupyter_client.manager")

CELLS = [
    "result",
    "crl.plot(result)",
    "crl.plot(result).show()",
    "crl.plot(crl.sweep(result.config, seeds=1, progress=False))",
]


@pytest.mark.slow
def test_every_kind_of_chart_is_drawn_with_no_error(monkeypatch, tmp_path):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setenv("VSCODE_PID", "1")  # which is how plotly knows that it is in VS Code
    with manager.run_kernel() as kernel:
        kernel.execute_interactive("import crl_core as crl; result = crl.run(crl.IdentifyConfig())")
        for cell in CELLS:
            messages = []
            kernel.execute_interactive(cell, output_hook=messages.append, timeout=120)
            contents = [message["content"] for message in messages]
            assert not [each["evalue"] for each in contents if "evalue" in each], cell
            kinds = {kind for each in contents for kind in each.get("data", ())}
            assert kinds & {"application/vnd.plotly.v1+json", "text/html"}, cell
