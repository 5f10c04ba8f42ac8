"""The files that /data offers for download. It imports no Streamlit, so workers can run it."""

from collections.abc import Sequence
from dataclasses import asdict

from crl_core.analysis.analyse_table import AnalysisRequest, codes_table
from crl_core.analysis.table_summary import TableSummary
from crl_core.data.files.opening import Files
from crl_ui.export import as_csv


def codes_csv(files: Files, request: AnalysisRequest) -> bytes:
    return as_csv(codes_table(files, request))


def snippet(names: Sequence[str], summary: TableSummary, request: AnalysisRequest) -> str:
    """Python code for the same analysis. Names go through `repr`, so none is read as code."""
    one = len(request.condition) == 1
    files = names[0] if len(names) == 1 else list(names)
    arguments: dict[str, object] = {
        "condition": request.condition[0] if one else list(request.condition),
        "baseline": request.baseline[0] if one else request.baseline,
    }
    if request.condition == (summary.origin,):
        del arguments["condition"]
    reading = request.reading
    chosen = asdict(reading.file_format) | {
        "sheet": reading.sheet,
        "match_case": reading.match_case,
    }
    arguments |= {name: value for name, value in chosen.items() if value is not None}
    usual = tuple(
        name for name in summary.columns if name not in {*summary.unfit, *request.condition}
    )
    if request.columns != usual:
        arguments["columns"] = list(request.columns)
    lines = "".join(f"    {name}={value!r},\n" for name, value in arguments.items())
    options = "".join(f", {name}={value!r}" for name, value in request.options.items())
    if request.question == "graph":
        learning = "model = crl.learn_graph(data)\nprint(model.edges())\n"
    else:
        learning = (
            f"model = crl.learn_latents(data{options})\n"
            "codes = model.encode(data.baseline.dropna())\n"
            "print(model)\n"
            "print(model.loadings(data.baseline.dropna()))\n"
        )
    return (
        "import crl_core as crl\n\n"
        f"data = crl.read_table(\n    {files!r},\n{lines})\n"
        f"{learning}print(model.checks)\n"
    )
