"""Enumeration: the posterior from every model."""
