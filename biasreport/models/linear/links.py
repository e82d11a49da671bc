"""What a linear fit under a link says of its own uncertainty, from the last of its weighted least-squares steps."""

from dataclasses import replace

import numpy as np
import scipy

from biasreport.models.examples import WorkingExamples
from biasreport.models.family import Final
from biasreport.models.linear.predictor import LinearPredictor
from biasreport.models.response import Response
from biasreport.results.families import StoredLinear

DISPERSION_LEVEL = 0.001  # of significance, for targets to scatter otherwise than their link says


def under_link(final: Final, working: WorkingExamples, response: Response) -> Final:
    """`final` describes the least-squares fit to the working rows, which knows neither their scale nor their noise."""
    stored, predictor, freedom = final.stored, final.predictor, final.degrees_of_freedom
    assert isinstance(stored, StoredLinear) and isinstance(predictor, LinearPredictor)
    if stored.uncertainty is not None:
        scale = working.mean_variance**-0.5
        uncertainty = [(scale * np.array(row)).tolist() for row in stored.uncertainty]
        stored = stored.model_copy(update={"uncertainty": uncertainty})
        predictor = predictor.load(predictor.runs[0][0], stored)
    final = replace(final, stored=stored, predictor=predictor, covariance=None)
    if not freedom:
        return final
    pearson = 2 * float(predictor.costs(working)[0]) * working.count * working.mean_variance / freedom
    is_known = response.is_probability or not _differs_from_1(pearson, freedom)
    dispersion = 1 if is_known else pearson
    coefficients = [
        each.model_copy(update={"standard_error": (each.standard_error or np.nan) * np.sqrt(dispersion / pearson)})
        for each in final.coefficients
    ]
    return replace(final, coefficients=coefficients, residual_variance=dispersion, has_known_dispersion=is_known)


def _differs_from_1(dispersion: float, freedom: float) -> bool:
    """Pearson's χ² test, on both sides."""
    above = scipy.special.chdtrc(freedom, dispersion * freedom)
    return bool(2 * min(above, 1 - above) < DISPERSION_LEVEL)
