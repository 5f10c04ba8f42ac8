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
from crl_core.learners.latents.baselines import learn_ica, learn_pca
from crl_core.learners.latents.learn import learn_latents
from crl_core.learners.latents.methods import METHODS
from crl_core.learners.meta_transfer.rotation import learn_rotation

Task = Literal["latents", "images", "rotation", "graph"]
Hints = Mapping[str, Any]  # what an experiment tells a learner, such as latent_dim


@dataclass(frozen=True, repr=False)
class LearnerEntry:
    label: str
    task: Task
    learn: Callable[..., Any]  # from a Dataset to a model with .encode or .adjacency
    note: str = ""  # what a reader of its result should know

    def __call__(self, data: Dataset, *conditions: Any, **options: Any) -> Any:
        return self.learn(data, *conditions, **options)

    def told(self, hints: Hints) -> Callable[[Dataset], Any]:
        """This learner, with those of the hints that it has a parameter for."""
        takes = signature(self.learn).parameters
        return partial(self.learn, **{name: hints[name] for name in hints if name in takes})

    def __repr__(self) -> str:
        return f"<{self.task} learner: {self.label}>"


_UNCHANGED = "is linear, and learns from the observational rows alone"

LEARNERS = {
    **{
        name: LearnerEntry(method.label, "latents", partial(learn_latents, method=name))
        for name, method in METHODS.items()
    },
    "pca": LearnerEntry("PCA", "latents", learn_pca, _UNCHANGED),
    "ica": LearnerEntry("FastICA", "latents", learn_ica, _UNCHANGED),
    "images": LearnerEntry("Image encoder", "images", learn_image_latents),
    **{
        name: LearnerEntry(label, "graph", partial(graphs.learn_graph, method=name))
        for name, label in graphs.METHODS.items()
    },
    "rotation": LearnerEntry("Rotation encoder", "rotation", learn_rotation),
}


def labels(task: Task) -> dict[str, str]:
    return {name: learner.label for name, learner in LEARNERS.items() if learner.task == task}


def name_of(typed: str) -> str:
    """The listed name that `typed` spells, itself or as its label, in any case."""
    for name, learner in LEARNERS.items():
        if typed.strip().casefold() in {name, learner.label.casefold()}:
            return name
    hint = suggestion(typed, LEARNERS, f"The learners are {listed(LEARNERS, 20)}.")
    raise ValueError(f"No learner is called {typed!r}. {hint}")
