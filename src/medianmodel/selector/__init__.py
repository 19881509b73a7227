"""A table becomes a choice of model.

Data flows one way: `tables`, `design`, `search`, `results`. The entry points `select`,
`highest_model` and `median_model` check their `options`, and take the table through those.
"""
