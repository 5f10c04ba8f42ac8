"""Turns results into charts and one-line readings, one module per page."""
