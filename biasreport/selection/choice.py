"""Which search an experiment stands for: that of its own family, or a step of a ladder."""

from biasreport.errors import InputError
from biasreport.models.learner import Learner
from biasreport.models.response import LINKS
from biasreport.selection.ladder import Ladder, climb_ladder
from biasreport.selection.rule import simplest_tied
from biasreport.selection.significance import with_significant_degree, with_testable_degrees
from biasreport.selection.steps import mean
from biasreport.spec.experiment import Settings
from biasreport.spec.time import TimeKeys
from biasreport.validation.search import Search, check_search, search
from biasreport.validation.study import Study

AUTO = Settings()
KEYS_OF_A_LADDER = ("features", "log", "link", "min_level_rows", *TimeKeys.model_fields)


def learners_for(study: Study, settings: Settings) -> list[Learner]:
    """One for each choice of the target's logarithm, or none for a ladder's model. Refuses what cannot be run."""
    if settings.climbs_the_ladder:
        if not study.splits.validates and not settings.tests_degrees:
            problem = "without validation rows nothing can choose a model"
            raise InputError(f"{problem}. Give one `degree` and `lambda`, or set `split.validation`", ("model",))
        study.learner(mean(study, settings))
        return []
    if not study.splits.validates and len(settings.target_logs) > 1:
        raise InputError("without validation rows nothing can choose. Write true or false", ("log_target",))
    has_a_logarithm = study.target.lowest > 0 and settings.link not in LINKS
    choices = [each for each in settings.target_logs if has_a_logarithm or not each]
    learners = [study.learner(settings.changed(log_target=each)) for each in choices]
    if settings.tests_degrees:
        learners = [study.learner(with_testable_degrees(each)) for each in learners]
    check_search(study.splits, learners[0])
    return learners


def search_own(study: Study, learners: list[Learner]) -> Search:
    """The target's logarithm is taken only if it gains."""
    searches = [search(study, learner) for learner in learners]
    if learners[0].settings.tests_degrees:
        searches = [with_significant_degree(each) for each in searches]
    return simplest_tied(searches)


class Ladders:
    """Climbs each ladder once. All experiments share one, but an `auto` with columns of its own also has its own."""

    def __init__(self, study: Study, *, is_a_choice: bool) -> None:
        """`is_a_choice` says that some experiment takes its model from a ladder."""
        self._study, self._is_a_choice = study, is_a_choice
        self._climbed: dict[Settings, Ladder] = {}

    def of(self, settings: Settings = AUTO) -> Ladder:
        """Gives the ladder on the features, logarithms and time of these settings, or the one that all share."""
        settings = self._study.auto if settings is AUTO else settings
        base = AUTO.changed(**{key: getattr(settings, key) for key in KEYS_OF_A_LADDER})
        base = base.changed(log_target=settings.log_target if isinstance(settings.log_target, bool) else "auto")
        if base not in self._climbed:
            self._climbed[base] = climb_ladder(self._study, base, is_a_choice=self._is_a_choice)
        return self._climbed[base]

    def adviser_of(self, settings: Settings) -> Ladder:
        """The ladder for an experiment's next step. It keeps any column that only the experiment brings in.

        Without that column, other rows might be dropped or kept together, and the step would miss its cost.
        """
        features = self._study.features
        if set(settings.named_features) <= set(features.defaults):
            return self.of()
        usual = [name for name in features.defaults if name not in features.many_levels]
        return self.of(self._study.auto.changed(features=tuple(dict.fromkeys([*settings.named_features, *usual]))))

    def choice_for(self, settings: Settings) -> Search:
        """The step that an experiment names, or that the rule of selection takes for `auto`."""
        ladder = self.of(settings)
        found = ladder.searches[ladder.chosen if settings.is_auto else settings.model]
        if settings.select == "one_se":
            return found.selecting(found.grid.simplest_within(found.grid.best.known_error))
        return found
