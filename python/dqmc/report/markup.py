"""HTML in which all text is escaped, unless this file has made it."""

import html
import re
from collections.abc import Iterable, Sequence

MINUS = "−"
GROUP = r"\{([^{}]*)\}"
NOTATION = (
    # Longer words, such as cos, stay upright, and so does h.c.
    (r"(?<![A-Za-z.&])([A-Za-zα-ω]{1,2})(?![A-Za-z.])", r"<i>\1</i>"),
    (rf"\^{GROUP}_{GROUP}", r'<span class="stack"><sup>\1</sup><sub>\2</sub></span>'),
    (f"Σ_{GROUP}", r'<span class="sum"><span>∑</span><small>\1</small></span>'),
    (f"_{GROUP}", r"<sub>\1</sub>"),
    (rf"\^{GROUP}", r"<sup>\1</sup>"),
)


class Html(str):
    """Markup. Any operation of `str` makes text of it again, so a slip shows tags and runs none."""


def number(value: float) -> str:
    return (f"{value:,}" if isinstance(value, int) else f"{value + 0:.6g}").replace("-", MINUS)


def escaped(value: object) -> Html:
    if isinstance(value, Html):
        return value
    return Html(html.escape(number(value) if isinstance(value, int | float) else str(value)))


def join(parts: Iterable[object], between: str = "") -> Html:
    return Html(escaped(between).join(map(escaped, parts)))


def listed(parts: Iterable[object], word: str = "and") -> Html:
    *others, last = parts
    return join([join(others, ", "), last], f" {word} ") if others else escaped(last)


def tag(name: str, *children: object, **attributes: str) -> Html:
    """`class_` stands for `class`."""
    pairs = "".join(f' {key.rstrip("_")}="{html.escape(own)}"' for key, own in attributes.items())
    return Html(f"<{name}{pairs}>" + ("" if name == "img" else f"{join(children)}</{name}>"))


def code(words: object) -> Html:
    return tag("code", words)


def table(head: Sequence[object], rows: Iterable[Sequence[object]], kind: str = "") -> Html:
    header = tag("thead", tag("tr", *(tag("th", cell) for cell in head)))
    body = tag("tbody", *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows))
    return tag("div", tag("table", header, body, class_=kind), style="overflow-x: auto")


def folded(summary: str, *children: object) -> Html:
    return tag("details", tag("summary", summary), *children)


def _typeset(formula: str) -> str:
    for pattern, markup in NOTATION:
        formula = re.sub(pattern, markup, formula)
    return f'<span class="math">{formula}</span>'


def text(template: str, *values: object) -> Html:
    """The template is ours, and never a user's. Each @ takes a value, and what lies between dollar
    signs is a formula, with _{…}, ^{…} and Σ_{…}."""
    parts = html.escape(template, quote=False).split("$")
    whole = "".join(_typeset(part) if k % 2 else part for k, part in enumerate(parts))
    first, *others = whole.split("@")
    filled = (escaped(value) + after for value, after in zip(values, others, strict=True))
    return Html(first + "".join(filled))


def math(template: str, *values: object) -> Html:
    return text(f"${template}$", *values)
