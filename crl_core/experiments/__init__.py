"""Frozen config in, plain result out: make a world, run a learner, score it."""
