# A calibration curve: from what the sensor reads to what the reference says.
# Apply it with: biasreport predict output/calibration readings.csv
title: Pt100 calibration
description: Synthetic readings, written by specs/data/generate.py.

dataset:
  path: data/calibration.csv      # semicolons and decimal commas are found from the file
  target: temperature
  labels: {resistance: Resistance (Ω), temperature: Temperature (°C)}

split:
  validation: loo                 # leave one row out at a time: exact, and good for few rows

defaults:
  lambda: 0                       # plain least squares, so the coefficients get standard errors

experiments:
  - name: line
    degree: 1

  - name: curve
    degree: {from: 1, to: 6}
    select: one_se                # the lowest degree that is within one standard error of the best

checks:
  - {experiment: curve, metric: validation_rmse, max: 0.1}
