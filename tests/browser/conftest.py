import os

import pytest
from playwright.sync_api import expect

from benchmarks.server import CHART, IDLE, chromium, find_chromium, free_port, running

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def browser():
    if not find_chromium() and not os.environ.get("CI"):
        pytest.skip("install Chromium, or set CHROMIUM to its path")
    with chromium("--process-per-site") as browser:
        yield browser


@pytest.fixture(scope="session")
def server():
    with running() as server:
        yield server


@pytest.fixture(scope="session")
def profile(browser, server):
    """Its first tab stays open, so the others find the scripts compiled. That halves a visit."""
    nowhere = {"server": f"http://127.0.0.1:{free_port()}", "bypass": "127.0.0.1"}
    with browser.new_context(viewport={"width": 1366, "height": 768}, proxy=nowhere) as context:
        context.new_page().goto(f"{server.url}/_stcore/health")
        yield context


@pytest.fixture
def tab(profile):
    """A tab that fails its test on a script error, or on a request to any other machine."""
    page, faults, asked = profile.new_page(), [], []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("request", lambda request: asked.append(request.url))
    yield page
    faults += page.locator(
        "[data-testid=stException], .st-key-failure, .katex-error"
    ).all_inner_texts()
    first, *others = profile.pages
    for each in others:
        each.close()
    first.evaluate("localStorage.clear()")
    profile.clear_cookies()
    assert not faults
    assert not [url for url in asked if url.startswith("http") and "//127.0.0.1:" not in url]


@pytest.fixture
def open_page(server, tab):
    def open_page(path, ready=CHART):
        tab.goto(f"{server.url}/{path}")
        tab.wait_for_selector(ready, timeout=60_000)
        tab.wait_for_selector(IDLE)
        return tab

    return open_page
