"""What /images shows."""

from collections.abc import Iterator

from crl_core.experiments.images import ImagesResult
from crl_core.plots import (
    images,
)
from crl_core.plots.page_items import (
    Item,
    Row,
    Section,
    contents,
)


@contents.register
def _images(result: ImagesResult) -> Iterator[Item]:
    if result.config.view == "move":
        yield Row({"moving": images.moving(result)})
    elif result.config.view == "data":
        for name, chart in images.data(result).items():
            yield Row({name: chart}, in_notebook=None if name == "means" else [])
    else:
        yield Row(images.codes(result))
        yield Section.DETAILS
        yield Row({"frames": images.samples(result)})
        yield "Dashed lines mark the do-values. Ball 1 is magenta and ball 2 is teal."
    yield Section.OTHER_VIEWS
    yield Row(images.codes(result) | images.data(result))
    yield Row({"moving": images.moving(result), "frames": images.samples(result)})
