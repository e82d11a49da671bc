"""Yes/no targets and counts, through the public interface. The outside truth is scikit-learn, and R's glm."""

from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.metrics import log_loss, roc_auc_score
from workbench import table, write_spec

import biasreport
from biasreport.data.rows.rows import Rows
from biasreport.data.split.order import FreeRows, StratifiedOrder
from biasreport.errors import InputError
from biasreport.models.polynomial.newton import ElasticPenalty, Likelihood, RidgePenalty
from biasreport.models.response import LINKS
from biasreport.report.charts.outcomes import percent

RANDOM = np.random.default_rng(0)
A, B = RANDOM.normal(size=(2, 300))
EVENT = RANDOM.random(300) < expit(-0.8 + 1.5 * A - B)
COUNT = RANDOM.poisson(np.exp(-0.3 + 0.8 * A - 0.5 * B))
WEIGHT = RANDOM.uniform(0.5, 2, 300)
SCALED = np.array([(x - x[:200].mean()) / x[:200].std(ddof=1) for x in (A, B)]).T
WHOLE = {"validation": "none", "test": "none"}
GIVEN = {"validation": {"column": "part", "equals": "held"}, "test": "none"}
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def run(y, split=WHOLE, dataset=(), columns=None, **experiment):
    columns = columns or {"a": A, "b": B}
    if split is GIVEN:
        columns = columns | {"part": np.where(np.arange(300) < 200, "train", "held")}
    keys = experiment if "model" in experiment else {"degree": 1, "lambda": experiment.pop("penalty", 0), **experiment}
    spec = {"dataset": {"target": "y", **dict(dataset)}, "split": split, "experiments": [{"name": "e", **keys}]}
    return biasreport.run(spec, data=columns | {"y": y})


def codes(results):
    return {each.code for each in [*results.findings, *results.best.findings]}


def predicted(results, **columns):
    answers = results.predict(columns)
    return np.array([np.asarray(answers[name]) for name in ("prediction", "lower", "upper")])


def test_poisson_regression_is_r_s():
    """Dobson's (1990) trial, which is the example in R's help for glm."""
    columns = {"outcome": np.tile(["1", "2", "3"], 3), "treatment": np.repeat(["1", "2", "3"], 3)}
    counts = [18, 17, 15, 20, 10, 20, 25, 13, 12]
    selected = run(counts, dataset={"categorical": list(columns)}, columns=columns, link="log").best.selected
    assert [each.value for each in selected.coefficients] == approx([3.0445, -0.4543, -0.2930, 0, 0], abs=1e-4)
    assert [each.standard_error for each in selected.coefficients] == approx(
        [0.1709, 0.2022, 0.1927, 0.2, 0.2], abs=1e-4
    )
    assert (selected.aic, selected.coefficients[1].p) == approx((56.761, 0.0246), abs=1e-3)


def test_a_two_by_two_table_gives_woolf_s_standard_error():
    cells = [30, 10, 15, 25]
    selected = run(np.repeat([0, 1, 0, 1], cells), columns={"x": np.repeat([0, 0, 1, 1], cells)}).best.selected
    slope = selected.coefficients[1]
    assert (slope.value, slope.standard_error) == approx(
        (np.log(30 * 25 / (10 * 15)), np.sqrt(np.sum(1 / np.array(cells))))
    )


def test_overdispersed_counts_get_wider_standard_errors():
    plain, scaled = (run(times * COUNT, link="log").best.selected.coefficients[1] for times in (1, 9))
    assert scaled.value == approx(plain.value) and scaled.standard_error == approx(plain.standard_error, rel=0.1)


@pytest.mark.parametrize("optimizer", ["exact", "gd", "tnc", "lbfgs", "bfgs", "cg"])
def test_a_penalised_weighted_fit_is_scikit_learn_s(short_ladder, optimizer):
    weight = WEIGHT[:200] / WEIGHT[:200].mean()
    keys = {"dataset": {"weights": "w"}, "columns": {"a": A, "b": B, "w": WEIGHT}, "optimizer": optimizer}
    logistic = LogisticRegression(C=1 / 20, tol=1e-12).fit(SCALED[:200], EVENT[:200], weight)
    results = run(EVENT, GIVEN, penalty=20, **keys)
    assert results.best.selected.theta == approx([*logistic.intercept_, *logistic.coef_[0]], rel=1e-4)
    assert "not_converged" not in codes(results)
    poisson = PoissonRegressor(alpha=20 / 200, tol=1e-12).fit(SCALED[:200], COUNT[:200], weight)
    theta = run(COUNT, GIVEN, penalty=20, link="log", **keys).best.selected.theta
    assert theta == approx([poisson.intercept_, *poisson.coef_], rel=1e-3)


def test_the_course_s_cost_and_gradient_at_the_start():
    start = run(EVENT, GIVEN, penalty=3, optimizer="gd").best.selected.start
    errors = 0.5 - EVENT[:200]
    assert (start.objective, *start.gradient) == approx((np.log(2), errors.mean(), *(errors @ SCALED[:200] / 200)))


@pytest.mark.parametrize("penalty", [5, 40])
def test_the_lasso_meets_its_conditions_for_a_minimum(short_ladder, penalty):
    theta = np.array(run(EVENT, GIVEN, penalty=penalty, l1_ratio=1).best.selected.theta)
    errors = EVENT[:200] - expit(theta[0] + SCALED[:200] @ theta[1:])
    pulls, is_in = errors @ SCALED[:200], theta[1:] != 0
    assert errors.sum() == approx(0, abs=1e-4) and is_in.tolist() == [True, penalty == 5]
    assert pulls[is_in] == approx(penalty * np.sign(theta[1:][is_in]), rel=1e-4) and all(abs(pulls[~is_in]) < penalty)


def test_the_scores_and_counts_are_those_of_the_held_out_rows():
    results = run(EVENT, GIVEN)
    selected, cuts = results.best.selected, results.best.classification.thresholds
    chances, y = predicted(results, a=A[200:], b=B[200:])[0], EVENT[200:]
    scores = (selected.validation_cost, selected.validation_log_loss, selected.validation_auc)
    assert scores == approx((np.mean((chances - y) ** 2) / 2, log_loss(y, chances), roc_auc_score(y, chances)))
    assert cuts.events_called == [np.sum(chances[y] >= each) for each in cuts.probabilities]
    bins = results.best.classification.reliability
    assert min(bins.rows) >= 20 and np.dot(bins.rows, bins.observed) == approx(y.sum())


def test_the_boundary_is_where_the_odds_are_even():
    results = run(EVENT, degree=2)
    line = results.best.classification.boundary
    a, b = np.array([line.x, line.y], float)[:, np.isfinite(np.array(line.x, float))]
    assert len(a) > 30 and predicted(results, a=a, b=b)[0] == approx(0.5, abs=0.005)


@pytest.mark.parametrize(
    ("no", "yes", "given", "event"),
    [
        (0, 1, None, "1"),
        ("No", "YES", None, "YES"),
        ("n", "y", None, "y"),
        ("stayed", "left", None, "left"),
        (2, 1, 1, "1"),
        ("TRUE", "FALSE", "false", "false"),
    ],
)
def test_the_event(no, yes, given, event):
    table("outcomes.csv", a=A, y=np.where(EVENT, yes, no))
    spec = {"dataset": {"path": "outcomes.csv", "target": "y", "event": given}, "split": WHOLE}
    results = biasreport.run(spec | {"experiments": [{"name": "e", "degree": 1, "lambda": 0}]})
    assert results.dataset.event.lower() == event.lower() and results.dataset.event_share == approx(EVENT.mean())


def test_yes_is_the_event_even_where_it_is_common():
    assert run(np.where(EVENT, "no", "yes")).dataset.event == "yes"


@pytest.mark.parametrize(
    ("y", "keys", "message"),
    [
        (np.resize(["low", "mid", "high"], 300), {}, "two are allowed"),
        (np.resize(["no"], 300), {}, "two are allowed"),
        (np.where(EVENT, "yes", "no"), {"dataset": {"event": "ja"}}, "has no value 'ja'"),
        (EVENT, {"model": "gaussian_process", "lambda": 1}, "cannot take the logit link"),
        (A, {"link": "log"}, "never negative"),
        (COUNT, {"link": "logit"}, "between 0 and 1"),
    ],
)
def test_refusals(y, keys, message):
    with pytest.raises(InputError, match=message):
        run(y, **keys)


def test_the_identity_link_keeps_zeros_and_ones_as_amounts():
    results = run(EVENT.astype(int), link="identity")
    slopes = np.linalg.lstsq(np.column_stack([A * 0 + 1, A, B]), EVENT)[0]
    assert results.dataset.event is None and [each.value for each in results.best.selected.coefficients] == approx(
        slopes
    )


@pytest.mark.parametrize("events", [1, 7, 50, 99])
def test_any_run_of_a_stratified_order_has_the_event_s_share(events):
    y = np.random.default_rng(events).permutation(np.arange(100) < events).astype(float)
    rows, order = Rows(y[None], y, y * 0), StratifiedOrder(100, 0, events)
    later = order.ranks(rows.take(slice(40, None)), FreeRows(40, int(y[:40].sum())))
    ranks = np.append(order.ranks(rows.take(slice(40)), FreeRows()), later)
    assert sorted(ranks) == list(range(100)) and (order.identities()[ranks] % 2 == y).all()
    assert np.abs(np.cumsum(y[np.argsort(ranks)]) - np.arange(1, 101) * events / 100).max() <= 1


def test_every_repeat_s_folds_keep_the_event_s_share():
    results = run(
        np.arange(100) % 10 == 0, {"validation": {"folds": 5, "repeats": 3}}, columns={"a": A[:100]}, degree=0
    )
    assert results.best.selected.validation_se == approx(0, abs=1e-9)


@pytest.mark.parametrize("events", [1, 3])
def test_a_rare_event_gives_probabilities_and_no_verdict(events):
    results = run(np.arange(300) < events, {}, model="auto")
    prediction = predicted(results, a=A, b=B)[0]
    assert results.best.verdict == "unclear" and 0 < prediction.min() <= prediction.mean() < 0.02


def test_separation_is_named_and_a_penalty_cures_it():
    assert codes(run(A > 0)) == {"separation"} and codes(run(A > 0, penalty=1)) <= {"residual_pattern"}
    assert run(A > 0).best.selected.standard_errors is None


@pytest.mark.parametrize("model", ["spline", "trees"])
def test_a_ring_is_found_and_a_line_misses_it(model):
    rng = np.random.default_rng(1)
    a, b = rng.normal(size=(2, 1000))
    chance = expit(3 - 2 * (a**2 + b**2))
    results = run(
        rng.random(1000) < chance, {"validation": 0.25, "test": "none"}, columns={"a": a, "b": b}, model=model
    )
    prediction, lower, upper = predicted(results, a=a, b=b)
    assert np.sqrt(np.mean((prediction - chance) ** 2)) < 0.11 and ((lower >= 0) & (lower < upper) & (upper <= 1)).all()
    assert not codes(results) & {"uneven_noise", "outlier"} and results.best.decomposition


def test_a_probability_s_interval_keeps_its_rate():
    covered = []
    for seed in range(25):
        results = run(np.random.default_rng(seed).random(300) < expit(A - 1), columns={"a": A})
        _, lower, upper = predicted(results, a=[-1.0, 0, 1, 2])
        covered.append((lower < expit([-2, -1, 0, 1])) & (expit([-2, -1, 0, 1]) < upper))
    assert 0.9 <= np.mean(covered) <= 0.99


def test_counts_get_the_log_link_intervals_that_cover_and_no_false_alarm():
    results = run(COUNT, {}, model="auto")
    prediction, lower, upper = predicted(results, a=np.tile(A, 9), b=np.tile(B, 9))
    fresh = np.random.default_rng(1).poisson(np.tile(np.exp(-0.3 + 0.8 * A - 0.5 * B), 9))
    assert results.best.model.transform.link == "log" and prediction.min() > 0 == lower.min() and not codes(results)
    assert (
        np.mean((lower <= fresh) & (fresh <= upper)) > 0.93 and predicted(results, a=[9.0], b=[-9.0])[0] <= COUNT.max()
    )


def test_a_straight_count_stays_a_line_and_stops_at_zero():
    x = np.arange(40.0)
    results = run(2 * x, {}, columns={"x": x}, model="auto")
    assert results.best.selected.degree == 1 and predicted(results, x=[-5.0, 50])[0] == approx([0, 100])


def test_a_simulated_classifier_has_the_noise_of_its_probability():
    simulate = {"truth": "0.2 + 0 * x", "outcome": "yes_no", "rows": 200}
    results = biasreport.run(
        {"dataset": {"simulate": simulate}, "experiments": [{"name": "e", "degree": 0, "lambda": 0}]}
    )
    (true,) = results.best.true_decomposition
    assert (true.noise, true.variance) == approx((0.2 * 0.8 / 2, 0.2 * 0.8 / 200 / 2), rel=0.2) and true.bias2 < 1e-5


def test_checks_and_the_page(cli):
    table("data.csv", a=A, b=B, y=np.where(EVENT, "left", "stayed"))
    write_spec(degree=1, checks=[{"metric": "validation_auc", "min": 0.99}])
    assert "probability that y is left" in " ".join(cli("run", "spec.yaml", code=1).out.split())
    page = Path("output/spec/report.md").read_text()
    assert all(words in page for words in ("Log loss", "False alarms", "dds ratio", "auc is 0."))


@pytest.fixture
def doses():
    dose = np.tile(np.linspace(-3, 3, 60), 2)
    is_dead = np.random.default_rng(0).random(120) < 1 / (1 + np.exp(-2 * dose - np.repeat([-3, 3], 60)))
    return {"dose": dose, "strain": np.repeat(["a", "b"], 60), "fate": np.where(is_dead, "dead", "alive")}


def test_a_formula_of_a_probability_gets_an_interval_of_that_probability(doses):
    line = {"name": "e", "formula": "a + b * dose", "parameters": {"a": 0, "b": 0}}
    results = biasreport.run({"dataset": {"target": "fate", "event": "dead"}, "experiments": [line]}, data=doses)
    answers = results.predict({"dose": [0, 20]})
    assert 0.1 < answers["upper"][0] - answers["lower"][0] < 0.25
    assert answers["prediction"][1] == answers["upper"][1] == 1
    assert "uneven_noise" not in [each.code for each in results.best.findings]


def test_parts_cannot_predict_opposite_events(doses):
    spec = {"by": "strain", "dataset": {"target": "fate"}, "defaults": {"degree": 1, "lambda": 1}}
    with pytest.raises(biasreport.InputError, match="is dead in one part, and alive in another"):
        biasreport.run(spec, data=doses)


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_a_path_shares_its_summaries_of_the_rows_and_fits_each_lambda_as_if_alone(monkeypatch, l1_ratio):
    rng = np.random.default_rng(0)
    design = np.vstack([np.ones(2000), rng.normal(size=(4, 2000))])
    likelihood = Likelihood(LINKS["logit"], design, 1.0 * (design[1] > rng.logistic(size=2000)), np.ones(2000))
    lambdas = np.geomspace(1e-5, 1e-2, 12)
    penalties = [ElasticPenalty(each, 1) if l1_ratio else RidgePenalty(np.full(5, each)) for each in lambdas]
    alone = [likelihood.optima([each], np.zeros(5))[0].coefficients for each in penalties]

    kind, summaries = type(penalties[0]), []
    summary_of = kind.summary_of
    monkeypatch.setattr(kind, "summary_of", lambda *given: summaries.append(1) or summary_of(*given))
    together = [each.coefficients for each in likelihood.optima(penalties, np.zeros(5))]
    assert np.array(together) == approx(np.array(alone), abs=1e-6)
    assert len(summaries) < len(lambdas)


def test_auto_does_not_warn_of_an_unpenalised_fit_that_nobody_asked_for():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 3000))
    data = {"a": a, "b": b, "total": a + b, "y": rng.random(3000) < expit(a - b)}
    best = biasreport.run({"dataset": {"target": "y"}}, data=data).best
    assert (best.selected.degree, best.findings) == (1, [])


@pytest.mark.parametrize("log_odds", [-6.5, 0, 6.5])
def test_the_thresholds_trace_a_curve_whose_area_is_the_auc_however_rare_an_outcome(short_ladder, log_odds):
    rng = np.random.default_rng(0)
    x = rng.normal(size=25_000)
    spec = {"dataset": {"target": "y"}, "split": {"test": "none"}, "experiments": [{"name": "e", "degree": 1}]}
    results = biasreport.run(spec, data={"x": x, "y": rng.random(25_000) < expit(log_odds + 1.2 * x)})
    cuts = results.best.classification.thresholds
    caught = np.array([cuts.events, *cuts.events_called, 0]) / cuts.events
    false_alarms = np.array([cuts.others, *cuts.others_called, 0]) / cuts.others
    assert -np.trapezoid(caught, false_alarms) == approx(results.best.selected.validation_auc, abs=0.02)
    assert len({percent(each) for each in cuts.probabilities}) == len(cuts.probabilities)


def test_shares_get_the_errors_of_their_trials_and_intervals_for_a_new_share():
    trials = RANDOM.integers(50, 200, 300)
    share = np.random.default_rng(1).binomial(trials, expit(A)) / trials
    results = run(share, None, {"weights": "n", "features": ["a"]}, {"a": A, "n": trials}, link="logit")
    design, fitted = np.array([np.ones(300), A]), expit(A)
    binomial = np.sqrt(np.linalg.inv(design * trials * fitted * (1 - fitted) @ design.T).diagonal())
    assert [each.standard_error for each in results.best.selected.coefficients] == approx(binomial, rel=0.1)
    split = results.best.decomposition[0]
    assert split.variance + split.bias2_plus_noise == approx(results.best.selected.validation_cost, rel=0.1)
    new, bounds = np.random.default_rng(2).binomial(trials, fitted) / trials, results.predict({"a": A, "n": trials})
    assert np.mean((bounds["lower"] <= new) & (new <= bounds["upper"])) == approx(0.95, abs=0.03)


def test_weights_that_undo_a_sampling_count_in_every_share():
    rng = np.random.default_rng(0)
    a = rng.normal(size=12_000)
    event = rng.random(12_000) < expit(-2 + a)
    kept = event | (np.arange(12_000) % 5 == 0)
    columns = {"a": a[kept], "w": np.where(event, 1, 5)[kept]}
    results = run(event[kept], None, {"weights": "w"}, columns)
    bins, cuts = results.best.classification.reliability, results.best.classification.thresholds
    assert results.dataset.event_share == approx(event.mean(), abs=0.002)
    assert cuts.events / (cuts.events + cuts.others) == approx(event.mean(), abs=0.002)
    given = np.array(bins.predicted)
    assert (np.abs(bins.observed - given) < 3 * np.sqrt(given * (1 - given) / bins.effective_rows)).all()
    assert (np.array(bins.effective_rows) < bins.rows).all()


@pytest.mark.parametrize("link", ["log", "logit"])
def test_trees_under_a_link_use_levels_of_twenty_rows(link):
    rng = np.random.default_rng(0)
    level = np.arange(2000) % 100
    effect = rng.normal(0, 1.5, 100)[level]
    y = rng.poisson(np.exp(effect)) if link == "log" else rng.random(2000) < expit(effect)
    columns = {"shop": [f"s{n}" for n in level]}
    results = run(y, columns=columns, model="trees", leaves=32, rounds=70, link=link, features=["shop"])
    assert np.corrcoef(np.log(results.predict(columns)["prediction"]), effect)[0, 1] > 0.7


def test_equal_probabilities_leave_no_pattern_by_their_rounding():
    kind = np.where(np.arange(300) % 2, "p", "q")
    assert "residual_pattern" not in codes(run(np.arange(300) < 25, None, columns={"kind": kind}, degree=0))


def test_auto_predicts_no_negative_amount_where_its_line_would():
    x = np.linspace(0, 10, 60)
    amounts = np.maximum(x - 1 + np.random.default_rng(0).normal(0, 1, 60), 0.01)
    assert (
        run(amounts, None, columns={"x": x}, model="auto", log_target=False).predict({"x": [0]})["prediction"][0] == 0
    )
    assert (
        run(amounts + 5, None, columns={"x": x}, model="auto", log_target=False).predict({"x": [-9]})["prediction"][0]
        < 0
    )


def test_test_rows_without_an_event_keep_their_probabilities():
    results = run(EVENT & (np.arange(300) < 240), {"shuffle": False, "test": 0.2})
    assert results.best.selected.test_log_loss < 1 and sum(results.best.classification.reliability.rows) == 300


def test_light_events_are_not_rounded_out_of_the_roc_curve():
    cuts = run(EVENT, None, {"weights": "w"}, {"a": A, "w": np.where(EVENT, 1, 1000)}).best.classification.thresholds
    assert 0 < cuts.events < 1 and len(set(cuts.events_called)) > 3
