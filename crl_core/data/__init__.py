"""The data that a learner receives: reading files, validating tables and cleaning them."""
