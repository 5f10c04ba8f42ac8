"""What a visitor takes away from /data. It imports no Streamlit, so workers can run it."""

from collections.abc import Sequence
from dataclasses import asdict

from crl_core.analysis.analyse_table import AnalysisRequest, codes_table
from crl_core.analysis.table_summary import TableSummary
from crl_core.data.files.opening import Files
from crl_ui.export import as_csv


def codes_csv(files: Files, asked: AnalysisRequest) -> bytes:
    return as_csv(codes_table(files, asked))


def snippet(names: Sequence[str], seen: TableSummary, asked: AnalysisRequest) -> str:
    """Names are written by `repr`, so that none can be read as code."""
    one = len(asked.condition) == 1
    files = names[0] if len(names) == 1 else list(names)
    arguments: dict[str, object] = {
        "condition": asked.condition[0] if one else list(asked.condition),
        "baseline": asked.baseline[0] if one else asked.baseline,
    }
    if asked.condition == (seen.origin,):
        del arguments["condition"]
    reading = asked.reading
    chosen = asdict(reading.file_format) | {
        "sheet": reading.sheet,
        "match_case": reading.match_case,
    }
    arguments |= {name: value for name, value in chosen.items() if value is not None}
    usual = tuple(name for name in seen.columns if name not in {*seen.unfit, *asked.condition})
    arguments |= {} if asked.columns == usual else {"columns": list(asked.columns)}
    lines = "".join(f"    {name}={value!r},\n" for name, value in arguments.items())
    options = "".join(f", {name}={value!r}" for name, value in asked.options.items())
    learning = (
        "model = crl.learn_graph(data)\nprint(model.edges())"
        if asked.question == "graph"
        else f"model = crl.learn_latents(data{options})\n"
        "codes = model.encode(data.baseline.dropna())\nprint(model)"
    )
    return (
        "import crl_core as crl\n\ndata = crl.read_table(\n    "
        f"{files!r},\n{lines})\n{learning}\nprint(model.checks)\n"
    )
