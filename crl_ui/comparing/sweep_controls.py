"""The controls of a sweep. Like a page's, they show the URL and edit it."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from crl_core.execution.number_titles import title
from crl_ui.comparing.pins import pair_in
from crl_ui.comparing.sweep_request import MOST_SEEDS, SweepRequest, methods
from crl_ui.comparing.sweep_values import as_text, can_vary, from_text, typed_variables
from crl_ui.layout import folds
from crl_ui.page_list import EXPERIMENTS, PAGES
from crl_ui.state.controls import control
from crl_ui.state.memory import memory
from crl_ui.state.navigation import last_config, link, presenting
from crl_ui.state.url import IN_LESSON, PRESENTER, to_query


def write_url(query: dict[str, str]) -> None:
    """Replaces the URL's query. Presenter mode and the lesson's step stay as they are."""
    kept = {name: text for name, text in st.query_params.items() if name in {PRESENTER, *IN_LESSON}}
    if query | kept != st.query_params.to_dict():
        st.query_params.from_dict(query | kept)


def go_to_sweep(request: SweepRequest) -> None:
    write_url(request.to_query() | pair_in(st.query_params.to_dict()))


def _widget(
    draw: Callable[..., Any],
    name: str,
    value: Any,
    edited: Callable[[Any], SweepRequest],
    *arguments: Any,
    **options: Any,
) -> None:
    """Draws a control. On a change, `edited` makes the new request from the control's value."""
    key = f"compare-{name}"

    def changed() -> None:
        try:
            go_to_sweep(request := edited(st.session_state[key]))
            memory().edited = request
        except ValueError as error:
            memory().sweep_mistake = key, st.session_state[key], str(error)

    mistake = memory().sweep_mistake
    if st.session_state.get(key) != value and not (mistake and mistake[0] == key):
        st.session_state[key] = value
    draw(*arguments, key=key, on_change=changed, **options)
    if mistake and mistake[0] == key:
        st.error(mistake[2])
        memory().sweep_mistake = None


def draw(request: SweepRequest) -> DeltaGenerator:
    """Returns a container for `number_control`, whose options are known only after a run."""
    # One container, since the section below would close whenever its position changed.
    with st.container(key="main_controls", gap="xsmall"):
        number_slot = _main_controls(request)
    if not presenting() and (more := folds.section("More settings", "more_settings")):
        with more:
            _more_controls(request)
    return number_slot


def _more_controls(request: SweepRequest) -> None:
    base = request.base
    _second_axis(request)
    _widget(
        st.slider,
        "seeds",
        request.seeds,
        lambda seeds: request.fitted(seeds=seeds),
        "Number of seeds",
        1,
        MOST_SEEDS,
        help="How often each value is run. Each seed generates a different random world.",
    )
    if request.seeds > 1 and not request.heatmap:
        _widget(
            st.toggle,
            "standard_errors",
            request.standard_errors,
            lambda on: request.fitted(standard_errors=on),
            "Show standard errors",
            help="The band then shows how precisely each mean is known, in place of the range of "
            "the seeds. More seeds make it narrower.",
        )
    drawn_above = {"method", *dict(request.vary)}
    for name, setting in base.settings().items():
        is_text = isinstance(getattr(base, name), str) and not setting.options and name != "edges"
        if name not in drawn_above and not setting.only_drawn and not is_text:
            control(base, name)
    link(base.page, "Open these settings on the experiment's page", to_query(base))


def _main_controls(request: SweepRequest) -> DeltaGenerator:
    base = request.base
    _widget(
        st.selectbox,
        "experiment",
        base.page,
        lambda page: SweepRequest(last_config(page), seeds=request.seeds).fitted(),
        "Experiment",
        list(EXPERIMENTS),
        format_func=lambda page: PAGES[page].label,
    )
    _axis(request, 0, "Setting to vary")
    if presenting() and len(request.vary) == 2:  # presenter mode has no “More settings”
        _second_axis(request)
    number_slot = st.container()
    if learners := methods(base):
        _widget(
            st.multiselect,
            "learners",
            list(request.learners),
            lambda names: request.fitted(learners=tuple(names)),
            "Learners",
            list(learners),
            format_func=learners.get,
        )
    return number_slot


def _second_axis(request: SweepRequest) -> None:
    _axis(request, 1, "Second setting to vary")
    if len(request.vary) == 2:
        _widget(
            st.toggle,
            "heatmap",
            request.heatmap,
            lambda on: request.fitted(heatmap=on),
            "As a heatmap",
        )


def number_control(request: SweepRequest, numbers: list[str], number: str) -> None:
    _widget(
        st.selectbox,
        "number",
        number,
        lambda name: request.fitted(number=name),
        "Result to plot",
        numbers,
        format_func=partial(title, unit=False),
    )


def _axis(request: SweepRequest, index: int, label: str) -> None:
    """Draws the controls of the first or second varied setting: its name and its values."""
    base, vary = request.base, request.vary
    name, values = vary[index] if index < len(vary) else (None, ())

    def with_axis(name: str | None, values: tuple[Any, ...] = ()) -> SweepRequest:
        others = [axis for at, axis in enumerate(vary) if at != index and axis[0] != name]
        others[index:index] = [(name, values)] if name else []
        return request.fitted(vary=tuple(others))

    options = [each for each in can_vary(base) if not index or each != vary[0][0]]
    _widget(
        st.selectbox,
        f"vary{index}",
        name,
        with_axis,
        label,
        options,
        None if index else 0,
        format_func=lambda each: base.settings()[each].label,
        placeholder="None",
    )
    if name is None or isinstance(values[0], bool):
        return
    setting = base.settings()[name]
    shared = {"label": f"Values of {setting.label}", "label_visibility": "collapsed"}
    variables = typed_variables(base, name)
    labels: Mapping[Any, str] = setting.options or variables
    if labels:
        _widget(
            st.multiselect,
            # A menu sends back its labels, so other variables need another menu.
            "-".join([f"options{index}", *variables.values()]),
            [value for value in values if value in labels],
            lambda chosen: with_axis(name, tuple(chosen)),
            options=list(labels),
            format_func=labels.get,
            **shared,
        )
    else:
        _widget(
            st.text_input,
            f"values{index}",
            as_text(values),
            lambda text: with_axis(name, from_text(base, name, text) if text.strip() else ()),
            **shared,
        )
