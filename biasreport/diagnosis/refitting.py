"""The measurements that take refits. They need only the finished search, so they go on beside the rest."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

from biasreport.diagnosis.curves.learning import learning_curve
from biasreport.diagnosis.importance import importance
from biasreport.diagnosis.more_rows import more_rows
from biasreport.results import CurvePoint, Importance, MoreRows
from biasreport.selection.checked_spec import ChosenSearch
from biasreport.validation.study import Study


@dataclass(frozen=True)
class Refitting:
    """One experiment's measurements under way. Calling one waits for it."""

    learning_curve: Callable[[], list[CurvePoint]]
    importance: Callable[[], list[Importance]] = list
    more_rows: Callable[[], MoreRows | None] = lambda: None

    @classmethod
    def start(cls, study: Study, selection: ChosenSearch, *, is_drawn: bool) -> Self:
        """Without validation rows there is only a learning curve."""
        found, order = selection.found, selection.asked.learning_curve.order
        curve = partial(learning_curve, study, found, order, is_drawn=is_drawn)
        begin = partial(study.meanwhile, found.learner, found.selected.setting)
        if not study.splits.validates:
            return cls(begin(curve))
        return cls(
            importance=begin(partial(importance, study, found)),
            more_rows=begin(partial(more_rows, study, found, selection.best)),
            learning_curve=begin(curve),
        )
