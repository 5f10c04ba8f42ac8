"""Every use of Streamlit's Python beyond its public API. Check these before raising its bound.

Their counterpart for the browser is assets/components/internals.js.
"""

from streamlit import net_util, runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.web import cli

UPLOAD_ROUTE = r"/_stcore/upload_file/([^/]+)/"  # its group is the session's id


def serve(script: str, flags: list[str]) -> None:
    never_look_up_the_public_address()  # the addresses are printed before the app starts
    cli.main(["run", script, *flags], prog_name="crl-lab")


def session_id() -> str:
    context = get_script_run_ctx()
    assert context
    return context.session_id


def is_connected(session: str) -> bool:
    return runtime.get_instance().is_active_session(session)


def drop_uploads(session: str) -> None:
    if runtime.exists():
        runtime.get_instance().uploaded_file_mgr.remove_session_files(session)


def never_look_up_the_public_address() -> None:
    """Streamlit would ask a web service for it, to print it and to judge a foreign origin."""
    net_util.get_external_ip = lambda: None  # type: ignore[assignment]
