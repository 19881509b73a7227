"""Enumeration, proofs, annealing and sampling: arrays in, arrays out.

The manual's page on the engine defines the words and shapes used here. Start at `core/problem.py`
and `posterior.py`.
"""
