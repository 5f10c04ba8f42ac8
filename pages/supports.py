import streamlit as st

from crl_core import SupportsConfig
from crl_core.experiments.supports.drawn import Drawn
from crl_core.experiments.supports.result import Supports
from crl_core.plots import drawn
from crl_core.plots import supports as figures
from crl_ui.layout import browser
from crl_ui.layout.page import Page
from crl_ui.state.controls import edit

page = Page(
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
    assert isinstance(result, Supports | Drawn)
    if isinstance(result, Drawn):
        browser.mount(
            "paint",
            drawn.for_browser(result),
            on_edit_change=lambda: edit(config, st.session_state["paint"]["edit"] or {}),
        )
        page.details()
        st.caption(
            "Grey is the product of the two supports, and red the gap from it to the drawing. A "
            "dashed box is a rival to the latents' own. Drag the do-line by its ends. With the "
            "keyboard, arrows move, space flips a cell, and shift with an arrow draws."
        )
    elif result.unmixing:
        browser.mount("unmix", figures.unmixing_data(result))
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
        page.show(**figures.three_views(result))
        page.details()
        advice, drawing = st.columns([2, 1])
        with advice:
            page.prose.say(
                "Draw a loop around some points, or click one in 3D, to find them in the other "
                "views; on a touch screen, tap the chart first. The 3D view is a linear "
                "projection of the observations.\n\n"
                "The dotted box is the product of the two supports. The gap is the Hausdorff "
                "distance from it to the cloud, attained at the cross. Dense parts of a cloud are "
                "thinned out; the gap is that of the points drawn, and of all the rows."
            )
        with drawing:
            page.show(graph=figures.graph(result))
    page.details()

    page.checks(result)
    page.equations(result)
    page.theory(
        r"""
**Independent supports.** Two latents have independent supports if their joint support is the
product of their own, $\mathcal Z_{ij} = \mathcal Z_i \times \mathcal Z_j$. They may still be
dependent. The gap is $\sup_{b \in \mathcal Z_i \times \mathcal Z_j} \inf_{a \in \mathcal Z_{ij}}
\lVert a - b \rVert$, with each side scaled to 1.

**Why a do-intervention identifies its target.** It squeezes the support into a hyperplane. An
affine map keeps that flat, and only one direction of the code is constant on it.

**Block-affine identification.** A perfect or imperfect intervention makes its target's support
independent of its non-descendants'. If a code $\hat z_k$ is made independent of as many partners,
then in $\hat z = Az + c$ its row and theirs use separate latents.

**Where it breaks.** If $z_2 = z_1 + U$, then $z_1$ and the noise $U$ fill a box as well, and the
shape of the support cannot tell the noise from the latent.
"""
    )
