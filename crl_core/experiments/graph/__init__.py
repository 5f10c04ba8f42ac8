"""Learn a whole graph from adaptation, and measure the slides' gradient estimator."""
