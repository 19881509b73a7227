"""Local search over models: simulated annealing and Markov chain Monte Carlo."""
