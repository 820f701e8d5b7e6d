"""A figure as a part of the page."""

import base64
import io
import warnings
from collections.abc import Callable, Iterable
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..errors import BadInput
from .markup import Html, code, join, tag

WIDTH = 5  # in inches; those of two panels are twice as wide
MOST_LABELS = 10  # beyond that, the colours repeat


def _place_legend(axes: Axes) -> None:
    """A long one would hide the curves, so it goes below them."""
    if (legend := axes.get_legend()) is None:
        return
    count, title = len(legend.texts), legend.get_title().get_text()
    if count > MOST_LABELS:
        legend.remove()
    elif count > 3:
        columns = 2 if max(len(own.get_text()) for own in legend.texts) > 16 else 3
        below: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.17)}
        axes.legend(title=title, ncols=columns, fontsize="x-small", frameon=False, **below)
    else:
        axes.legend(title=title, fontsize="small").set_in_layout(False)


def picture(
    draw: Callable[[Figure], object], name: str, caption: str, is_constrained: bool
) -> Html:
    """An image holds no markup, whatever its labels say. It is empty if there is no such figure."""
    figure = Figure(figsize=(WIDTH, 3.6), dpi=150, layout="constrained")
    try:
        draw(figure)
    except BadInput:
        return Html()
    if is_constrained:  # a figure may be copied out of the page
        figure.suptitle("constrained path", fontsize="medium")
    for axes in figure.axes:
        _place_legend(axes)
    data = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # of a missing glyph, or an unknown error
        figure.savefig(data, format="png")
    source = "data:image/png;base64," + base64.b64encode(data.getvalue()).decode()
    kind = "wide" if figure.get_figwidth() > WIDTH else ""
    words = tag("figcaption", code(name), ": ", caption)
    return tag("figure", tag("img", src=source, alt=name), words, class_=kind)


def gallery(pictures: Iterable[Html]) -> Html:
    drawn = join(pictures)
    return tag("div", drawn, class_="gallery") if drawn else drawn
