import streamlit as st

from crl_core.experiments.result import Verdict
from crl_ui import result_tables as figures
from crl_ui import shipped
from crl_ui.layout.canvas import Canvas
from crl_ui.layout.draw import draw_verdict

SNIPPET = """import crl_core as crl

# One cell. `crl-lab reproduce` reruns them all.
runs = crl.sweep(crl.IdentifyConfig(scm="sparse", latent_dim=6, rows=10_000), seeds=5)
print(runs["mcc"].mean())
"""
# table: heading, the names of its two row labels, and how our protocol differs
SECTIONS = {
    "polynomial": (
        "Polynomial decoders",
        "Latents",
        "Size",
        "We train a linear encoder with L-BFGS on the observational rows, where the paper trains "
        "an MLP with Adam on all rows. We keep one decoder for all splits and do not shrink its "
        "nonlinear part, and our SCM noise has a fixed scale of 0.4. We align by the flattest "
        "direction or the smallest box, where the paper regresses to constants or minimises a "
        "Hausdorff distance. The published results are given here only as ranges.",
    ),
    "images": (
        "Images",
        "Mechanism",
        "Do-values",
        "Our encoder is a blur, 25 principal components and a small MLP, on 13,000 frames from "
        "our own renderer. The paper's is a ResNet-18. Both learners are told the do-values; the "
        "column in which ours is not has no published twin.",
    ),
    "adaptation": (
        "Adaptation speed",
        "Intervention on",
        "Size",
        "The protocol is the authors', but we score the exact expected log-likelihood. Bengio et "
        "al. intervene on the cause, and show curves instead of a table.",
    ),
    "belief": (
        "Belief in A→B",
        "Intervention on",
        "After",
        "The categorical pair uses the authors' settings. For the continuous pair we use "
        "histogram modules with Bayesian updating, where they use mixture density networks and "
        "SGD.",
    ),
    "graph": (
        "Graphs",
        "Graph",
        "Size",
        "Bengio et al. derive the estimator for free edges. The search over DAGs, the Bayesian "
        "modules and these worlds are ours, so no published figure compares.",
    ),
    "rotation": (
        "Rotation",
        "Mechanism",
        "Hidden rotation",
        "Our conditional module is a radial-basis regression, and we keep the descent of least "
        "regret among several. We hold no published figure for this error.",
    ),
}

page = Canvas()
ours = shipped.measured()
page.tables = figures.export
page.heading(
    "Our numbers beside the papers'",
    f"Ours were measured by `crl-lab reproduce` over {ours['seeds'].min()} seeds, on held-out "
    "rows. The published MCC figures are from Ahuja et al. 2023. The protocols differ, as each "
    "table says.",
    {},
    SNIPPET,
)
do = figures.polynomial_ranges().set_index("measure").loc["MCC, do-interventions"]
draw_verdict(
    Verdict(
        "neutral",
        "measured",
        f"With do-interventions on polynomial decoders, **our lowest MCC is {do['our_low']:.1f}, "
        f"and the paper's is {do['low']:.1f}.** Independent supports fail on SCMs for both.",
    )
)
page.show(**figures.charts())
page.details()

st.caption(
    "Each cell is a mean ± its standard error, and links to its first seed, live. Measured on "
    f"{ours['hardware'].iloc[0]}, with {ours['versions'].iloc[0]}."
)
for name, (heading, world, setting, protocol) in SECTIONS.items():
    st.subheader(heading, anchor=False)
    page.prose.say(protocol)
    if name == "polynomial":
        st.markdown(figures.ranges_table())
    st.markdown(figures.table(name, world, setting))
