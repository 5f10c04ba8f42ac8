"""Analyses a user's own table, for which there is no truth to score against."""
