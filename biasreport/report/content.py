"""What a report says, in the order that someone with one minute needs it."""

import math

from biasreport.report import cost_charts, equation, fit_charts, words
from biasreport.report.page import (
    Block,
    Cell,
    Code,
    Fact,
    Facts,
    Figures,
    Group,
    Notice,
    Page,
    Paragraph,
    Rows,
    Section,
    Table,
)
from biasreport.results import Experiment, Feature, Finding, GridPoint, Results, rmse
from biasreport.text import counted, listed, number

LONG_TABLE = 14
MOST_TABLE_ROWS = 400

CONVENTIONS = [
    "A cost is half the mean squared error, without the penalty. RMSE is the root of twice the cost, "
    "in the target's units.",
    "A fit minimises (Σ error² + λ Σ θ²) / 2m on m training rows. The intercept is not penalised, "
    "and λ is scikit-learn's "
    "alpha on the same scaled terms. Scaling is learned from training rows only.",
    "Test rows score each selected model once. They choose nothing and feed no verdict.",
    "A verdict compares the validation cost with the lowest that any reference model reaches on the same splits. "
    "Real data cannot separate bias² from noise, so that lowest cost stands in for the noise.",
]


def report_page(results: Results) -> Page:
    experiments = [_experiment(results, each, f"experiment-{n}") for n, each in enumerate(results.experiments, 1)]
    sections = [Section("", _answer(results)), _overview(results), *experiments, _data(results), _method(results)]
    return Page(results.title, sections, results.description or "")


def summary_page(results: Results) -> Page:
    """What the terminal shows."""
    own = [
        notice
        for each in results.experiments
        for notice in _notices(each.findings, f"{each.name}: ")
        if "pitfall" not in notice.label
    ]
    dataset = results.dataset
    notes = "".join(f"; {note}" for note in dataset.reading if "skipped" in note or "left out" in note)
    source = Paragraph(f"From {listed(dataset.features, 20)}, in {counted(dataset.rows.used, 'row')}{notes}.")
    blocks = [source, *_answer(results), *([_experiments_table(results)] if len(results.experiments) > 1 else [])]
    return Page(results.title, [Section("", [*blocks, *_notices(results.findings, without="target_leak"), *own])])


def _notices(findings: list[Finding], prefix: str = "", without: str = "") -> list[Notice]:
    return [Notice(prefix + finding.code, finding.message) for finding in findings if finding.code != without]


def _answer(results: Results) -> list[Block]:
    dataset, best = results.dataset, results.best
    verdict, (error, source) = words.VERDICTS[best.verdict], words.typical_error(dataset, best)
    banners = [
        Notice(f"{each.name}: pitfall", f.message, "bad")
        for each in results.experiments
        for f in each.findings
        if f.code == "pitfall"
    ]
    banners += [Notice(f.code, f.message, "bad") for f in results.findings if f.code == "target_leak"]
    banners += [
        Notice("Check failed", f"{check.experiment}: {check.message}.", "bad")
        for check in results.checks
        if not check.passed
    ]
    banners += [Notice("Test rows disagree", text, "bad") for text in [words.surprise(dataset, best)] if text]
    facts = [
        Fact("Typical error", error, source),
        Fact("Verdict", verdict.text, words.MEANINGS[best.verdict], verdict.tone),
        Fact("More data", words.MORE_DATA[best.more_data], words.more_data(best)),
    ]
    if best.evidence:
        mean = number(rmse(best.evidence.mean_cost), 3)
        facts.append(
            Fact("Validation R²", words.share(words.r_squared(best)), f"predicting the mean has an RMSE of {mean}")
        )
    caveat = [Paragraph(text, "aside") for text in [words.caveat(results)] if text]
    formula = [Paragraph(text) for text in [equation.as_reading(results, best)] if text and len(best.model.beta) <= 5]
    return [*banners, Paragraph(words.headline(results), "lead"), *formula, Facts(facts), *caveat, *_next_step(best)]


def _next_step(experiment: Experiment) -> list[Block]:
    text, edit = words.next_step(experiment)
    return [Notice("Next step", text, ""), *([Code(edit, "yaml")] if edit else [])]


def _experiments_table(results: Results) -> Table:
    tested = bool(results.dataset.rows.test)
    rows: Rows = []
    for n, each in enumerate(results.experiments, 1):
        selected = each.selected
        costs = [selected.train_cost, selected.validation_cost, *[selected.test_cost] * tested]
        figures = [number(rmse(costs[-1])), str(selected.degree), *map(number, [selected.penalty, *costs])]
        rows.append([Cell(each.name, f"#experiment-{n}"), words.VERDICTS[each.verdict], *figures])
    error, parts = "Test RMSE" if tested else "Validation RMSE", ["Training", "Validation", *["Test"] * tested]
    header = ["Experiment", "Verdict", error, "Degree", "λ", *(f"{part} cost" for part in parts)]
    return Table(header, rows, (0, 1), results.experiments.index(results.best))


def _overview(results: Results) -> Section:
    blocks: list[Block] = [_experiments_table(results)]
    if len(results.experiments) > 1:
        blocks.append(Figures([cost_charts.side_by_side(results), *fit_charts.data(results.dataset)]))
    if results.checks:
        outcomes = {True: Cell("Passed", tone="good"), False: Cell("Failed", tone="bad")}
        rows: Rows = [[outcomes[check.passed], check.experiment, check.message] for check in results.checks]
        blocks.append(Group("Checks", [Table(["Outcome", "Experiment", "Check"], rows, (0, 1, 2))]))
    if notices := _notices(results.findings, without="target_leak"):
        blocks.append(Group("Findings about the data", notices))
    return Section("Overview", blocks, "overview")


def _experiment(results: Results, experiment: Experiment, anchor: str) -> Section:
    dataset, feature = results.dataset, fit_charts.only_feature(results.dataset)
    fits = fit_charts.fit(dataset, experiment, feature) if feature else fit_charts.against_actual(dataset, experiment)
    charts = [*fits[:1], cost_charts.learning(experiment), *cost_charts.validation_curves(experiment)]
    charts += [*cost_charts.cost_map(experiment), *cost_charts.decomposition(experiment), *fits[1:]]
    charts += [*fit_charts.residuals(dataset, experiment), *cost_charts.descent(experiment)]
    charts += [] if feature else fit_charts.effects(dataset, experiment)
    tried = f", selected from {len(experiment.grid):,} settings" if len(experiment.grid) > 1 else ""
    opening = f"D{words.choice(experiment.selected)[1:]}{tried}. {words.diagnosis(dataset, experiment)}"
    blocks: list[Block] = [Paragraph(opening), *_notices(experiment.findings, without="pitfall")]
    blocks += _next_step(experiment) if experiment is not results.best else []
    blocks += [Figures(charts), _costs(experiment), *_equation(results, experiment)]
    return Section(experiment.name, blocks, anchor, words.VERDICTS[experiment.verdict])


def _costs(experiment: Experiment) -> Group:
    selected, grid, iterative = experiment.selected, experiment.grid, experiment.trace is not None

    def is_selected(point: GridPoint) -> bool:
        return (point.degree, point.penalty) == (selected.degree, selected.penalty)

    def row(point: GridPoint) -> list[str]:
        figures = [
            point.penalty,
            point.train_cost,
            point.validation_cost,
            point.validation_se,
            rmse(point.validation_cost),
        ]
        outcome = "yes" if point.converged else "diverged" if point.train_cost is None else "no"
        return [
            str(point.degree),
            *(number(each, 5) for each in figures),
            *[f"{point.iterations or 0:,}", outcome] * iterative,
        ]

    note = []
    if len(grid) > MOST_TABLE_ROWS:
        grid = [point for point in grid if point.degree == selected.degree or point.penalty == selected.penalty]
        note = [Paragraph("Only the selected degree and λ are listed. costs.csv has every setting.", "aside")]
    header = ["Degree", "λ", "Training cost", "Validation cost", "Standard error", "Validation RMSE"]
    marked = next(n for n, point in enumerate(grid) if is_selected(point))
    table = Table(header + ["Iterations", "Converged"] * iterative, [row(point) for point in grid], (), marked)
    return Group(f"Costs ({counted(len(experiment.grid), 'setting')})", [table, *note], folded=len(grid) > LONG_TABLE)


def _equation(results: Results, experiment: Experiment) -> list[Block]:
    coefficients, model = experiment.selected.coefficients, experiment.model
    if len(coefficients) > equation.MOST_TERMS:
        text = f"It has {len(coefficients):,} terms, listed in results.json. Use `biasreport predict` to apply it."
        return [Group("Equation", [Paragraph(text)])]
    with_errors = any(each.standard_error is not None for each in coefficients)
    rows = [
        [each.term, number(each.value, 8), *[number(each.standard_error, 3)] * with_errors] for each in coefficients
    ]
    listing: list[Block] = [Table(["Term", "Coefficient", *["Standard error"] * with_errors], rows)]
    if not with_errors:
        listing.append(Paragraph("Standard errors need λ = 0, independent terms and more rows than terms.", "aside"))
    if model.residual_variance is not None:
        spread, freedom = number(model.residual_variance**0.5), number(model.degrees_of_freedom)
        listing.append(
            Paragraph(f"The residual standard deviation is {spread}, on {freedom} degrees of freedom.", "aside")
        )
    copies: list[Block] = [Code(equation.as_python(results, experiment), "python")]
    if formula := equation.as_formula(results, experiment):
        copies += [Paragraph(f"In a spreadsheet, with {formula[1]}:", "aside"), Code(formula[0])]
    if not model.expanded_is_exact:
        copies.append(
            Paragraph(
                "Features are shifted first here: multiplied out, the terms would cancel and lose digits.", "aside"
            )
        )
    reading = [Paragraph(text) for text in [equation.as_reading(results, experiment)] if text]
    parts = [
        Group(f"Coefficients in original units ({len(rows)})", listing, len(rows) > 4),
        Group("Copy into Python or a spreadsheet", copies, True),
    ]
    return [Group("Equation", [*reading, *parts])]


def _feature_row(results: Results, feature: Feature) -> list[str]:
    values = listed((f"{level.name} ({level.rows:,})" for level in feature.levels), 8)
    values = values or " to ".join(
        number(math.exp(end) if feature.log else end, 6) for end in (feature.low, feature.high)
    )
    kind = "constant" if feature.constant else "logarithm" if feature.log else feature.kind
    label = results.dataset.label(feature.name)
    return [feature.name + (f" ({label})" if label != feature.name else ""), kind, values]


def _data(results: Results) -> Section:
    dataset, rows, split = results.dataset, results.dataset.rows, results.spec["split"]
    rules = [f"rows of one {split['group']} stay together"] if split.get("group") else []
    rules += [f"scored rows are later in {split['time']} than training rows"] if split.get("time") else []
    validation = "none" if dataset.method == "none" else words.validation_rows(dataset)
    facts = [
        ["File", f"{results.spec['dataset']['path']}: {', '.join(dataset.reading)}"],
        ["Target", dataset.target],
        ["Rows", f"{rows.read:,} read, {rows.dropped:,} dropped, {rows.used:,} used"],
        [
            "Split",
            "; ".join(
                [f"{rows.train:,} training rows", f"validation: {validation}", counted(rows.test, "test row"), *rules]
            ),
        ],
    ]
    features = Table(
        ["Feature", "Kind", "On the training rows"],
        [_feature_row(results, each) for each in dataset.details],
        (0, 1, 2),
    )
    blocks: list[Block] = [
        Table(["What", "Found"], facts, (0, 1)),
        Group(f"Features ({len(dataset.details)})", [features], len(dataset.details) > LONG_TABLE),
    ]
    if len(results.experiments) == 1:
        blocks.append(Figures(fit_charts.data(dataset)))
    return Section("Data", blocks, "data")


def _method(results: Results) -> Section:
    lines = []
    for key, value in results.spec.items():
        if isinstance(value, dict):
            lines += [f"{key}:", *(f"  {name}: {words.inline(each)}" for name, each in value.items())]
        elif isinstance(value, list) and value:
            entries = (
                "\n    ".join(f"{name}: {words.inline(each)}" for name, each in entry.items()) for entry in value
            )
            lines += [f"{key}:", *(f"  - {entry}" for entry in entries)]
        else:
            lines.append(f"{key}: {words.inline(value)}")
    spec = Group("The spec, with its defaults filled in", [Code("\n".join(lines), "yaml")], folded=True)
    return Section("Conventions", [*(Paragraph(text, "aside") for text in CONVENTIONS), spec], "conventions")
