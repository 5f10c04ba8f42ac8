"""What /pipeline shows."""

from collections.abc import Iterator

from crl_core.evaluation.graph_recovery import WHAT_CONFIRMED_ASSUMES
from crl_core.experiments.pipeline import PipelineResult
from crl_core.plots import (
    pipeline,
)
from crl_core.plots.page_items import (
    Item,
    Row,
    Section,
    contents,
)


@contents.register
def _pipeline(result: PipelineResult) -> Iterator[Item]:
    yield Row(pipeline.stages(result), [4, 5, 4, 4])
    if result.race is not None:
        yield Row({"race": pipeline.race(result.race)}, in_notebook=[])
    yield Section.DETAILS
    yield (
        "The learners see only observations. The truth is used afterwards, to number each code "
        "after the latent that it matches. With two latents, the race between the directions "
        f"appears too. {WHAT_CONFIRMED_ASSUMES}"
    )
