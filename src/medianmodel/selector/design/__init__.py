"""A DataFrame or a formula becomes a checked, standardised design.

`design` takes the steps in order. `frames` makes a DataFrame of whatever was given, `checking`
keeps the usable rows of the `columns` that are needed, and `encoding` codes them as numbers, as it
later does new rows. `formula_text` reads a formula, and `formula_columns` computes its terms, with
the help of `interactions`.
"""
