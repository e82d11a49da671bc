"""What reports on real tables claim, against what then happens.

The last third of a table is held back. The rest is cut into quarters and halves, and each gets a report. What a report
says of twice the rows is held against the error that twice the rows really give on the held-back third, and so is the
interval of its typical error. What it says of its leading feature is held against a run that excludes that feature.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from league import TABLES, open_table

import biasreport

FEWEST_ROWS, MOST_ROWS = 700, 1600  # of a table, and of the part that reports see
CLEAR_GAIN, NO_GAIN = 0.92, 0.97  # ratios of the RMSE


def report_on(rows, target, **dataset):
    """The results of a spec that names little but its target."""
    spec = {"dataset": {"target": target, "gaps": "fill", **dataset}, "split": {"test": "none"}}
    return biasreport.run(spec, data=rows)


def real_error(results, held, target):
    """The RMSE on rows that no report saw."""
    return float(np.sqrt(np.mean((results.predict(held)["prediction"] - held[target]) ** 2)))


def claims_on(name):
    """A record for each report that can be doubled, and by what share the leading feature's figure is off."""
    table, target = open_table(name)
    if len(table) < FEWEST_ROWS:
        return [], None
    cut = len(table) * 2 // 3
    seen, held = table[: min(cut, MOST_ROWS)], table[cut:]
    parts = {count: [seen.iloc[rows] for rows in np.array_split(np.arange(len(seen)), count)] for count in (4, 2, 1)}
    reports = {count: [report_on(rows, target) for rows in own] for count, own in parts.items()}
    errors = {count: np.array([real_error(each, held, target) for each in own]) for count, own in reports.items()}
    records = []
    for count in (4, 2):
        true = np.sqrt(np.mean(errors[count // 2] ** 2) / np.mean(errors[count] ** 2))
        for results, error in zip(reports[count], errors[count], strict=True):
            best = results.best
            claimed = {"said": best.more_data, **best.more_rows.model_dump()}
            records.append(claimed | {"true": true, "error_held": best.error.lower <= error <= best.error.upper})
    best = reports[2][0].best
    leader = best.importance[0]
    without = report_on(parts[2][0], target, exclude=leader.features).best.selected.validation_cost
    return records, abs(np.sqrt((best.selected.validation_cost + leader.cost_increase) / without) - 1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=TABLES, help=", ".join(TABLES))
    warnings.simplefilter("ignore", UserWarning)  # `predict` notes the rows that it filled
    answers = [claims_on(name) for name in parser.parse_args().tables]
    found = pd.DataFrame([record for records, _ in answers for record in records])
    gained, flat = found[found.true <= CLEAR_GAIN], found[found.true >= NO_GAIN]
    print(f"{len(found)} reports")
    print(f"'little' where the gain was 8% or more: {sum(gained.said == 'little')} of {len(gained)}")
    print(f"'helps' where it was under 3%: {sum(flat.said == 'helps')} of {len(flat)}")
    print(f"'unclear': {np.mean(found.said == 'unclear'):.0%}")
    print(f"the gain lies within its 80% range: {found.true.between(found.lower, found.upper).mean():.0%}")
    print(f"that range's width: {np.mean(found.upper - found.lower):.2f}")
    print(f"the error lies within its 95% interval: {found.error_held.mean():.0%}")
    print(f"the RMSE without the leading feature is off by: {np.mean([off for _, off in answers if off]):.1%}")
