"""Calibration against DIN 32645's worked example, and against the textbook formulas written out with NumPy."""

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, stats

import biasreport
from biasreport import InputError
from biasreport.report.words import model_phrase

# The worked example of DIN 32645: carbon in water, and peak areas.
CARBON = {"x": np.linspace(0.05, 0.5, 10), "y": [3060, 3522, 3707, 4280, 5058, 5510, 5703, 6205, 7156, 7178]}
DECADES = np.array([1.0, 2, 5, 10, 20, 50, 100, 200])


def calibrate(table, dataset=(), experiment=(), overrides=(), **keys):
    spec = {"dataset": {"target": "y", **dict(dataset)}, "calibration": True} | keys
    return biasreport.run(spec | {"experiments": [{"name": "e", **dict(experiment)}]}, data=table, overrides=overrides)


def standards(x, curve=lambda x: 3 + 2 * x, noise=lambda x: 0.1, replicates=3, seed=0):
    x = np.repeat(np.asarray(x, float), replicates)
    return {"x": x, "y": curve(x) + noise(x) * np.random.default_rng(seed).normal(size=len(x))}


def limits(results):
    found = results.best.calibration
    return [found.decision_limit, found.detection_limit, found.quantification_limit]


def codes(results):
    return {finding.code for finding in [*results.findings, *results.best.findings]}


def test_the_limits_of_din_32645():
    results = calibrate(CARBON, calibration={"alpha": 0.01})
    assert limits(results) == approx([0.070, 0.140, 0.212], abs=5e-4)
    assert results.best.verdict == "good_fit" and results.best.next_step is None and not codes(results)


def test_a_weighted_parabola_against_the_formulas():
    table = standards(range(8), lambda x: 1 + 5 * x - 0.2 * x**2, lambda x: 0.02 * (x + 1))
    x, y = table.values()
    weight, design = (x + 1) ** -2, np.vander(x, 3, increasing=True)
    inverse = np.linalg.inv(design.T * weight @ design)
    beta = inverse @ (design.T * weight) @ y
    variance = weight @ (y - design @ beta) ** 2 / 21

    def deviation(at):
        powers = at ** np.arange(3)
        return np.sqrt(variance * ((at + 1) ** 2 + powers @ inverse @ powers)) / (beta[1] + 2 * beta[2] * at)

    def margin(at):
        return stats.t.ppf(0.95, 21) * np.sqrt(variance * ((at + 1) ** 2 + inverse[0, 0]))

    results = calibrate(table, {"weights": "1 / (x + 1)^2"})
    found = results.best.calibration
    decision = optimize.brentq(lambda at: beta[1] * at + beta[2] * at**2 - margin(0), 0, 5)
    detection = optimize.brentq(lambda at: beta[1] * at + beta[2] * at**2 - margin(0) - margin(at), 0, 5)
    quantification = optimize.brentq(lambda at: at - 3 * stats.t.ppf(0.975, 21) * deviation(at), 0, 5)
    assert limits(results) == approx([decision, detection, quantification], rel=1e-6)
    assert np.array(found.covariance) == approx(variance * inverse)

    means = y.reshape(8, 3).mean(axis=1)
    scatter = weight @ (y - np.repeat(means, 3)) ** 2
    f = (21 * variance - scatter) / 5 / (scatter / 16)
    assert [found.lack_of_fit.f, found.lack_of_fit.p] == approx([f, stats.f.sf(f, 5, 16)])
    back = [min(np.roots([beta[2], beta[1], beta[0] - mean])) for mean in means]
    assert [each.back_calculated for each in found.standards] == approx(back)
    assert [each.recovery for each in found.standards] == [None, *(approx(back[n] / n) for n in range(1, 8))]

    as_column = calibrate(table | {"w": weight}, {"weights": "w"})
    assert limits(as_column) == approx(limits(results), rel=1e-6)


def test_weights_count_when_a_standard_is_left_out():
    table = standards(DECADES, noise=lambda x: 0.05 * x)
    x, y = table.values()
    errors = np.zeros(len(x))
    for value in DECADES:
        own = x == value
        errors[own] = y[own] - np.polyval(np.polyfit(x[~own], y[~own], 1, w=1 / x[~own]), value)
    best = calibrate(table, {"weights": "1 / x^2"}, {"degree": 1}).best
    assert best.selected.validation_cost == approx(np.average(errors**2, weights=x**-2) / 2)
    assert sum(best.losses.sums) / best.losses.rows == approx(best.selected.validation_cost)


@pytest.mark.parametrize("experiment", [{"log": ["x"]}, {"degree": 0}])
def test_a_curve_that_says_nothing_of_a_blank_has_no_limits(experiment):
    assert limits(calibrate(standards(range(1, 7)), experiment=experiment)) == [None] * 3


def test_weights_that_are_endless_at_0_give_a_blank_the_lowest_standard_s_noise():
    table = standards(range(1, 7))
    results = calibrate(table, {"weights": "1 / x"})
    assert limits(results) == approx(limits(calibrate(table, {"weights": "1 / max(x, 1)"})))
    assert results.best.calibration.noise_floor == 1 and "as noisy as the lowest standard" in str(results)


@pytest.mark.parametrize(
    "curve, x, expected",
    [
        (lambda x: 38 - 1.44 * np.log(x), 10.0 ** np.arange(6), "a straight line (log(x))"),
        (lambda x: 30 * x / (12 + x), DECADES, "a saturation curve"),
        (lambda x: 2 * x**0.7, DECADES, "a power curve"),
        (lambda x: 40 - 25 * np.exp(-x / 30), DECADES, "an exponential curve"),
        (lambda x: 30 - 25 / (1 + (15 / x) ** 1.6), DECADES, "a four-parameter logistic"),
    ],
)
def test_without_a_model_the_standards_get_their_own_curve(curve, x, expected):
    results = calibrate(standards(x, curve, lambda x: 0.05))
    assert model_phrase(results.dataset, results.best) == expected and not codes(results)
    assert results.best.next_step is None


def test_the_chosen_curve_is_the_next_step_of_a_line_and_can_be_written_down():
    table = standards(DECADES, lambda x: 30 * x / (12 + x))
    step = calibrate(table, experiment={"degree": 1}).best.next_step
    followed = calibrate(table, experiment={"degree": 1}, overrides=step.set).best
    assert followed.model.curve == "saturation" and followed.selected.validation_cost == approx(step.validation_cost)


def test_a_significant_curve_that_validates_worse_is_not_taken():
    table = standards([0, 0.1, 0.3, 1, 3, 10, 30, 100], lambda x: 5 + x + 0.3 * x / (8 + x), lambda x: 0.001, 1)
    best, polynomial = calibrate(table).best, calibrate(table, experiment={"degree": [1, 2, 3]}).best
    assert polynomial.selected.degree == 3 and best.selected.validation_cost < polynomial.selected.validation_cost / 4


def test_a_limit_above_every_standard_is_no_good_fit():
    results = calibrate(standards(range(6), noise=lambda x: 3), experiment={"degree": 1})
    assert "limit_out_of_range" in codes(results) and results.best.verdict == "unclear"


@pytest.mark.parametrize("gain, noise", [(1.1, lambda x: 0.2), (1.1, lambda x: 0.02 * x), (1, lambda x: 0.1 * x)])
def test_plates_are_found_by_their_gain_and_not_by_growing_noise(gain, noise):
    table = standards(DECADES, noise=noise, replicates=4)
    plate = np.tile([7, 7, 8, 8], len(DECADES))
    table |= {"y": table["y"] * np.where(plate == 8, gain, 1), "plate": plate, "level": table["x"].astype(str)}
    found = calibrate(table, {"features": ["x"]}, {"degree": 1}).best.findings
    assert [each.set for each in found if each.code == "mixed_runs"] == ([["by=plate"]] if gain > 1 else [])


@pytest.mark.parametrize("spare, experiment", [(1, {}), (np.arange(18), {"formula": "a * x", "parameters": {"a": 1}})])
def test_a_spare_column_changes_nothing(spare, experiment):
    table = standards(range(6))
    plain, wider = (
        calibrate(each, experiment=experiment).best for each in (table, {"spare": np.zeros(18) + spare} | table)
    )
    assert (wider.selected, wider.calibration) == (plain.selected, plain.calibration)


def test_a_standard_s_value_is_never_made_up():
    table = standards(range(6))
    table |= {"x": np.where(np.arange(18) % 3, np.nan, table["x"]), "batch": np.ones(18)}
    results = calibrate(table)
    (dropped,) = (each for each in results.findings if each.code == "rows_dropped")
    assert results.dataset.rows.used == 6 and not dropped.set and "every one of its rows" in dropped.message
    with pytest.raises(InputError, match="would make up"):
        calibrate(table, {"gaps": "fill"})


def test_a_turn_near_0_keeps_its_digits():
    table = standards([0, *DECADES], lambda x: (x - 0.477) ** 2, lambda x: 1e-6)
    assert calibrate(table, experiment={"degree": 2}).best.calibration.turns == approx([0.477])


@pytest.mark.parametrize(
    "curve, degree",
    [(lambda x: x, 1), (lambda x: 9 * x + x**2, 2), (lambda x: 20 * x + x**3, 3)],  # an S has no square
)
@pytest.mark.parametrize("noise", [0, 0.1])
def test_the_highest_significant_degree_is_taken(curve, degree, noise):
    table = standards(range(-3, 4), curve, lambda x: noise)
    assert calibrate(table).best.selected.degree == degree
    assert calibrate(table, split={"validation": "none"}).best.selected.degree == degree


def test_many_readings_of_badly_made_standards_earn_no_degree():
    table = standards(range(6), noise=lambda x: 0.001, replicates=20)
    table["y"] += np.repeat([0.1, -0.1, 0.05, -0.15, 0.1, 0], 20)
    results = calibrate(table)
    assert results.best.selected.degree == 1 and "lack_of_fit" in codes(results)


def test_an_experiments_own_keys_count():
    table = standards(range(8), lambda x: 9 * x + x**2)
    line = calibrate(table, experiment={"degree": 1})
    assert line.best.verdict == "high_bias" and "lack_of_fit" in codes(line)
    step = line.best.next_step
    followed = calibrate(table, experiment={"degree": 1}, overrides=step.set).best.selected
    assert (followed.degree, followed.penalty, followed.validation_cost) == (2, 0, approx(step.validation_cost))
    assert calibrate(table, defaults={"degree": [3, 4]}).best.selected.degree == 3
    assert calibrate(table, experiment={"model": "spline"}).best.calibration.decision_limit > 0


def test_a_next_step_to_a_spline_can_be_followed():
    table = standards(range(30), lambda x: x + 8 * np.tanh(x / 2 - 7), replicates=2)
    step = calibrate(table).best.next_step
    assert step.model == "spline"
    assert calibrate(table, overrides=step.set).best.selected.validation_cost == approx(step.validation_cost)


@pytest.mark.parametrize("count, replicates", [(3, 1), (3, 2), (4, 1), (5, 1)])
def test_few_standards_are_enough(count, replicates):
    results = calibrate(standards(range(count), replicates=replicates))
    assert results.best.selected.degree == 1 and results.best.calibration.decision_limit > 0 and not codes(results)


@pytest.mark.parametrize(
    "x, noise, replicates, weights",
    [
        (DECADES, lambda x: 0.05 * x, 3, "1 / x^2"),
        (DECADES, lambda x: 0.05 * x**0.5, 6, "1 / x"),
        (np.geomspace(1, 200, 25), lambda x: 0.05 * x, 1, "1 / x^2"),
        ([0, *DECADES], lambda x: 0.05 * (x + 1), 3, "1 / (x + 1)^2"),
        (DECADES, lambda x: 0.05, 3, None),
    ],
)
def test_weights_are_offered_and_settle_the_finding(x, noise, replicates, weights):
    table = standards(x, noise=noise, replicates=replicates)
    results = calibrate(table)
    assert results.best.calibration.better_weights == weights
    assert codes(results) == ({"uneven_noise"} if weights else set())
    assert not codes(calibrate(table, {"weights": weights}))


def test_the_offered_weights_follow_a_floor_in_the_noise():
    table = standards(DECADES, noise=lambda x: 0.01 * (x + 10), replicates=30)
    offer = calibrate(table, experiment={"degree": 1}).best.calibration.better_weights
    assert offer in [f"1 / (x + {shift})^2" for shift in (7, 10, 15)]


def test_one_wild_reading_is_no_growing_noise():
    table = standards(DECADES)
    table["y"][-1] += 30
    assert codes(calibrate(table, experiment={"degree": 1})) == {"outlier"}


def test_offered_weights_name_any_column():
    x, y = standards(DECADES, noise=lambda x: 0.05 * x).values()
    table = {"c (µg/L)": x, "y": y}
    weights = calibrate(table).best.calibration.better_weights
    assert calibrate(table, {"weights": weights}).best.calibration.better_weights is None


def test_a_curve_that_turns():
    table = standards(range(11), lambda x: x * (16 - x), lambda x: 0.001)
    assert not calibrate(table).best.calibration.turns
    results = calibrate(table, experiment={"degree": 2})
    assert results.best.calibration.turns == approx([8]) and "not_monotonic" in codes(results)
    unanswered = [each.value for each in results.best.calibration.standards if each.back_calculated is None]
    assert {7, 8, 9} <= set(unanswered) <= {6, 7, 8, 9, 10}


def test_private_results_list_no_standard():
    table = standards([0, 1.2345, 2.3456, 5.4321, 10.987, 54.321], noise=lambda x: 0.05 * (x + 1))
    results = calibrate(table, report={"points": False})
    assert not results.best.calibration.standards and results.best.calibration.decision_limit > 0
    assert not any(str(value) in results.model_dump_json() for value in table["x"][3:])


def test_standards_may_be_values_of_the_target():
    known, read = standards(range(1, 8)).values()
    found = calibrate({"x": read, "y": known}).best.calibration
    assert found.target_is_known and found.decision_limit is None and found.lack_of_fit is None
    assert [each.back_calculated for each in found.standards] == approx(range(1, 8), abs=0.1)


def test_replicates_test_the_fit_without_the_key_too():
    table = standards(range(8), lambda x: x**2)
    results = calibrate(table, experiment={"degree": 1}, calibration=False)
    assert "lack_of_fit" in codes(results) and results.best.calibration is None


@pytest.mark.parametrize(
    "columns, keys, said",
    [
        ({"z": np.arange(10) % 3}, {}, r"one numeric feature, and this has x \(a number\), z"),
        ({}, {"experiment": {"model": "trees"}}, "cannot be read backwards"),
        ({}, {"calibration": {"alpha": 5}}, "alpha"),
        ({}, {"calibration": {"samples": "none.csv"}}, "calibration.samples.path: there is no file"),
        ({}, {"calibration": {"samples": "data.csv"}, "report": {"points": False}}, "single rows"),
        ({}, {"calibration": False, "experiment": {"model": "auto", "select": "significance"}}, "calibration's curve"),
        ({}, {"calibration": 0.05}, "calibration: true"),
        ({}, {"experiment": {"model": "spline", "select": "significance"}}, "polynomial's degree"),
    ],
)
def test_refusals(columns, keys, said):
    with pytest.raises(InputError, match=said):
        calibrate(CARBON | columns, **keys)


def test_a_stiff_curve_underfits_although_its_end_standard_is_missed_widely():
    table = standards([0.02, 0.06, 0.11, 0.22, 0.56, 1.1], lambda x: 210 * x / (0.06 + x), lambda x: 5, replicates=2)
    assert calibrate(table, experiment={"degree": 1}).best.verdict == "high_bias"


@pytest.mark.parametrize(
    "line, is_on", [("calibration:", True), ("calibration: {}", True), ("calibration: null", False)]
)
def test_the_key_alone_is_enough(tmp_path, line, is_on):
    (tmp_path / "spec.yaml").write_text(f"dataset: {{path: data.csv, target: y}}\n{line}\n")
    assert (biasreport.run(tmp_path / "spec.yaml", data=CARBON).best.calibration is not None) == is_on


def test_whole_readings_with_a_blank_of_0_are_no_counts():
    table = standards([0, 1, 2, 5, 10, 20], lambda x: 10 * x - 3, lambda x: 1)
    results = calibrate(table | {"y": table["y"].round().clip(0)})
    assert results.predict({"x": [-1]})["prediction"][0] < 0


def test_a_blank_of_0_brings_no_link_onto_the_ladder():
    wavy = standards(range(20), lambda x: x**3 * (1 + np.sin(x / 2) / 3), lambda x: x**3 / 100)
    results = calibrate(wavy, experiment={"degree": 1})
    assert results.best.next_step.model == "spline" and "link" not in results.best.next_step.edit


def test_a_limit_that_is_never_reached_flags_every_reading():
    table = standards(DECADES, noise=lambda x: 0.6 * x)
    results = calibrate(table, {"derive": {"w": "1 / x^2"}, "weights": "w"}, {"degree": 1})
    assert results.best.calibration.quantification_limit is None
    assert all(results.invert({"y": [20, 200]})["below_quantification_limit"])


def test_what_is_quantified_is_also_detected():
    table = standards([0, 1, 2, 5, 10, 20], lambda x: x**2, lambda x: 1)
    _, detection, quantification = limits(
        calibrate(table, experiment={"formula": "a + b * x^2", "parameters": {"a": 0, "b": 1}})
    )
    assert quantification == detection


def test_standards_in_time_order_are_validated_on_later_runs():
    runs = [standards(range(6), replicates=1, seed=day) for day in range(10)]
    table = {name: np.concatenate([each[name] for each in runs]) for name in "xy"} | {"day": np.repeat(range(10), 6)}
    results = calibrate(table, {"features": ["x"]}, split={"time": "day"})
    assert results.dataset.method == "folds" and results.best.error.rmse == approx(0.1, rel=0.3)
