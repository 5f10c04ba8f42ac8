"""Modules that meet each episode on its own, straight after training, as in the paper."""
