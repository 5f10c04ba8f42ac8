"""The frame that every experiment page shares: heading, controls, lesson step, result, export."""

from collections.abc import Mapping, Sequence
from typing import Any, Generic, TypeVar
from urllib.parse import urlencode

import streamlit as st

from crl_core.experiments.config import Config, R
from crl_ui import browser, content, export, lessons
from crl_ui.charts import Figure, Reading
from crl_ui.controls import control, go_to, new_world_button
from crl_ui.draw import draw_figure, draw_reading
from crl_ui.navigation import presenting, remember
from crl_ui.prose import Prose, report
from crl_ui.url import LESSON, PRESENTER, REVEAL, STEP, from_query, to_query
from crl_ui.waiting import fetch

C = TypeVar("C", bound=Config[Any])


class Canvas:
    """Draws charts and text, and keeps what it drew for the export."""

    def __init__(self) -> None:
        self.prose = Prose()
        self.figures: list[Figure] = []
        self.numbers: dict[str, float] = {}

    def show(self, widths: Sequence[float] | None = None, /, **figures: Figure) -> None:
        """Charts side by side, each under its key. On a phone they stack."""
        columns = st.columns(widths or len(figures)) if len(figures) > 1 else [st.container()]
        for column, (key, figure) in zip(columns, figures.items(), strict=True):
            self.figures.append(figure)
            with column:
                draw_figure(figure, key, large=presenting())

    def reading(self, reading: Reading) -> None:
        draw_reading(reading)

    def metrics(self, *metrics: tuple[str, str, str]) -> None:
        """Each is a label, a value and a line of help."""
        with st.container(horizontal=True, gap="medium"):
            for label, value, meaning in metrics:
                st.metric(label, value, help=meaning, width="content")

    def details(self) -> None:
        """Marks the end of what presenter mode shows."""
        if presenting():
            st.stop()

    def theory(self, text: str) -> None:
        with st.expander("The theory"):
            self.prose.say(text)

    def export_menu(self, query: Mapping[str, str], code: str) -> None:
        with st.popover("Share", key="share"):
            st.caption("This link reproduces the result.")
            st.code(
                f"{st.context.url or ''}?{urlencode(query)}".rstrip("?"),
                language=None,
                wrap_lines=True,
            )
            st.download_button(
                "Download the numbers (CSV)",
                lambda: export.numbers_csv(self.numbers, self.figures),
                "crl-lab.csv",
                "text/csv",
                on_click="ignore",
                key="csv",
            )
            browser.mount("save_figures")
            st.code(code, language="python")


class Page(Canvas, Generic[C]):
    def __init__(self, kind: type[C], *, title: str, lead: str, controls: Sequence[str]) -> None:
        """`controls` names the settings in view. The others go under "More settings"."""
        super().__init__()
        self.config, notes = from_query(kind, st.query_params.to_dict())
        go_to(self.config)
        remember(self.config)
        # Always present, so that a note does not shift the elements below it.
        with st.container(key="notes"):
            for note in notes:
                st.warning(note)
            self._place = lessons.current_place()
            self._presets = self._load_presets()
        self._heading(title, lead)
        card, self.body = st.columns([1, 3.5], gap="medium")
        with card, st.container(border=True, key="controls", gap="xsmall"):
            self._controls(controls)
        self._example = self.body.container(key="example")
        if "view" in kind.settings():
            with self.body:
                control(self.config, "view", as_tabs=True)

    def result(self: "Page[Any]", config: Config[R]) -> R:
        """The result for the page's config. Without one to show, the script ends here."""
        place = self._place
        if place:
            with self._example:
                place.ask(config, self.prose)
            if not place.revealed:
                st.stop()
        result = fetch(config)
        self.numbers = result.numbers()
        with self._example:
            if place and place.step.config == config:
                lessons.explain(
                    place.step, f"{place.name}.toml, step {place.number}", self.numbers, self.prose
                )
            elif place:
                st.button(
                    "Back to this step's settings",
                    on_click=go_to,
                    args=(place.step.config,),
                    disabled=place.step.page != config.page,
                )
            elif preset := self._preset():
                lessons.explain(preset, f"presets.toml, {preset.title}", self.numbers, self.prose)
        return result

    def _load_presets(self) -> dict[str, content.Example]:
        try:
            return {preset.title: preset for preset in content.presets(self.config.page)}
        except content.ContentError as error:
            report(error)
            return {}

    def _preset(self) -> content.Example | None:
        return next(
            (preset for preset in self._presets.values() if preset.config == self.config), None
        )

    def _heading(self, title: str, lead: str) -> None:
        with st.container(horizontal=True, vertical_alignment="center", key="heading"):
            st.title(title, anchor=False, width="stretch")
            if not presenting():
                self._preset_menu()
                self.export_menu(to_query(self.config), export.snippet(self.config))
            mode = {PRESENTER: None if presenting() else "1"}
            label = "Exit presenter mode" if presenting() else "Present"
            st.button(label, key="presenter", on_click=go_to, args=(self.config,), kwargs=mode)
        if not presenting():
            self.prose.say(lead)

    def _preset_menu(self) -> None:
        def choose() -> None:
            if preset := self._presets.get(st.session_state["preset"]):
                go_to(preset.config, **dict.fromkeys((LESSON, STEP, REVEAL)))

        preset = self._preset()
        st.session_state["preset"] = preset.title if preset else None
        st.selectbox(
            "Examples",
            list(self._presets),
            None,
            key="preset",
            on_change=choose,
            placeholder="Examples, and where it breaks",
            label_visibility="collapsed",
            width=340,
        )

    def _controls(self, main: Sequence[str]) -> None:
        for name in main:
            control(self.config, name)
        new_world_button(self.config)
        if not presenting():
            with st.expander("More settings"):
                for name in self.config.settings():
                    if name not in {*main, "view"}:
                        control(self.config, name)
