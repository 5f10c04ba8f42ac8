"""The learners of Bengio et al. 2019, which compare how fast models adapt to an intervention."""
