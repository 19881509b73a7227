"""Chains that move from a model to its neighbours: annealing and sampling."""
