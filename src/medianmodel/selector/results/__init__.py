"""Finished values, with their notes, summary, predictions and plots."""
