"""/compare: a sweep of runs, and two runs side by side."""
