"""What was read, and the conventions and the spec behind the numbers."""

from biasreport.report import spec_text, words
from biasreport.report.charts.fits import histogram
from biasreport.report.page import Block, Code, GroupBlock, PageSection, Paragraph, TableBlock, beside
from biasreport.report.terms import in_level_order
from biasreport.results import DataDescription, Feature, Results
from biasreport.text import counted, listed, number

MOST_LEVELS_IN_A_CELL = 8
CONVENTIONS = [
    "A cost is half the mean squared error (MSE), without any penalty. RMSE is the root of the MSE, in the target's "
    "units.",
    "A polynomial minimises (Σ error² + λ Σ θ²) / 2m on m training rows. The intercept is not penalised, and for "
    "ridge, λ is scikit-learn's alpha on the same scaled terms. Under a link, twice the log loss or Poisson's loss "
    "stands in for error². Whatever a model learns, such as scaling, it learns from training rows only.",
    "Test rows score each selected model once. They choose nothing, but can put a good fit in doubt.",
    "A verdict compares the validation cost with the lowest that the ladder or its own settings reach. "
    "On real data, bias² and noise are estimates: what no model could explain counts as noise.",
]


def data_section(results: Results) -> PageSection:
    """The file, its rows and features, and how they were split."""
    dataset = results.dataset
    facts = TableBlock(["What", "Found"], _table_of_facts(results), words=(0, 1))
    rows = [_feature_row(dataset, feature) for feature in dataset.details]
    features = TableBlock(["Feature", "Kind", "On the stored model's rows"], rows, words=(0, 1, 2))
    spec = Code(spec_text.document(results.spec), "yaml")
    blocks: list[Block] = [
        *beside([facts], histogram(dataset)),
        GroupBlock(counted(len(rows), "feature"), [features], folded=True),
        GroupBlock("Conventions", [Paragraph(text) for text in CONVENTIONS], folded=True),
        GroupBlock("The spec, with its defaults filled in", [spec], folded=True),
    ]
    return PageSection("What went in?", blocks, "data", short="Data")


def _table_of_facts(results: Results) -> list[list[str]]:
    dataset = results.dataset
    rows = dataset.rows
    counts = [f"{rows.read:,} read"]
    if rows.filtered:
        counts.append(f"{rows.filtered:,} left out by the spec")
    counts += [f"{rows.dropped:,} dropped", f"{rows.used:,} used"]
    found = [_source(results), ["Target", dataset.target], ["Rows", ", ".join(counts)], ["Split", _split(results)]]
    return [*found, ["Analysed by", f"biasreport {results.version}"]] if results.version else found


def _source(results: Results) -> list[str]:
    dataset, keys = results.dataset, results.spec["dataset"]
    if dataset.truth and "simulate" in keys:
        noise = f"plus noise of standard deviation {number(dataset.truth.noise)}"
        is_yes_no = keys["simulate"].get("outcome") == "yes_no"
        return ["Simulated", f"{keys['simulate']['truth']}, {'as the probability of a 1' if is_yes_no else noise}"]
    notes = ", ".join(note.text for note in dataset.reading)
    return ["File", f"{keys['path']}: {notes}" if notes else keys["path"]]


def _split(results: Results) -> str:
    dataset, split = results.dataset, results.spec["split"]
    parts = [
        counted(dataset.rows.train, "training row"),
        "no validation" if dataset.method == "none" else words.validation_rows(dataset),
        counted(dataset.rows.test, "test row"),
    ]
    if together := split.get("group") or dataset.replicates:
        parts.append(f"rows of one {together} stay together")
    if split.get("time"):
        parts.append(f"scored rows are later in {split['time']} than training rows")
    return "; ".join(parts)


def _feature_row(dataset: DataDescription, feature: Feature) -> list[str]:
    label = dataset.label(feature.name)
    name = feature.name if label == feature.name else f"{feature.name} ({label})"
    kind = "constant" if feature.constant else "number, by its logarithm" if feature.log else feature.kind
    if feature.kind == "category":
        levels = in_level_order(feature.levels, lambda level: level.name)
        values = [listed((f"{level.name} ({level.rows:,})" for level in levels), MOST_LEVELS_IN_A_CELL)]
    else:
        values = [f"{words.feature_value(feature, feature.low)} to {words.feature_value(feature, feature.high)}"]
    if feature.unnamed_rows:
        values.append(f"{counted(feature.unnamed_rows, 'row')} of levels too small to name")
    if feature.gaps:
        values.append(f"{counted(feature.gaps, 'gap')} in all rows")
    return [name, kind, "; ".join(filter(None, values))]
