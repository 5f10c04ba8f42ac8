"""Sends a link that has only a lesson and a step on to that step's own page and settings.

It is a redirect, and not a switch of page, so that the browser's Back button still works.
"""

from collections.abc import Mapping
from urllib.parse import parse_qsl, urlencode

from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from crl_ui.catalogue import HOME, PAGES
from crl_ui.state.url import LESSON
from crl_ui.teaching import content
from crl_ui.teaching.places import place_in

SETTINGS = {name for page in PAGES.values() if page.config for name in page.config.settings()}


def full_link(query: Mapping[str, str], page: str = "") -> str | None:
    """None if it has settings of its own, or a mistake, which the page will name."""
    if any(key.strip().lower() in SETTINGS for key in query):
        return None
    try:
        place, note = place_in(query, page)
    except content.ContentError:
        return None
    if place is None or note or (place.page == HOME and page == ""):
        return None
    return f"{'./' if place.page == HOME else place.page}?{urlencode(place.query | dict(query))}"


class StepLinks:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        asked = scope["query_string"].decode("latin-1") if scope["type"] == "http" else ""
        link = (
            full_link(dict(parse_qsl(asked)), scope["path"].rpartition("/")[2])
            if LESSON in asked
            else None
        )
        await (RedirectResponse(link) if link else self.app)(scope, receive, send)
