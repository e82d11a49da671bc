"""Which search an experiment stands for: that of its own family, or a step of a ladder."""

from biasreport.errors import InputError
from biasreport.models.learner import Learner
from biasreport.selection.candidates import Candidates
from biasreport.selection.ladder import LOGS_MUST_GAIN, Ladder, climb
from biasreport.spec.experiment import Settings
from biasreport.validation.search import Search, check_search, search
from biasreport.validation.standards import with_significant_degree, with_testable_degrees
from biasreport.validation.study import Study

AUTO = Settings()


def learners_for(study: Study, settings: Settings) -> list[Learner]:
    """One for each choice of the target's logarithm, and none for `auto`. Refuses what cannot be run."""
    if settings.model == "auto":
        if study.splits.method == "none":
            problem = "without validation rows nothing can choose a model"
            raise InputError(f"{problem}. Give one `degree` and `lambda`, or set `split.validation`", ("model",))
        study.learner(Candidates.of(study, settings).mean())
        return []
    if study.splits.method == "none" and len(settings.target_logs) > 1:
        raise InputError("without validation rows nothing can choose. Write true or false", ("log_target",))
    choices = [each for each in settings.target_logs if not each or study.target.lowest > 0]
    learners = [study.learner(settings.changed(log_target=each)) for each in choices]
    if settings.select == "significance":
        learners = [study.learner(with_testable_degrees(each)) for each in learners]
    check_search(study.splits, learners[0])
    return learners


def search_own(study: Study, learners: list[Learner]) -> Search:
    """The target's logarithm is taken only if it gains."""
    searches = [search(study, learner) for learner in learners]
    if learners[0].settings.select == "significance":
        searches = [with_significant_degree(each) for each in searches]
    plain, *logged = searches
    return next((each for each in logged if each.cost < (1 - LOGS_MUST_GAIN) * plain.cost), plain)


class Ladders:
    """Climbs each ladder once. All experiments share one, but an `auto` with columns of its own also has its own."""

    def __init__(self, study: Study, thorough: bool) -> None:
        self._study, self._thorough = study, thorough
        self._climbed: dict[Settings, Ladder] = {}

    def of(self, settings: Settings = AUTO) -> Ladder:
        """On the features and logarithms of these settings."""
        log_target = settings.log_target if isinstance(settings.log_target, bool) else "auto"
        base = AUTO.changed(
            features=settings.features, log=settings.log, log_target=log_target, min_level_rows=settings.min_level_rows
        )
        if base not in self._climbed:
            self._climbed[base] = climb(self._study, base, self._thorough)
        return self._climbed[base]

    def adviser_of(self, settings: Settings) -> Ladder:
        """The ladder for an experiment's next step. It keeps any column that only the experiment brings in.

        Without that column, other rows might be dropped or kept together, and the step would miss its cost.
        """
        features = self._study.features
        if set(settings.named_features) <= set(features.defaults):
            return self.of()
        usual = [name for name in features.defaults if name not in features.many_levels]
        return self.of(AUTO.changed(features=tuple(dict.fromkeys([*settings.named_features, *usual]))))

    def choice_for(self, settings: Settings) -> Search:
        """What `model: auto` selects."""
        ladder = self.of(settings)
        found = ladder.searches[ladder.chosen]
        if settings.select == "one_se":
            return found.selecting(found.grid.simplest_within(found.grid.best.known_error))
        return found
