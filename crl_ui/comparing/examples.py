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
    "Interventions reveal the latents": SweepExample(
        "experiment=identify&scm=dense&degree=1&observation_dim=20&vary=interventions"
        "&learners=fast,pca,ica",
        "Three learners look for four hidden causes, or latents. Only ours uses interventions, "
        "which are experiments that each hold one latent constant. PCA looks for uncorrelated "
        "directions in the data, and FastICA for independent ones.",
    ),
    "Neural learners on a general decoder": SweepExample(
        "experiment=identify&decoder=twist&latent_dim=2&scm=additive&observation_dim=50"
        "&vary=do_values&values=1,5&learners=neural,vae,ivae,ica&number=rank_mcc&seeds=3",
        "The observations are a twisted function of two hidden causes, or latents, and one latent "
        "causes the other. The VAE and FastICA ignore the interventions, and look for independent "
        "latents. Our neural autoencoder and the iVAE use the intervention that each row came "
        "from, and gain from more do-values.",
    ),
    "More columns make up for noise": SweepExample(
        "experiment=identify&latent_dim=3&degree=1&vary=noise&values=0,0.1,0.2,0.3"
        "&vary2=observation_dim&values2=4,8,16,64&chart=heatmap&seeds=3",
        "Each observed column has its own noise. With more columns, the noise averages out.",
    ),
    "More categories help the right model": SweepExample(
        "experiment=adaptation&vary=categories&values=2,4,8,16,32&number=lead&episodes=20&steps=50",
        "A causes B, and the distribution of A changes. The model A→B relearns one short list of "
        "probabilities. B→A relearns a whole table, which grows much faster with the categories.",
    ),
    "Changing everything hides the arrows": SweepExample(
        "experiment=graph&vary=changes&graph=chain&episodes=20&rows=300&episode_rows=50&seeds=8",
        "The learner finds an arrow when an intervention changes the cause, and leaves the "
        "effect's mechanism alone. That never happens if all the variables change together.",
    ),
}
DEFAULT = next(iter(EXAMPLES.values()))
