"""Sentences on how a table was read. Each has a kind, so that nothing needs to search its words."""

from typing import Literal, Self

# Every kind but "reading" says what was left out.
type Kind = Literal["reading", "empty lines", "rows", "column", "sheet"]


class Note(str):
    """A string that also knows what it is about.

    >>> note = Note("Left out line 9: the header again.", "rows").about("day two")
    >>> note, note.is_a_loss
    ('day two: Left out line 9: the header again.', True)
    """

    kind: Kind

    def __new__(cls, text: str, kind: Kind = "reading") -> Self:
        note = super().__new__(cls, text)
        note.kind = kind
        return note

    @property
    def is_a_loss(self) -> bool:
        """Whether something that held values was left out."""
        return self.kind not in {"reading", "empty lines"}

    def about(self, source: str) -> Note:
        """The same note, after the name of its file or sheet."""
        return Note(f"{source}: {self}", self.kind)
