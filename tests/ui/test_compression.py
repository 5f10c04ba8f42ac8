import asyncio
import gzip

from starlette.responses import Response

from crl_ui.layout.compression import CompressedFiles

SCRIPT = b"console.log('hello');" * 1_000


class Files:
    def __init__(self):
        self.reads = 0

    async def __call__(self, scope, receive, send):
        self.reads += 1
        await asyncio.sleep(0.01)
        if "missing" in scope["path"]:
            answer = Response(b"no such file", 404)
        elif b"range" in dict(scope["headers"]):
            answer = Response(SCRIPT[:5], 206)
        else:
            answer = Response(SCRIPT, 200, {"cache-control": "immutable"}, "text/javascript")
        await answer(scope, receive, send)


async def get(app, path, **headers):
    sent = []

    async def send(message):
        sent.append(message)

    raw = [(name.replace("_", "-").encode(), text.encode()) for name, text in headers.items()]
    await app({"type": "http", "method": "GET", "path": path, "headers": raw}, None, send)
    return sent[0]["status"], dict(sent[0]["headers"]), sent[1]["body"]


def test_a_class_that_arrives_at_once_costs_one_compression():
    async def arrive(app):
        first = get(app, "/static/js/a.js", accept_encoding="gzip", range="bytes=0-4")
        others = [get(app, f"/{n}/static/js/a.js", accept_encoding="gzip, br") for n in range(30)]
        return await asyncio.gather(first, *others)

    files = Files()
    for status, headers, body in asyncio.run(arrive(CompressedFiles(files))):
        assert (status, gzip.decompress(body)) == (200, SCRIPT)
        assert (headers[b"content-encoding"], headers[b"cache-control"]) == (b"gzip", b"immutable")
    assert files.reads == 1


def test_everything_else_passes_through_unchanged():
    async def ask(app):
        assert (await get(app, "/static/js/a.js"))[2] == SCRIPT
        assert (await get(app, "/media/numbers.js", accept_encoding="gzip"))[2] == SCRIPT
        missing = await get(app, "/static/js/missing.js", accept_encoding="gzip")
        assert missing[::2] == (404, b"no such file")
        assert not app._files

    asyncio.run(ask(CompressedFiles(Files())))
