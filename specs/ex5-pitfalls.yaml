# ex5-minmax.yaml with the three mistakes of a popular tutorial, whose figures it reproduces. To see their cost:
#   biasreport diff specs/ex5-pitfalls.yaml specs/ex5-minmax.yaml
title: The dam, by gradient descent
description: >-
  Min-max scaling and batch gradient descent, as many tutorials teach it.
  Data: exercise 5 of Andrew Ng's Machine Learning course (Stanford, Coursera).

dataset:
  path: data/ex5.csv
  target: flow
  labels: {level: Change in water level, flow: Water flowing out}

split:
  validation: {column: part, equals: validation}
  test: {column: part, equals: test}

defaults:
  learning_curve: {order: file}

experiments:
  - name: linear
    degree: 1
    lambda: 0
    normalization: none
    optimizer:
      method: gd
      learning_rate: 0.001        # unscaled terms need a small step
      tolerance: 1e-5             # stop once an update changes the objective by less than this
      max_iterations: 10000

  - name: polynomial
    degree: 10
    lambda: [0, 0.01, 0.02, 0.03, 0.04, 0.05, 0.06, 0.07, 0.08, 0.09, 0.1, 0.11, 0.12, 0.13, 0.14, 0.15, 0.2, 0.3, 0.5]
    normalization: minmax         # each term runs from 0 to 1 on the training rows
    # This tolerance stops short of the optimum, and the report says so.
    optimizer: {method: gd, learning_rate: 0.1, tolerance: 1e-4, max_iterations: 10000, start: ones}
    pitfalls:
      - scale_each_split          # validation and test rows are scaled by their own ranges
      - scale_bias_column         # the column of ones is scaled to zero, which removes the intercept
      - penalty_not_in_gradient   # λ only decides when to stop
