"""Playwright drives only its own build of Firefox, so this one goes through Marionette."""

import os
import shutil
import subprocess
from urllib.parse import parse_qs, urlsplit

import pytest
from marionette_driver import By, Wait
from marionette_driver.errors import StaleElementException
from marionette_driver.marionette import Marionette

from benchmarks.server import CHART, IDLE, free_port
from crl_ui.page_list import HOME, PAGES


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program and not os.environ.get("CI"):
        pytest.skip("install Firefox")
    profile, port = tmp_path_factory.mktemp("profile"), free_port()
    # Whatever is not for loopback goes to a port where nothing listens.
    nowhere = {"type": 1, "socks": '"127.0.0.1"', "socks_port": free_port()}
    settings = {"marionette.port": port} | {f"network.proxy.{k}": v for k, v in nowhere.items()}
    (profile / "user.js").write_text(
        "".join(f'user_pref("{name}", {value});\n' for name, value in settings.items())
    )
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=os.environ | {"HOME": str(profile)}, **quiet) as process:
        try:
            driver = Marionette(port=port, startup_timeout=120)
            driver.start_session()
            driver.set_window_rect(width=1366, height=900)
            driver.timeout.implicit = 60
            yield driver
            driver.delete_session()
        finally:
            process.terminate()


def shown(firefox, address, ready=CHART):
    firefox.navigate(address)
    found = firefox.find_element(By.CSS_SELECTOR, ready)
    firefox.find_element(By.CSS_SELECTOR, IDLE)
    return found


@pytest.mark.parametrize("page", PAGES)
def test_each_page_draws(firefox, server, page):
    shown(firefox, f"{server.url}/{page * (page != HOME)}?presenter=1")
    faults = "[data-testid=stException], [data-testid=stAlertContentError], .katex-error"
    assert not firefox.execute_script("return document.querySelector(arguments[0])", [faults])


def test_a_drag_reaches_the_link(firefox, server):
    def cause():
        return parse_qs(urlsplit(firefox.get_url()).query).get("cause")

    def dragged(_):
        """It may miss while the page is still settling, so it is repeated."""
        if cause() != before:
            return True
        bar = firefox.find_element(By.CSS_SELECTOR, ".sketch [role=slider]")
        mouse = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(0, 0, origin=bar).pointer_down()
        mouse.pointer_move(0, -40, duration=100, origin="pointer").pointer_up().perform()
        return False

    shown(firefox, f"{server.url}/adaptation?view=bayes")
    before = Wait(firefox, 30).until(lambda _: cause())
    Wait(firefox, 60, interval=3, ignored_exceptions=StaleElementException).until(dragged)
