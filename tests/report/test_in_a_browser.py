"""The pages in Chromium: nothing is clipped or fetched, and the controls work by mouse and by keyboard."""

import os
import re
import shlex
import shutil
import threading
from contextlib import closing, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from drawn import Drawn, corners
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from workbench import SPECS, spec, table, wave, write, write_spec

import biasreport
from biasreport.report.chart import Axis, Chart, Mark
from biasreport.report.page import Figures, GroupBlock, Page, PageSection, TableBlock
from biasreport.report.render import as_html

LONG = "a_column_name_from_a_logger_that_never_breaks_its_lines_" * 2
PHONE, DESKTOP = 360, 1280
A4_TEXT_WIDTH = 680  # CSS pixels between the margins

# The labels that stick out of their figure, or run into another label.
CLIPPED_LABELS = """() => [...document.querySelectorAll(".drawing > svg")].flatMap(svg => {
    const frame = svg.getBoundingClientRect();
    const labels = [...svg.querySelectorAll("text")].map(text => [text.textContent, text.getBoundingClientRect()]);
    const outside = box => box.left < frame.left - 1 || box.right > frame.right + 1
        || box.top < frame.top - 1 || box.bottom > frame.bottom + 1;
    const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 2
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 2;
    const clipped = ([, box]) => outside(box) || labels.some(([, other]) => other !== box && meet(box, other));
    return labels.filter(clipped).map(([text]) => text);
})"""
SMALLEST_LETTERS = """() => Math.min(...[...document.querySelectorAll("svg text")]
    .filter(text => text.checkVisibility()).map(
    text => parseFloat(getComputedStyle(text).fontSize) * Math.hypot(text.getScreenCTM().a, text.getScreenCTM().b)))"""


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("There is no chromium on PATH.")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=["--disable-gpu"]) as browser,
    ):
        yield browser


@contextmanager
def served(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


class Tab:
    """Checks each page that it comes to."""

    def __init__(self, page, root):
        self.page, self.root, self.requests, self.problems = page, root, [], []
        self._listeners = {
            "request": lambda request: self.requests.append(request.url),
            "console": lambda message: self.problems.append(message.text),
            "pageerror": lambda error: self.problems.append(str(error)),
        }
        for event, listener in self._listeners.items():
            page.on(event, listener)

    def close(self):
        for event, listener in self._listeners.items():
            self.page.remove_listener(event, listener)

    def open(self, path):
        self.page.goto(self.root + path)
        return self._checked()

    def click(self, name):
        with self.page.expect_navigation():
            self.page.get_by_role("link", name=name, exact=True).first.click()
        return self._checked()

    def _checked(self):
        self.page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        for width in (PHONE, DESKTOP):
            self.page.set_viewport_size({"width": width, "height": 800})
            assert self.page.evaluate("document.documentElement.scrollWidth") <= width, self.page.url
            assert self.page.evaluate(CLIPPED_LABELS) == [], self.page.url
        assert self.requests == [frame.url for frame in self.page.frames] and not self.problems
        self.requests.clear()
        return self.page.inner_text("h1")

    def as_if_printing(self):
        self.page.evaluate("dispatchEvent(new Event('beforeprint'))")
        self.page.set_viewport_size({"width": A4_TEXT_WIDTH, "height": 1000})
        self.page.emulate_media(media="print")
        assert self.page.evaluate("document.documentElement.scrollWidth") <= A4_TEXT_WIDTH

    def pasted(self):
        """What Ctrl+V gives."""
        self.page.evaluate("document.body.append(document.createElement('textarea'))")
        box = self.page.locator("textarea").last
        box.press("ControlOrMeta+v")
        return box.input_value()

    @property
    def figures(self):
        return [each.bounding_box()["width"] for each in self.page.locator(".drawing > svg").all()]


@pytest.fixture(scope="module")
def page(browser):
    """All tests share it, since each new one would start a process."""
    with browser.new_page() as page:
        yield page


@pytest.fixture
def tab(page):
    page.emulate_media(media="null", color_scheme="light")
    page.set_viewport_size({"width": DESKTOP, "height": 720})
    with served(Path.cwd()) as root, closing(Tab(page, root)) as tab:
        yield tab


@pytest.fixture(scope="module")
def dam(example):
    return example("ex5")


@pytest.fixture
def line():
    """A report whose next step is an edit."""
    report = biasreport.run(spec(degree=1))
    report.save("line", ["html"])
    return report


@pytest.fixture
def searched():
    """A report with two sliders."""
    report = biasreport.run(spec(degree=[1, 2, 3, 5], experiment={"lambda": [0, 1, 100]}))
    report.save("searched", ["html"])
    return report


@pytest.mark.parametrize("name", ["ex5", "tradeoff", "assay", "rents"])
def test_a_shipped_report(tab, example, name):
    report = example(name)
    report.save(name, ["html"])
    assert tab.open(f"{name}/report.html") == report.title
    assert len(tab.figures) > 5 and min(tab.figures) > 250


def test_the_first_screen_has_the_answer_the_next_step_and_a_picture(tab, line):
    tab.open("line/report.html")
    for part in (".lead", ".facts", ".notice", ".code", "figure"):
        expect(tab.page.locator(f"#answer {part}").first).to_be_in_viewport(ratio=1)


def test_no_label_is_clipped_whatever_the_numbers_and_names(tab):
    rng = np.random.default_rng(0)
    texts = ["x", LONG, "W" * 90, "水位の変化" * 9, "Mass flow through the WEIR at noon (m³/s) " * 2, "ЖШЩ" * 20]
    charts = []
    for _ in range(60):
        sides = []
        for _ in "xy":
            span = 10.0 ** rng.uniform(-12, 14)
            values = span * (10.0 ** rng.uniform(-1, 6) * rng.choice([-1, 1]) + rng.random(6))
            axis, values = [
                (Axis(rng.choice(texts)), values),
                (Axis(rng.choice(texts), log=True), span * 10.0 ** rng.uniform(0, 6, 6)),
                (Axis(rng.choice(texts), dates=True), 19_000 + 10.0 ** rng.uniform(-3, 4) * rng.random(6)),
                (Axis("", names=texts), np.arange(6)),
            ][rng.integers(4)]
            sides.append((axis, values.tolist()))
        (x, across), (y, up) = sides
        charts.append(Chart("", "", x, y, [Mark("dots", across, up, "train", text) for text in rng.choice(texts, 3)]))
    write("odd.html", as_html(Page("Odd", [PageSection("", [Figures(charts)])])))
    assert tab.open("odd.html") == "Odd"

    tab.page.add_style_tag(content="svg text { font-size: 30px }")
    assert tab.page.evaluate(CLIPPED_LABELS)  # so the check can fail


def test_a_phone_shows_the_main_columns_and_scrolls_to_the_rest(tab, dam):
    dam.save("dam", ["html"])
    tab.open("dam/report.html")
    tab.page.set_viewport_size({"width": 390, "height": 800})
    scroller = tab.page.locator("#experiments .table").first
    scroller.scroll_into_view_if_needed()
    for name in ("Experiment", "Verdict", "Validation cost"):
        expect(scroller.get_by_role("columnheader", name=name)).to_be_in_viewport(ratio=1)
    last = scroller.get_by_role("columnheader").last
    expect(last).not_to_be_in_viewport(ratio=1)
    for _ in range(10):
        scroller.press("ArrowRight")
    expect(last).to_be_in_viewport(ratio=0.95)


def test_print_has_what_a_reader_needs_in_letters_of_eight_points(tab, dam):
    dam.save("dam", ["html"])
    tab.page.goto(tab.root + "dam/report.html")
    assert len(re.findall(rb"/Type /Page\b", tab.page.pdf(format="A4"))) <= 7
    tab.as_if_printing()
    printed = tab.page.inner_text("main")
    assert "Learning curve" in printed and "level^6" in printed
    assert not [text for text in ("def predict", "tabular", "other experiments?", "Copy") if text in printed]
    assert tab.page.evaluate(SMALLEST_LETTERS) * 72 / 96 > 7.5
    tab.page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert tab.page.locator("details[open]").count() == 0


def test_print_keeps_every_column_of_a_wide_table_even_if_it_is_folded(tab):
    wide = TableBlock([f"Column {n}" for n in range(14)], [["-1.2345678e-10"] * 14])
    write("wide.html", as_html(Page("Wide", [PageSection("A", [GroupBlock("B", [wide], True, is_printed=True)])])))
    tab.page.goto(tab.root + "wide.html")
    tab.as_if_printing()
    expect(tab.page.locator("td").last).to_be_in_viewport(ratio=1)


def test_figures_follow_dark_mode(tab, line):
    def brightness(selector, paint):
        colour = tab.page.locator(selector).first.evaluate(f"each => getComputedStyle(each).{paint}")
        return np.mean([int(each) for each in re.findall(r"\d+", colour)])

    tab.open("line/report.html")
    assert brightness(".role-paper", "color") > 240 and brightness(".mark.role-model", "color") < 60
    tab.page.emulate_media(color_scheme="dark")
    assert brightness(".role-paper", "color") == brightness("body", "backgroundColor") < 40
    assert brightness(".mark.role-model", "color") > 200


def test_copy_buttons_by_mouse_and_keyboard(tab, line):
    tab.open("line/report.html")
    answer = tab.page.locator("#answer")
    answer.get_by_role("button", name="Copy").click()
    expect(answer.get_by_role("button", name="Cop")).to_have_text("Copied")
    assert tab.pasted().startswith("overrides=['experiments.fit.")

    answer.get_by_role("radio").first.press("ArrowRight")
    for key in ("Tab", "Tab", "Enter"):  # to the text, then to its button
        tab.page.keyboard.press(key)
    expect(answer.get_by_role("button", name="Cop")).to_have_text("Copied")
    assert tab.pasted().startswith("experiments:\n  - name: fit\n    ")


def test_a_notebooks_frame_lets_the_controls_work(tab, searched):
    write("notebook.html", f'<meta charset="utf-8">{searched._repr_html_()}')
    tab.page.goto(tab.root + "notebook.html")
    frame = tab.page.frame_locator("iframe")
    frame.get_by_role("slider", name="Degree").press("Home")
    expect(frame.locator("output").first).to_have_text("1")
    frame.get_by_role("link", name="Use it").click()
    expect(frame.locator("#use h2")).to_be_in_viewport()
    frame.locator("#use").get_by_role("button", name="Copy").first.click()
    expect(frame.locator("#use").get_by_role("button").first).to_have_text("Copied")
    assert tab.pasted().startswith("biasreport predict ")


def test_sliders_by_mouse_and_keyboard(tab, searched):
    def check(degree, penalty):
        best = searched.best
        position = [(point.degree, point.penalty) for point in best.grid].index((degree, penalty))
        cost = best.grid[position].validation_cost
        assert form.locator("output").all_inner_texts() == [str(degree), f"{penalty:g}"]
        assert float(form.locator(".value").nth(1).inner_text()) == pytest.approx(cost, rel=1e-3)
        fit, by_degree, _ = (Drawn(each.inner_html()) for each in form.locator(".drawing").all())
        curve = best.grid_curves.y[best.grid_curves.points.index(position)]
        assert fit.values("y", corners(fit.paths(-1)[0])[1]) == pytest.approx(curve, abs=0.03)
        x, y = corners(by_degree.paths(-1)[0])
        assert by_degree.values("x", x) == pytest.approx([degree], abs=0.02)
        assert by_degree.values("y", y) == pytest.approx([cost], abs=0.002)

    tab.open("searched/report.html")
    form = tab.page.locator(".sliders")
    degree, penalty = form.get_by_role("slider").all()
    check(searched.best.selected.degree, searched.best.selected.penalty)
    for slider, key in [(penalty, "Home"), (degree, "Home"), (degree, "ArrowRight"), (degree, "Enter")]:
        slider.press(key)
    check(2, 0)
    penalty.hover(position={"x": 5, "y": 10})
    tab.page.mouse.down()
    tab.page.mouse.move(DESKTOP - 1, penalty.bounding_box()["y"], steps=4)
    tab.page.mouse.up()
    check(2, 100)
    form.get_by_role("button", name="Reset").click()
    check(searched.best.selected.degree, searched.best.selected.penalty)
    assert not tab.problems and not tab.requests


def test_the_page_reads_without_javascript(browser, searched):
    with browser.new_page(java_script_enabled=False) as page:
        page.goto(Path("searched/report.html").absolute().as_uri())
        assert page.get_by_role("slider").count() == page.get_by_role("button").count() == 0
        assert page.locator(".sliders .moves path").first.get_attribute("d")
        page.get_by_text("The cost of 12 settings").click()
        page.get_by_label("MSE", exact=True).check()
        shown = page.locator("#diagnosis .marked:visible td").all_inner_texts()
        assert float(shown[2]) == pytest.approx(2 * searched.best.selected.validation_cost, rel=1e-4)


def test_a_link_unfolds_its_experiment(tab, dam):
    dam.save("dam", ["html"])
    tab.page.goto(tab.root + "dam/report.html")
    tab.page.get_by_role("link", name="overfit", exact=True).click()
    expect(tab.page.locator("#experiment-2 figure").first).to_be_in_viewport()
    tab.page.goto(tab.root + "dam/report.html#experiment-3")  # within the open page
    expect(tab.page.locator("#experiment-3 figure").first).to_be_in_viewport()
    tab.page.goto(tab.root + "dam/report.html?afresh#experiment-4")
    expect(tab.page.locator("#experiment-4 figure").first).to_be_in_viewport()


def test_the_dam_explains_its_penalty_and_every_table_marks_its_model(tab, dam):
    dam.save("dam", ["html"])
    tab.page.goto(tab.root + "dam/report.html")
    expect(tab.page.locator("#answer")).to_contain_text("λ is a penalty")
    expect(tab.page.locator("#answer")).to_contain_text(
        "λ = 2.56 wins, with the lowest validation cost: 3.504, against 22.12"
    )
    marked = tab.page.locator(".marked:visible").all_inner_texts()
    assert len(marked) == 2 and all("λ = 2.56" in row for row in marked)


def test_houses_lie_under_their_logged_curve_and_are_told_of_in_one_measure(tab):
    rng = np.random.default_rng(0)
    lot = rng.lognormal(9, 0.8, 150)
    table(lot=lot, y=3e7 * np.log(lot) + 5e6 * rng.normal(size=150))
    biasreport.run(spec(experiments=[{"name": "fit", "degree": [1, 2], "log": ["lot"]}])).save("houses", ["html"])
    tab.page.goto(tab.root + "houses/report.html")
    for drawing in tab.page.locator("#answer .drawing, .sliders figure:first-child .drawing").all():
        figure = Drawn(drawing.inner_html())
        (dots,) = (path.get_attribute("d") for path in drawing.locator(".mark.role-train > path").all())  # no arrows
        assert sorted(figure.values("x", corners(dots)[0], log=True)) == pytest.approx(sorted(lot), rel=0.02)
    text = tab.page.locator("main :is(p, dl, table, figcaption, h4):visible").all_inner_texts()
    assert "RMSE" in str(text) and not re.findall(r"(?i)\bcosts?\b|\de\d", " ".join(text))


def test_the_ladder_tells_its_steps_apart_and_names_their_logarithms(tab, line):
    first, straight = line.ladder[:2]
    setting = {"setting": {"degree": 1, "lambda": 300}}
    logged = straight.model_copy(update={"model": "polynomial", "logs": list("abcd"), **setting})
    line.model_copy(update={"ladder": [first, straight.model_copy(update=setting), logged]}).save("steps", ["html"])
    tab.page.goto(tab.root + "steps/report.html")
    assert tab.page.locator("#ladder td:last-child").all_inner_texts()[1:3] == [
        "a straight effect for each feature; λ = 300",
        "no power or product helped, so it stayed straight; λ = 300; log(a), log(b), log(c), log(d)",
    ]


@pytest.mark.parametrize("spacing", ["even", "random"])
def test_the_textbooks_bias_and_variance_follow_the_sliders(tab, spacing):
    rng, probes = np.random.default_rng(0), np.linspace(0, 1, 201)
    x = np.tile(np.linspace(0, 1, 25), (4000, 1)) if spacing == "even" else rng.random((4000, 25))
    y = np.sin(2 * np.pi * x) + 0.3 * rng.normal(size=x.shape)
    simulate = {"truth": "sin(2 * pi * x)", "x": {"from": 0, "to": 1}, "rows": 25, "noise": 0.3, "spacing": spacing}
    experiment = {"name": "fit", "degree": [1, 3, 14], "lambda": 0}
    biasreport.run({"dataset": {"simulate": simulate}, "experiments": [experiment]}).save("sine", ["html"])
    tab.page.goto(tab.root + "sine/report.html")
    slider, facts = tab.page.get_by_role("slider"), tab.page.locator(".sliders .value")
    for key, degree, verdict in [("Home", 1, "High bias"), ("ArrowRight", 3, "Selected: good fit")]:
        slider.press(key)
        design = x[..., None] ** np.arange(degree + 1)
        fits = (np.linalg.pinv(design) @ y[..., None])[..., 0] @ np.vander(probes, degree + 1, increasing=True).T
        truth = [np.mean((fits.mean(axis=0) - np.sin(2 * np.pi * probes)) ** 2), fits.var(axis=0).mean()]
        said, *parts = facts.all_inner_texts()[2:]
        assert said == verdict and list(map(float, parts)) == pytest.approx(truth, rel=0.15)
    slider.press("End")
    assert facts.nth(2).inner_text() == "High variance"
    assert "Good fit" not in tab.page.locator("#settings + section h2").inner_text()


def test_every_degree_is_on_the_slider(tab):
    biasreport.run(spec(degree={"from": 1, "to": 15}, experiment={"lambda": "auto"})).save("all", ["html"])
    tab.page.goto(tab.root + "all/report.html")
    for degree in range(1, 16):
        tab.page.get_by_role("slider", name="Degree").fill(str(degree - 1))
        assert tab.page.locator("output").first.inner_text() == str(degree)
        assert tab.page.locator(".sliders .moves path").first.get_attribute("d")


def test_copied_commands_run_on_this_report(tab, cli, saved, monkeypatch):
    shutil.copytree(saved[4], "output/mine")  # an older model, in the usual place
    printed = cli("run", write_spec("mine.yml", degree=1), "-o", "second", "--format", "html").out
    assert "biasreport run mine.yml -o second --format html --set" in printed
    tab.page.goto(tab.root + "second/mine/report.html")
    tab.page.locator("#use").get_by_role("button", name="Copy").first.click()
    predict = shlex.split(tab.pasted())[1:]
    tab.page.locator("#answer").get_by_role("button", name="Copy").click()
    cli(*shlex.split(tab.pasted())[1:], "--format", "json")

    monkeypatch.chdir("second/mine")
    table("new_rows.csv", x=[-1, 0, 1])
    low, middle, high = (float(line.split(",")[1]) for line in cli(*predict).out.splitlines()[1:])
    assert high - middle == pytest.approx(middle - low)  # the line, and not the older curve


def test_a_templates_large_pictures_show_and_fit_a_phone(tab):
    Path("house").mkdir()
    Image.new("RGB", (3000, 900), "teal").save("house/logo.png")
    write("house/logo.svg", '<svg xmlns="http://www.w3.org/2000/svg" width="2000" height="600" viewBox="0 0 10 3"/>')
    header = '{% include "logo.png" %}<img src="logo.png" alt="Lab">{% include "logo.svg" %}{{ super() }}'
    write("house/page.html.j2", '{% extends "biasreport/page.html.j2" %}{% block header %}' + header + "{% endblock %}")
    biasreport.run(spec(degree=1, report={"templates": "house"})).save("dressed", ["html"])
    tab.open("dressed/report.html")  # which checks that nothing overflows, and that nothing is fetched
    assert tab.page.evaluate("[...document.images].map(each => each.naturalWidth)") == [3000, 3000]


def test_a_figure_is_saved_and_a_table_copied(tab):
    experiments = [{"name": name, "degree": degree, "lambda": 0} for name, degree in (("=1+1", 1), ("cubic", 3))]
    results = biasreport.run(spec(experiments=experiments))
    results.save("both", ["html"])
    tab.page.goto(tab.root + "both/report.html")
    for form in ("SVG", "PNG"):
        with tab.page.expect_download() as download:
            tab.page.locator("#answer").get_by_role("button", name=f"Save as {form}").click()
        download.value.save_as(download.value.suggested_filename)
    assert Drawn(Path("cubic-fit.svg").read_text(encoding="utf-8")).paths(-1)
    assert Image.open("cubic-fit.png").width > 1500 and len(Image.open("cubic-fit.png").getcolors(10**6)) > 100

    tab.page.locator(".group", has_text="side by side").get_by_role("button", name="Copy the table").click()
    rows = {first: rest for first, *rest in (line.split("\t") for line in tab.pasted().splitlines())}
    cube = results.best.selected.coefficients[-1]
    assert rows["Term"] == ["'=1+1", "cubic"] and rows["x^3"] == [
        "",
        f"{cube.value:.5g}*** ({cube.standard_error:.3g})",
    ]


def test_a_report_of_several_features_with_long_names_and_its_diff(tab, cli):
    table(**wave(), **{LONG: wave(seed=1)["x"]}, kind=[LONG, "b"] * 30)
    for degree in (1, 2):
        keys = spec(degree=degree, title=LONG, experiment={"name": LONG, "lambda": [0.1, 1]})
        biasreport.run(keys).save(str(degree), ["html"])
    assert tab.open("2/report.html") == LONG and min(tab.figures) > 250
    cli("diff", 1, 2, "-o", "diff.html")
    assert tab.open("diff.html") == "1 → 2" and min(tab.figures) > 250


def test_clicking_through_a_site_in_a_subfolder(tab, cli, saved):
    for degree in (1, 3):
        cli("publish", saved[degree], "--to", "team/reports", "--name", "größe")
    assert tab.open("team/reports/") == "Reports"
    assert tab.click("2 versions") == "History of spec" and tab.figures
    assert tab.click("Better (spec)") == "spec: version 1 → 2" and tab.figures
    assert tab.click("History") == "History of spec"
    assert tab.click("Version 1") == "spec" and "/team/reports/" in tab.page.url and "/v1-" in tab.page.url
    assert tab.click("Version 2 →") == "spec" and tab.page.inner_text(".site-bar strong").startswith("Version 2 · ")
    assert tab.click("What changed") == "spec: version 1 → 2"
    assert tab.click("Version 2") == "spec" and "/v2-" in tab.page.url
    assert tab.click("← Version 1") == "spec" and "/v1-" in tab.page.url
    assert tab.click("All reports") == "Reports"
    assert tab.click("spec") == "spec" and tab.page.url.endswith("/latest/index.html")
    assert tab.click("Report alone") == "spec" and tab.figures


def test_sliders_move_the_threshold_and_the_boundary(tab):
    welds = biasreport.run(SPECS / "welds.yaml", overrides=["experiments.tuned.degree=[1, 2]"])
    welds.save("welds", ["html"])
    tab.open("welds/report.html")
    cuts, section = welds.best.classification.thresholds, tab.page.locator("#probabilities")
    section.get_by_role("slider").press("Home")
    assert re.search(rf"False alarms\s+{cuts.others_called[0]:.0f}\s", section.inner_text(), re.IGNORECASE)
    drawing = tab.page.locator("#settings .drawing").first
    curved = drawing.inner_html()
    tab.page.locator("#settings").get_by_role("slider").first.press("Home")
    assert drawing.inner_html() != curved
