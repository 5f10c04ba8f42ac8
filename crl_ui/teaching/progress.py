"""Where a student is in a lesson, and what they have answered. The URL holds both."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from string import ascii_lowercase
from typing import Self

from crl_ui.page_list import HOME
from crl_ui.state.url import ANSWERS, LESSON, REVEAL, STEP, literal
from crl_ui.teaching import content

END = "end"  # the step that is the recap
# A step's character in the answers is the letter of the student's choice, or one of these.
OPEN = "-"  # not answered yet
SEEN = "0"  # revealed without a choice


@dataclass(frozen=True)
class LessonProgress:
    name: str
    lesson: content.Lesson
    index: int  # past the last step, it is the recap
    answers: str  # a character for each step

    @property
    def at_end(self) -> bool:
        return self.index == len(self.lesson.step)

    @property
    def step(self) -> content.Step:
        return self.lesson.step[self.index]

    @property
    def number(self) -> str:
        return [*self.lesson.numbers, END][self.index]

    @property
    def revealed(self) -> bool:
        return self.at_end or self.answers[self.index] != OPEN

    @property
    def choice(self) -> content.Choice | None:
        by_letter = dict(zip(ascii_lowercase, self.step.choices, strict=False))
        return by_letter.get(self.answers[self.index])

    @property
    def page(self) -> str:
        return HOME if self.at_end else self.step.page

    def at(self, index: int) -> Self:
        return replace(self, index=index)

    def answered(self, mark: str) -> Self:
        return replace(
            self, answers=self.answers[: self.index] + mark + self.answers[self.index + 1 :]
        )

    @property
    def frame(self) -> dict[str, str]:
        """The parameters that keep a page in the lesson."""
        answers = {ANSWERS: self.answers} if self.answers.strip(OPEN) else {}
        return {LESSON: self.name, STEP: self.number} | answers

    @property
    def query(self) -> dict[str, str]:
        return ({} if self.at_end else self.step.query) | self.frame


def start(name: str) -> LessonProgress:
    lesson = content.lesson(name)
    return LessonProgress(name, lesson, 0, OPEN * len(lesson.step))


def progress_in(query: Mapping[str, str], page: str = "") -> tuple[LessonProgress | None, str]:
    """The progress that a link's query holds, and a Markdown note if the link has a mistake.

    A mistake in the lesson's file raises a ContentError.
    """
    if LESSON not in query:
        return None, ""
    if (name := content.lesson_called(query[LESSON])) is None:
        return None, f"There is no lesson called {literal(query[LESSON])}."
    progress, wanted = start(name), query.get(STEP, "1").strip().lower()
    steps, numbers, note = progress.lesson.step, [*progress.lesson.numbers, END], ""
    if wanted not in numbers:
        wanted, note = "1", f"This lesson has no step {literal(wanted)}. Showing step 1."
    # Older links give a step's number without its letter, so prefer the part that is on this page.
    parts = (
        at
        for at, step in enumerate(steps)
        if numbers[at].rstrip(ascii_lowercase) == wanted and step.page == page
    )
    answers = query.get(ANSWERS, "")[: len(steps)].ljust(len(steps), OPEN)
    progress = replace(progress, index=next(parts, numbers.index(wanted)), answers=answers)
    if REVEAL in query and not progress.revealed:
        progress = progress.answered(SEEN)
    return progress, note
