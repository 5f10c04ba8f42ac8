"""Stage 2: finds the linear map that turns the autoencoder's code into the latents."""
