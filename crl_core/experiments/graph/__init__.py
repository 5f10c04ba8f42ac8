"""Learn a whole graph from interventions, and measure the gradient estimator of Bengio et al."""
