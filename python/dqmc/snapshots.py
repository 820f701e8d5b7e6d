"""The occupations that `measure.snapshots` has drawn."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from .arrays import Array, Numbers
from .errors import BadInput
from .point import Point
from .samples import Samples, after_skip

DATASETS = "occupations", "weights", "signs", "walkers", "measurements"


@dataclass(frozen=True)
class Snapshots(Samples):
    occupations: xr.DataArray  # [snapshot, flavour, x, …]: 0 or 1

    def __repr__(self) -> str:
        return f"<{len(self)} snapshots, worth {self.effective_count:.0f} without weights>"

    def mean(
        self, function: Callable[[xr.DataArray], Any], then: Callable[[Any], Any] | None = None
    ) -> tuple[Any, Any]:
        """The mean and error of a function of the occupations, with their weights and signs.

        The function gets all snapshots at once, and keeps their axis first. `then` is a further
        function of its mean, such as the connected part of a correlator.
        """
        return self._mean(function(self.occupations), then)


def _labelled(values: Numbers, leading: dict[str, Any], lattice: dict[str, Array]) -> xr.DataArray:
    """The last axis counts the sites, and becomes the cells' coordinates and any orbitals."""
    if "vectors" not in lattice:
        axes = {"site": 1 + np.arange(values.shape[-1])}
    else:
        sides = dict(zip("xyz", lattice["displacements"].shape[:-1], strict=False))
        orbitals = values.shape[-1] // int(np.prod(list(sides.values())))
        sides |= {"orbital": orbitals} if orbitals > 1 else {}
        axes = {axis: np.arange(side) for axis, side in sides.items()}
    shaped = values.reshape(*values.shape[:-1], *map(len, axes.values()))
    return xr.DataArray(shaped, leading | axes, [*leading, *axes])


def snapshots(point: Point) -> Snapshots:
    parts = []
    for number, file in enumerate(point.finest_step.files):
        if not file.has("snapshots"):
            raise BadInput(f"{file.name}: has no snapshots; run it with measure.snapshots: true")
        *columns, measurements = file.read(*(f"snapshots/{name}" for name in DATASETS))
        every = file.config["measure"]["every"]
        sweeps = every * measurements
        kept = after_skip(sweeps, sweeps.max() + every, point.skip)
        parts.append([own[kept] for own in (*columns, sweeps, np.full(len(sweeps), number))])
    occupations, *labels = map(np.concatenate, zip(*parts, strict=True))
    count, flavours = occupations.shape[:2]
    if not count:
        raise BadInput(f"{point.name}: skip leaves no snapshot")
    names = ["up", "down"] if flavours == 2 else 1 + np.arange(flavours)
    leading = {"snapshot": np.arange(count), "flavour": names}
    # Signed, so that up − down is a spin.
    labelled = _labelled(occupations.astype(np.int8), leading, point.files[0].lattice)
    weights, signs, walkers, sweeps, files = labels
    return Snapshots(weights, signs, walkers, sweeps, files, labelled)
