"""Serves the browser's scripts as files, so that a browser fetches each once and not every run."""

from functools import cache
from importlib.resources import files
from zlib import crc32

from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from crl_ui.site import ASSETS

FOLDER = "static/crl-lab"
SKETCHES = ("idea", "paint", "bend", "bayes")  # the figures that follow a drag
_OURS = {path.stem for path in (ASSETS / "components").glob("*.js")}


@cache
def _script(name: str) -> bytes:
    if name == "plotly":
        return (files("plotly") / "package_data" / "plotly.min.js").read_bytes()
    parts = ["internals", "sketching", name] if name in SKETCHES else ["internals", name]
    return b"".join((ASSETS / "components" / f"{part}.js").read_bytes() for part in parts)


@cache
def address(name: str) -> str:
    """Relative to any page. It changes with the script, so a browser may keep it for good."""
    return f"{FOLDER}/{name}.js?{crc32(_script(name)):x}"


class Scripts:
    """By the end of the path, since the app may be served under any prefix."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        folder, _, file = scope.get("path", "").rpartition("/")
        name = file.removesuffix(".js")
        if scope["type"] != "http" or not folder.endswith(FOLDER) or name not in {*_OURS, "plotly"}:
            return await self.app(scope, receive, send)
        kept = {"cache-control": "public, max-age=31536000, immutable"}
        return await Response(_script(name), 200, kept, "text/javascript")(scope, receive, send)
