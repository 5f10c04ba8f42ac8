"""Charts and tables for /results."""

import pandas as pd

from crl_ui.charts import LEARNED, TRUTH, Figure, Role, Spec, axis, line, plot
from crl_ui.shipped import measured, published, rows

SHORT = {"all": "all latents", "uniform correlated": "uniform", "sparse dense": "SCMs"}


def polynomial_ranges() -> pd.DataFrame:
    """Each published range, with the range of our cells over the same kinds of latent."""
    ours, ranges = rows(measured(), "polynomial"), rows(published(), "polynomial")

    def same_cells(world: str, measure: str) -> "pd.Series[float]":
        kinds = ours["world"].isin(world.split()) | (world == "all")
        return ours["mean"][kinds & (ours["measure"] == measure)]

    means = [same_cells(*key) for key in zip(ranges["world"], ranges["measure"], strict=True)]
    return ranges.assign(
        our_low=[cells.min() for cells in means], our_high=[cells.max() for cells in means]
    )


def polynomial() -> Figure:
    ranges = polynomial_ranges().query("measure != 'Affine R²'")
    labels = [
        f"{measure.removeprefix('MCC').strip(', ')}<br>({SHORT[world]})"
        for measure, world in zip(ranges["measure"], ranges["world"], strict=True)
    ]

    def spans(low: str, high: str, name: str, role: Role, shift: float) -> Spec:
        x = [
            value
            for ends in zip(ranges[low], ranges[high], strict=True)
            for value in (*ends, float("nan"))
        ]
        y = [
            value
            for row in range(len(ranges))
            for value in (row + shift, row + shift, float("nan"))
        ]
        return line(x, y, name, role, markers=True, width=4)

    traces = [
        spans("our_low", "our_high", "measured here", LEARNED, -0.15),
        spans("low", "high", "published", TRUTH, 0.15),
    ]
    y = axis(
        "", tickvals=list(range(len(labels))), ticktext=labels, autorange="reversed", showgrid=False
    )
    return plot(
        "Polynomial decoders: range over the grid",
        "Ranges of MCC, measured here and published",
        traces,
        axis("MCC (0 to 100)", showgrid=True),
        y,
        380,
    )


def images() -> Figure:
    traces = []
    for table, name, role in (
        (measured(), "measured here", LEARNED),
        (published(), "published", TRUTH),
    ):
        told = rows(table, "images").query("measure == 'Do-values told'")
        for index, (mechanism, cells) in enumerate(told.groupby("world")):
            trace = line(
                cells["setting"].astype(int).to_numpy(),
                cells["mean"].to_numpy(),
                name,
                role,
                markers=True,
                width=2,
            )
            traces.append(
                trace | {"showlegend": index == 0, "legendgroup": name, "hovertext": mechanism}
            )
    return plot(
        "Images: one line per mechanism",
        "MCC against the number of do-values, measured here and published",
        traces,
        axis("Do-values per latent", dtick=2),
        axis("MCC (0 to 100)", range=[0, 106]),
        380,
    )


def _cell(mean: float, error: float, measure: str) -> str:
    digits = (
        3
        if measure.startswith(("Affine", "σ"))
        else 0
        if measure.startswith("Examples")
        else 2
        if measure.startswith("Error")
        else 1
    )
    return f"{mean:,.{digits}f} ± {error:,.{digits}f}"


def _markdown(table: pd.DataFrame) -> str:
    lines = [list(table.columns), ["---"] * table.shape[1], *table.fillna("").to_numpy().tolist()]
    return "\n".join(f"| {' | '.join(map(str, cells))} |" for cells in lines)


def table(name: str, world: str, setting: str) -> str:
    """One of our tables, each cell a link to its page, with any published cells beside it."""
    ours, theirs = rows(measured(), name), rows(published(), name).dropna(subset="mean")
    cells: dict[tuple[str, str], dict[str, str]] = {}
    for row in [*ours.to_dict("records"), *theirs.to_dict("records")]:
        text = _cell(row["mean"], row["standard_error"], row["measure"])
        entry = cells.setdefault(
            (row["world"], row["setting"]), {world: row["world"], setting: row["setting"]}
        )
        if "link" in row:
            entry[row["measure"]] = f"[{text}]({row['link']})"
        else:
            entry["Published (told)"] = f"{row['mean']} ± {row['standard_error']}"
    return _markdown(pd.DataFrame(cells.values()))


def ranges_table() -> str:
    def span(low: float, high: float) -> str:
        return f"{low:.2f} to {high:.2f}" if high <= 1 else f"{low:.1f} to {high:.1f}"

    summary = [
        {
            "Measure": row["measure"],
            "Latents": SHORT[row["world"]],
            "Measured here": span(row["our_low"], row["our_high"]),
            "Published": span(row["low"], row["high"]),
        }
        for row in polynomial_ranges().to_dict("records")
    ]
    return _markdown(pd.DataFrame(summary))
