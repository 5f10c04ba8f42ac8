"""Stage 1 for any smooth decoder: a neural autoencoder whose code tells the conditions apart."""
