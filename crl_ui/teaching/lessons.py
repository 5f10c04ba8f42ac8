"""A lesson's step, shown above the page that it sets up."""

from dataclasses import dataclass

import streamlit as st

from crl_core.configs.base import Config
from crl_ui.state.controls import go_to
from crl_ui.state.navigation import link
from crl_ui.state.url import LESSON, REVEAL, STEP, literal, to_query
from crl_ui.teaching import content
from crl_ui.teaching.markup import as_written
from crl_ui.teaching.prose import Prose, report


def step_link(name: str, number: int, label: str) -> None:
    step = content.lesson(name).step[number - 1]
    link(step.page, as_written(label), to_query(step.config) | {LESSON: name, STEP: str(number)})


@dataclass(frozen=True)
class Place:
    name: str
    lesson: content.Lesson
    number: int

    @property
    def step(self) -> content.Step:
        return self.lesson.step[self.number - 1]

    @property
    def revealed(self) -> bool:
        return REVEAL in st.query_params

    def ask(self, config: Config, prose: Prose) -> None:
        total = len(self.lesson.step)
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="step"):
            with st.container():
                prose.say(f"**Step {self.number} of {total}: {self.step.title.strip()}**")
            if self.number > 1:
                step_link(self.name, self.number - 1, "Previous step")
            if self.number < total:
                step_link(self.name, self.number + 1, "**Next step**" if self.revealed else "Skip")
            link(
                config.page,
                "Leave the lesson" if self.number < total else "Finish",
                to_query(config),
            )
        if not self.revealed:
            prose.say(f"**Predict.** {self.step.predict}")
            st.button(
                "Show the result",
                key="reveal",
                type="primary",
                on_click=go_to,
                args=(config,),
                kwargs={REVEAL: "1"},
            )


def current_place() -> Place | None:
    wanted, step = st.query_params.get(LESSON), st.query_params.get(STEP, "1").strip()
    if wanted is None:
        return None
    name = content.lesson_called(wanted)
    if name is None:
        st.warning(f"There is no lesson called {literal(wanted)}.")
        return None
    try:
        lesson = content.lesson(name)
    except content.ContentError as error:
        report(error)
        return None
    if step not in map(str, range(1, len(lesson.step) + 1)):
        st.warning(f"This lesson has no step {literal(step)}. Showing step 1.")
        step = "1"
    return Place(name, lesson, int(step))


def explain(example: content.Example, source: str, numbers: dict[str, float], prose: Prose) -> None:
    """Text is shown only with a result that bears it out."""
    try:
        text, failures = example.explanation(numbers), example.failures(numbers)
    except KeyError as error:
        known = ", ".join(numbers)
        report(
            content.ContentError(f"{source}: no number is called {error}; this result has {known}")
        )
        return
    if failures:
        report(
            content.ContentError(f"{source}: the result does not bear out {'; '.join(failures)}")
        )
    else:
        prose.say(text)
