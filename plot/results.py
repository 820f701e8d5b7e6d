"""What the figures need from results files."""

import difflib
import json
import pathlib
import sys
from dataclasses import dataclass
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]


class BadInput(Exception):
    pass


def unknown(kind: str, name: str, known: list[str]) -> str:
    close = difflib.get_close_matches(name, known, 1)
    return f"there is no {kind} '{name}'" + (f"; did you mean '{close[0]}'?" if close else "")


@dataclass
class Observable:
    """One observable of one run. Its arrays have `axes`, and no axes of orbitals."""

    name: str
    path: pathlib.Path
    axes: list[str]
    mean: Array
    error: Array
    lattice: dict[str, Array]
    tau: Array
    parameters: dict[str, Any]


def open_results(path: pathlib.Path) -> h5py.File:
    try:
        file = h5py.File(path, "r", locking=False)
    except OSError as error:
        raise BadInput(f"{path}: cannot be read as HDF5: {error}") from error
    if "observables" not in file:
        raise BadInput(f"{path}: this is not the results file of a dqmc run")
    return file


def read(path: pathlib.Path, name: str, orbitals: list[int]) -> Observable:
    with open_results(path) as file:
        names = list(file["observables"])
        if name not in names:
            raise BadInput(f"{path}: {unknown('observable', name, names)}")
        group = file["observables"][name]
        if "mean" not in group:
            raise BadInput(f"{path}: nothing has been measured yet")
        axes = group.attrs["axes"].split(",")[1:]
        paired = [k for k, axis in enumerate(axes) if axis in ("orbital", "current_bond")]
        count = group["mean"].shape[paired[0]] if paired else 1
        if not all(0 <= orbital < count for orbital in orbitals):
            raise BadInput(f"{path}: --orbitals: those of {name} are 0 to {count - 1}")
        chosen = dict(zip(paired, orbitals, strict=False))
        index = tuple(chosen.get(k, slice(None)) for k in range(len(axes)))
        point = json.loads(file["scan_point"][()]) if "scan_point" in file else {}
        return Observable(
            name,
            path,
            [axis for k, axis in enumerate(axes) if k not in chosen],
            np.asarray(group["mean"][index]),
            np.asarray(group["error"][index]),
            {key: values[()] for key, values in file["lattice"].items()},
            file["axes/tau"][()],
            point,
        )


def read_scan(folder: pathlib.Path, name: str) -> list[Observable]:
    """The points that have the observable. The others are named, unless that is all of them."""
    points, problems = [], []
    for path in sorted(folder.glob("*.h5")):
        try:
            points.append(read(path, name, [0, 0]))
        except BadInput as problem:
            problems.append(str(problem))
    if not points:
        raise BadInput(problems[0] if problems else f"{folder}: this folder has no results files")
    for text in problems:
        print(f"warning: {text}, so it is left out", file=sys.stderr)
    return points


def history(scalar: Observable) -> tuple[Array, Array, Array]:
    """Each bin's first measurement, its samples, and its value."""
    with open_results(scalar.path) as file:
        group, signs = file["observables"][scalar.name], file["observables/sign"]
        values = group["bins"][()]
        if group.attrs["sign_weighted"]:
            # To first order, since a single bin's sign may be zero.
            values = scalar.mean + (values - scalar.mean * signs["bins"][()]) / signs["mean"][()]
        return file["bins/first_measurement"][()], file["bins/samples"][()], values
