"""The list of pages. Each is the script pages/<name>.py, at the URL /<name>."""

from dataclasses import dataclass

import crl_core as crl
from crl_core.configs.base import Config

HOME = "home"


@dataclass(frozen=True)
class Entry:
    label: str
    question: str
    config: type[Config] | None = None


PAGES = {
    HOME: Entry("CRL Lab", "What is this, and where do I start?"),
    "supports": Entry(
        "Supports", "What does an intervention do to the shape of the data?", crl.SupportsConfig
    ),
    "identify": Entry(
        "Identify",
        "Can the hidden causes be recovered, and with how many interventions?",
        crl.IdentifyConfig,
    ),
    "images": Entry("Images", "Does it still work from pixels?", crl.ImagesConfig),
    "adaptation": Entry(
        "Adaptation",
        "Why does A→B adapt faster than B→A, and when does it not?",
        crl.AdaptationConfig,
    ),
    "graph": Entry("Graph", "Can adaptation reveal a whole graph?", crl.GraphConfig),
    "rotation": Entry("Rotation", "Can it find the variables too?", crl.RotationConfig),
    "pipeline": Entry(
        "Pipeline",
        "Can the two papers go from raw observations to a causal graph?",
        crl.PipelineConfig,
    ),
    "results": Entry("Results", "How do our numbers compare with the papers'?"),
}
