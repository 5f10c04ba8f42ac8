"""Learners after Ahuja et al. 2023. They see observations only."""
