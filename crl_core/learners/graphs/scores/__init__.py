"""Scores a variable given its parents, with a model of P(variable | parents) for each kind."""
