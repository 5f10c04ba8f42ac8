"""Learns latent variables from images, following Ahuja et al. 2023."""
