"""Learners after Bengio et al. 2019. They see observations only."""
