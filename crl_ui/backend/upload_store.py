"""Holds each visitor's upload in memory, within one budget for them all."""

import gc
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic
from typing import Any

from crl_core.data.files.opening import NamedFile

GRACE = 30  # seconds for which a visitor who has dropped off can come back to their table


@dataclass
class StoredUpload:
    """One or more files, with all that is known about them."""

    files: tuple[NamedFile, ...] = field(repr=False)
    choices: dict[str, Any] = field(default_factory=dict, repr=False)  # what the visitor picked
    results: dict[str, Any] = field(default_factory=dict, repr=False)  # the last of each kind

    @property
    def names(self) -> list[str]:
        return [file.name for file in self.files]

    @property
    def size(self) -> int:
        return sum(len(file.content) for file in self.files)

    def erase(self) -> None:
        """Frees the contents now, even if a page that is still running holds this object."""
        self.files = tuple(NamedFile(name, b"") for name in self.names)
        self.choices, self.results = {}, {}


@dataclass
class _Place:
    table: StoredUpload | None = None
    arriving: int = 0  # bytes that have been let in, and are not yet a table
    refusal: str = ""  # why their last file was not let in, until they have been told
    seen: float = field(default_factory=monotonic)

    @property
    def size(self) -> int:
        return self.arriving + (self.table.size if self.table else 0)


class UploadStore:
    """A place for each visitor, under their session's id."""

    def __init__(self, budget: int) -> None:
        self.budget = budget
        self._places: dict[str, _Place] = {}
        self._lock = threading.RLock()
        self._erased = False

    @property
    def room(self) -> int:
        with self._lock:
            return self.budget - sum(place.size for place in self._places.values())

    def admit(self, visitor: str, size: int) -> bool:
        """Sets room aside for a file that is on its way, if there is any."""
        with self._lock:
            if fits := size <= self.room:
                self._places.setdefault(visitor, _Place()).arriving += size
            return fits

    def release(self, visitor: str, size: int) -> None:
        """For a file that did not arrive."""
        with self._lock:
            if place := self._places.get(visitor):
                place.arriving = max(place.arriving - size, 0)

    def refuse(self, visitor: str, reason: str) -> None:
        with self._lock:
            self._places.setdefault(visitor, _Place()).refusal = reason

    def take_refusal(self, visitor: str) -> str:
        """Any files that came with the refused one no longer count against the budget."""
        with self._lock:
            place = self._places.get(visitor, _Place())
            reason, place.refusal = place.refusal, ""
            if reason:
                place.arriving = 0
            return reason

    def put(self, visitor: str, table: StoredUpload | None) -> None:
        """In place of what they had."""
        with self._lock:
            self._clear(visitor)
            self._places[visitor] = _Place(table)

    def get(self, visitor: str) -> StoredUpload | None:
        with self._lock:
            return self._places.get(visitor, _Place()).table

    def clear_departed(self, is_here: Callable[[str], bool], grace: float = GRACE) -> list[str]:
        """Returns those whose places it has cleared."""
        with self._lock:
            for visitor in filter(is_here, self._places):
                self._places[visitor].seen = monotonic()
            gone = [
                visitor
                for visitor, place in self._places.items()
                if not is_here(visitor) and monotonic() - place.seen >= grace
            ]
            for visitor in gone:
                self._clear(visitor)
            return gone

    def _clear(self, visitor: str) -> None:
        if table := self._places.pop(visitor, _Place()).table:
            table.erase()
            self._erased = True

    def collect_garbage(self) -> None:
        """The server does not collect after each page, and a finished page can hold an upload."""
        if self._erased:
            self._erased = False
            gc.collect()
