"""A visitor without a browser: it speaks Streamlit's protocol over a websocket on loopback."""

from contextlib import asynccontextmanager
from time import perf_counter
from urllib.parse import urlencode

from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import connect

from crl_ui.layout.components import DRAGGABLE


class PageFailed(Exception):
    pass


@asynccontextmanager
async def visitor(server):
    """Gives `ask(page, **settings)`, which returns the seconds until the page is complete.

    It calls `told` on a notice to wait.
    """
    address = f"ws://127.0.0.1:{server.port}/_stcore/stream"
    async with connect(
        address,
        subprotocols=["streamlit"],
        max_size=None,
        open_timeout=60,
        ping_interval=None,
        proxy=None,
    ) as socket:

        async def ask(page, told=lambda: None, **settings):
            request, began, charts, errors = BackMsg(), perf_counter(), 0, []
            request.rerun_script.page_name = page
            request.rerun_script.query_string = urlencode(settings)
            await socket.send(request.SerializeToString())
            while True:
                message = ForwardMsg.FromString(await socket.recv())
                element = message.delta.new_element
                charts += element.HasField("vega_lite_chart")
                charts += element.bidi_component.component_name in {"chart", *DRAGGABLE}
                if element.HasField("toast"):
                    told()
                if element.HasField("exception") or element.alert.format == Alert.ERROR:
                    errors.append(element.alert.body or "an exception")
                if message.HasField("script_finished"):
                    break
            if errors or not charts:
                raise PageFailed(f"/{page} {settings}: {errors or 'no chart'}")
            return perf_counter() - began

        yield ask
