"""With two numeric features and a yes/no target: where the model goes from one outcome to the other."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from biasreport.diagnosis.curves.fit import constant_rows
from biasreport.diagnosis.curves.points import rounded
from biasreport.models.pipeline import Pipeline
from biasreport.results import GridCurves
from biasreport.results.classification import Boundary
from biasreport.validation.study import Study

POINTS_A_SIDE = 50
EVEN_ODDS = 0.5
RARE_SHARE = 0.1  # a rarer outcome may nowhere be the likelier, so its boundary is drawn at its own share


@dataclass(frozen=True)
class Plane:
    """A lattice over the training range of two features."""

    across: np.ndarray
    up: np.ndarray
    x: np.ndarray  # its points, as rows of all the features
    probability: float

    @classmethod
    def of(cls, study: Study) -> Self | None:
        """Lays the lattice, if the target is yes/no and the features are two numbers."""
        if not (pair := study.plane):
            return None
        across, up = (np.linspace(each.feature.low, each.feature.high, POINTS_A_SIDE) for each in pair)
        x = constant_rows(study, POINTS_A_SIDE**2)
        x[[each.position for each in pair]] = np.reshape(np.meshgrid(across, up), (2, -1))
        share = study.splits.final.sample.y.mean()
        return cls(across, up, x, round(share, 3) if min(share, 1 - share) < RARE_SHARE else EVEN_ODDS)

    def boundary(self, final: Pipeline) -> Boundary:
        """The line along which one model predicts this probability."""
        x, y = self._contour(final.predict(self.x)[0])
        return Boundary(probability=self.probability, x=x, y=y)

    def for_sliders(self, curves: GridCurves, predictions: np.ndarray) -> GridCurves:
        """Gives each grid point's boundary, from its predictions on the lattice."""
        own_x, y = zip(*map(self._contour, predictions), strict=True)
        return curves.model_copy(update={"own_x": list(own_x), "y": list(y)})

    def _contour(self, predicted: np.ndarray) -> tuple[list[float], list[float]]:
        from contourpy import contour_generator

        heights = predicted.reshape(POINTS_A_SIDE, -1)
        lattice = contour_generator(self.across, self.up, heights, line_type="ChunkCombinedNan")
        (points,) = lattice.lines(self.probability)[0]
        x, y = np.full((2, 1), np.nan) if points is None else np.transpose(points)
        return rounded(x), rounded(y)
