"""The crl-lab command."""

import sys

from crl_ui.site import ROOT


def main() -> None:
    """Start the app. Extra flags go on to Streamlit."""
    from streamlit.web import cli

    cli.main(["run", str(ROOT / "app.py"), *sys.argv[1:]], prog_name="crl-lab")
