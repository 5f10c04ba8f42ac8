"""Functions from a data set to a model. They never see a world or a score."""
