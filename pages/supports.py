import streamlit as st

from crl_core import SupportsConfig
from crl_core.experiments.supports.drawn import DrawnSupportResult
from crl_core.experiments.supports.result import SupportsResult
from crl_core.plots import supports
from crl_core.plots import supports as figures
from crl_ui.layout import components
from crl_ui.layout.experiment_page import ExperimentPage
from crl_ui.state.navigation import presenting

page = ExperimentPage(
    SupportsConfig,
    title="An intervention changes the shape of the data",
    lead=(
        "The support of an SCM's latents keeps its shape in an autoencoder's code, up to an "
        "affine map, so a flat side or a filled box shows where the latents lie."
    ),
    controls=("scm", "intervention", "shown", "latent_dim", "target", "value", "strength"),
    elsewhere=("drawing", "cut", "cut_at"),
)
config = page.config

with page.body:
    result = page.result()
    assert isinstance(result, SupportsResult | DrawnSupportResult)
    if isinstance(result, DrawnSupportResult):
        components.sketch("paint", supports.for_browser(result), config)
        page.details()
        st.caption(
            "Grey is the product of the two supports, and red the gap from it to the drawing. A "
            "dashed box is a rival to the latents' own. Drag the do-line by its ends. With the "
            "keyboard, arrows move, space flips a cell, and shift with an arrow draws."
        )
    elif result.unmixing:
        components.mount("unmix", figures.unmixing_data(result))
        page.details()
        if len(result.names) > 2:
            st.caption(
                "You are handed the plane of the code that holds these two latents. The learner "
                "in the other views has no such help."
            )
        page.show(graph=figures.graph(result))
    elif config.view == "blocks":
        page.show(**figures.blocks(result), graph=figures.graph(result, 340))
        if result.blocks:
            st.caption(
                "The learner is told how many partners to look for: the number of the target's "
                "non-descendants."
            )
    else:
        views = figures.views(result)
        if presenting():  # a projector has width to spare, and no height
            page.show([5, 6, 4, 4], **{key: each.styled(height=380) for key, each in views.items()})
        else:
            left, middle, right = st.columns([3, 4, 3])
            with left:
                page.show(latent_space=views["latent_space"])
                page.show(graph=figures.graph(result, 140))
            with right:
                page.show(mixed_code=views["mixed_code"])
                page.show(learned_code=views["learned_code"])
            with middle:
                page.show(observation_space=views["observation_space"])
        page.details()
        cloud = "intervened" if result.intervened and result.kind != "do" else "observed"
        page.prose.say(
            f"The dotted box is the product of the {cloud} latents' two supports. The gap is the "
            "Hausdorff distance from it to their rows, attained at the cross. A region covers all "
            "the rows, of which some are drawn. The 3D view is a linear projection.\n\n"
            "Draw a loop around some points, or click one in 3D, to find them in the other views; "
            "on a touch screen, tap the chart first."
        )
    page.details()

    page.checks(result)
    page.theory(result)
    page.equations(result)
