"""A lesson on the screen: the question, the bar above its result, and the recap."""

from collections.abc import Callable
from string import ascii_lowercase

import pandas as pd
import streamlit as st

from crl_core.plots.lesson_previews import pictures
from crl_ui.export import as_csv
from crl_ui.layout.frame import PageFrame
from crl_ui.page_list import HOME
from crl_ui.state.memory import memory
from crl_ui.state.navigation import in_this_mode, link
from crl_ui.state.url import STEP
from crl_ui.teaching import content
from crl_ui.teaching.markup import as_written
from crl_ui.teaching.progress import SEEN, LessonProgress, place_in, start
from crl_ui.teaching.prose import Prose, report


def step_link(place: LessonProgress, label: str) -> None:
    link(place.page, as_written(label), place.query)


def resumed(name: str) -> LessonProgress:
    """Where this visitor left a lesson, with their answers; or else its start."""
    return place_in(memory().lesson_queries.get(name, {}))[0] or start(name)


def entered(page: str) -> LessonProgress | None:
    """The step whose result this page is to show.

    A question or a recap is drawn here, and ends the script, since the page would give it away.
    """
    place = None
    with st.container(key="lesson_notes"):
        try:
            place, note = place_in(st.query_params.to_dict(), page)
            if note:
                st.warning(note)
        except content.ContentError as error:
            report(error)
    if place and not place.at_end and place.page != page:
        # The step stays as it was typed, so that its page can name a mistake in it.
        typed = {STEP: st.query_params.get(STEP, place.number)}
        st.switch_page(f"pages/{place.page}.py", query_params=in_this_mode(place.query | typed))
    if place:
        memory().lesson_step = place.page, place.query
        memory().lesson_queries[place.name] = place.query
        if place.at_end or not place.revealed:
            (_recap if place.at_end else _question)(place)
            st.stop()
    return place


def _go(place: LessonProgress) -> None:
    st.query_params.from_dict(in_this_mode(place.query))


def _answer(place: LessonProgress, mark: str) -> None:
    st.query_params.update(place.answered(mark).frame)


def _step_bar(place: LessonProgress, prose: Prose) -> None:
    last = place.index == len(place.lesson.step) - 1
    total = place.lesson.numbers[-1].rstrip(ascii_lowercase)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="step"):
        with st.container():
            prose.say(f"**Step {place.number} of {total}: {place.step.title.strip()}**")
        if place.index:
            step_link(place.at(place.index - 1), "Previous step")
        onward = "**Finish**" if last else "**Next step**"
        step_link(place.at(place.index + 1), onward if place.revealed else "Skip")
        link(place.page, "Leave the lesson", place.step.query)


def _question(place: LessonProgress) -> None:
    page, step = PageFrame(), place.step
    page.plain_heading(as_written(place.lesson.title))
    with st.container(key="example"):
        _step_bar(place, page.prose)
        page.prose.say(f"**Predict.** {step.predict}")
        with st.container(key="reveal", horizontal=True, gap="xsmall"):
            for mark, choice in zip(ascii_lowercase, step.choices, strict=False):
                st.button(
                    as_written(choice.answer),
                    key=f"choice_{mark}",
                    on_click=_answer,
                    args=(place, mark),
                )
            if not step.choices:
                st.button(
                    "Show the result",
                    key="show",
                    type="primary",
                    on_click=_answer,
                    args=(place, SEEN),
                )
    page.show(**pictures(step.config))


def _right_answer(step: content.Step) -> str:
    return " or ".join(choice.answer.strip() for choice in step.choices if choice.right)


def guide(
    place: LessonProgress, prose: Prose, numbers: Callable[[], dict[str, float]], *, moved: bool
) -> None:
    """Above a step's result. `numbers` are of the step's own run, wherever the user has `moved`."""
    step, choice = place.step, place.choice
    _step_bar(place, prose)
    with st.container(key="asked"):
        prose.say(step.predict)
    lead = ""
    if choice:
        said = choice.answer.strip().rstrip(".")
        lead = f"**{'✓' if choice.right else '✗'} You said: {said}.** {choice.feedback} "
        if not choice.right and (right := _right_answer(step)):
            lead += f"**The answer: {right.rstrip('.')}.** "
    explain(
        step,
        f"{place.name}.toml, step {place.number}",
        numbers(),
        prose,
        lead + "*With this step's own settings:* " * moved,
    )
    if moved:
        st.button(
            "Back to this step's settings",
            key="back_to_step",
            on_click=_go,
            args=(place,),
            type="tertiary",
            icon=":material/undo:",
        )


def explain(
    example: content.Example, source: str, numbers: dict[str, float], prose: Prose, lead: str = ""
) -> None:
    """Text is shown only with a result that bears it out."""
    try:
        text, failures = example.explanation(numbers, lead), example.failures(numbers)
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


def answers_table(place: LessonProgress) -> pd.DataFrame:
    rows = [
        {
            "step": each.number,
            "question": each.step.predict,
            "your answer": each.choice.answer if each.choice else "",
            "right": "" if not each.choice else "yes" if each.choice.right else "no",
            "right answer": _right_answer(each.step) * each.revealed,
        }
        for each in map(place.at, range(len(place.lesson.step)))
    ]
    return pd.DataFrame(rows)


def _recap(place: LessonProgress) -> None:
    page, table = PageFrame(), answers_table(place)
    page.plain_heading(as_written(f"{place.lesson.title}: recap"))
    left, right = st.columns(2, gap="large")
    with left:
        page.prose.say(place.lesson.recap or place.lesson.summary)
        with st.container(key="start"):
            for name in [each for each in content.lesson_names() if each > place.name][:1]:
                try:
                    step_link(resumed(name), f"**Next lesson:** {content.lesson(name).title}")
                except content.ContentError as error:
                    report(error)
            link("data", "**Try your own table**")
            step_link(start(place.name), "Start this lesson afresh")
            link(HOME, "Back to the start", {})
    with right, st.container(key="answers", gap="xxsmall"):
        if given := int((table["right"] != "").sum()):
            st.markdown(
                f"**You predicted {(table['right'] == 'yes').sum()} of {given} correctly.**"
            )
        for index, (_, row) in enumerate(table.iterrows()):
            mark = {"yes": "✓", "no": "✗", "": "·"}[row["right"]]
            said = f": {row['your answer']}" * bool(row["your answer"])
            step_link(
                place.at(index),
                f"{mark} {row['step']}. {place.lesson.step[index].title.strip()}{said}",
            )
        st.download_button(
            "Download my answers (CSV)",
            as_csv(table),
            f"{place.name}-answers.csv",
            "text/csv",
            on_click="ignore",
        )
