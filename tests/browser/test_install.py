import subprocess
import sys

from playwright.sync_api import expect

from benchmarks.server import CHART, ROOT, running


def test_the_wheel_starts_the_same_app_from_any_folder(tmp_path, tab):
    target, elsewhere = tmp_path / "installed", tmp_path / "elsewhere"
    elsewhere.mkdir()
    install = ["install", "--quiet", "--no-deps", "--no-build-isolation", "--target", target, ROOT]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    command = f"{target}/bin/crl-lab --server.port $PORT --server.headless true"
    with running(command, elsewhere, PYTHONPATH=str(target)) as server:
        tab.goto(f"{server.url}/results")
        expect(tab.locator(CHART).first).to_be_visible(timeout=60_000)
        assert {c.laddr.ip for c in server.process.net_connections() if c.status == "LISTEN"} == {
            "127.0.0.1"
        }
        expect(tab.locator("h1")).to_have_css("font-size", "27.2px")  # from the theme
        (target / "crl_ui/bundle/assets/glossary.toml").write_text(
            "[terms]\nMCC = 'From the wheel'"
        )
        tab.reload()
        expect(tab.locator("dfn").first).to_have_attribute("data-meaning", "From the wheel")
