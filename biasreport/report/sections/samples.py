"""A calibration's unknowns, as the report files them."""

from biasreport.report.page import Block, Cell, GroupBlock, Paragraph, Rows, TableBlock
from biasreport.results import Calibration
from biasreport.results.calibration import SampleLine
from biasreport.text import counted, digits_apart, from_to, number

MOST_LINES_UNFOLDED = 100
MOST_COPIED_COLUMNS = 8


def samples(calibration: Calibration, known: str) -> list[Block]:
    """The table that `invert` prints, with its flags in words. `known` names what is estimated."""
    notes: list[Block] = [Paragraph(note, "aside") for note in calibration.sample_notes]
    if not calibration.samples:
        return notes
    names = list(calibration.samples[0])
    # The columns before the estimate are copied from the user's table, and may have any name.
    copied = names[: names.index("estimate")][:MOST_COPIED_COLUMNS]
    is_averaged = "cv" in names[names.index("estimate") :]
    dilution = ["dilution"] if "dilution" in names[names.index("range") :] else []
    header = [copied[0], known, "95% interval", "Remark", *(["CV"] if is_averaged else []), *dilution, *copied[1:]]
    rows: Rows = []
    for line in calibration.samples:
        result: list[str | Cell] = [*_estimate_and_interval(line), _remark(line)]
        cv = [f"{line['cv']:.1%}" if isinstance(line["cv"], float) else number(None)] if is_averaged else []
        details = [_text(line[name], 6) for name in [*dilution, *copied[1:]]]
        rows.append([_text(line[copied[0]], 15), *result, *cv, *details])
    table = TableBlock(header, rows, words=(0, 3), is_copied=True)
    title, is_folded = counted(len(rows), "sample" if is_averaged else "reading"), len(rows) > MOST_LINES_UNFOLDED
    return [GroupBlock(title, [table, *notes], folded=is_folded, is_printed=True)]


def _text(cell: float | str | None, digits: int) -> str:
    return cell if isinstance(cell, str) else number(cell, digits)


def _estimate_and_interval(line: SampleLine) -> tuple[str, str]:
    lower, upper = (None if isinstance(end, str) else end for end in (line["lower"], line["upper"]))
    interval = number(None) if lower is None else from_to(lower, upper)
    return _text(line["estimate"], digits_apart(lower, upper)), interval


def _remark(line: SampleLine) -> Cell:
    """The most serious of its flags."""
    if line.get("below_decision_limit"):
        return Cell("Not detected; below the range" if line["range"] == "below" else "Not detected", tone="warn")
    if line["range"] in ("below", "above"):
        return Cell(f"{str(line['range']).capitalize()} the range", tone="bad")
    if line.get("below_quantification_limit"):
        return Cell("Detected, not quantified", tone="warn")
    if line["estimate"] is None:
        return Cell("No reading" if line["range"] is None else "Two answers", tone="warn")
    return Cell("Within the range")
