"""The few parts that run in the browser. Each is one script in assets/components/."""

from typing import Any

import streamlit as st

from crl_core.configs.base import Config
from crl_ui.layout.scripts import address
from crl_ui.state.controls import edit

# Streamlit calls a script again on every run of the page, but seldom cleans up between calls.
# When it does, that may come after the next call, which must then be left alone.
_LOADER = """const undo = new WeakMap();
const load = (address) =>
  import(new URL(address, performance.getEntriesByType("navigation")[0].name));
export default async (part) => {
  const script = await load("%s"), place = part.parentElement;
  undo.get(place)?.(false);
  const own = script.default({ ...part, loadPlotly: () => load("%s") });
  undo.set(place, own);
  return () => undo.get(place) === own && own?.(true);
};"""


def mount(name: str, data: Any = None, key: str | None = None, **options: Any) -> None:
    """A callback such as `on_edit_change` finds the script's value in the session, under `key`."""
    loader = _LOADER % (address(name), address("plotly"))
    component = st.components.v2.component(name, js=loader, isolate_styles=False)
    component(key=key or name, data=data, **options)


def sketch(name: str, data: Any, config: Config) -> None:
    """A figure whose drags end as edits to the config."""

    def take() -> None:
        edits = st.session_state[name]["edit"] or {}
        edit(config, {k: type(getattr(config, k))(v) for k, v in edits.items()})

    mount(name, data, on_edit_change=take)
