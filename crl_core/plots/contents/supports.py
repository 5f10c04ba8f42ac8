"""What /supports shows."""

from collections.abc import Iterator
from functools import partial

from crl_core.experiments.supports.drawn import DrawnSupportResult
from crl_core.experiments.supports.result import SupportsResult
from crl_core.plots import (
    supports,
)
from crl_core.plots.page_items import (
    Draggable,
    Item,
    Paragraph,
    Row,
    Section,
    contents,
)


@contents.register
def _supports(result: SupportsResult) -> Iterator[Item]:
    if result.unmixing:
        still = partial(supports.views, result)
        yield Draggable("unmix", supports.unmixing_data(result), still, edits_config=False)
        yield Section.DETAILS
        if len(result.names) > 2:
            yield (
                "You are handed the plane of the code that holds these two latents. The learner "
                "in the other views has no such help."
            )
        yield Row({"graph": supports.graph(result)})
    elif result.config.view == "blocks":
        blocks = supports.blocks(result)
        yield Row(blocks | {"graph": supports.graph(result, 340)}, in_notebook=list(blocks))
        if result.blocks:
            yield (
                "The learner is told how many partners to look for: the number of the target's "
                "non-descendants."
            )
    else:
        views = {name: view.styled(height=380) for name, view in supports.views(result).items()}
        yield Row(views, [5, 6, 4, 4])
        yield Section.DETAILS
        cloud = "intervened" if result.intervened and result.kind != "do" else "observed"
        yield Paragraph(
            f"The dotted box is the product of the {cloud} latents' two supports. The gap is the "
            "Hausdorff distance from it to their rows, attained at the cross. A region covers all "
            "the rows, of which some are drawn. The 3D view is a linear projection.\n\n"
            "Draw a loop around some points, or click one in 3D, to find them in the other views; "
            "on a touch screen, tap the chart first."
        )
        yield Row({"graph": supports.graph(result)})
    yield Section.OTHER_VIEWS
    yield Row(supports.views(result) | supports.blocks(result))


@contents.register
def _drawn_support(result: DrawnSupportResult) -> Iterator[Item]:
    yield Draggable("paint", supports.for_browser(result), partial(supports.three_views, result))
    yield Section.DETAILS
    yield (
        "Grey is the product of the two supports, and red the gap from it to the drawing. A "
        "dashed box is a rival to the latents' own. Drag the do-line by its ends. With the "
        "keyboard, arrows move, space flips a cell, and shift with an arrow draws."
    )
