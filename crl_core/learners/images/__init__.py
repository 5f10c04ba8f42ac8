"""Latents from images, after Ahuja et al. 2023."""
