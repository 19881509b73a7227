"""Reads a data file into a DataFrame.

`reading` takes the steps in order: `delimited` or `workbook` gives the cells, `layout` finds the
table among them, and `cells` turns their text into values. The frame is indexed by line number, so
that a message can point into the file. `typed_files` reads the formats that leave nothing to find.
"""
