"""The sweeps that /compare offers. It opens on the first. Tests check what each one says."""

from functools import cache
from typing import NamedTuple
from urllib.parse import parse_qsl

from crl_ui.comparing.sweep_request import SweepRequest


class SweepExample(NamedTuple):
    query: str
    explain: str

    @property
    def request(self) -> SweepRequest:
        return _read(self.query)


@cache
def _read(query: str) -> SweepRequest:
    return SweepRequest.from_query(dict(parse_qsl(query)))[0]


EXAMPLES = {
    "Why observation alone cannot do it": SweepExample(
        "experiment=identify&scm=dense&degree=1&observation_dim=20&vary=interventions"
        "&learners=fast,pca,ica",
        "The mix is linear, which suits PCA and ICA. But they look for uncorrelated or independent "
        "codes, and these latents cause one another.",
    ),
    "Noise against the number of columns": SweepExample(
        "experiment=identify&latent_dim=3&degree=1&vary=noise&values=0,0.1,0.2,0.3"
        "&vary2=observation_dim&values2=4,8,16,64&chart=heatmap&seeds=3",
        "Each column has noise of its own, so more columns average it away.",
    ),
    "The causal lead against categories": SweepExample(
        "experiment=adaptation&vary=categories&values=2,4,8,16,32&number=lead&episodes=20&steps=50",
        "After a change to the cause, A→B relearns N − 1 numbers and B→A relearns N² − 1.",
    ),
    "SHD against variables changed at once": SweepExample(
        "experiment=graph&vary=changes&graph=chain&episodes=20&rows=300&episode_rows=50&seeds=8",
        "An arrow shows when its cause changes and its effect's mechanism does not. Once every "
        "variable changes every time, that never happens.",
    ),
}
DEFAULT = next(iter(EXAMPLES.values()))
