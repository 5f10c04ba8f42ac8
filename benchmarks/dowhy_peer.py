"""Predicts means with DoWhy's gcm. It imports nothing of ours, so any Python can run it.

It reads a JSON task from its standard input, and prints a JSON answer on its last line.
"""

import json
import sys
from time import process_time

import networkx
import pandas as pd
from dowhy import gcm

task = json.load(sys.stdin)
baseline, graph = pd.DataFrame(task["baseline"]), networkx.DiGraph(task["arrows"])
graph.add_nodes_from(baseline.columns)
gcm.config.disable_progress_bars()
gcm.config.set_default_n_jobs(1)

began = process_time()
model = gcm.ProbabilisticCausalModel(graph)
gcm.auto.assign_causal_mechanisms(model, baseline)
gcm.fit(model, baseline)
held = {task["variable"]: lambda _: task["value"]}
rows = gcm.interventional_samples(model, held, num_samples_to_draw=20_000)
print(json.dumps({"means": rows.mean().to_dict(), "seconds": process_time() - began}))
