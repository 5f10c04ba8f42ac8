"""Navigation and start-up."""

import streamlit as st

from crl_ui.startup import lifespan
from crl_ui.state.navigation import run_current_page


def main() -> None:
    run_current_page()


# With a plain script, a deep link on a cold server would run its page without this file.
app = st.App(main, lifespan=lifespan)

if __name__ == "__main__":
    main()
