"""Serves scripts and style sheets compressed. Each file is compressed once, and then remembered.

Streamlit sends its own uncompressed, because compressing on every request would cost too much CPU.
"""

import asyncio
import gzip
import re
from dataclasses import dataclass

from cachetools import LRUCache
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# None of these files changes while the server runs. The app may be served under any prefix.
STATIC_FILE = re.compile(r"/static/(js|css|crl-lab)/[\w.-]+\.(js|css)$")
MAX_FILES = 1_000  # several times as many as Streamlit has
LEVEL = 6  # gzip's usual level; 9 takes longer and saves under 1%
KEPT_HEADERS = ("content-type", "cache-control", "x-content-type-options")


@dataclass(frozen=True)
class _Compressed:
    body: bytes
    headers: dict[str, str]


class CompressedFiles:
    """Middleware. A class that arrives at once waits for one compression of each file."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self._files: LRUCache[str, asyncio.Task[_Compressed | None]] = LRUCache(MAX_FILES)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        found = scope.get("method") == "GET" and STATIC_FILE.search(scope["path"])
        if not found or "gzip" not in Headers(scope=scope).get("accept-encoding", ""):
            return await self.app(scope, receive, send)
        name, file = found[0], None
        if name not in self._files:
            self._files[name] = asyncio.create_task(self._compress(scope))
        task = self._files[name]
        try:
            file = await asyncio.shield(
                task
            )  # others may be waiting for it, if this visitor leaves
        finally:
            if task.done() and file is None:
                self._files.pop(name, None)
        answer = Response(file.body, 200, file.headers) if file else self.app
        return await answer(scope, receive, send)

    async def _compress(self, scope: Scope) -> _Compressed | None:
        """None if there is no such file."""
        messages: list[Message] = []

        async def keep(message: Message) -> None:
            messages.append(message)

        async def no_request_body() -> Message:
            return await asyncio.Future()

        # Without the visitor's headers, which could ask for a part of the file, or for none.
        host = [(name, value) for name, value in scope["headers"] if name == b"host"]
        await self.app({**scope, "headers": host, "extensions": {}}, no_request_body, keep)
        start, *parts = messages
        if start["status"] != 200:
            return None
        given = Headers(raw=start["headers"])
        headers = {name: given[name] for name in KEPT_HEADERS if name in given}
        whole = b"".join(part.get("body", b"") for part in parts)
        body = await asyncio.to_thread(gzip.compress, whole, LEVEL)
        return _Compressed(body, headers | {"content-encoding": "gzip", "vary": "Accept-Encoding"})
