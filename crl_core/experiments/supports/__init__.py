"""The experiment of /supports."""
