"""Results and manifests, from their bytes."""

import codecs
import json
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from biasreport.errors import InputError
from biasreport.results import FORMAT, AnyResults, PartedResults, Results, parts_of
from biasreport.stored.consistency import contradictions
from biasreport.stored.embedding import unpacked
from biasreport.stored.format_1 import Fields
from biasreport.stored.migration import migrate

M = TypeVar("M")

REPORT_SUFFIXES = (".json", ".html", ".htm")  # any other file is a spec

EMBEDDED_RESULTS = re.compile(rb'<script type="application/json" data-results>(.*?)</script>', re.DOTALL)


def parse_stored(content: bytes, label: str, newest: int, remedy: str, build: Callable[[Fields], M]) -> M:
    """Refuses what a later release wrote before looking at its fields. `build` migrates and validates them."""
    try:
        fields = json.loads(content, parse_float=_finite, parse_constant=_finite)
        version = fields.get("format") if isinstance(fields, dict) else None
        if type(version) is not int:
            raise ValueError("it has no format number")
        if version > newest:
            raise InputError(f"{label} has format {version}, newer than this release's {newest}. Upgrade biasreport.")
        return build(fields)
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}".lstrip(": ")
    except (ValueError, RecursionError) as error:
        cause = str(error)
    except (LookupError, TypeError, AttributeError, ArithmeticError, StopIteration) as error:  # in a migration
        cause = f"{type(error).__name__}: {error}"
    raise _damaged(label, cause, remedy)


def _finite(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError(f"{text} is not a finite number")
    return value


def _damaged(label: str, cause: str, remedy: str) -> InputError:
    return InputError(f"{label} is damaged, or not from biasreport ({cause}). {remedy}")


def parse_results(content: bytes, label: str, remedy: str = "Run its spec again.") -> AnyResults:
    """Reads and checks the bytes of a `results.json` or a `report.html`, which messages call `label`."""
    if content.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"<"):
        if not (embedded := EMBEDDED_RESULTS.search(content)):
            raise _damaged(label, "the page holds no results", remedy)
        try:
            content = unpacked(embedded[1])
        except ValueError as error:
            raise _damaged(label, str(error), remedy) from None
    results = parse_stored(content, label, FORMAT, remedy, _as_results)
    for part in parts_of(results).values():
        if cause := next(contradictions(part), None):
            raise _damaged(label, cause, remedy)
    return results


def _as_results(fields: Fields) -> AnyResults:
    return PartedResults.model_validate(fields) if "parts" in fields else Results.model_validate(migrate(fields))


def saved_report(path: Path) -> Path | None:
    """The file that holds a saved report's results, or None if the path is a spec."""
    if not path.is_dir():
        return path if path.suffix.lower() in REPORT_SUFFIXES else None
    for name in ("results.json", "report.html"):
        if (path / name).is_file():
            return path / name
    raise InputError(
        f"{path} has no results.json or report.html. Name a folder that `biasreport run` wrote, or a spec."
    )
