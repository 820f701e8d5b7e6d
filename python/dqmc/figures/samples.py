"""Pictures of single snapshots and fields."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from ..arrays import Array, Numbers
from ..snapshots import Snapshots
from .geometry import discs_at

TWO_SPINS = {"empty": "white", "up": "tab:red", "down": "tab:blue", "both": "black"}


def _caption(weight: float, sign: complex) -> str:
    phase = f"{sign.real:+.0f}" if abs(sign.imag) < 1e-6 else f"exp({np.angle(sign):.2f} i)"
    return f"weight {weight:.3g}, sign {phase}"


def snapshots(figure: Figure, found: Snapshots, shown: Sequence[int], places: Array) -> None:
    """The weights are in units of their mean."""
    flavours = found.occupations.sizes["flavour"]
    codes = np.array([1, 2] if flavours == 2 else [1] * flavours)
    names = list(TWO_SPINS) if flavours == 2 else [str(k) for k in range(flavours + 1)]
    colors = ListedColormap(list(TWO_SPINS.values())) if flavours == 2 else colormaps["Greys"]
    columns = 1 if places.shape[1] == 1 else math.ceil(math.sqrt(len(shown)))
    rows = math.ceil(len(shown) / columns)
    figure.set_size_inches(
        (7, 1 + 0.9 * rows) if columns == 1 else (1 + 3 * columns, 3 * rows + 0.5)
    )
    for panel, index in enumerate(shown, 1):
        axes = figure.add_subplot(rows, columns, panel, aspect="equal")
        discs = discs_at(places, codes @ found.occupations.values[index].reshape(flavours, -1))
        discs.set(cmap=colors.resampled(len(names)), clim=(-0.5, len(names) - 0.5))
        axes.add_collection(discs)
        axes.autoscale()
        axes.set_axis_off()
        caption = _caption(found.weights[index] / found.weights.mean(), found.signs[index])
        axes.set_title(f"{index}: {caption}", fontsize="small")
    bar = figure.colorbar(discs, ax=figure.axes, shrink=0.6)
    bar.set_ticks(list(range(len(names))), labels=names)


def field(
    figure: Figure, values: Numbers, green: Numbers | None, weight: float, sign: complex
) -> None:
    """With G of the first flavour, if it is known."""
    panels = [(values, "field", "component", "slice", 0)]
    if green is not None:
        figure.set_figwidth(10)
        panels.append((green[0].real, "Re G", "site j", "site i", 1))
    for number, (table, label, across, down, first) in enumerate(panels, 1):
        axes = figure.add_subplot(1, len(panels), number, xlabel=across, ylabel=down)
        limit, (height, width) = np.abs(table).max(), table.shape
        extent = first - 0.5, first + width - 0.5, first + height - 0.5, first - 0.5
        image = axes.imshow(table, "RdBu_r", clim=(-limit, limit), aspect="auto", extent=extent)
        figure.colorbar(image, label=label)
    figure.axes[0].set_title(_caption(weight, sign), fontsize="small")
