"""What /rotation shows."""

from collections.abc import Iterator

from crl_core.experiments.rotation import RotationResult
from crl_core.plots import (
    rotation,
)
from crl_core.plots.page_items import (
    Item,
    Row,
    Section,
    contents,
)


@contents.register
def _rotation(result: RotationResult) -> Iterator[Item]:
    views = rotation.three_views(result)
    main = {
        "observed": views["observed"],
        "turning": rotation.turning(result),
        "landscape": rotation.landscape(result),
    }
    yield Row(main, [3, 3, 4], in_notebook=["landscape"])
    yield Section.DETAILS
    yield Row({"causal_pair": views["causal_pair"].styled(height=300)} | rotation.descent(result))
    yield Section.OTHER_VIEWS
    yield Row({"encoded": views["encoded"]})
