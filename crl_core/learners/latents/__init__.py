"""Latents from observations, after Ahuja et al. 2023."""
