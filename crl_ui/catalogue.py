"""The list of pages. Each is the script pages/<name>.py, at the URL /<name>."""

from dataclasses import dataclass

import crl_core as crl
from crl_core.configs.base import Config

HOME = "home"
LATENTS, ARROWS, BOTH, YOURS = "Find the latents", "Find the arrows", "Both papers", "Your turn"


@dataclass(frozen=True)
class Entry:
    label: str
    question: str
    config: type[Config] | None = None
    group: str = ""  # in the bar of pages


PAGES = {
    HOME: Entry("CRL Lab", "What is this, and where do I start?"),
    "supports": Entry(
        "Supports",
        "What does an intervention do to the shape of the data?",
        crl.SupportsConfig,
        LATENTS,
    ),
    "identify": Entry(
        "Identify",
        "Can the hidden causes be recovered, and with how many interventions?",
        crl.IdentifyConfig,
        LATENTS,
    ),
    "images": Entry("Images", "Does it still work from pixels?", crl.ImagesConfig, LATENTS),
    "adaptation": Entry(
        "Adaptation",
        "Why does A→B adapt faster than B→A, and when does it not?",
        crl.AdaptationConfig,
        ARROWS,
    ),
    "graph": Entry("Graph", "Can adaptation reveal a whole graph?", crl.GraphConfig, ARROWS),
    "rotation": Entry("Rotation", "Can it find the variables too?", crl.RotationConfig, ARROWS),
    "pipeline": Entry(
        "Pipeline",
        "Can the two papers go from raw observations to a causal graph?",
        crl.PipelineConfig,
        BOTH,
    ),
    "results": Entry("Results", "How do our numbers compare with the papers'?", group=BOTH),
    "compare": Entry("Compare", "How does a result depend on a setting?", group=YOURS),
    "data": Entry("Data", "What do the methods find in my own table?", group=YOURS),
}
EXPERIMENTS = {name: entry.config for name, entry in PAGES.items() if entry.config}


def groups() -> dict[str, list[str]]:
    names = dict.fromkeys(entry.group for entry in PAGES.values() if entry.group)
    return {group: [name for name in PAGES if PAGES[name].group == group] for group in names}
