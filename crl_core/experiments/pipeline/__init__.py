"""The experiment of /pipeline."""
