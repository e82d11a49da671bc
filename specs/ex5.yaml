# The bias/variance exercise of Andrew Ng's Machine Learning course.
# Run it with: biasreport run specs/ex5.yaml --open
title: Water flowing out of a dam
description: >-
  Predicts the outflow from the change in water level, with models that underfit, overfit and fit well.
  Data: exercise 5 of Andrew Ng's Machine Learning course (Stanford, Coursera).

dataset:
  path: data/ex5.csv              # relative to this file
  target: flow                    # the column to predict; the other usable columns are the features
  labels:                         # what the report calls them
    level: Change in water level
    flow: Water flowing out

# The course fixes which rows train, validate and test. Leave `split` out to get cross-validation.
split:
  validation: {column: part, equals: validation}
  test: {column: part, equals: test}

# These hold for every experiment that does not say otherwise.
defaults:
  degree: 6                       # terms x, x², … x⁶
  normalization: zscore           # each term is scaled by its mean and standard deviation on the training rows
  optimizer: tnc                  # as in the course; the default, exact, solves directly
  learning_curve: {order: file}   # the first 1, 2, … 12 training rows

experiments:
  - name: linear                  # a straight line cannot bend: high bias
    degree: 1
    lambda: 0                     # no penalty
    normalization: none

  - name: overfit                 # seven parameters, twelve rows and no penalty: high variance
    lambda: 0

  - name: balanced                # a small penalty tames the same curve
    lambda: 1

  - name: underfit                # a large one flattens it
    lambda: 100

  - name: polynomial              # given a list, the validation rows choose
    lambda: [0, 0.01, 0.02, 0.04, 0.08, 0.15, 0.32, 0.64, 1.28, 2.56, 3, 5.12, 10]

# A failed check makes `run` exit 1, so CI can guard a result.
checks:
  - {experiment: polynomial, metric: test_cost, max: 4.5}
