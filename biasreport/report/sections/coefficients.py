"""What a paper reports: a model's coefficients and their uncertainty, and several experiments' side by side."""

import math
from collections.abc import Callable

import numpy as np

from biasreport.models.family import MOST_EQUATION_TERMS
from biasreport.models.response import response_of
from biasreport.report import words
from biasreport.report.charts.coefficients import coefficient_intervals
from biasreport.report.equation.reading import digits_needed
from biasreport.report.latex import as_latex
from biasreport.report.measure import RMSE
from biasreport.report.page import Block, Code, GroupBlock, Paragraph, TableBlock, figures
from biasreport.report.terms import CONSTANT_TERM, TermNames
from biasreport.report.words import capitalised
from biasreport.results import Coefficient, DataDescription, Experiment, Number, Results
from biasreport.results.diagnosis import NestedTest
from biasreport.text import counted, digits_apart, from_to, listed, number

MOST_UNFOLDED, MOST_PRINTED = 16, 60  # terms
MOST_SIDE_BY_SIDE = 10  # experiments
SMALLEST_P = 0.001
STARS = (0.05, 0.01, 0.001)
ERROR_DIGITS = 3
ASSUMPTIONS = {
    "classical": "The standard errors are classical: they take the rows as independent, and the noise as modelled.",
    "robust": "The noise is uneven, so the standard errors are robust (HC3).",
    "clustered": "The standard errors are clustered by {group} (CR1), with t on one less than the number of groups.",
}
SEARCHED = (
    "A search on these rows chose the terms. The p-values and intervals do not allow for that, and so flatter them."
)

TermCells = tuple[str, list[tuple[str, str]]]  # a term's label, and each experiment's value and error


def coefficient_blocks(results: Results, experiment: Experiment) -> list[Block]:
    """One experiment's table, what it rests on, and its figure. Some models have no coefficients."""
    coefficients = experiment.selected.coefficients
    if len(coefficients) > MOST_EQUATION_TERMS:
        return [Paragraph(f"The equation has {len(coefficients):,} terms, which results.json lists.")]
    if not coefficients:
        return []
    dataset, scale = results.dataset, response_of(experiment.model.transform).scale
    units = f"fitted to the {scale} of {dataset.label(dataset.target)}" if scale else "in the data's own units"
    title = f"{counted(len(coefficients), 'coefficient')}, {units}"
    table = _table(dataset, experiment)
    notes = Paragraph(" ".join(filter(None, _notes(results, experiment))), "aside")
    blocks = [table, notes, _in_latex(table), *figures(coefficient_intervals(dataset, experiment))]
    is_long, is_printed = len(coefficients) > MOST_UNFOLDED, len(coefficients) <= MOST_PRINTED
    return [GroupBlock(title, blocks, folded=is_long, is_printed=is_printed)]


def _table(dataset: DataDescription, experiment: Experiment) -> TableBlock:
    names = TermNames(dataset, experiment)
    coefficients, digits = names.in_order(experiment.selected.coefficients), digits_needed(experiment)
    columns: dict[str, Callable[[Coefficient], str]] = {
        "Term": lambda each: _term_name(each.term, names),
        "Coefficient": lambda each: number(each.value, digits),
    }
    if any(each.standard_error is not None for each in coefficients):
        columns["Standard error"] = lambda each: number(each.standard_error, ERROR_DIGITS)
    if experiment.selected.standard_errors:  # earlier releases stored neither
        columns |= {"95% interval": _interval, "p": lambda each: _p_value(each.p)}
    if ratio := response_of(experiment.model.transform).ratio_name:
        columns[capitalised(ratio)] = _ratio
    rows = [[cell(each) for cell in columns.values()] for each in coefficients]
    return TableBlock(list(columns), rows, is_copied=True)


def _term_name(term: str, names: TermNames) -> str:
    return "Intercept" if term == CONSTANT_TERM else names.label(term)


def _ratio(coefficient: Coefficient) -> str:
    """Its exponential, with that of its interval."""
    with np.errstate(over="ignore"):
        ratio, lower, upper = np.exp(np.array([coefficient.value, coefficient.lower, coefficient.upper], float))
    if not np.isfinite(ratio):
        return number(None)
    if not np.isfinite(upper):
        return number(ratio)
    return f"{number(ratio, digits_apart(lower, upper))} ({from_to(lower, upper)})"


def _interval(coefficient: Coefficient) -> str:
    """With the digits that tell its ends apart."""
    lower, upper = coefficient.lower, coefficient.upper
    if lower is None or upper is None:
        return number(None)
    digits = ERROR_DIGITS + round(math.log10(max(-lower, upper) / (upper - lower))) if lower < upper else ERROR_DIGITS
    return f"{number(lower, digits)} to {number(upper, digits)}"


def _p_value(p: Number) -> str:
    return f"<{SMALLEST_P}" if p is not None and p < SMALLEST_P else number(p, 2)


def _in_latex(table: TableBlock) -> Block:
    return GroupBlock("This table in LaTeX", [Code(as_latex(table), "latex")], folded=True)


def _notes(results: Results, experiment: Experiment) -> list[str]:
    selected, model = experiment.selected, experiment.model
    notes = [_baselines(results.dataset, experiment)]
    if selected.standard_errors:
        notes.append(ASSUMPTIONS[selected.standard_errors].format(group=results.spec["split"].get("group")))
        notes.append(SEARCHED if _search_chose_terms(results, experiment) else "")
    elif all(each.standard_error is None for each in selected.coefficients):
        needs = "`lambda: 0`, independent terms and " if selected.penalty is not None else ""
        notes.append(f"Standard errors and p-values need {needs}more rows than terms.")
    if (response := response_of(model.transform)).link:
        if dispersion := _dispersion(experiment):
            weighted = ", divided by a row's weight" if words.is_weighted(results) else ""
            notes.append(f"The errors allow for a variance of {dispersion} times {response.usual_variance}{weighted}.")
    elif model.residual_variance is not None:
        spread = f"The residual standard deviation is {number(model.residual_variance**0.5)}"
        notes.append(f"{spread}, on {round(model.degrees_of_freedom or 0, 1):,.10g} degrees of freedom.")
    if selected.aic is not None:
        notes.append(f"AIC is {_criterion(selected.aic)}, and BIC {_criterion(selected.bic)}.")
    return notes


def _dispersion(experiment: Experiment) -> str:
    """Under a link, the factor on the variance of a row of weight 1, if that was estimated."""
    model = experiment.model
    if not response_of(model.transform).link or model.residual_variance is None or model.residual_variance == 1:
        return ""
    mean_weight = model.spread.mean_weight if model.spread else None
    return number(model.residual_variance * (mean_weight or 1), 3)


def _criterion(value: Number) -> str:
    """Only differences matter, so it keeps its decimal however large it is."""
    return "" if value is None else f"{value:,.1f}"


def _baselines(dataset: DataDescription, experiment: Experiment) -> str:
    """The levels that have no term, since the others are measured from them."""
    terms = [each.term for each in experiment.selected.coefficients]
    categories = [each for each in experiment.model.transform.inputs if each.levels]
    with_terms = [each for each in categories if any(f"{each.name}[" in term for term in terms)]
    firsts = [f"{dataset.label(each.name)}[{each.levels[0]}]" for each in with_terms]
    return f"Levels are measured from {listed(firsts)}." if firsts else ""


def _search_chose_terms(results: Results, experiment: Experiment) -> bool:
    is_from_the_ladder = results.settings(experiment.name)["model"] != experiment.selected.model
    return is_from_the_ladder or len({point.degree for point in experiment.grid}) > 1


def side_by_side(results: Results) -> list[Block]:
    """The experiments' coefficients in one table, and the tests of those that lie within others."""
    with_terms = [each for each in results.experiments if 0 < len(each.selected.coefficients) <= MOST_PRINTED]
    tested_first = sorted(with_terms, key=lambda each: each.selected.standard_errors is None)
    names = {each.name for each in tested_first[:MOST_SIDE_BY_SIDE]}
    shown = [each for each in with_terms if each.name in names]
    if len(shown) < 2:
        return _nested(results)
    terms = _term_cells(results.dataset, shown)
    header, foot_rows = ["Term", *(each.name for each in shown)], _foot_rows(results, shown)
    table = TableBlock(header, _term_rows(terms, errors_beneath=False) + foot_rows, is_copied=True)
    for_journals = TableBlock(header, _term_rows(terms, errors_beneath=True) + foot_rows)

    are_tested = any(each.selected.standard_errors for each in shown)
    notes = ["Standard errors are in brackets. * p < 0.05; ** p < 0.01; *** p < 0.001." if are_tested else ""]
    if any(each.selected.standard_errors and _search_chose_terms(results, each) for each in shown):
        notes.append("Where a search chose the terms, the p-values do not allow for it.")
    if len({response_of(each.model.transform).scale for each in shown}) > 1:
        notes.append("AIC and BIC compare only fits on one scale.")
    if len(shown) < len(with_terms):
        notes.append(f"Only {len(shown)} of {len(with_terms)} experiments are shown.")
    note = [Paragraph(text, "aside")] if (text := " ".join(filter(None, notes))) else []
    blocks: list[Block] = [table, *note, _in_latex(for_journals)]
    return [GroupBlock("Their coefficients, side by side", blocks, folded=not are_tested), *_nested(results)]


def _term_cells(dataset: DataDescription, experiments: list[Experiment]) -> list[TermCells]:
    """For each term that any of them has. Its cells are empty where an experiment lacks it."""
    labels: dict[str, str] = {}
    for experiment in experiments:
        names = TermNames(dataset, experiment)
        labels |= {each.term: _term_name(each.term, names) for each in names.in_order(experiment.selected.coefficients)}
    columns = [_with_errors(each) for each in experiments]
    return [(label, [column.get(term, ("", "")) for column in columns]) for term, label in labels.items()]


def _term_rows(terms: list[TermCells], *, errors_beneath: bool) -> list[list[str]]:
    """Journals set an error beneath its coefficient, but a spreadsheet takes a number in brackets for negative."""
    rows = []
    for label, cells in terms:
        values, errors = zip(*cells, strict=True)
        if errors_beneath and any(errors):
            rows += [[label, *values], ["", *errors]]
        else:
            rows.append([label, *(" ".join(cell).strip() for cell in cells)])
    return rows


def _with_errors(experiment: Experiment) -> dict[str, tuple[str, str]]:
    """Each term's value and error, such as "3.9324***" and "(0.416)"."""
    digits, cells = digits_needed(experiment), {}
    for each in experiment.selected.coefficients:
        stars = "*" * sum(each.p is not None and each.p < level for level in STARS)
        error = "" if each.standard_error is None else f"({number(each.standard_error, ERROR_DIGITS)})"
        cells[each.term] = number(each.value, digits) + stars, error
    return cells


def _foot_rows(results: Results, experiments: list[Experiment]) -> list[list[str]]:
    """The rows beneath the terms. One that is empty for every experiment is left out."""
    rows = results.dataset.rows

    def foot(each: Experiment) -> dict[str, str]:
        selected = each.selected
        return {
            "Rows": f"{each.sampled_rows or rows.train + rows.test * each.learns_from_test_rows:,}",
            "Scale": response_of(each.model.transform).scale,
            "λ": number(selected.penalty) if selected.penalty else "",
            "Standard errors": selected.standard_errors or "",
            "Dispersion": _dispersion(each),
            "AIC": _criterion(selected.aic),
            "BIC": _criterion(selected.bic),
            "Validation RMSE": RMSE.text(selected.validation_cost, 4) if each.evidence else "",
        }

    columns = [foot(each) for each in experiments]
    return [[label, *(each[label] for each in columns)] for label in columns[0] if any(each[label] for each in columns)]


def _nested(results: Results) -> list[Block]:
    """Only pairs with no experiment between them, as in an analysis of variance."""
    pairs = {(each.smaller, each.larger) for each in results.nested}
    names = [each.name for each in results.experiments]

    def is_a_step(test: NestedTest) -> bool:
        return not any((test.smaller, name) in pairs and (name, test.larger) in pairs for name in names)

    steps = list(filter(is_a_step, results.nested))
    if not steps:
        return []
    header = ["Smaller", "Larger", "Terms added", "Degrees of freedom", "F", "p"]
    rows = [
        [each.smaller, each.larger, *(f"{n:,}" for n in each.degrees_of_freedom), number(each.f), _p_value(each.p)]
        for each in steps
    ]
    note = "A small p says that the added terms explain more than chance would."
    if any(each.wald_p is not None for each in steps):
        header.append("Wald p")
        rows = [[*row, _p_value(each.wald_p)] for row, each in zip(rows, steps, strict=True)]
        note += " F takes the rows as independent and the noise as even. Go by the Wald p, which does not,"
        note += " wherever there is one: it needs robust or clustered errors, and more groups than added terms."
    table = TableBlock(header, rows, words=(0, 1), is_copied=True)
    return [GroupBlock("F tests of nested models", [table, Paragraph(note, "aside")])]
