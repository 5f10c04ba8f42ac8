"""Scores a model against the truth, and holds what a run returns."""
