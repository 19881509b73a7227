format: jb-book
root: book/index
parts:
  - chapters:
      - file: book/supplements
  - caption: The median probability model
    numbered: 1
    chapters:
      - file: notebooks/opening
      - file: notebooks/geometry
      - file: notebooks/mini_theorems
      - file: notebooks/risk_identities
      - file: notebooks/grid_study
      - file: notebooks/simulation
      - file: notebooks/reproduction
  - caption: Finding the highest posterior model
    numbered: 1
    chapters:
      - file: notebooks/annealing_theory
      - file: notebooks/annealing_practice
  - caption: This book's own results
    numbered: 1
    chapters:
      - file: notebooks/explorer
      - file: notebooks/exact_optimality
      - file: notebooks/three_variables
      - file: notebooks/loss_bounds
      - file: notebooks/relaxing
      - file: notebooks/copies
      - file: notebooks/excess_risk
      - file: notebooks/split_vote
  - caption: Choosing a model for real data
    numbered: 1
    chapters:
      - file: notebooks/case_studies
      - file: notebooks/your_data
  - caption: Manual
    chapters:
      - file: book/howto
      - file: book/api
      - file: book/engine
      - file: book/speed
      - file: book/building
      - file: book/teaching
      - file: book/publishing
  - caption: Reference
    chapters:
      - file: book/notation
      - file: book/glossary
      - file: book/related
      - file: book/references
