"""How smooth each curve should be, learned from the training rows' summary alone.

Each group of terms has a smoothing parameter: the variance that its coefficients are expected to have, over the
noise's. MacKay's updates move them towards the restricted maximum likelihood, so a feature that does nothing is
flattened while one that wiggles is left free.
"""

from collections.abc import Sequence

import numpy as np

from biasreport.models.spline.basis import Group
from biasreport.models.spline.normal_equations import NormalEquations

UPDATES = 8
UPDATES_IF_COSTLY, COSTLY_TERMS = 4, 400
SETTLED = 0.15  # the updates stop once no group's degrees of freedom move by more than this
POOLING = 0.5  # degrees of freedom with which a group is drawn towards the others of its kind
LARGEST_DIAGONAL = 1e11  # of the scaled normal equations, beside a penalty of 1: beyond it Cholesky may fail
SMALLEST_VARIANCE = 1e-12


def learn_sizes(equations: NormalEquations, groups: Sequence[Group]) -> np.ndarray:
    """How large each coefficient is expected to be, over the noise's standard deviation."""
    group_of = np.repeat(np.arange(len(groups)), [len(group.sizes) for group in groups])
    shape = np.concatenate([group.sizes for group in groups])
    kind_of = np.unique([group.kind for group in groups], return_inverse=True)[1]
    of_its_kind = np.bincount(kind_of)[kind_of]
    total = equations.squares[-1]
    squares = np.bincount(group_of, equations.squares[:-1].clip(0) * shape**2)
    largest = LARGEST_DIAGONAL / np.maximum(squares, 1)
    variances = np.minimum(1 / of_its_kind, largest)
    earlier_freedom = np.full(len(groups), np.inf)
    updates = UPDATES if len(shape) <= COSTLY_TERMS else UPDATES_IF_COSTLY
    for _ in range(updates if total > 0 else 0):
        sizes = np.sqrt(variances)[group_of] * shape
        solver = equations.scaled(sizes)(1)
        theta = solver.fit()
        noise = max(total - theta @ (equations.right * sizes), total / LARGEST_DIAGONAL) / max(equations.rows - 1, 1)
        freedom = np.bincount(group_of, solver.freedom()).clip(SMALLEST_VARIANCE)
        strength = np.bincount(group_of, theta**2) / noise
        typical = np.exp(np.bincount(kind_of, np.log(variances))[kind_of] / of_its_kind)
        typical *= (np.bincount(kind_of, strength) / np.bincount(kind_of, freedom))[kind_of]
        variances = (variances * strength + POOLING * typical) / (freedom + POOLING)
        variances = np.clip(variances, SMALLEST_VARIANCE * np.minimum(largest, 1), largest)
        if np.abs(freedom - earlier_freedom).max() < SETTLED:
            break
        earlier_freedom = freedom
    return np.sqrt(variances)[group_of] * shape
