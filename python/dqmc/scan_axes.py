"""The axes that a scan's keys put in front of an observable's own."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import xarray as xr

from .errors import BadInput
from .point import Point, text_of


def _labels(points: Sequence[Point], key: str) -> list[Any]:
    """Numbers if all are; otherwise text, such as "[4, 2]"."""
    values = [point.parameters.get(key, "") for point in points]
    if all(isinstance(value, int | float) for value in values):
        return values
    return [text_of(value) for value in values]


def _advance_together(first: list[Any], second: list[Any]) -> bool:
    return 1 < len(set(first)) == len(set(second)) == len(set(zip(first, second, strict=True)))


class ScanAxes:
    """Keys that advance together share the axis of the first of them."""

    def __init__(self, points: Sequence[Point]) -> None:
        keys = dict.fromkeys(key for point in points for key in point.parameters)
        labels = {key: _labels(points, key) for key in keys}
        self.ticks: dict[str, list[Any]] = {}
        self.coordinates: dict[str, tuple[str, list[Any]]] = {}
        for key, own in labels.items():
            axis = next((k for k in self.ticks if _advance_together(labels[k], own)), key)
            if axis == key:
                ticks = list(dict.fromkeys(own))  # `dqmc analyze` has sorted lists by their numbers
                self.ticks[key] = ticks if isinstance(own[0], str) else sorted(ticks)
            at_tick = dict(zip(labels[axis], own, strict=True))
            self.coordinates[key] = axis, [at_tick[tick] for tick in self.ticks[axis]]
        self.places: dict[tuple[int, ...], Point] = {}
        for k, point in enumerate(points):
            place = tuple(ticks.index(labels[key][k]) for key, ticks in self.ticks.items())
            if (other := self.places.setdefault(place, point)) is not point:
                raise BadInput(
                    f"{other.name} and {point.name} are the same point of a scan; "
                    "to merge them, open these two files"
                )

    def stack(self, arrays: dict[Point, xr.DataArray]) -> xr.DataArray:
        """NaN stands for a missing point, and for a momentum or time that only others have."""
        if not self.ticks:
            return next(iter(arrays.values()))
        aligned = dict(zip(arrays, _aligned(list(arrays.values())), strict=True))
        first = next(iter(aligned.values()))
        kind = np.result_type(float, *{array.dtype for array in aligned.values()})
        values = np.full((*map(len, self.ticks.values()), *first.shape), np.nan, kind)
        for place, point in self.places.items():
            if point in aligned:
                values[place] = aligned[point].values
        coordinates = {**self.coordinates, **{str(axis): first[axis].values for axis in first.dims}}
        return xr.DataArray(
            values, coordinates, [*self.ticks, *first.dims], first.name, first.attrs
        )


def _aligned(arrays: list[xr.DataArray]) -> Sequence[xr.DataArray]:
    if len({array.dims for array in arrays}) > 1:
        raise BadInput(f"{arrays[0].name}: its axes differ between the points; select some first")
    # Two lattices round one momentum differently, so each takes the first spelling of it.
    for axis in arrays[0].dims:
        if arrays[0][axis].dtype.kind in "if":
            spelling: dict[float, float] = {}
            ticks = [
                [spelling.setdefault(round(tick, 9), tick) for tick in array[axis].values.tolist()]
                for array in arrays
            ]
            arrays = [a.assign_coords({axis: t}) for a, t in zip(arrays, ticks, strict=True)]
    return xr.align(*arrays, join="outer", copy=False)


def places_in(array: xr.DataArray) -> Iterator[tuple[tuple[int, ...], dict[str, Any]]]:
    """Each element's index, and its coordinate along each axis."""
    ticks = {str(axis): array[axis].values.tolist() for axis in array.dims}
    for index in np.ndindex(array.shape):
        yield index, {axis: ticks[axis][k] for axis, k in zip(ticks, index, strict=True)}
