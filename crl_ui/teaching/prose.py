"""Text in which each glossary term is explained where it first appears."""

import html
import re
from functools import partial

import streamlit as st

from crl_ui.state.url import literal
from crl_ui.teaching.content import ContentError, glossary
from crl_ui.teaching.markup import as_written


class Prose:
    """Writes a page's text. It remembers the terms it has explained, so make one for each run."""

    def __init__(self) -> None:
        try:
            self.definitions = {term.lower(): text for term, text in glossary().items()}
        except ContentError as error:
            self.definitions = {}
            report(error)
        self.explained: set[str] = set()
        terms = "|".join(map(re.escape, sorted(self.definitions, key=len, reverse=True)))
        self.pattern = re.compile(rf"\b({terms or '$^'})s?\b", re.IGNORECASE)

    def say(self, text: str) -> None:
        """Shows Markdown. HTML in it is shown as text."""
        marked = as_written(text, partial(self.pattern.sub, self._explain))
        st.markdown(marked, unsafe_allow_html=True)

    def _explain(self, found: re.Match[str]) -> str:
        term = found[1].lower()
        if term in self.explained or term not in self.definitions:
            return found[0]
        self.explained.add(term)
        meaning = html.escape(self.definitions[term])
        return f'<dfn tabindex="0" data-meaning="{meaning}">{found[0]}</dfn>'


def report(error: ContentError) -> None:
    st.error(f"There is a mistake in a teaching file. {literal(str(error), 400)}")
