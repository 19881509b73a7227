"""Proofs that skip whole families of models."""
