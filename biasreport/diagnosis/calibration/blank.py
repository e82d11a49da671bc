"""What a blank reads, where the curve takes that to be exactly 0."""

import numpy as np

from biasreport.models.learner import FinalModel
from biasreport.results.calibration import BlankOffset
from biasreport.validation.standards import Standards

THROUGH_THE_ORIGIN = ("saturation", "power")


def blank_offset(standards: Standards, final: FinalModel) -> BlankOffset:
    """The intercept that such a curve would get, by one Gauss–Newton step. Any other curve has none."""
    curve, model = final.pipeline, final.stored
    if model.curve not in THROUGH_THE_ORIGIN or model.residual_variance is None:
        return BlankOffset()
    directions = curve.predictor.error_directions(curve.encoder.encode(standards.rows.x))
    if directions is None or not np.isfinite(directions).all():
        return BlankOffset()
    root_weight = np.sqrt(standards.weight / standards.weight.mean())
    moves = (directions * root_weight).T
    unmatched = root_weight - moves @ np.linalg.lstsq(moves, root_weight)[0]  # of a constant, by the parameters
    fitted = curve.predict_as_fitted(standards.rows.x)[0]
    information = unmatched @ unmatched
    intercept = unmatched @ ((standards.y - fitted) * root_weight) / information
    return BlankOffset(size=intercept * np.sign(fitted.mean()), variance=model.residual_variance / information)
