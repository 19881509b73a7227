"""Intervals and draws from the posterior, which is a mixture of t distributions."""
