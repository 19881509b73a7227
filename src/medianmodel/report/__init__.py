"""A report on one table. `medianmodel report` and the chapter `your_data` show the same pieces.

`analysis` and `sensitivity` compute. `answer`, `prose`, `tables` and `figures` make the pieces, in
Markdown, with every name from the data set as code. `document` puts them in one HTML file.
"""
