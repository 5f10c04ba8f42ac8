"""Arrows from adaptation, after Bengio et al. 2019."""
