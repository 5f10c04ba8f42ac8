"""Learns latent variables from a table of observations, following Ahuja et al. 2023."""
