import streamlit as st

from crl_core.evaluation.result import Verdict
from crl_ui import shipped_results
from crl_ui.layout.draw import draw_verdict
from crl_ui.layout.frame import PageFrame

SNIPPET = """import crl_core as crl

# One cell. `crl-lab reproduce` reruns them all.
runs = crl.sweep(crl.IdentifyConfig(scm="sparse", latent_dim=6, rows=10_000), seeds=5)
print(runs["mcc"].mean())
"""
# table: heading, the names of its two row labels, and what was published
SECTIONS = {
    "polynomial": ("Polynomial decoders", "Latents", "Size", "The paper's are given as ranges."),
    "images": ("Images", "Mechanism", "Do-values", "The paper has no twin of “Not told”."),
    "adaptation": ("Adaptation speed", "Intervention on", "Size", "The paper shows only curves."),
    "belief": ("Belief in A→B", "Intervention on", "After", "The paper shows only curves."),
    "graph": ("Graphs", "Graph", "Size", "These worlds are ours, so no published figure compares."),
    "rotation": ("Rotation", "Mechanism", "Hidden rotation", "We hold no published figure."),
}

page = PageFrame()
ours = shipped_results.measured()
page.tables = shipped_results.export
page.heading(
    "Our numbers beside the papers'",
    f"Ours were measured by `crl-lab reproduce` over {ours['seeds'].min()} seeds, on held-out "
    "rows. The published MCC figures are from Ahuja et al. 2023. Our learners and data differ "
    "from theirs; `docs/methods.md` says how.",
    {},
    SNIPPET,
)
do = shipped_results.polynomial_ranges().set_index("measure").loc["MCC, do-interventions"]
draw_verdict(
    Verdict(
        "neutral",
        "measured",
        f"With do-interventions on polynomial decoders, **our lowest MCC is {do['our_low']:.1f}, "
        f"and the paper's is {do['low']:.1f}.** Independent supports fail on SCMs for both.",
    )
)
page.show(**shipped_results.charts())
page.end_first_screen()

st.caption(
    "Each cell is a mean over several seeds ± its standard error. The link beside it opens the run "
    "of one seed, whose own score may be higher or lower. Measured on "
    f"{ours['hardware'].iloc[0]}, with {ours['versions'].iloc[0]}."
)
for name, (heading, world, setting, published) in SECTIONS.items():
    st.subheader(heading, anchor=False)
    page.prose.say(published)
    if name == "polynomial":
        st.markdown(shipped_results.ranges_table())
    st.markdown(shipped_results.table(name, world, setting))
