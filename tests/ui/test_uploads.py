import asyncio
import io
import logging
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pandas as pd
import psutil
import pytest
from starlette.requests import Request
from starlette.responses import Response

from crl_core.data.files.opening import NamedFile
from crl_core.execution.workers import WorkerPool, local_worker
from crl_ui.backend.errors import JobError
from crl_ui.backend.jobs import Jobs
from crl_ui.backend.upload_store import StoredUpload, UploadStore
from crl_ui.export import as_csv
from crl_ui.uploads import upload_limits


def test_room_is_shared_and_a_table_goes_when_its_visitor_has():
    store = UploadStore(100)
    assert store.admit("ada", 60)
    assert not store.admit("bo", 60)
    store.put("ada", StoredUpload((NamedFile("t", bytes(50)),)))
    assert (store.room, store.get("bo")) == (50, None)
    assert (
        store.clear_departed(lambda _: True, grace=0) == store.clear_departed(lambda _: False) == []
    )
    assert store.clear_departed(lambda _: False, grace=0) == ["ada"]
    assert (store.room, store.get("ada")) == (100, None)


@pytest.fixture
def put(monkeypatch):
    """Sends a file through the middleware, to an app that reads it as Streamlit does."""
    monkeypatch.setattr(upload_limits, "is_connected", lambda session: session == "here")
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda *_, **__: pytest.fail("it was spooled"))

    def put(store, size, session="here", status=204):
        async def app(scope, receive, send):
            async with Request(scope, receive).form() as form:
                assert form["f"].size == size
            await Response(status_code=status)(scope, receive, send)

        async def receive():
            return {"type": "http.request", "body": body}

        async def send(message):
            sent.append(message)

        monkeypatch.setattr(upload_limits, "shared_uploads", lambda: store)
        head = b'--b\r\nContent-Disposition: form-data; name="f"; filename="f"\r\n\r\n'
        body, sent = head + bytes(size) + b"\r\n--b--", []
        headers = [
            (b"content-type", b"multipart/form-data; boundary=b"),
            (b"content-length", b"%d" % len(body)),
        ]
        scope = {
            "type": "http",
            "method": "PUT",
            "path": f"/_stcore/upload_file/{session}/1",
            "headers": headers,
        }
        asyncio.run(upload_limits.UploadLimits(app)(scope, receive, send))
        return sent[0]["status"]

    return put


def test_uploads_keep_to_the_budget_and_off_the_disk(put):
    store = UploadStore(5_000_000)
    assert put(store, 3_000_000, status=403) == 403  # a failed upload frees its reservation
    assert put(store, 3_000_000) == 204
    assert put(store, 3_000_000) == 503
    assert put(store, 10, "gone") == 400
    assert put(UploadStore(0), 10) == 403
    assert put(UploadStore(2**30), 52 * 2**20) == 413


def test_a_private_task_that_fails_leaves_no_word_of_its_data(caplog):
    jobs = Jobs(*(WorkerPool(1, partial(ThreadPoolExecutor, 1)) for _ in range(2)))
    with caplog.at_level(logging.DEBUG), pytest.raises(JobError) as error:
        jobs.private(partial(float, "diagnosis"), lambda: None)
    jobs.close()
    assert "ValueError" in caplog.text
    assert "diagnosis" not in caplog.text + str(error.value)


@pytest.mark.slow
def test_an_abandoned_analysis_is_stopped_and_frees_its_worker():
    pool = WorkerPool(1, partial(local_worker, background=False))
    jobs = Jobs(pool, pool)
    worker = jobs.private(os.getpid, lambda: None)

    def leave():
        raise InterruptedError

    with pytest.raises(InterruptedError):
        jobs.private(partial(time.sleep, 100), leave)
    assert jobs.private(os.getpid, lambda: None) != worker
    assert not psutil.pid_exists(worker)
    jobs.close()


def test_no_cell_of_a_download_is_a_formula():
    table = pd.DataFrame({"=a": ["=1+1", " @b", "-x", "-1", "ok", None], "n": [-1.5] * 6})
    back = pd.read_csv(io.BytesIO(as_csv(table)), keep_default_na=False)
    assert back.to_dict("list") == {
        "'=a": ["'=1+1", "' @b", "'-x", "-1", "ok", ""],
        "n": [-1.5] * 6,
    }
