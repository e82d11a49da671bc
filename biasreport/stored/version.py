"""One version of a report, and where it came from."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from biasreport.results import Results
from biasreport.stored.consistency import suspecting


@dataclass(frozen=True)
class Version:
    label: str
    results: Results
    html: bytes | None = None  # as it was saved, if it was
    notes: Sequence[str] = ()
    saved: bool = False
    path: Path | None = None  # for a revision, the same file in the working tree


def using(*versions: Version) -> AbstractContextManager[None]:
    return suspecting(*dict.fromkeys(version.label for version in versions if version.saved))
