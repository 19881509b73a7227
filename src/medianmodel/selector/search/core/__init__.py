"""What every search shares: the problem, the evidence for a model, and exact fits."""
