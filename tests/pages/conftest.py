import json
import re
from html import unescape
from io import BytesIO
from urllib.parse import parse_qsl, urlsplit

import pandas as pd
import plotly.graph_objects as go
import pytest
import streamlit as st
from streamlit.runtime.pages_manager import PagesManager
from streamlit.testing.v1 import AppTest

from crl_ui.paths import ROOT
from crl_ui.state import memory

FOLDS = ("more_settings", "share", "compare_this", "details", "theory")


class Visit:
    """A visitor who has opened the folded sections and menus, unless `unfolded` is False."""

    def __init__(self, page, *, unfolded=True, **query):
        self.folds = FOLDS if unfolded else ()
        self.app = AppTest.from_file(str(ROOT / "app.py"), default_timeout=120)
        # AppTest knows the pages only after a run. Presenter mode keeps that one short, and
        # free of folded sections, whose state would outlast it.
        self.app.query_params["presenter"] = "1"
        self.app.run()
        self.app.query_params.clear()
        del self.app.session_state[memory._KEY]
        self.app.switch_page(f"pages/{page}.py")
        self.app.query_params.update({name: str(value) for name, value in query.items()})
        self.run()

    def run(self):
        for key in self.folds:
            self.app.session_state[key] = True
        self.app.run()
        assert not self.app.exception
        return self

    @property
    def text(self):
        app = self.app
        kinds = (app.success, app.info, app.warning, app.error, app.markdown, app.caption)
        plain = (
            unescape(re.sub("<[^>]*>", "", each.proto.body))
            for each in app.get("html")
            if "<style>" not in each.proto.body
        )
        return "\n".join([*(element.value for kind in kinds for element in kind), *plain])

    @property
    def charts(self):
        """By title. Pages skip plotly's validation, so it happens here."""
        parts = (each.proto for each in self.app.get("bidi_component"))
        specs = [json.loads(part.bytes) for part in parts if part.component_name == "chart"]
        tidy = [json.loads(chart.proto.spec) for chart in self.app.get("vega_lite_chart")]
        figures = {
            spec["layout"]["title"]["text"]: go.Figure(spec["data"], spec["layout"])
            for spec in specs
        }
        return figures | {spec["title"]["text"]: spec for spec in tidy}

    @property
    def bar_links(self):
        """The page and the query of each link in the bar of pages."""
        (part,) = (
            each.proto
            for each in self.app.get("bidi_component")
            if each.proto.component_name == "page"
        )
        bar = json.loads(part.json)["bar"]
        links = [
            bar["home"],
            bar["lesson"],
            *(link for group in bar["groups"] for link in group["links"]),
        ]
        addresses = (urlsplit(link["href"]) for link in links if link and link["href"])
        return [
            (each.path.strip("./") or "home", dict(parse_qsl(each.query))) for each in addresses
        ]

    def metric(self, label):
        html = unescape("".join(each.proto.body for each in self.app.get("html")))
        return float(re.search(f">{re.escape(label)}</dfn></dt><dd>(.*?)<", html)[1])


@pytest.fixture
def visit(monkeypatch):
    # As on the server, app.py runs every page. AppTest alone would run those in pages/ directly.
    monkeypatch.setattr(PagesManager, "is_pages_directory_enabled", False)
    return Visit


@pytest.fixture
def download_csv(monkeypatch):
    """Gives the table that the last page's button would save at the moment of the call."""
    files, button = [], st.download_button

    def noted(label, data, *arguments, **options):
        files.append(data)
        return button(label, data, *arguments, **options)

    monkeypatch.setattr(st, "download_button", noted)
    return lambda: pd.read_csv(BytesIO(files[-1]()))
