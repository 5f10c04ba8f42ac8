import os
import re
import socket
import subprocess
import sys
import threading
import urllib.request
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from benchmarks.server import PROCFILE, free_port, running
from crl_ui.state.browser_cookie import COOKIE

CLASSROOM = "crl-lab --server.port $PORT --server.headless true --server.address 0.0.0.0"
LAUNCHER = """
import sys
from importlib.metadata import entry_points
from streamlit import net_util
net_util._AWS_CHECK_IP = net_util._AWS_CHECK_IP_HTTPS = sys.argv.pop()
net_util.get_internal_ip = lambda: "127.0.0.2"
entry_points(group="console_scripts")[sys.argv.pop(1)].load()()
"""


@pytest.fixture
def address_service():
    """Stands in for the web service that tells a machine its public address."""

    class Asked(BaseHTTPRequestHandler):
        def do_GET(self):
            service.asked += 1
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Asked) as service:
        service.asked = 0
        threading.Thread(target=service.serve_forever, daemon=True).start()
        yield service
        service.shutdown()


@pytest.mark.parametrize("start", [CLASSROOM, PROCFILE], ids=["classroom", "Procfile"])
def test_the_public_address_is_never_looked_up(address_service, tmp_path, start):
    (tmp_path / "launch.py").write_text(LAUNCHER)
    command = (
        f"{sys.executable} {tmp_path}/launch.py {start} "
        "--server.corsAllowedOrigins https://lab.example "
        f"http://127.0.0.1:{address_service.server_port} > {tmp_path}/printed"
    )
    with running(command, ADDRESS="0.0.0.0") as server:

        def enter(origin):
            with socket.create_connection(("127.0.0.1", server.port)) as line:
                address = f"ws://127.0.0.1:{server.port}/_stcore/stream"
                with connect(address, sock=line, origin=origin, subprotocols=["streamlit"]):
                    pass

        enter("https://lab.example")
        with pytest.raises(InvalidStatus):
            enter("https://other.example")
    assert address_service.asked == 0
    if start == CLASSROOM:
        assert f"Network URL: http://127.0.0.2:{server.port}" in (tmp_path / "printed").read_text()


def test_each_browser_gets_a_cookie_of_its_own_once(server):
    def given(**headers):
        request = urllib.request.Request(f"{server.url}/identify", headers=headers)
        with urllib.request.urlopen(request) as answer:
            return [each for each in answer.headers.get_all("set-cookie", []) if COOKIE in each]

    (first,), (second,) = given(), given()
    assert first != second
    assert not given(cookie=first.partition(";")[0])


@pytest.mark.parametrize("name", ["CRL_LAB_WORKERS", "CRL_LAB_UPLOAD_MB"])
def test_a_bad_setting_stops_the_server_with_one_line(name):
    command = [Path(sys.executable).with_name("crl-lab"), "--server.headless=true"]
    command.append(f"--server.port={free_port()}")
    ended = subprocess.run(
        command, env=os.environ | {name: "-5"}, capture_output=True, text=True, timeout=60
    )
    assert ended.returncode
    assert re.fullmatch(f"{name} must be .* not '-5'\n", ended.stderr)
