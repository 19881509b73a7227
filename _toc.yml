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
      - file: notebooks/explorer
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
  - caption: Choosing a model in practice
    numbered: 1
    chapters:
      - file: notebooks/split_vote
      - file: notebooks/copies
      - file: notebooks/excess_risk
      - file: notebooks/case_studies
      - file: notebooks/your_data
  - caption: Further theory
    numbered: 1
    chapters:
      - file: notebooks/exact_optimality
      - file: notebooks/three_variables
      - file: notebooks/loss_bounds
      - file: notebooks/relaxing
  - chapters:
      - file: book/background
  - caption: Manual
    chapters:
      - file: book/howto
      - file: book/api
      - file: book/engine
      - file: book/speed
      - file: book/building
      - file: book/teaching
      - file: book/grading
      - file: book/publishing
  - caption: Reference
    chapters:
      - file: book/definitions
      - file: book/inputs
      - file: book/from_r
      - file: book/notation
      - file: book/glossary
      - file: book/related
      - file: book/references
