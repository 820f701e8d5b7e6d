"""What all figures share."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes

DOTS: dict[str, Any] = {"marker": "o", "markersize": 4, "capsize": 2, "linewidth": 1}


def plain(text: str) -> str:
    """Matplotlib reads what lies between dollar signs as a formula."""
    return text.replace("$", r"\$")


def mark_corners(axes: Axes, corners: Sequence[str], distances: Sequence[float]) -> None:
    """Of a path through the Brillouin zone."""
    axes.set_xticks(distances, [plain(corner) for corner in corners])
    for distance in distances[1:-1]:
        axes.axvline(distance, color="0.6", linewidth=0.5)


def add_line_through_origin(axes: Axes, slope: float, label: str) -> None:
    """The view grows to hold it."""
    x = axes.dataLim.intervalx
    low, high = sorted(slope * end for end in x)
    bottom, top = axes.dataLim.intervaly
    axes.update_datalim([(x[0], min(bottom, high)), (x[0], max(top, low))])
    axes.autoscale_view()
    axes.set_autoscale_on(False)
    axes.axline((0, 0), slope=slope, color="0.4", linestyle="--", label=label)


def add_legend(axes: Axes) -> None:
    if axes.get_legend_handles_labels()[1]:
        axes.legend()
