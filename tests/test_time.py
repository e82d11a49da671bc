"""Tables in time order, through the public interface."""

from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from workbench import table

import biasreport
from biasreport.diagnosis.curves import timelines
from biasreport.diagnosis.intervals.widening import learn_widening
from biasreport.errors import InputError
from biasreport.report.equation import as_reading

LINE = {"degree": 1, "lambda": 0, "seasons": "auto"}
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def dates(count, step="D", start="2020-01-01"):
    return (np.datetime64(start, step) + np.arange(count)).astype("datetime64[s]")


def run(columns, experiment=(), split=(), **keys):
    spec = {"dataset": {"target": "y"} | keys.pop("dataset", {}), "split": {"time": "t", **dict(split)}}
    return biasreport.run(spec | {"experiments": [{"name": "e", **dict(experiment)}]} | keys, data=columns)


def predicted(results, **columns):
    answers = results.predict(columns)
    return [np.asarray(answers[name]) for name in ("prediction", "lower", "upper", "extrapolated")]


def shops(times=120, seed=0):
    rng = np.random.default_rng(seed)
    walks = np.array([0, 50, 100]) + rng.normal(size=(times, 3)).cumsum(axis=0)
    return {"t": np.repeat(dates(times), 3), "shop": np.tile(["a", "b", "c"], times), "y": walks.ravel()}


@pytest.fixture(scope="module")
def walks():
    return run(shops(), LINE)


@pytest.mark.parametrize(
    ("times", "seasons"),
    [
        (dates(10), []),
        (dates(60), ["weekday(t)"]),
        (dates(450), ["weekday(t)"]),
        (dates(520), ["dayofyear(t)", "weekday(t)"]),
        (dates(100, "h"), ["hour(t)"]),
        (dates(40, "M"), ["month(t)"]),
        (dates(700)[::7], ["dayofyear(t)"]),
        (dates(30, "Y"), []),
        (np.arange(1990, 2020), []),
    ],
)
def test_the_seasons_are_those_that_the_dates_can_show(short_ladder, times, seasons):
    results = run({"t": times, "y": np.random.default_rng(0).normal(size=len(times))}, LINE)
    assert results.dataset.features == ["t", *seasons]


@pytest.mark.parametrize(
    "as_number",
    [lambda days: days.astype(int) + 25569, lambda days: [int(f"{day:%Y%m%d}") for day in days.tolist()]],
    ids=["serial", "digits"],
)
def test_dates_that_were_saved_as_numbers_are_dates(short_ladder, as_number):
    days = dates(80).astype("datetime64[D]")
    y = np.arange(70) % 7 + np.random.default_rng(0).normal(size=70)
    clean, saved = (run({"date": each[:70], "y": y}, LINE, split={"time": "date"}) for each in (days, as_number(days)))
    assert saved.dataset.features == ["date", "weekday(date)"]
    assert predicted(saved, date=as_number(days)[70:])[0] == approx(predicted(clean, date=days[70:])[0])


@pytest.mark.parametrize(("name", "first"), [("date", 1990), ("mileage", 45_000)])
def test_other_numbers_stay_numbers(short_ladder, name, first):
    columns = {name: first + np.arange(70), "y": np.random.default_rng(0).normal(size=70)}
    assert run(columns, LINE, split={"time": name}).dataset.features == [name]


def test_groups_hide_no_season(short_ladder):
    columns = {"t": dates(280), "batch": np.arange(280) // 14, "y": np.random.default_rng(0).normal(size=280)}
    assert run(columns, LINE, split={"group": "batch"}).dataset.features[-1] == "weekday(t)"


def test_no_interval_is_narrower_than_that_of_the_next_step(walks):
    _, lower, upper, _ = predicted(walks, t=dates(121)[[60, 119, 120]], shop=["a"] * 3)
    assert upper - lower == approx(np.full(3, upper[-1] - lower[-1]), rel=0.1)


def test_a_row_whose_time_is_filled_gets_an_interval(short_ladder):
    x, noise = np.random.default_rng(0).normal(size=(2, 80))
    results = run({"t": np.arange(80), "x": x, "y": x + noise}, {"degree": 1}, dataset={"features": ["x", "t"]})
    prediction, lower, upper, _ = predicted(results, t=[np.nan, 3], x=[0, 0])
    assert (lower < prediction).all() and (prediction < upper).all()


def test_a_trend_and_a_season_go_on_exactly():
    day = np.arange(100)
    y = 5 + 0.5 * day + 3 * (day % 7 == 2)
    results = run({"t": dates(70), "y": y[:70]}, LINE | {"trend": 1})
    assert predicted(results, t=dates(100)[70:])[0] == approx(y[70:])
    held_back = run({"t": dates(70), "y": y[:70]}, LINE | {"trend": 0.5})
    assert predicted(held_back, t=dates(100)[70:])[0] == approx(y[70:] - 0.25 * (day[70:] - 69))


def test_auto_carries_a_trend_on_beside_a_curved_feature():
    rng, t = np.random.default_rng(0), np.arange(340)
    heat = 15 + 10 * np.sin(t / 43) + rng.normal(0, 3, 340)
    y = 100 + 0.7 * t + 0.3 * (heat - 15) ** 2 + rng.normal(0, 5, 340)
    results = run({"t": t[:300], "heat": heat[:300], "y": y[:300]})
    assert np.sqrt(np.mean((predicted(results, t=t[300:], heat=heat[300:])[0] - y[300:]) ** 2)) < 7.5
    assert (
        biasreport.run(
            results.spec | {"dataset": {"target": "y"}}, data={"t": t[:300], "heat": heat[:300], "y": y[:300]}
        ).best.selected
        == results.best.selected
    )


@pytest.mark.parametrize(
    "experiment",
    [
        {"degree": 2, "lambda": 1, "center": True, "clamp": True},
        {"model": "spline", "knots": 6, "lambda": 1},
        {"model": "trees", "leaves": 4, "rounds": 20},
        {"model": "gaussian_process", "lambda": 1},
    ],
    ids=lambda each: each.get("model", "polynomial"),
)
def test_no_later_row_changes_an_earlier_fold_s_prediction(experiment, short_ladder, monkeypatch):
    monkeypatch.setattr(timelines, "rounded", np.ndarray.tolist)
    rng, columns = np.random.default_rng(1), shops(48)
    columns["x"] = rng.normal(size=144)
    columns["y"] = columns["y"] + columns["x"] ** 2

    def held_out(table):
        lines = run(table, experiment | {"seasons": "week"}).best.timelines
        return np.array([line.held_out for line in sorted(lines, key=lambda line: line.name)], float)

    before = held_out(columns)
    for kept in (30, 42):  # the first two folds, and all but the last. The targets change from within a fold
        changed = columns | {"x": columns["x"].copy(), "y": columns["y"].copy()}
        changed["x"][3 * kept :] = rng.normal(1, 4, 144 - 3 * kept)
        changed["y"][3 * (kept - 6) :] = rng.normal(-40, 90, 144 - 3 * (kept - 6))
        after = held_out(changed)
        assert np.isfinite(before[:, kept - 1]).all() and after[:, :kept] == approx(
            before[:, :kept], abs=1e-4, nan_ok=True
        )
        assert kept == 42 or after[:, kept] != approx(before[:, kept], abs=1)


def test_each_series_starts_from_its_own_level(walks):
    last = shops()["y"][-3:]
    prediction, *_ = predicted(walks, t=np.repeat(dates(121)[-1], 3), shop=["a", "b", "c"])
    assert walks.dataset.series == ["shop"] and prediction == approx(last, abs=2.5)


def test_the_yardsticks_are_of_each_series(walks):
    y = shops()["y"].reshape(-1, 3)[:96]
    steps = {step.model: step.validation_cost for step in walks.ladder}
    starts = range(48, 96, 12)
    assert steps["last_value"] == approx(np.mean([(y[n : n + 12] - y[n - 1]) ** 2 / 2 for n in starts]))
    weeks = [np.tile(y[n - 7 : n], (2, 1))[:12] for n in starts]
    assert steps["last_season"] == approx(
        np.mean([(y[n : n + 12] - week) ** 2 / 2 for n, week in zip(starts, weeks, strict=True)])
    )


def test_intervals_widen_with_the_distance_and_for_a_new_series(walks):
    _, lower, upper, is_outside = predicted(walks, t=dates(200)[[120, 135, 199, 120]], shop=["a", "a", "a", "new"])
    near, far, beyond, new = upper - lower
    assert 1.3 * near < far < beyond and new > 5 * near and is_outside.tolist() == [False, False, True, True]


@pytest.mark.parametrize("rate", [0, 0.2, 1])
def test_the_rate_of_widening_is_found(rate):
    distance = np.tile(np.arange(1.0, 41), 200)
    errors = np.random.default_rng(0).normal(0, np.sqrt(1 + rate * distance))
    assert learn_widening(errors, distance, "t", 0).rate == approx(rate, rel=0.35, abs=0.005)


def test_intervals_cover_the_next_rows_of_random_walks(short_ladder):
    covered = []
    for seed in range(6):
        columns = shops(132, seed)
        results = run({name: values[:360] for name, values in columns.items()}, LINE | {"seasons": []})
        _, lower, upper, _ = predicted(results, t=columns["t"][360:], shop=columns["shop"][360:])
        covered.append((lower <= columns["y"][360:]) & (columns["y"][360:] <= upper))
    assert 0.9 <= np.mean(covered) <= 0.995


def test_numbers_name_series_but_chance_does_not(short_ladder):
    columns = shops(40) | {"shop": np.tile([3, 17, 8], 40)}
    assert run(columns, LINE).dataset.series == ["shop"]
    bookings = columns | {"shop": np.random.default_rng(0).permutation(120)}
    assert run(bookings, LINE).dataset.series == []


def test_a_private_report_keeps_no_series_last_rows():
    results = run(shops(), LINE | {"half_life": 0.001}, report={"points": False})
    assert results.best.timelines == [] and set(results.best.model.transform.outlook.levels) == {0}


def test_other_models_leave_the_time_out_and_the_page_says_so():
    results = run(shops(40), {"degree": 1, "lambda": 0})
    results.save("out", ["md"])
    assert results.dataset.features == ["shop"] and results.spec["split"]["validation"] == {"folds": 5, "repeats": 1}
    assert "This model does not use t." in Path("out/report.md").read_text()
    assert run(shops(40), dataset={"exclude": ["t"]}).dataset.features == ["shop"]


def test_the_keys_need_a_time():
    with pytest.raises(InputError, match=r"need `split\.time`"):
        biasreport.run({"dataset": {"target": "y"}, "experiments": [{"name": "e", "trend": 1}]}, data=shops(9))


def test_a_saved_model_predicts_alike_and_is_checked(walks):
    walks.save("out", ["json"])
    new = {"t": dates(130)[-3:], "shop": ["c", "a", "b"]}
    assert predicted(biasreport.load("out"), **new)[0] == approx(predicted(walks, **new)[0])
    saved = Path("out/results.json")
    saved.write_text(saved.read_text().replace('"levels":[', '"levels":[1,').replace('"slopes": [', '"slopes": [1,'))
    with pytest.raises(InputError):
        biasreport.load("out")


def test_shuffled_rows_give_the_error_on_later_rows_too():
    rng = np.random.default_rng(0)
    columns = {"t": dates(300), "counter": np.cumsum(rng.uniform(0, 2, 300)), "y": rng.normal(size=300).cumsum()}
    spec = {"dataset": {"target": "y"}, "experiments": [{"name": "e", "model": "spline"}]}
    best = biasreport.run(spec, data=columns).best
    assert best.later.column == "t" and best.later.validation_cost > 3 * best.selected.validation_cost


@pytest.mark.parametrize(("is_ordered", "has_a_feature", "is_timed"), [(1, 1, True), (0, 1, False), (0, 0, True)])
def test_init_writes_the_time_where_it_matters(cli, is_ordered, has_a_feature, is_timed):
    x, noise = np.random.default_rng(0).normal(size=(2, 90))
    feature = {"x": x} if has_a_feature else {}
    table("sold.csv", day=dates(90).astype("datetime64[D]"), **feature, y=noise.cumsum() if is_ordered else noise)
    cli("init", "sold.csv")
    assert ("\n  time: day" in Path("sold.yaml").read_text()) == is_timed


def three_shops(y, experiment, **keys):
    return run(shops() | {"y": y}, {"degree": 1, "seasons": []} | experiment, **keys)


NEXT_DAY = {"t": dates(121)[-1:], "shop": ["a"]}


def test_one_burst_cannot_lift_a_count_above_itself():
    counts = np.random.default_rng(1).poisson(0.3, 360)
    counts[-3] = 6
    (prediction,), *_ = predicted(three_shops(counts, {"link": "log"}), **NEXT_DAY)
    assert 0.6 < prediction < 3


def test_a_probability_for_the_next_day_is_not_extrapolated():
    outcomes = np.random.default_rng(1).binomial(1, 0.3, 360)
    assert predicted(three_shops(outcomes, {}), **NEXT_DAY)[-1].tolist() == [False]


def test_a_private_model_keeps_no_number_of_a_small_series():
    numbers = np.tile([101, 102, 103], 120)
    numbers[-7] = 48213
    results = run(shops() | {"shop": numbers}, LINE, report={"points": False})
    assert sorted(results.best.model.transform.outlook.keys) == [(101,), (102,), (103,)]
    assert "48213" not in results.model_dump_json()


def test_the_equation_to_read_says_until_when_it_holds(walks):
    assert as_reading(walks, walks.best).endswith("for t up to 2020-04-29")


def test_a_plain_trend_of_fifteen_months_holds_past_new_year(short_ladder):
    y = 100 + 0.2 * np.arange(450) + np.random.default_rng(0).normal(0, 4, 450)
    best = run({"t": dates(450), "y": y}).best
    assert best.error.rmse < 6 and "residual_pattern" not in [each.code for each in best.findings]


def test_months_of_a_row_or_two_get_no_slopes_of_their_own():
    """Deaths from disease in the British army, April 1854 to December 1855 (Nightingale, 1858)."""
    deaths = [1, 12, 11, 359, 828, 788, 503, 844, 1725, 2761, 2120, 1205, 477, 508, 802, 382, 483, 189, 128, 178, 91]
    months = dates(24, "M", "1854-04")
    assert predicted(run({"t": months[:21], "y": deaths}), t=months[21:])[0].max() < max(deaths)


@pytest.mark.parametrize("unit", [1, 1e-6])
def test_a_count_s_level_falls_as_far_as_its_rows_did(unit):
    y = unit * np.random.default_rng(0).poisson(np.where(np.arange(200) < 150, 1000, 10))
    results = run({"t": dates(200), "y": y}, LINE | {"link": "log", "trend": 0})
    assert predicted(results, t=dates(201)[-1:])[0] == approx(10 * unit, rel=0.2)


def test_a_sale_after_closing_time_does_not_widen_every_interval(short_ladder):
    means = np.where(np.arange(1440) % 24 < 12, 0.003, 15)
    results = run({"t": dates(1440, "h"), "y": np.random.default_rng(0).poisson(means)}, LINE | {"link": "log"})
    _, lower, upper, _ = predicted(results, t=dates(1455, "h")[-1:])
    assert 5 < lower[0] < upper[0] < 28


def test_the_page_says_how_far_ahead_it_looked_and_that_fractions_of_years_have_no_seasons():
    text = str(run({"t": 2000 + np.arange(60) / 12, "y": np.random.default_rng(0).normal(size=60)}, LINE))
    assert "units of time ahead" in text and "Only dates have seasons" in text


def test_months_may_follow_their_years(short_ladder):
    months = [f"{year}\xa0{month}" for year in range(1987, 1992) for month in ("Jan", "Apr", "Jul", "Oct")]
    results = run({"t": months, "y": np.arange(20.0)}, LINE)
    assert results.dataset.feature("t").low == np.datetime64("1987-01-01").astype(int)


@pytest.mark.parametrize("dataset", [{}, {"features": ["t", "shop"]}], ids=["default", "named"])
@pytest.mark.parametrize("experiment", [{}, LINE], ids=["auto", "line"])
def test_a_constant_column_beside_the_time_changes_nothing(short_ladder, experiment, dataset):
    columns = {"t": dates(48, "M"), "y": np.arange(48) + np.random.default_rng(0).normal(size=48)}
    with_constant = run(columns | {"shop": ["a"] * 48}, experiment, dataset=dataset)
    assert with_constant.best.error.rmse == approx(run(columns, experiment).best.error.rmse)


def test_a_panel_s_mean_knows_when_it_is_asked_too_far_ahead(short_ladder):
    columns = shops() | {"y": np.random.default_rng(0).normal(size=360)}
    results = run(columns)
    assert results.best.selected.degree == 0 and "does not use" not in str(results)
    assert predicted(results, t=dates(900)[[121, -1]], shop=["a", "a"])[3].tolist() == [False, True]
