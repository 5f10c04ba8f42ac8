import streamlit as st

from crl_ui import shipped_results
from crl_ui.layout.draw import draw_verdict
from crl_ui.layout.frame import PageFrame

SNIPPET = """import crl_core as crl

# One cell. `crl-lab reproduce` reruns them all.
runs = crl.sweep(crl.IdentifyConfig(scm="sparse", latent_dim=6, rows=10_000), seeds=5)
print(runs["mcc"].mean())
"""
# table: heading, the names of its two row labels, and what its cells hold
SECTIONS = {
    "polynomial": (
        "Recovering latents from polynomial observations",
        "Causal structure",
        "Size",
        "There are d latents, and the polynomial has degree p. The paper gives only ranges.",
    ),
    "images": (
        "Recovering latents from images",
        "Causal structure",
        "Values per latent",
        "Each cell is an MCC. The paper's learner always knows the values that the latents "
        "were held at.",
    ),
    "adaptation": (
        "Which model adapts faster",
        "Intervention on",
        "Size",
        "A and B have N categories each. The paper shows only curves, so it has no column here.",
    ),
    "belief": (
        "The learner's belief that A causes B",
        "Intervention on",
        "After",
        "A belief of 1 is certainty. An episode is one intervention, with the rows that follow it.",
    ),
    "graph": (
        "Learning a whole graph",
        "Graph",
        "Size",
        "There are M variables, and SHD counts the wrong arrows. The papers have no such result.",
    ),
    "rotation": (
        "Undoing a rotation",
        "Mechanism",
        "True rotation",
        "Each cell is the error in the encoder's angle. We have no published number to compare.",
    ),
}

page = PageFrame()
page.tables = shipped_results.export
page.heading(
    "Our scores beside the published ones",
    "We repeated the experiments of Ahuja et al. (2023), with our own learners and data. The "
    "score, MCC, is the mean correlation of a learner's estimates with the hidden causes "
    "(latents), times 100.",
    {},
    SNIPPET,
)
draw_verdict(shipped_results.findings().verdict)
page.show(**shipped_results.charts())

if fold := page.details("Details: every score, with a link to its run"):
    ours = shipped_results.measured()
    with fold:
        st.caption(
            f"Each cell is a mean over {ours['seeds'].min()} seeds ± its standard error, on rows "
            "that the learner never saw. The link beside it opens one of those runs, which may "
            "score more or less than the mean. `crl-lab reproduce` measured them on "
            f"{ours['hardware'].iloc[0]}, with {ours['versions'].iloc[0]}. `docs/methods.md` says "
            "how our learners differ from the papers'."
        )
        for name, (heading, world, setting, meaning) in SECTIONS.items():
            st.subheader(heading, anchor=False)
            page.prose.say(meaning)
            if name == "polynomial":
                st.markdown(shipped_results.ranges_table())
            st.markdown(shipped_results.table(name, world, setting))
