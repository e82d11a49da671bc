"""Saved results that are newer, cut short, or valid JSON whose parts disagree."""

import json
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pytest
from modelling import EXPERIMENT_OF, predictions, rows_of, run
from workbench import write

import biasreport
from biasreport.results import FORMAT


def changed(path, value):
    def edit(results):
        *steps, last = [int(step) if step.isdecimal() else step for step in path.split(".")]
        place = results
        for step in steps:
            place = place[step]
        place[last] = value(place[last]) if callable(value) else value
        return json.dumps(results)

    return pytest.param(edit, id=path)


@pytest.mark.parametrize(
    "edit",
    [
        lambda results: "",
        lambda results: "[]",
        lambda results: "<html>Not found</html>",
        lambda results: json.dumps(results)[:-20],
        changed("format", FORMAT + 1),
        changed("best_experiment", "gone"),
        changed("experiments", lambda experiments: experiments * 2),
        changed("spec.experiments", None),
        changed("spec.experiments.0.name", "other"),
        changed("spec.dataset", []),
        changed("spec.dataset.missing", None),
        changed("spec.dataset.weights", "gone"),
        changed("spec.dataset.derive", {"a": "b", "b": "a"}),
        changed("spec.experiments.0.model", "other"),
        changed("spec.split", {}),
        changed("dataset.target_variance", -1),
        changed("dataset.details", []),
        changed("dataset.details.0.kind", "category"),
        changed("dataset.details.0.constant", True),
        changed("experiments.0.model.fit.centres.0", float("nan")),
        changed("experiments.0.model.fit.degree", 10**9),
        changed("experiments.0.model.fit.beta", lambda beta: beta[1:]),
        changed("experiments.0.model.fit.uncertainty.0", [1.0] * 9),
        changed("experiments.0.model.spread.degrees_of_freedom", None),
        changed("experiments.0.losses.sums", [1.0]),
        changed("experiments.0.losses.weights", lambda weights: [0] * len(weights)),
    ],
)
def test_every_command_gives_one_error(cli, saved, edit):
    bad = write("bad.json", edit(json.loads((saved[3] / "results.json").read_bytes())))
    for command in (["diff", saved[1], bad], ["publish", bad, "--to", "site"], ["predict", bad, "data.csv"]):
        error = cli(*command, code=2).err
        assert "bad.json is damaged" in error or f"bad.json has format {FORMAT + 1}" in error
    assert not Path("site").exists()


@pytest.mark.parametrize(
    "edit",
    [
        changed("experiments.0.curves", []),
        changed("experiments.0.curves.0.y", [1.0]),
        changed("experiments.0.curves.0.feature", "gone"),
        changed("experiments.0.curves.0.upper", [1.0]),
        changed("experiments.0.curves.0.refits.0", [1.0]),
        changed("experiments.0.axes.0.key", "other"),
        changed("experiments.0.grid", []),
        changed("experiments.0.residuals", [1.0]),
        changed("experiments.0.selected.coefficients", lambda coefficients: coefficients[1:]),
        changed("dataset.histogram", {"edges": [1.0], "shares": [1.0]}),
        changed("dataset.points.x", [1.0]),
    ],
)
def test_figures_that_cannot_be_drawn_give_one_error(cli, saved, edit):
    bad = write("bad.json", edit(json.loads((saved[3] / "results.json").read_bytes())))
    for command in (["diff", saved[1], bad, "--format", "html"], ["publish", bad, "--to", "site"]):
        assert "bad.json is damaged" in cli(*command, code=2).err


def test_a_bug_is_not_blamed_on_whole_results(cli, saved, monkeypatch):
    monkeypatch.setattr("biasreport.history.diff.compare.data_changes", lambda *_: None + 1)
    error = cli("diff", saved[1], saved[3], code=3).err
    assert "a bug in biasreport" in error and "damaged" not in error.splitlines()[-1]


def test_a_field_from_a_later_release_is_ignored(cli, saved):
    later = write("later.json", json.dumps(json.loads((saved[3] / "results.json").read_bytes()) | {"added": 1}))
    assert "identical" in cli("diff", saved[3], later, "--exit-code").out


@pytest.fixture(scope="module")
def of_every_family():
    """Results whose models have gaps, levels, logarithms, weights, pairs and uneven noise, as JSON text."""
    data, rng = rows_of(0, 300), np.random.default_rng(0)
    kind = rng.choice(["p", "q", "r"], 300)
    y = (data["y"] + 3 * (kind == "q") * data["b"]) * rng.lognormal(0, 0.01 * data["b"] ** 3)
    data |= {"kind": kind, "y": y, "w": rng.uniform(1, 2, 300)}
    data["a"][::9] = np.nan
    keys = {"dataset": {"weights": "w"}, "defaults": {"log_target": True}}
    return {family: run(data, experiment, **keys).model_dump_json() for family, experiment in EXPERIMENT_OF.items()}


def cut(values):
    return values[:-1]


def backwards(values):
    return values[::-1]


def with_levels(levels):
    def edit(trees):
        return [{**tree, "cuts": [levels if isinstance(at, list) else at for at in tree["cuts"]]} for tree in trees]

    return edit


DAMAGE = [
    ("trees", "fit.trees", cut),
    ("trees", "fit.scales", cut),
    ("trees", "fit.target_scale", 0),
    ("trees", "fit.trees.0.leaves", cut),
    ("trees", "fit.trees.0.cuts", cut),
    ("trees", "fit.trees.0.left.0", 0),
    ("trees", "fit.trees.0.right.1", 99),
    ("trees", "fit.trees.0.columns.0", 7),
    ("trees", "fit.trees.0.columns.0", -1),
    ("trees", "fit.trees.0.gaps_left", [70]),
    ("trees", "fit.trees.0.cuts.0", lambda old: 0.5 if isinstance(old, list) else [1]),
    ("trees", "fit.trees.0.cuts.0", lambda old: [99] if isinstance(old, list) else 1e300),
    ("trees", "fit.trees", with_levels([99])),
    ("trees", "fit.trees", with_levels([])),
    ("trees", "fit.trees.0.leaves.0", 1e308),
    ("trees", "fit.family", "spline"),
    ("spline", "fit.parts", cut),
    ("spline", "fit.parts.0.knots", cut),
    ("spline", "fit.parts.0.knots", backwards),
    ("spline", "fit.parts.0.scale", 0),
    ("spline", "fit.pairs", cut),
    ("spline", "fit.pairs.0", [0, 9]),
    ("spline", "fit.uncertainty", backwards),
    ("spline", "transform.inputs.0.bounds", backwards),
    ("polynomial", "fit.degree", 2),
    ("polynomial", "transform.inputs", cut),
    ("polynomial", "transform.inputs.0.marks_gaps", False),
    ("polynomial", "transform.inputs.1.name", "a"),
    ("polynomial", "transform.inputs.2.levels", cut),
    ("polynomial", "transform.inputs.2.levels.1", "other"),
    ("polynomial", "transform.inputs.2.fill", 5),
    ("polynomial", "transform.smearing", -1),
    ("polynomial", "spread.quantiles", cut),
    ("polynomial", "spread.quantiles", backwards),
    ("polynomial", "spread.scores", lambda scores: [0] * len(scores)),
    ("polynomial", "spread.variance", -1),
    ("polynomial", "spread.mean_weight", 0),
    ("polynomial", "spread.gap_variances.a", -1),
    ("polynomial", "spread.noise_curves.0.factors.0", 0),
    ("polynomial", "spread.noise_curves.0.x", backwards),
    ("polynomial", "spread.noise_curves.0.feature", "gone"),
    ("formula", "fit.formula", "p + "),
    ("formula", "fit.formula", "p + q * a"),
    ("formula", "fit.uncertainty", cut),
]


@pytest.mark.parametrize("family, path, value", DAMAGE)
def test_a_damaged_model_gives_one_error(cli, of_every_family, family, path, value):
    edit = changed(f"experiments.0.model.{path}", value).values[0]
    bad = write("bad.json", edit(json.loads(of_every_family[family])))
    assert "bad.json is damaged" in cli("predict", bad, "data.csv", code=2).err


def without(results, *paths):
    """The results in a file, less these keys of the experiment's model."""
    fields = json.loads(results)
    for path in paths:
        *steps, last = [int(step) if step.isdecimal() else step for step in path.split(".")]
        del reduce(getitem, steps, fields["experiments"][0]["model"])[last]
    return write("bad.json", json.dumps(fields))


@pytest.fixture(scope="module")
def under_a_link():
    """Results for small counts, as JSON text. `auto` takes the log link by itself."""
    data = rows_of(0, 150)
    data["y"] = np.random.default_rng(0).poisson(np.exp(1.5 * data["a"] - 3))
    one_column = {"features": "a", "model": "auto"}
    experiments = {"blend": {"model": "blend"}, "line": {"degree": 1, "link": "log"}, "auto": one_column}
    return {name: run(data, experiment).model_dump_json() for name, experiment in experiments.items()}


@pytest.mark.parametrize(
    "name, path",
    [
        ("blend", "fit.link"),
        ("blend", "transform.link"),
        ("blend", "fit.members.0.transform.link"),
        ("line", "transform.link"),
    ],
)
def test_a_lost_link_gives_one_error(cli, under_a_link, name, path):
    whole = write("whole.json", under_a_link[name])
    assert "has lost its link" in cli("diff", whole, without(under_a_link[name], path), code=2).err


@pytest.mark.parametrize(
    "family, path",
    [*((family, "transform.smearing") for family in EXPERIMENT_OF), ("blend", "fit.logged"), ("formula", "fit.logged")],
)
def test_a_lost_logarithm_gives_one_error(cli, of_every_family, family, path):
    assert "its target's logarithm" in cli("predict", without(of_every_family[family], path), "data.csv", code=2).err


def test_a_lost_link_that_nothing_else_records_is_a_difference(under_a_link):
    whole = write("whole.json", under_a_link["auto"])
    assert not biasreport.diff(whole, without(under_a_link["auto"], "transform.link")).identical


def places_in(value):
    """Each (container, key) within some JSON, of lists only the first two."""
    keys = value if isinstance(value, dict) else range(min(len(value), 2)) if isinstance(value, list) else []
    for key in keys:
        yield value, key
        yield from places_in(value[key])


@pytest.mark.parametrize("family", EXPERIMENT_OF)
def test_any_edit_of_a_model_is_refused_or_predicts(of_every_family, family):
    results, rng = json.loads(of_every_family[family]), np.random.default_rng(0)
    new, outcomes = {"a": [1, np.nan, 9], "b": [1, 2, np.nan], "kind": ["q", None, "new"], "w": [1, 2, 3]}, set()
    model, results["experiments"][0]["model"] = results["experiments"][0]["model"], "the model"
    before, after = json.dumps(results).split('"the model"')
    for container, key in list(places_in(model)):
        old = container[key]
        edits = [[], old[1:], old * 2] if isinstance(old, list) else [None, 0, -1, 10**30, 1e300, True]
        for edit in rng.permutation(len(edits))[:2]:
            container[key] = edits[edit]
            write("edited.json", before + json.dumps(model) + after)
            try:
                outcomes.add(predictions(biasreport.load("edited.json"), new).shape)
            except biasreport.InputError:
                outcomes.add("refused")
        container[key] = old
    assert outcomes == {(3, 3), "refused"}
