dataset: {path: standards.csv, target: signal}
calibration: true
experiments:
  - {name: line, degree: 1}
  - {name: logged, degree: 2, log: conc, log_target: true}
  - {name: spline, model: spline, knots: 4, lambda: 1}
  - {name: formula, formula: top * conc / (half + conc), parameters: {top: 8000, half: 200}}
