"""The covariance of a calibration's coefficients, with as many digits as it takes to work as shown."""

import math

import numpy as np

from biasreport.models.catalog import load_pipeline
from biasreport.report.page import Block, GroupBlock, Paragraph, TableBlock
from biasreport.report.terms import TermNames
from biasreport.results import Calibration, DataDescription, Experiment
from biasreport.text import number

MOST_COEFFICIENTS = 8
KEPT_DIGITS = 4  # of a variance that is worked out from the table
FEWEST_DIGITS, ALL_DIGITS = 6, 17
TITLE = "The coefficients' covariance"
WHY = "The coefficients' errors are correlated, so an uncertainty budget needs the whole matrix."


def covariance(dataset: DataDescription, experiment: Experiment, calibration: Calibration) -> list[Block]:
    """Where not even a float has the digits, a polynomial is written around the middle of its range instead."""
    names = TermNames(dataset, experiment)
    terms = [names.label(each.term) for each in experiment.selected.coefficients]
    if not calibration.covariance or len(terms) > MOST_COEFFICIENTS:
        return []
    matrix = np.array(calibration.covariance, float)
    digits = _digits_needed(matrix)
    if digits > ALL_DIGITS and experiment.selected.degree:
        return _centred(dataset, experiment, experiment.selected.degree)
    rows = [[term, *_texts(row, digits)] for term, row in zip(terms, matrix, strict=True)]
    return [GroupBlock(TITLE, [TableBlock(["Term", *terms], rows, is_copied=True), Paragraph(WHY, "aside")])]


def _digits_needed(matrix: np.ndarray) -> int:
    """Terms that cancel magnify the rounding of a variance by up to the condition number of their correlations."""
    varies = matrix.diagonal() > 0
    deviations = np.sqrt(matrix.diagonal()[varies])
    correlations = matrix[varies][:, varies] / deviations / deviations[:, None]
    if not varies.any() or not np.isfinite(correlations).all():
        return FEWEST_DIGITS
    lost = math.log10(min(np.linalg.cond(correlations), 10.0**ALL_DIGITS))
    return max(KEPT_DIGITS + math.ceil(lost), FEWEST_DIGITS)


def _centred(dataset: DataDescription, experiment: Experiment, degree: int) -> list[Block]:
    """The curve and its errors' directions are polynomials, so their values at a few points give their coefficients."""
    model, only = experiment.model, experiment.model.transform.inputs[0]
    reach = (only.high - only.low) / 2
    centre = round(only.low + reach, 1 - math.floor(math.log10(reach)))
    points = np.linspace(only.low, only.high, degree + 1)[None]
    predictor = load_pipeline(model, [only.name]).predictor
    values = np.vstack([predictor.predict(points), np.asarray(predictor.error_directions(points))])
    coefficients, *directions = np.polynomial.polynomial.polyfit(points[0] - centre, values.T, degree).T
    matrix = (model.residual_variance or 0) * np.transpose(directions) @ directions

    terms = ["1", "t", *(f"t^{power}" for power in range(2, degree + 1))]
    digits = _digits_needed(matrix)
    rows = [
        [term, number(value, ALL_DIGITS - 2), *_texts(row, digits)]
        for term, value, row in zip(terms, coefficients, matrix, strict=True)
    ]
    label = dataset.label(only.name)
    feature = f"log({label})" if only.log else label
    note = f"{WHY} In powers of {feature} it would lose all its digits, so it is given in t = {feature} − {centre!r}."
    table = TableBlock(["Term", "Coefficient", *terms], rows, is_copied=True)
    return [GroupBlock(TITLE, [table, Paragraph(note, "aside")])]


def _texts(values: np.ndarray, digits: int) -> list[str]:
    return [number(None if np.isnan(each) else each, min(digits, ALL_DIGITS)) for each in values]
