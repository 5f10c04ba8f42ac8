"""Graphs stay readable on a phone."""

from itertools import combinations
from string import ascii_uppercase

import numpy as np
import pytest

from crl_core.plots.dag import true_graph
from crl_core.worlds.random_graphs import SHAPES, named_graph

PHONE = 358  # pixels across a chart
TITLE_AND_PLAYER = 129  # pixels
LETTER, LINE = 7, 17  # pixels


def in_pixels(figure):
    """The nodes' centres."""
    layout, nodes = figure.layout, figure.data[-1]
    width = PHONE - layout["margin"]["l"] - layout["margin"]["r"]
    scales = np.array([width, layout["height"] - TITLE_AND_PLAYER], float)
    scales /= [np.ptp(layout[axis]["range"]) for axis in ("xaxis", "yaxis")]
    if "scaleanchor" in layout["yaxis"]:
        scales[:] = scales.min()
    return np.column_stack([nodes["x"], nodes["y"]]) * scales


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("count", [3, 7, 10, 15])
def test_each_head_touches_its_effect_and_leaves_room_for_a_shaft(shape, count):
    graph = named_graph(shape, count, np.random.default_rng(count))
    figure = true_graph(graph, list(ascii_uppercase[:count]), height=380)
    _, heads, nodes = figure.data
    effects, diameter = np.nonzero(graph)[1], nodes["marker"]["size"]
    for axis in "xy":
        np.testing.assert_allclose(heads[axis][1::3], nodes[axis][effects], atol=1e-6)
    assert heads["marker"]["standoff"] == diameter / 2
    nearest = min(np.linalg.norm(a - b) for a, b in combinations(in_pixels(figure), 2))
    assert nearest - diameter > 2 * max(heads["marker"]["size"])


@pytest.mark.parametrize("count", [8, 10, 15])
def test_long_names_stay_apart_and_distinct(count):
    names = [f"systolic_blood_pressure_on_day_{day}" for day in range(count)]
    figure = true_graph(named_graph("random", count, np.random.default_rng(0)), names, height=380)
    nodes = figure.data[-1]
    assert len(set(nodes["text"])) == count
    lines = [line for text in nodes["text"] for line in text.split("<br>")]
    assert LETTER * max(map(len, lines)) <= figure.layout["margin"]["l"]
    for side in ("middle left", "middle right"):
        heights = in_pixels(figure)[np.equal(nodes["textposition"], side), 1]
        assert np.diff(np.sort(heights)).min() >= 2 * LINE


@pytest.mark.parametrize("seed", range(3))
def test_arrows_keep_off_the_names(seed):
    graph = named_graph("random", 15, np.random.default_rng(seed))
    lines, _, nodes = true_graph(graph, [f"variable_{k}" for k in range(15)]).data
    assert np.nanmax(abs(lines["x"])) <= abs(nodes["x"]).max() + 1e-6


def test_the_title_explains_square_nodes():
    graph = np.eye(2, k=1, dtype=bool)
    assert "Square" in true_graph(graph, ["a", "b"], intervened=[0]).title
    assert "Square" not in true_graph(graph, ["a", "b"]).title
