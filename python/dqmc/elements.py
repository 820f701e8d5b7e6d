"""A few elements of an array observable, chosen as `--at` names them."""

from collections.abc import Sequence

import numpy as np

from .arrays import Array
from .errors import BadInput
from .point import Point, place_among
from .zone import named_points, zone_path

PAIRED = "orbital", "current_bond", "phonon"
Index = tuple[int, ...]


def in_units_of_pi(momentum: Array) -> str:
    return f"({', '.join(f'{own:.3g}' for own in (momentum / np.pi).round(9) + 0)}) pi"


def chosen_orbitals(
    point: Point, name: str, orbitals: Sequence[int | str]
) -> tuple[dict[int, int], str]:
    """The index along each axis of orbitals, by that axis's place; and words that name them."""
    entry = point.entry(name)
    paired = [k for k, axis in enumerate(entry.axes) if axis in PAIRED]
    axis = entry.axes[paired[0]] if paired else "orbital"
    names = point.names_along(name, axis)[: None if paired else 1]
    kind = axis.replace("_", " ")
    what = f"{point.name}: --orbitals: the {kind}s of {name}"
    chosen = dict(zip(paired, [place_among(names, each, what) for each in orbitals], strict=False))
    return chosen, f", {kind}s {' and '.join(names[k] for k in chosen.values())}" * (len(names) > 1)


def _momenta(point: Point, letter: str, at: Sequence[str]) -> dict[str, Index]:
    lattice, found = point.files[0].lattice, {}
    for momentum in at or named_points(lattice["vectors"])[1]:
        try:
            path = zone_path(lattice, letter, [momentum])
        except BadInput as error:
            if at:
                raise BadInput(f"{point.name}: {error}") from error
            continue
        found[in_units_of_pi(path.momenta[0])] = path.indices[0]
    return found


def _places(point: Point, name: str, axes: Sequence[int], at: Sequence[str]) -> dict[str, Index]:
    pattern = point.labelled(name, np.broadcast_to(0.0, point.entry(name).shape))
    ticks = [[f"{tick:g}" for tick in pattern[pattern.dims[k]].values] for k in axes]
    found = {}
    for place in at or [",".join(own[0] for own in ticks)]:
        words = place.replace(" ", "").split(",")
        if len(words) != len(ticks) or any(
            word not in own for word, own in zip(words, ticks, strict=True)
        ):
            first, last = (",".join(own[end] for own in ticks) for end in (0, -1))
            raise BadInput(f"{point.name}: --at: {name} has {first} to {last}, not {place}")
        found[f"({', '.join(words)})"] = tuple(map(list.index, ticks, words))
    return found


def functions_of_tau(
    point: Point, name: str, at: Sequence[str], orbitals: Sequence[int | str]
) -> dict[str, Index]:
    """Their labels, and their indices along the other axes. By default they lie at the corners of
    the zone's usual path, or at the first displacement or site."""
    fixed, which = chosen_orbitals(point, name, orbitals)
    names = point.entry(name).axes
    free = [k for k in range(1, len(names)) if k not in fixed]
    if not free:
        if at:
            raise BadInput(f"{point.name}: --at: {name} has no momenta or places to choose from")
        return {which.removeprefix(", "): tuple(fixed.values())}
    first = names[free[0]]
    places = (
        _momenta(point, first[0], at) if first in ("kx", "qx") else _places(point, name, free, at)
    )
    return {
        label + which: tuple(
            own for _, own in sorted([*fixed.items(), *zip(free, index, strict=True)])
        )
        for label, index in places.items()
    }
