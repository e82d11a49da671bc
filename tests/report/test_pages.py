"""What the pages hold."""

import html
import json
import re
from collections import Counter
from xml.etree import ElementTree

import pytest

import biasreport
from biasreport.report import FORMATS
from biasreport.report.folder import report_files
from biasreport.report.templating.escaping import html_prose
from biasreport.spec.experiment import Settings
from biasreport.text import number

ODD = "=1+1 <b>水位</b> $$ a|b {{ 7*7 }} [x](y) \x1b[31m"


@pytest.fixture
def results(table, curve):
    data = curve(40)
    dataset = {"path": table(**{"$x$ <i>": data["x"], "y": data["y"]}), "target": "y", "labels": {"y": ODD}}
    experiments = [{"name": ODD, "degree": [1, 4], "lambda": [0, 1]}, {"name": "plain", "degree": 1}]
    return biasreport.run(
        {"title": ODD, "description": "</script>" + ODD, "dataset": dataset, "experiments": experiments}
    )


def test_users_text_stays_text(results):
    files = {name: content.decode() for name, content in report_files(results, FORMATS).items()}
    page = files["report.html"]
    assert "<b>" not in page and "<i>" not in page and page.count("</script>") == page.count("<script")
    assert ODD[:-5] in html.unescape(page)
    assert not any("\x1b" in text for text in [*files.values(), str(results)])
    prose = re.sub(r"```.*?```", "", files["report.md"], flags=re.DOTALL)
    assert r"\<b\>水位\</b\> \$\$ a\|b {{ 7\*7 }} \[x\](y)" in prose and "<b>" not in prose
    assert files["costs.csv"].splitlines()[1].startswith("'=1+1")
    drawings = [ElementTree.fromstring(text) for name, text in files.items() if name.endswith(".svg")]
    assert any("$x$ <i>" in drawing.itertext() for drawing in drawings)


def test_the_page_stands_alone_with_distinct_ids(results):
    page = report_files(results, ["html"])["report.html"].decode()
    ids = Counter(re.findall(r' id="([^"]+)"', page))
    assert max(ids.values()) == 1
    assert {link.removeprefix("#") for link in re.findall(r'(?:href|src)="([^"]+)"', page)} <= {*ids, "data:,"}
    assert page.count("<svg xmlns") == page.count('role="img"') > 10


def test_spec_keys_are_set_as_code_and_a_users_backticks_stay():
    keys = [field.alias or name for name, field in Settings.model_fields.items()]
    assert [key for key in keys if html_prose(f"`{key}: 1`") != f"<code>{key}: 1</code>"] == []
    assert html_prose("`flow` in `split.time`") == "`flow` in <code>split.time</code>"


def test_lists_of_numbers_take_one_line_of_the_json(results):
    text = report_files(results, ["json"])["results.json"].decode()
    assert json.loads(text) == json.loads(results.model_dump_json())
    assert not re.search(r"^\s*-?[\d.e-]+,?$", text, re.MULTILINE)


@pytest.mark.parametrize("value, text", [(2e-9, "2e-9"), (3.50400034, "3.504"), (62_123.4, "62,120"), (-0.0, "0")])
def test_numbers_keep_significant_digits(value, text):
    assert number(value) == text
