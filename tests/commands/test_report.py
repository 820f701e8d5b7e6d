"""The page of `dqmc report`, and what a notebook shows."""

import base64
import html.parser
import pathlib
import re
import sys
import types

import pytest

pytestmark = [pytest.mark.cpu_only, pytest.mark.filterwarnings("ignore::dqmc.Doubt")]

MARKUP = "<script>alert(1)</script><img src=x onerror=alert(2)>$@$"


class Page(html.parser.HTMLParser):
    """As a browser reads it: its elements, its text, and the cells of each row of a table."""

    def __init__(self, markup):
        super().__init__()
        self.elements, self.text, self.rows, self._in_cell = [], "", [], False
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))
        if tag == "tr":
            self.rows.append([])
        if tag in ("td", "th"):
            self.rows[-1].append("")
            self._in_cell = True

    def handle_endtag(self, tag):
        self._in_cell &= tag not in ("td", "th")

    def handle_data(self, data):
        self.text += data
        if self._in_cell:
            self.rows[-1][-1] += data

    def attributes(self, name):
        return [own[name] for _, own in self.elements if name in own]

    def value(self, name):
        cell = next(row[1] for row in self.rows if row[0] == name)
        return [float(part) for part in cell.replace("−", "-").split(" ± ")]


def report(command, *words):
    printed, _ = command("report", *words)
    return Page(pathlib.Path(printed.out.strip()).read_text())


def assert_shows(page, found, name):
    mean, error = page.value(name)
    assert error == pytest.approx(found[name]["error"], rel=0.05)
    assert mean == pytest.approx(found[name]["mean"], abs=0.05 * error)


def test_the_page_of_a_run_has_its_results_and_says_how_they_were_made(dqmc, command):
    dqmc.hubbard("run.walkers=16", "run.sweeps=8")
    page, analysis = report(command, "out.h5"), dqmc.analyze("out.h5")
    assert page.attributes("id") == ["model", "results", "figures", "convergence", "methods"]
    for name in ("energy", "double_occupancy", "spin_af"):
        assert_shows(page, analysis["observables"], name)
    for words in (
        "honeycomb",
        "β = 2.",
        "Δτ = 0.125",
        "16 Markov chains",
        "4 sweeps of warm-up, and 8 after it",
        "weighted by their sign",
    ):
        assert words in page.text
    assert "constrained" not in page.text.replace("constrained_path", "")
    pictures = [base64.b64decode(own.split(",")[1]) for own in page.attributes("src")]
    assert len(pictures) >= 4
    assert all(own.startswith(b"\x89PNG") for own in pictures)
    assert all(own.startswith("#") for own in page.attributes("href"))


def test_every_warning_is_shown(dqmc, command, package):
    dqmc.run("out.h5", "run={walkers: 1, warmup: 0, sweeps: 3}")
    warnings = dqmc.analyze("out.h5")["warnings"]
    assert warnings
    for page in (report(command, "out.h5"), Page(package.open("out.h5")._repr_html_())):
        assert all(text in page.text for text in warnings)


def test_a_scan_has_a_row_for_each_point(dqmc, command):
    dqmc.hubbard("scan={model.U: [2, 5]}", "measure.groups=[density]", output="scan")
    page = report(command, "scan", "--against", "model.U")
    head, *rows = page.rows[[row[0] for row in page.rows].index("model.U") :][:3]
    assert [row[0] for row in rows] == ["2", "5"]
    for row, file in zip(rows, sorted(pathlib.Path("scan").glob("*.h5")), strict=True):
        mean, error = map(float, row[head.index("density")].split(" ± "))
        assert mean == pytest.approx(dqmc.means(file)["density"], abs=0.05 * error)
    assert "model.t3" in command("report", "scan", "--against", "model.t3", status=2)[0].err


def test_constrained_numbers_are_marked(dqmc, command, package):
    pathlib.Path("path.yaml").write_text("""\
lattice: {type: square, size: [4, 2]}
model: {type: hubbard, U: 4, particles: 6}
time: {theta: 0.5, dtau: 0.1}
sampler: {type: constrained_path}
run: {walkers: 64, warmup: 4, sweeps: 4}
""")
    dqmc.run("out.h5", config="path.yaml")
    page, table = report(command, "out.h5"), Page(package.open("out.h5")._repr_html_())
    assert "These numbers are constrained" in page.text
    assert "These numbers are constrained" in table.text
    assert "its bias is not in the error bars" in page.text


def test_users_text_stays_text(dqmc, command, package):
    name = MARKUP.replace("/", "") + ".h5"
    pathlib.Path(name + ".yaml").write_text(
        f"# {MARKUP}\n" + pathlib.Path("small.yaml").read_text()
    )
    dqmc.run(name, config=name + ".yaml")
    for page in (report(command, name, "-o", "a.html"), Page(package.open(name)._repr_html_())):
        assert name in page.text
        assert "script" not in [tag for tag, _ in page.elements]
        assert not page.attributes("onerror")
        assert all(own.startswith("data:image/") for own in page.attributes("src"))


def test_a_report_replaces_only_a_report(dqmc, command):
    dqmc.run("out.h5", "measure.groups=[density]")
    before = pathlib.Path("out.h5").read_bytes()
    pathlib.Path("link.html").symlink_to("out.h5")
    pathlib.Path("notes.html").write_text("<p>mine</p>")
    for output, cause in [
        ("out.h5", "must be an .html file"),
        ("link.html", "is no report"),
        ("notes.html", "is no report"),
        ("absent/a.html", "there is no folder absent"),
    ]:
        assert cause in command("report", "out.h5", "-o", output, status=2)[0].err
    assert pathlib.Path("out.h5").read_bytes() == before
    assert pathlib.Path("notes.html").read_text() == "<p>mine</p>"
    assert report(command, "out.h5").text == report(command, "out.h5").text


def test_a_notebook_gets_one_progress_bar_and_a_table(dqmc, package, monkeypatch, capsys):
    """With a stand-in for the two calls of IPython that a kernel answers."""
    outputs = []

    def display(shown, raw, display_id):
        outputs.append(versions := [shown])
        return types.SimpleNamespace(update=lambda shown, raw: versions.append(shown))

    shell = types.SimpleNamespace(kernel=object())
    monkeypatch.setitem(sys.modules, "IPython", types.SimpleNamespace(get_ipython=lambda: shell))
    monkeypatch.setitem(sys.modules, "IPython.display", types.SimpleNamespace(display=display))
    run = package.run("hubbard.yaml", device="cpu", settings={"run.sweeps": 40})
    (versions,) = outputs
    last = Page(versions[-1]["text/html"])
    assert last.attributes("value") == last.attributes("max") != ["0"]
    assert not re.search(r"\[#*\.*\]", capsys.readouterr().err)
    assert_shows(Page(run._repr_html_()), dqmc.analyze("hubbard.h5")["observables"], "energy")
