"""Navigation and start-up."""

import streamlit as st
from starlette.middleware import Middleware

from crl_ui.layout.browser_scripts import Scripts
from crl_ui.layout.compression import CompressedFiles
from crl_ui.layout.error_page import show_failure
from crl_ui.layout.page_bar import run_current_page
from crl_ui.startup import check_settings, lifespan
from crl_ui.state.browser_cookie import BrowserCookie
from crl_ui.state.waiting_line import my_turn
from crl_ui.teaching.step_links import StepLinks
from crl_ui.uploads.upload_limits import UploadLimits


def main() -> None:
    with my_turn():
        run_current_page()


check_settings()
# With a plain script, a deep link on a cold server would run its page without this file.
app = st.App(
    main,
    lifespan=lifespan,
    on_script_error=show_failure,
    middleware=[
        Middleware(each)
        for each in (CompressedFiles, Scripts, BrowserCookie, StepLinks, UploadLimits)
    ],
)

if __name__ == "__main__":
    main()
