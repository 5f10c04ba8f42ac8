"""Sends a link that has only a lesson and a step on to that step's own page and settings.

It is a redirect, and not a switch of page, so that the browser's Back button still works.
"""

from collections.abc import Mapping
from urllib.parse import parse_qsl, urlencode

from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from crl_ui.catalogue import PAGES
from crl_ui.state.url import LESSON, STEP, to_query
from crl_ui.teaching import content

SETTINGS = {name for page in PAGES.values() if page.config for name in page.config.settings()}


def full_link(query: Mapping[str, str]) -> str | None:
    """None if it has settings of its own, or a mistake, which the page will name."""
    name = content.lesson_called(query.get(LESSON, ""))
    if name is None or any(key.strip().lower() in SETTINGS for key in query):
        return None
    try:
        steps = {str(number): step for number, step in enumerate(content.lesson(name).step, 1)}
    except content.ContentError:
        return None
    if (step := steps.get(query.get(STEP, "1").strip())) is None:
        return None
    return f"{step.page}?{urlencode(to_query(step.config) | dict(query))}"


class StepLinks:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        asked = scope["query_string"].decode("latin-1") if scope["type"] == "http" else ""
        link = full_link(dict(parse_qsl(asked))) if LESSON in asked else None
        await (RedirectResponse(link) if link else self.app)(scope, receive, send)
