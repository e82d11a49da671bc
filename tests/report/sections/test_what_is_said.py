"""The page's sentences, tables and edits, against the numbers and by following them."""

import ast
import html
import re
import shlex
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
import yaml
from modelling import rows_of, run
from pytest import approx
from workbench import SPECS, spec, table, wave, write, write_spec

import biasreport
from biasreport.report import words
from biasreport.report.content import report_page
from biasreport.report.folder import report_files
from biasreport.report.page import Beside, GroupBlock, Tabs
from biasreport.report.render import as_html
from biasreport.report.sections.diagnosis import DOUBT_SENTENCES
from biasreport.results import GroupedCost
from biasreport.results.diagnosis import DoubtCode
from biasreport.stored.reading import parse_results


def blocks_of(blocks):
    for block in blocks:
        yield block
        if isinstance(block, GroupBlock | Beside | Tabs):
            yield from blocks_of(block.groups if isinstance(block, Tabs) else block.blocks)


def found(results, anchor, kind):
    (section,) = (section for section in report_page(results).sections if section.anchor == anchor)
    return [block for block in blocks_of(section.blocks) if block.kind == kind]


def saved_results():
    return parse_results(Path("output/spec/results.json").read_bytes(), "results")


def test_the_first_facts_are_the_held_out_error_its_interval_and_the_mean_absolute_error(example):
    results = example("ex5")
    error, absolute, *_ = found(results, "answer", "facts")[0].facts
    selected, stored = results.best.selected, results.best.error
    interval = f"95% interval {stored.lower:.3g} to {stored.upper:.3g}"
    assert float(error.value) == approx((3.5040 + 4.1463) ** 0.5, abs=0.005)  # the published costs of 21 rows each
    assert error.detail == f"RMSE from 21 validation rows and 21 test rows; {interval}"
    assert float(absolute.value) == approx((selected.validation_mae + selected.test_mae) / 2, rel=0.005)


@pytest.mark.parametrize("shape, others", [(np.sin, []), (np.sign, [{"name": "flat", "degree": 0}])])
def test_the_command_and_the_yaml_each_deliver_the_promised_cost(cli, shape, others):
    rows = wave(300)
    table(x=rows["x"], y=shape(5 * rows["x"]) + wave(300, seed=1)["x"] / 10)
    experiments = [{"name": "it's: mine", "degree": 1}, *others]
    keys = spec(experiments=experiments, defaults={"lambda": 5, "normalization": "minmax"})
    write("spec.yaml", yaml.safe_dump(keys))
    printed = cli("run", "spec.yaml", "--set", "seed=3").out
    before = saved_results()
    promised = before.best.next_step.validation_cost
    command, edit = (code.text for code in found(before, "answer", "code"))

    (typed,) = (line.strip() for line in printed.splitlines() if line.startswith("    biasreport run"))
    for arguments in (shlex.split(typed)[1:], [*shlex.split(command)[1:], "--set", "seed=3"]):
        cli(*arguments)
        assert saved_results().best.selected.validation_cost == approx(promised, rel=1e-9)

    del keys["experiments"]
    pasted = f"experiments:\n{edit}\n  - {others[0]}" if others else edit
    write("spec.yaml", yaml.safe_dump(keys | {"seed": 3}) + pasted)
    assert biasreport.run("spec.yaml").best.selected.validation_cost == approx(promised, rel=1e-9)


def test_costs_can_be_read_as_mse_and_rmse():
    results = biasreport.run(spec(degree=[1, 3]))
    costs, roots, squares = (np.array(each.rows, float) for each in found(results, "diagnosis", "table"))
    assert costs[:, 2] == approx([point.validation_cost for point in results.best.grid], rel=1e-4)
    assert squares[:, 2:] == approx(2 * costs[:, 2:], rel=0.01)
    assert roots[:, 2:4] ** 2 == approx(squares[:, 2:4], rel=1e-3)
    assert roots[:, 4] == approx(costs[:, 4] / roots[:, 2], rel=0.01)


def test_the_worst_row_is_the_one_that_was_spoiled():
    rows = wave()
    rows["y"][15] = 9
    table(**rows)
    place, error, actual, predicted = found(biasreport.run(spec()), "misses", "table")[0].rows[0]
    assert (place, actual) == ("line 17", "9") and float(error) == approx(9 - float(predicted), rel=0.01)


def test_the_ladders_answer_follows_the_next_step():
    def said(degree):
        return found(biasreport.run(spec(degree=degree)), "ladder", "paragraph")[0].text

    assert said(1).startswith("Yes.") and said([3, 4, 5]).startswith("No")


def test_a_sample_and_a_missing_step_are_told_on_the_page_and_in_the_terminal():
    results = biasreport.run(spec())
    sampled = [results.best.model_copy(update={"sampled_rows": 50_000})]
    results = results.model_copy(update={"experiments": sampled, "unavailable": {"trees": "Install libomp."}})
    for text in (as_html(report_page(results)), str(results)):
        assert all(part in text for part in ("sample of at most 50,000 rows", "Not tried: boosted trees", "libomp"))


def test_the_headline_gives_the_error_on_new_groups_too():
    results = biasreport.run(spec())
    grouped = results.best.model_copy(update={"grouped": GroupedCost(column="patient", validation_cost=8)})
    assert words.headline(results.model_copy(update={"experiments": [grouped]})).endswith(
        "Where patient is new to it, expect a typical error of 4."
    )


def test_every_documented_finding_has_a_heading_in_words():
    manual = (SPECS.parent / "docs/report.md").read_text(encoding="utf-8").partition("## Findings")[2]
    codes = re.findall(r"^\| `(\w+)` \|", manual, re.MULTILINE)
    assert len(codes) > 10 and set(codes) <= words.FINDING_HEADINGS.keys()


def test_markdown_carries_the_same_content(example):
    def letters(text):
        return re.sub(r"[\W_]", "", text)

    results = example("tradeoff")
    files = report_files(results, ["html", "md"])
    page, markdown = files["report.html"].decode(), letters(html.unescape(files["report.md"].decode()))
    parts = re.findall(r"<(p|figcaption|h2|h4|summary|td|dd)\b[^>]*>(.*?)</\1>", page.partition("<main>")[2], re.DOTALL)
    texts = [html.unescape(re.sub(r"<[^>]+>", "", text)) for _, text in parts]
    assert len(texts) > 500 and [text for text in texts if letters(text) not in markdown] == []
    assert files["report.md"].count(b"![") == page.count("<figure ")


def test_results_of_format_1_still_draw():
    content = (SPECS.parent / "tests/stored/format-1/results.json").read_bytes()
    page = report_page(parse_results(content, "results"))
    assert {"Learning curve", "Residuals"} <= {chart.title for chart in page.charts}
    assert "None" not in re.sub(r'(?s)<pre class="python".*?</pre>', "", as_html(page))


def test_the_terminal_summary_is_short(cli):
    assert len(cli("run", write_spec(degree=1)).out.splitlines()) < 25


def test_an_effect_is_told_by_its_size_and_drawn_whole(short_ladder):
    rng = np.random.default_rng(0)
    a = rng.uniform(0, 10, 300)
    b = a + rng.normal(0, 2, 300)
    results = run({"a": a, "b": b, "y": 5 * (a - b) + rng.normal(0, 0.1, 300) + b}, {"degree": 1, "lambda": 0})
    chart = next(chart for chart in report_page(results).charts if chart.title == "Effect of b")
    line = chart.marks[-1]
    size = float(re.search(r"by up to ([\d.]+)\.", chart.caption)[1])
    assert size == approx(4 * np.ptp(line.x), rel=0.01)
    assert chart.y.limits[0] < min(line.y) and max(line.y) < chart.y.limits[1]


def test_the_worst_rows_are_ranked_by_the_errors_shown(short_ladder):
    repeated = {"validation": {"folds": 3, "repeats": 4}, "test": "none"}
    for seed in range(3):
        results = run(rows_of(seed, 40), {"degree": 5, "lambda": 0}, split=repeated)
        sizes = [abs(row.actual - row.predicted) for row in results.best.worst_rows]
        assert len(sizes) == 5 and sizes == sorted(sizes, reverse=True)


def test_the_python_equation_keeps_the_name_of_a_column_called_level(example):
    codes = found(example("ex5"), "use", "code")
    assert any("def predict(level):" in code.text for code in codes)


def test_uneven_noise_is_told_as_it_can_be_counted(short_ladder):
    rng = np.random.default_rng(0)
    x, kind = rng.uniform(0, 10, 900), rng.choice(["calm", "rough"], 900)
    noise = rng.normal(size=900) * np.where(kind == "rough", 3, 1)
    results = run({"x": x, "kind": kind, "y": 100 + x + noise}, {"degree": 1}, split={"test": "none"})
    (message,) = (each.message for each in results.best.findings if each.code == "uneven_noise")
    counted = np.abs(noise[kind == "rough"]).mean() / np.abs(noise[kind == "calm"]).mean()
    assert float(re.search(r"([\d.]+) times", message)[1]) == approx(counted, rel=0.04)
    assert "log_target" not in message


def test_a_spec_given_as_a_dict_gets_overrides_that_deliver_the_promised_cost():
    before = run(rows_of(0), {"degree": 1})
    trial = found(before, "answer", "code")[0].text
    overrides = ast.literal_eval(trial.removeprefix("overrides="))
    after = run(rows_of(0), {"degree": 1}, overrides)
    assert after.best.selected.validation_cost == approx(before.best.next_step.validation_cost)
    assert "report.yaml" not in str(before)


def test_every_doubt_has_its_own_sentence():
    assert set(DOUBT_SENTENCES) == set(get_args(DoubtCode))


def test_the_ladder_says_which_steps_did_without_a_category_of_many_levels():
    rng = np.random.default_rng(0)
    shop, x = rng.integers(60, size=1200), rng.normal(size=1200)
    data = {"shop": [f"s{n}" for n in shop], "x": x, "y": rng.normal(size=60)[shop] + x + rng.normal(0, 0.2, 1200)}
    (ladder,) = found(run(data, {"model": "auto"}), "ladder", "table")
    assert [row[0] for row in ladder.rows if "without shop" in row[2]] == ["Line", "Polynomial"]
    for other in ({"model": "auto", "features": ["shop", "x"]}, {"degree": 1}):  # all steps take it, or none
        assert not any(step.left_out for step in run(data, other).ladder)


def test_a_narrow_interval_gets_the_digits_that_tell_its_ends_apart():
    results = run(rows_of(0), {"degree": 1})
    error = results.best.error.model_copy(update={"rmse": 1.0026, "lower": 1.0011, "upper": 1.0042})
    results = results.model_copy(update={"experiments": [results.best.model_copy(update={"error": error})]})
    typical = found(results, "answer", "facts")[0].facts[0]
    assert typical.value == "1.003" and typical.detail.endswith("95% interval 1.001 to 1.004")
