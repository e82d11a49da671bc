"""A site in a folder."""

from collections.abc import Sequence
from pathlib import Path

from biasreport.publish.site import plan_update
from biasreport.stored.files import locked, read_file, replace_files
from biasreport.stored.version import Version


def publish_to_folder(folder: Path, reports: Sequence[Version], name: str | None) -> list[str]:
    with locked(folder):
        update = plan_update(lambda path: read_file(folder / path), str(folder), reports, name)
        replace_files(folder, update.files)
    return [*update.messages, f"Site: {folder / 'index.html'}"]
