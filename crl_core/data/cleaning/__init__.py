"""Finds what would mislead a learner: outliers, row counters, copies and repeated measures."""
