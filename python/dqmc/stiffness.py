"""The jump of a superfluid's stiffness at a Kosterlitz–Thouless transition."""

import numpy as np

from .point import Point

STIFFNESS = "superfluid_stiffness"


def sites_in_unit_area(point: Point) -> float | None:
    """None unless the lattice has two directions."""
    lattice = point.files[0].lattice
    if len(lattice.get("vectors", ())) != 2:
        return None
    cells = lattice["displacements"][..., 0].size
    return round(
        len(lattice["positions"]) / cells / abs(float(np.linalg.det(lattice["vectors"]))), 9
    )


def slope_of_jump(sites: float) -> float:
    """The stiffness of a unit area jumps to 2T/π, and `superfluid_stiffness` is that of a site."""
    return 2 / (np.pi * sites)
