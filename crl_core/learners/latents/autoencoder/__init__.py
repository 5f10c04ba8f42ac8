"""Stage 1: an autoencoder with a polynomial decoder finds the latents up to an affine map."""
