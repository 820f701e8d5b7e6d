"""The whole page, which loads nothing and runs nothing."""

from ..results import Run
from . import convergence, hamiltonian, methods, plots, scalars
from .markup import Html, code, folded, join, listed, tag, text
from .style import STYLE

# By this beginning, the command knows a file that it may replace.
BEGINNING = '<!DOCTYPE html>\n<html lang="en"><head><meta name="generator" content="dqmc report">'
HEAD = """<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
"""


def _subtitle(run: Run) -> Html:
    if run.is_scan:
        keys = listed(map(code, scalars.keys_of(run.points)))
        count = f"{len(run.points)} point{'s' * (len(run.points) > 1)}"
        return text("@: a scan of @ in @", code(run.name), count, keys)
    is_merged = len(run.points[0].files) > 1
    return join([code(run.name), ", merged" * is_merged])


def _config(run: Run) -> Html:
    file = run.points[0].files[0]
    remarks = [tag("li", line) for line in file.explanation]
    config = folded(f"The config of {file.name}", tag("pre", file.read("config")[0].decode()))
    if not remarks:
        return config
    return join([config, folded("The program's remarks on it", tag("ul", *remarks))])


def page(run: Run, against: str | None = None) -> str:
    """`against` is the horizontal axis of a scan's figures."""
    sections = {
        "Model": hamiltonian.section(run.points),
        "Results": scalars.results(run.points),
        "Release": plots.of_release(run),
        "Figures": plots.section(run, against),
        "Convergence": convergence.section(run),
        "Methods": join([methods.paragraph(run.points), _config(run)]),
    }
    present = {title: content for title, content in sections.items() if content}
    title = listed(dict.fromkeys(map(hamiltonian.name_of, run.points)))
    body = tag(
        "body",
        tag("h1", title),
        tag("p", _subtitle(run), class_="subtitle"),
        tag("nav", *(tag("a", own, href=f"#{own.lower()}") for own in present)),
        scalars.cautions(run.points, run.warnings) or tag("p", "The analysis has no warnings."),
        *(tag("section", tag("h2", k), own, id=k.lower()) for k, own in present.items()),
    )
    head = join([Html(HEAD), tag("title", run.name, ": ", title), tag("style", Html(STYLE))])
    return f"{BEGINNING}{head}</head>\n{body}</html>\n"
