"""The list of pages. Each is the script pages/<name>.py, at the URL /<name>."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import crl_core as crl
from crl_core.configs.base import Config

HOME = "home"
# The groups in the bar of pages.
LATENTS = "Find the latents"
ARROWS = "Find the arrows"
BOTH = "Both papers"
YOURS = "Your turn"


@dataclass(frozen=True)
class PageEntry:
    label: str
    question: str
    config: type[Config] | None = None
    group: str = ""
    # The page opens on these. A link, lesson or program with any setting starts from the defaults.
    opens_on: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def opening(self) -> Config:
        assert self.config
        return self.config(**self.opens_on)


# With two latents, the autoencoder's code is often nearly unmixed by chance. At these seeds it is
# mixed, so that the first picture shows what alignment does.
PAGES = {
    HOME: PageEntry("CRL Lab", "What is this, and where do I start?"),
    "supports": PageEntry(
        "Supports",
        "What does an intervention do to the shape of the data?",
        crl.SupportsConfig,
        LATENTS,
        {"seed": 2},
    ),
    "identify": PageEntry(
        "Identify",
        "Can the hidden causes be recovered, and with how many interventions?",
        crl.IdentifyConfig,
        LATENTS,
        {"latent_dim": 2, "seed": 5},
    ),
    "images": PageEntry("Images", "Does it still work from pixels?", crl.ImagesConfig, LATENTS),
    "adaptation": PageEntry(
        "Adaptation",
        "Why does A→B adapt faster than B→A, and when does it not?",
        crl.AdaptationConfig,
        ARROWS,
    ),
    "graph": PageEntry(
        "Graph",
        "Can adaptation reveal a whole graph?",
        crl.GraphConfig,
        ARROWS,
        {"graph": "chain", "kind": "gaussian", "variables": 4, "episodes": 30},
    ),
    "rotation": PageEntry("Rotation", "Can it find the variables too?", crl.RotationConfig, ARROWS),
    "pipeline": PageEntry(
        "Pipeline",
        "Can the two papers go from raw observations to a causal graph?",
        crl.PipelineConfig,
        BOTH,
    ),
    "results": PageEntry("Results", "How do our numbers compare with the papers'?", group=BOTH),
    "compare": PageEntry("Compare", "How does a result depend on a setting?", group=YOURS),
    "data": PageEntry("Data", "What do the methods find in my own table?", group=YOURS),
}
EXPERIMENTS = {name: entry.config for name, entry in PAGES.items() if entry.config}


def groups() -> dict[str, list[str]]:
    names = dict.fromkeys(entry.group for entry in PAGES.values() if entry.group)
    return {group: [name for name in PAGES if PAGES[name].group == group] for group in names}
