"""A user's own templates, as `report.templates` names them.

Jinja2's sandbox keeps a template from reaching Python, but not from looping or allocating without end. So they run in a
process of their own, `sandbox.py`, under limits.
"""

import json
import pickle
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from biasreport.errors import InputError
from biasreport.report.page import Page, PageSection, Paragraph
from biasreport.report.templating.environment import HTML_PAGE, MARKDOWN_PAGE

TEMPLATES_KEY = ("report", "templates")
FILES = {HTML_PAGE: (HTML_PAGE, "blocks.html.j2", "page.css", "page.js"), MARKDOWN_PAGE: (MARKDOWN_PAGE,)}
LONGEST_WAIT = 60  # seconds, for systems on which the sandbox cannot limit itself


@dataclass(frozen=True)
class OwnTemplates:
    """A folder of templates that is searched before the built-in ones."""

    folder: Path

    def replaces(self, page: str) -> bool:
        """Whether the folder has any of the files that this page is made from."""
        return any((self.folder / name).exists() for name in FILES[page])

    def rehearse(self) -> None:
        """Finds, before any fit, the faults that do not depend on what the report will say."""
        if not self.folder.is_dir():
            raise InputError(f"there is no folder {self.folder}. A relative path starts at the spec", TEMPLATES_KEY)
        pages = [page for page in FILES if self.replaces(page)]
        if not pages:
            names = ", ".join(name for names in FILES.values() for name in names)
            raise InputError(f"{self.folder} has none of {names}. Add one, or remove this key", TEMPLATES_KEY)
        sample = Page("Report", [PageSection("", [Paragraph("")])])
        for page in pages:
            self.render(page, {"page": sample, "drawings": {}, "images": {}}, rehearsal=True)

    def render(self, page: str, context: Mapping[str, Any], *, rehearsal: bool = False) -> str:
        """The page's text. A broken template raises an error that names its file and line."""
        command = [sys.executable, "-P", "-m", "biasreport.report.templating.sandbox"]
        request = pickle.dumps((self.folder, page, context, rehearsal))
        try:
            done = subprocess.run(command, input=request, capture_output=True, timeout=LONGEST_WAIT)
        except subprocess.TimeoutExpired:
            raise InputError(f"{self.folder / page}: it took over {LONGEST_WAIT} seconds. Shorten its loops.") from None
        if done.returncode:
            last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise InputError(f"{self.folder / page}: it was stopped: {last_words or 'it took too long'}.")
        answer = json.loads(done.stdout)
        if "error" in answer:
            raise InputError(answer["error"])
        return answer["text"]


def open_templates(spec_folder: Path, name: str | None) -> OwnTemplates | None:
    """The templates that a spec names, if any, once they have passed a rehearsal."""
    if name is None:
        return None
    templates = OwnTemplates(spec_folder / name)
    templates.rehearse()
    return templates
