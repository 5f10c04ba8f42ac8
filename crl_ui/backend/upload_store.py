"""Holds each visitor's upload in memory, within one budget for them all."""

import gc
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic
from typing import Any

from crl_core.data.files.opening import NamedFile

GRACE = 30  # seconds for which a disconnected visitor's table is kept, in case they reconnect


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
class _Visitor:
    table: StoredUpload | None = None
    arriving: int = 0  # bytes reserved for files that are still being uploaded
    refusal: str = ""  # why their last file was refused, until the page has shown it
    last_seen: float = field(default_factory=monotonic)

    @property
    def size(self) -> int:
        return self.arriving + (self.table.size if self.table else 0)


class UploadStore:
    """Each visitor's upload, by the id of their session. `budget` is in bytes."""

    def __init__(self, budget: int) -> None:
        self.budget = budget
        self._visitors: dict[str, _Visitor] = {}
        self._lock = threading.RLock()
        self._erased = False

    @property
    def room(self) -> int:
        with self._lock:
            return self.budget - sum(entry.size for entry in self._visitors.values())

    def admit(self, visitor: str, size: int) -> bool:
        """Reserves memory for a file that is being uploaded. Returns whether there was enough."""
        with self._lock:
            if fits := size <= self.room:
                self._visitors.setdefault(visitor, _Visitor()).arriving += size
            return fits

    def release(self, visitor: str, size: int) -> None:
        """Frees the memory that was reserved for a file that did not arrive."""
        with self._lock:
            if entry := self._visitors.get(visitor):
                entry.arriving = max(entry.arriving - size, 0)

    def refuse(self, visitor: str, reason: str) -> None:
        with self._lock:
            self._visitors.setdefault(visitor, _Visitor()).refusal = reason

    def take_refusal(self, visitor: str) -> str:
        """Returns the reason once, and frees what was reserved for files sent with that one."""
        with self._lock:
            entry = self._visitors.get(visitor, _Visitor())
            reason, entry.refusal = entry.refusal, ""
            if reason:
                entry.arriving = 0
            return reason

    def put(self, visitor: str, table: StoredUpload | None) -> None:
        """Replaces the visitor's upload."""
        with self._lock:
            self._clear(visitor)
            self._visitors[visitor] = _Visitor(table)

    def get(self, visitor: str) -> StoredUpload | None:
        with self._lock:
            return self._visitors.get(visitor, _Visitor()).table

    def clear_departed(self, is_here: Callable[[str], bool], grace: float = GRACE) -> list[str]:
        """Erases the uploads of visitors who left `grace` seconds ago, and returns their ids."""
        with self._lock:
            for visitor in filter(is_here, self._visitors):
                self._visitors[visitor].last_seen = monotonic()
            gone = [
                visitor
                for visitor, entry in self._visitors.items()
                if not is_here(visitor) and monotonic() - entry.last_seen >= grace
            ]
            for visitor in gone:
                self._clear(visitor)
            return gone

    def _clear(self, visitor: str) -> None:
        if table := self._visitors.pop(visitor, _Visitor()).table:
            table.erase()
            self._erased = True

    def collect_garbage(self) -> None:
        """The server does not collect after each page, and a finished page can hold an upload."""
        if self._erased:
            self._erased = False
            gc.collect()
