"""The results that ship in assets/, ours and the published ones, arranged for /results."""

from functools import cache
from urllib.parse import parse_qsl

import pandas as pd

from crl_core.configs.graph import GraphConfig
from crl_core.evaluation.findings import Findings, Outcome
from crl_core.evaluation.result import Tables, stacked
from crl_core.experiments.paper_tables import STORED_METHODS
from crl_ui.paths import ASSETS
lazy from crl_core.plots import published_results
lazy from crl_core.plots.altair_theme import Chart

_WORST_CASES = "Our lowest MCC is {ours:.1f}, and the paper's is {theirs:.1f}."
AS_GOOD = Outcome(
    "neutral",
    "measured",
    "**With interventions, our worst score on polynomial data is no lower than the paper's.** "
    + _WORST_CASES,
)
WORSE = Outcome(
    "neutral",
    "measured",
    "**With interventions, our worst score on polynomial data is below the paper's.** "
    + _WORST_CASES,
)

# The files keep their own names for kinds of latent and for measures. These are the page's.
SHORT = {
    "all": "all latents",
    "uniform correlated": "bounded latents",
    "sparse dense": "unbounded latents",
}
METHODS = {
    "MCC before alignment": "Autoencoder alone",
    "MCC, independent supports": "By the data's shape",
    "MCC, do-interventions": "By interventions",
}
HEADERS = {measure: f"MCC: {method.lower()}" for measure, method in METHODS.items()} | {
    "Affine R²": "Linear fit (R²)",
    "Do-values told": "Values known",
    "Not told": "Values unknown",
    "σ(γ), categorical": "Categorical variables",
    "σ(γ), continuous": "Continuous variables",
}
DECIMALS = {"Affine": 3, "σ": 3, "Examples": 0, "Error": 2}  # by the start of a measure's name


@cache
def measured() -> pd.DataFrame:
    return pd.read_csv(ASSETS / "results.csv", dtype={"setting": str})


@cache
def published() -> pd.DataFrame:
    return pd.read_csv(ASSETS / "published.csv", dtype={"setting": str})


def rows(figures: pd.DataFrame, table: str, world: str | None = None) -> pd.DataFrame:
    chosen = figures[figures["table"] == table]
    return chosen if world is None else chosen[chosen["world"] == world]


def polynomial_ranges() -> pd.DataFrame:
    """Each published range, with the range of our cells over the same kinds of latent."""
    ours, ranges = rows(measured(), "polynomial"), rows(published(), "polynomial")

    def same_cells(world: str, measure: str) -> pd.Series[float]:
        kinds = ours["world"].isin(world.split()) | (world == "all")
        return ours["mean"][kinds & (ours["measure"] == measure)]

    means = [same_cells(*key) for key in zip(ranges["world"], ranges["measure"], strict=True)]
    return ranges.assign(
        our_low=[cells.min() for cells in means], our_high=[cells.max() for cells in means]
    )


@cache
def findings() -> Findings:
    """Compares the lowest scores with do-interventions, as the page rounds them."""
    ranges = polynomial_ranges().set_index("measure")
    ours, theirs = (ranges[end]["MCC, do-interventions"].round(1) for end in ("our_low", "low"))
    return Findings(AS_GOOD if ours >= theirs else WORSE, {"ours": ours, "theirs": theirs})


def _by_source(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
    ours, theirs = (table.drop(columns="source", errors="ignore") for table in (ours, theirs))
    return stacked(dict(zip(published_results.SOURCES, (ours, theirs), strict=True)), "source")


@cache
def charts() -> dict[str, Chart]:
    theirs = polynomial_ranges().query("measure != 'Affine R²'")
    method = theirs["measure"].map(METHODS)
    theirs = theirs.assign(label=method + " | (" + theirs["world"].map(SHORT) + ")")
    ours = theirs.assign(low=theirs["our_low"], high=theirs["our_high"])
    images = rows(_by_source(measured(), published()), "images")
    return {
        "polynomial": published_results.polynomial(
            _by_source(ours, theirs)[["label", "source", "low", "high"]]
        ),
        "images": published_results.images(images.query("measure == 'Do-values told'")),
    }


def export() -> Tables:
    named = {"table": "experiment"}  # the export has a column called table of its own
    return {
        "measured": measured().rename(columns=named),
        "published": published().rename(columns=named),
    }


def _cell(mean: float, error: float, measure: str) -> str:
    digits = next((count for start, count in DECIMALS.items() if measure.startswith(start)), 1)
    return f"{mean:,.{digits}f} ± {error:,.{digits}f}"


def _header(measure: str) -> str:
    labels = GraphConfig.settings()["method"].options
    methods = {stored: labels[name] for name, stored in STORED_METHODS.items()}
    return HEADERS.get(measure) or ", ".join(
        methods.get(part, part) for part in measure.split(", ")
    )


def _unbroken(text: str) -> str:
    """On a phone the table scrolls sideways, where it would otherwise wrap at every space."""
    return text.replace(" ", "\N{NO-BREAK SPACE}")


def _first_run(link: str, seeds: int) -> str:
    """A link to the first seed's run. The mean is not a link, since no run has that score."""
    seed = dict(parse_qsl(link.partition("?")[2]))["seed"]
    hint = f"Opens one of the {seeds} runs. Its score may be higher or lower than the mean."
    return f':small[[seed&nbsp;{seed}]({link} "{hint}")]'


def _markdown(table: pd.DataFrame) -> str:
    lines = [list(table.columns), ["---"] * table.shape[1], *table.fillna("").to_numpy().tolist()]
    return "\n".join(f"| {' | '.join(map(str, cells))} |" for cells in lines)


def table(name: str, world: str, setting: str) -> str:
    """One of our tables, with any published cells beside it."""
    ours, theirs = rows(measured(), name), rows(published(), name).dropna(subset="mean")
    cells: dict[tuple[str, str], dict[str, str]] = {}
    for row in [*ours.to_dict("records"), *theirs.to_dict("records")]:
        text = _unbroken(_cell(row["mean"], row["standard_error"], row["measure"]))
        entry = cells.setdefault(
            (row["world"], row["setting"]),
            {world: row["world"], setting: _unbroken(row["setting"])},
        )
        if "link" in row:
            entry[_header(row["measure"])] = f"{text} {_first_run(row['link'], row['seeds'])}"
        else:
            entry["Published (values known)"] = f"{row['mean']} ± {row['standard_error']}"
    return _markdown(pd.DataFrame(cells.values()))


def ranges_table() -> str:
    def span(low: float, high: float) -> str:
        return f"{low:.2f} to {high:.2f}" if high <= 1 else f"{low:.1f} to {high:.1f}"

    summary = [
        {
            "Measure": _header(row["measure"]),
            "Latents": SHORT[row["world"]],
            "Measured here": span(row["our_low"], row["our_high"]),
            "Published": span(row["low"], row["high"]),
        }
        for row in polynomial_ranges().to_dict("records")
    ]
    return _markdown(pd.DataFrame(summary))
