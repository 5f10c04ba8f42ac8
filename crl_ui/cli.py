"""The crl-lab command."""

import sys

from crl_ui.site import ROOT

USAGE = """usage: crl-lab [STREAMLIT FLAGS]   start the app, for example with --server.port 8600
       crl-lab reproduce [-h]      rerun both papers' experiments and write a CSV"""


def main() -> None:
    # Each branch imports its own heavy modules, so that --help answers at once.
    match sys.argv[1:]:
        case ["reproduce", *arguments]:
            from crl_ui import reproduce

            reproduce.main(arguments)
        case ["-h" | "--help"]:
            print(USAGE)
        case [word, *_] if not word.startswith("-"):
            sys.exit(f"crl-lab has no command {word!r}\n{USAGE}")
        case flags:
            from crl_ui.internals import serve

            serve(str(ROOT / "app.py"), flags)
