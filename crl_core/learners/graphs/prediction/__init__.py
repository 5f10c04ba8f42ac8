"""Predicts what an intervention will do, from a learned graph."""
