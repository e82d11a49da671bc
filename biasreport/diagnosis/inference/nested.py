"""Whether the terms that one unpenalised experiment adds to another's are worth having."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import numpy as np
import scipy

from biasreport.diagnosis.inference.coefficients import Inference, has_standard_error
from biasreport.diagnosis.stored_model import StoredModel
from biasreport.results.diagnosis import NestedTest


@dataclass(frozen=True)
class Candidate:
    """An experiment that may lie within another."""

    name: str
    stored: StoredModel
    inference: Inference

    @cached_property
    def terms(self) -> dict[frozenset[str], int]:
        """The place of each term that was fitted, by its factors, whose order follows that of the features."""
        numbered = enumerate(self.inference.coefficients)
        return {frozenset(each.term.split("*")): n for n, each in numbered if has_standard_error(each)}

    @property
    def freedom(self) -> float:
        """The rows that the fit leaves to spare."""
        return self.stored.final.stored.degrees_of_freedom or 0

    @property
    def squares(self) -> float:
        """The weighted sum of its squared residuals."""
        return (self.stored.final.stored.residual_variance or 0) * self.freedom

    def lies_within(self, other: "Candidate") -> bool:
        """Whether the other has all its terms and more, and was fitted to the same rows on the same scale."""
        own, others = self.stored, other.stored
        is_alike = own.study is others.study and own.learner.response == others.learner.response
        return is_alike and self.terms.keys() < other.terms.keys()


def nested_tests(candidates: Sequence[Candidate]) -> list[NestedTest]:
    """An F test for each pair of which one lies within the other."""
    linear = [each for each in candidates if each.stored.final.description.sensitivity and 0 < each.squares < np.inf]
    linear = [each for each in linear if not each.stored.learner.response.link]  # those have no sums of squares
    return [_f_test(smaller, larger) for smaller, larger in permutations(linear, 2) if smaller.lies_within(larger)]


def _f_test(smaller: Candidate, larger: Candidate) -> NestedTest:
    added = [place for term, place in larger.terms.items() if term not in smaller.terms]
    f = max(smaller.squares - larger.squares, 0) / len(added) / (larger.squares / larger.freedom)
    return NestedTest(
        smaller=smaller.name,
        larger=larger.name,
        f=f,
        p=float(scipy.special.fdtrc(len(added), larger.freedom, f)),
        degrees_of_freedom=(len(added), round(larger.freedom)),
        wald_p=_wald_p(larger.inference, added),
    )


def _wald_p(inference: Inference, added: list[int]) -> float | None:
    """Tests by robust or clustered errors that the added coefficients are all 0. Few groups can test only a few."""
    tested = [inference.coefficients[place] for place in added]
    values, errors = np.array([(each.value, each.standard_error) for each in tested], float).T
    if inference.factor is None or len(added) > inference.degrees_of_freedom or not errors.all():
        return None
    solution, _, rank, _ = np.linalg.lstsq(inference.factor[added] / errors[:, None], values / errors)
    if rank < len(added):
        return None
    f = solution @ solution / len(added)  # the shortest u with Fu = b has uᵀu = bᵀ(FFᵀ)⁻¹b
    return float(scipy.special.fdtrc(len(added), inference.degrees_of_freedom, f))
