"""What a blank reads, where the curve takes that to be exactly 0."""

import numpy as np

from biasreport.models.learner import FinalModel
from biasreport.results.calibration import BlankOffset
from biasreport.validation.standards import Standards

THROUGH_THE_ORIGIN = ("saturation", "power")
NEAR_ZERO = 0.1  # of the highest standard. From farther off, the curve's other parameters can stand in for an intercept


def blank_offset(standards: Standards, final: FinalModel) -> BlankOffset:
    """The intercept that such a curve would get, by one Gauss–Newton step, if the standards can show one."""
    curve, model = final.pipeline, final.stored
    if model.curve not in THROUGH_THE_ORIGIN or model.residual_variance is None or not curve.response.is_identity:
        return BlankOffset()
    directions = standards.directions(curve)
    if directions is None:
        return BlankOffset()
    if len(standards.values) <= len(directions) or standards.values[0] > NEAR_ZERO * standards.values[-1]:
        return BlankOffset()
    root_weight = np.sqrt(standards.weight / standards.weight.mean())
    moves = (directions * root_weight).T
    unmatched = root_weight - moves @ np.linalg.lstsq(moves, root_weight)[0]  # of a constant, by the parameters
    fitted = curve.predict_as_fitted(standards.rows.x)[0]
    information = unmatched @ unmatched
    intercept = unmatched @ ((standards.y - fitted) * root_weight) / information
    return BlankOffset(size=intercept * np.sign(fitted.mean()), variance=model.residual_variance / information)
