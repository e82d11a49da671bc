dataset: {path: data.csv, target: y, weights: w}
split: {validation: {folds: 3}}
experiments:
  - {name: polynomial, degree: 2, lambda: 0.1, log: b, clamp: true}
  - {name: logged, degree: 1, lambda: 0, log_target: true}
  - {name: spline, model: spline, knots: 4, lambda: 1}
  - {name: trees, model: trees, leaves: 4, rounds: 12, log_target: true}
  - {name: formula, formula: p + q * a * b, parameters: {p: 1, q: 1}}
