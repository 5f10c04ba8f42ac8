"""A diagram of the neural autoencoder: its encoder, code and decoder, and what it is trained on."""

from crl_core.formatting import counted
from crl_core.plots.palette import INTERVENTIONAL, LEARNED, OBSERVATIONAL, TRUTH, Role
from crl_core.plots.plotly_specs import HIDDEN, Figure, Spec, line, plot

WIDE, NARROW = 1.0, 0.5  # half the widths of a row of observations and of the code
AROUND = 1.15  # where the line from the code passes the decoder


def autoencoder(columns: int, codes: int, height: int) -> Figure:
    """Data flow from the top down. Each block is as wide as what enters it and leaves it."""
    blocks = [
        (f"{columns:,} columns", WIDE, WIDE, 0.7, OBSERVATIONAL),
        ("Encoder", WIDE, NARROW, 0.9, TRUTH),
        (f"Code ({codes})", NARROW, NARROW, 0.7, LEARNED),
        ("Decoder", NARROW, WIDE, 0.9, TRUTH),
        ("Reconstruction", WIDE, WIDE, 0.7, OBSERVATIONAL),
        # Beside the code, this label would not fit a narrow chart.
        ("Guess the<br>intervention", WIDE, WIDE, 1.3, INTERVENTIONAL),
    ]
    labels: list[Spec] = []
    traces, top = [], 0.0
    for text, upper, lower, depth, role in blocks:
        bottom = top - depth
        x, y = [-upper, upper, lower, -lower, -upper], [top, top, bottom, bottom, top]
        traces.append(_block(x, y, role))
        labels.append({"text": text, "x": 0, "y": (top + bottom) / 2, "showarrow": False})
        top = bottom - (0.35 if text == "Reconstruction" else 0.1)
    code, guess = labels[2]["y"], labels[-1]["y"]
    x, y = [NARROW, AROUND, AROUND, WIDE], [code, code, guess, guess]
    traces.append(line(x, y, "", Role(INTERVENTIONAL.colour), hoverinfo="skip"))
    alt = (
        f"An encoder maps {counted(columns, 'column')} to {counted(codes, 'code')}. A decoder "
        "reconstructs the columns from those, and they must also tell the conditions apart."
    )
    across = HIDDEN | {"range": [-1.05, 1.25]}
    return plot("The network", alt, traces, across, HIDDEN, height, annotations=labels)


def _block(x: list[float], y: list[float], role: Role) -> Spec:
    outline = Role(role.colour)
    return line(
        x, y, "", outline, width=2, fill="toself", fillcolor=role.faded(0.15), hoverinfo="skip"
    )
