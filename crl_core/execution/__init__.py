"""Runs experiments: one at a time or in sweeps, in this process or in workers."""
