format: jb-book
root: book/index
parts:
  - chapters:
      - file: book/preface
      - file: book/teaching
  - caption: Voting
    numbered: 1
    chapters:
      - file: book/01_majority_votes
      - file: book/02_bagging_and_forests
      - file: book/03_breimans_theorem
  - caption: Boosting
    numbered: 1
    chapters:
      - file: book/04_adaboost
      - file: book/05_feature_margins
      - file: book/06_gradient_boosting
  - caption: Selecting variables
    numbered: 1
    chapters:
      - file: book/07_search_ensembles
      - file: book/08_resampling_ensembles
  - caption: Beyond averaging
    numbered: 1
    chapters:
      - file: book/09_markets
      - file: book/10_magging
  - caption: Practice
    numbered: 1
    chapters:
      - file: book/11_your_own_model
  - caption: Going further
    numbered: 1
    chapters:
      - file: book/12_guarantees
      - file: book/13_stacking
      - file: book/14_conformal_prediction
  - chapters:
      - file: book/conclusion
  - caption: Reference
    chapters:
      - file: book/appendix
      - file: book/reference/glossary
      - file: book/reference/results
      - file: book/reference/notation
      - file: book/reference/sources
      - file: book/reference/api
        sections:
          - glob: book/reference/api/*
      - file: book/reference/source
      - file: book/reference/models
      - file: book/reference/parallel
      - file: book/reference/performance
      - file: book/reference/data
      - file: book/reference/changelog
      - file: book/reference/bibliography
