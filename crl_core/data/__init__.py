"""What a learner receives, and the checks on it."""
