"""Accepts uploads within the memory budget, keeps them off the disk, and erases them afterwards.

Streamlit alone would spool a large one to a temporary file, and keep any number in memory.
"""

import asyncio
import re

from starlette.datastructures import Headers
from starlette.formparsers import MultiPartParser
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from crl_core.data.files.limits import MAX_BYTES
from crl_ui.backend.service import shared_uploads
from crl_ui.streamlit_internals import UPLOAD_ROUTE, drop_uploads, is_connected

UPLOAD = re.compile(UPLOAD_ROUTE)
OVERHEAD_BYTES = 2**20  # what a request may hold beside its file
CLEAR_INTERVAL = 2  # seconds between looks for visitors who have left


async def clear_departed() -> None:
    while True:
        await asyncio.sleep(CLEAR_INTERVAL)
        for session in shared_uploads().clear_departed(is_connected):
            drop_uploads(session)
        shared_uploads().collect_garbage()


class UploadLimits:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        MultiPartParser.spool_max_size = MAX_BYTES + 2 * OVERHEAD_BYTES

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        found = (
            scope["type"] == "http" and scope["method"] == "PUT" and UPLOAD.search(scope["path"])
        )
        if not found:
            return await self.app(scope, receive, send)
        session, headers, store = found[1], Headers(scope=scope), shared_uploads()
        length = headers.get("content-length", "")
        size = int(length) if length.isdecimal() and "transfer-encoding" not in headers else None
        if not store.budget:
            refusal = 403, "Uploads are turned off on this server."
        elif size is None or size > MAX_BYTES + OVERHEAD_BYTES:
            refusal = 413, f"A file must state its size, of at most {MAX_BYTES // 2**20} MB."
        elif not is_connected(session):
            refusal = 400, "This page is no longer connected. Reload it."
        elif not store.admit(session, size):
            refusal = 503, "The server holds as many uploads as it can. Try again in a minute."
        else:
            return await self._receive(scope, receive, send, session, size)
        if is_connected(session):
            store.refuse(session, refusal[1])
        return await PlainTextResponse(refusal[1], refusal[0])(scope, receive, send)

    async def _receive(
        self, scope: Scope, receive: Receive, send: Send, session: str, size: int
    ) -> None:
        stored = False

        async def note_status(message: Message) -> None:
            nonlocal stored
            stored |= message.get("status", 500) < 300
            await send(message)

        try:
            await self.app(scope, receive, note_status)
        finally:
            if not stored:
                shared_uploads().release(session, size)
            elif not is_connected(session):  # they left meanwhile
                drop_uploads(session)
