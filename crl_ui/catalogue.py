"""The list of pages. Each is the script pages/<name>.py, at the URL /<name>."""

from dataclasses import dataclass
from typing import Any

import crl_core as crl
from crl_core.experiments.config import Config

HOME = "home"


@dataclass(frozen=True)
class Entry:
    label: str
    question: str
    config: type[Config[Any]] | None = None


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
    "adaptation": Entry(
        "Adaptation",
        "Why does A→B adapt faster than B→A, and when does it not?",
        crl.AdaptationConfig,
    ),
}
