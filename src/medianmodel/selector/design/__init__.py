"""Builds the design matrix of a regression from a DataFrame or a formula, and standardises it.

`design` takes the steps in order. `frames` makes a DataFrame of whatever was given, `columns` tells
numbers from categories, `checking` keeps the usable rows, and `encoding` codes them as numbers, as
it later does new rows. `formula_text` parses a formula, and `formula_columns` computes its terms,
with the help of `interactions`. `matrix` holds the result, and `standardising` scales it.
"""
