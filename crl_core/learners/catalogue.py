"""Every learner that has a name. One that is listed here works in `run`, `sweep` and its page."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from inspect import signature
from typing import Any, Literal

from crl_core.data.dataset import Dataset
from crl_core.formatting import listed, suggestion
from crl_core.learners.graphs import learn as graphs
from crl_core.learners.images.learn import learn_image_latents
from crl_core.learners.latents.learn import learn_latents
from crl_core.learners.latents.methods import LABELS
from crl_core.learners.latents.pca_ica import learn_ica, learn_pca
from crl_core.learners.latents.vae import learn_ivae, learn_vae
from crl_core.learners.meta_transfer.rotation import learn_rotation

Task = Literal["latents", "images", "rotation", "graph"]
Hints = Mapping[str, Any]  # options that an experiment offers a learner, such as latent_dim


@dataclass(frozen=True, repr=False)
class LearnerEntry:
    """A named learner. Call it with a Dataset, and any options of its function, to get a model.

    Attributes:
        label: its name on pages and in charts.
        task: what it learns.
        learn: the function, from a Dataset to a model with `.encode` or `.adjacency`.
        note: what a reader of its result should know.
    """

    label: str
    task: Task
    learn: Callable[..., Any]
    note: str = ""

    def __call__(self, data: Dataset, *conditions: Any, **options: Any) -> Any:
        return self.learn(data, *conditions, **options)

    def with_hints(self, hints: Hints) -> Callable[[Dataset], Any]:
        """This learner, with the hints that it has parameters for already filled in."""
        takes = signature(self.learn).parameters
        return partial(self.learn, **{name: hints[name] for name in hints if name in takes})

    def __repr__(self) -> str:
        return f"<{self.task} learner: {self.label}>"


_LINEAR_BASELINE_NOTE = "is a linear method, and does not use the interventions"
_VAE_NOTE = "assumes independent latents, and does not use the condition that a row came from"
_IVAE_NOTE = "assumes that the latents are independent within each condition"


class Learners(dict[str, LearnerEntry]):
    """The built-in learners, as a dict by the names that `run` and `sweep` accept.

    | Name | Learns |
    |---|---|
    | `"auto"`, `"fast"`, `"neural"` | Latent variables, with `learn_latents` |
    | `"paper"`, `"paper_mlp"` | The same, by the paper's training recipe |
    | `"pca"`, `"ica"` | Linear baselines for those |
    | `"vae"`, `"ivae"` | Neural baselines for those |
    | `"images"` | Latent variables of images, with `learn_image_latents` |
    | `"dag"`, `"slides"` | A causal graph, with `learn_graph` |
    | `"rotation"` | A cause and its effect from their rotation, with `learn_rotation` |

    Each value is a function from a Dataset to a model, and has a `.label` and a `.task`.

    Example:
        >>> import crl_core as crl
        >>> data, truth = crl.World("a = normal(); b = a + normal()").sample(500, ["a = a + 2"])
        >>> crl.LEARNERS["dag"](data).adjacency.tolist()
        [[False, True], [False, False]]
    """


LEARNERS = Learners(
    {
        **{
            name: LearnerEntry(label, "latents", partial(learn_latents, method=name))
            for name, label in LABELS.items()
        },
        "pca": LearnerEntry("PCA", "latents", learn_pca, _LINEAR_BASELINE_NOTE),
        "ica": LearnerEntry("FastICA", "latents", learn_ica, _LINEAR_BASELINE_NOTE),
        "vae": LearnerEntry("VAE", "latents", learn_vae, _VAE_NOTE),
        "ivae": LearnerEntry("iVAE", "latents", learn_ivae, _IVAE_NOTE),
        "images": LearnerEntry("Image encoder", "images", learn_image_latents),
        **{
            name: LearnerEntry(label, "graph", partial(graphs.learn_graph, method=name))
            for name, label in graphs.METHODS.items()
        },
        "rotation": LearnerEntry("Rotation encoder", "rotation", learn_rotation),
    }
)


def labels(task: Task) -> dict[str, str]:
    """The label of each learner for this task, by name."""
    return {name: learner.label for name, learner in LEARNERS.items() if learner.task == task}


def name_of(typed: str) -> str:
    """The name of the learner whose name or label was typed, in upper or lower case."""
    for name, learner in LEARNERS.items():
        if typed.strip().casefold() in {name, learner.label.casefold()}:
            return name
    hint = suggestion(typed, LEARNERS, f"The learners are {listed(LEARNERS, 20)}.")
    raise ValueError(f"No learner is called {typed!r}. {hint}")
