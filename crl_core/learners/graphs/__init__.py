"""Learns a causal graph from interventions, after Bengio et al. 2019. Start at `learn.py`."""
