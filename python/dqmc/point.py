"""The results at one point of the parameters: of one file, or of several that are merged."""

import contextlib
import functools
import io
import json
import pathlib
import string
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import h5py
import numpy as np
import xarray as xr

from . import program
from .arrays import Array
from .errors import BadInput, UnknownName, unknown
from .resampling import Jackknife, Pool
from .results_file import Entry, ResultsFile


def text_of(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


@dataclass(eq=False)
class Point:
    files: list[ResultsFile]
    folder: pathlib.Path  # which their names are relative to
    skip: str | None
    parameters: dict[str, Any]  # the scanned keys
    samples: int
    _estimates: dict[str, tuple[Array, Array]] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return ", ".join(str(file.name) for file in self.files)

    def label(self, without: str = "") -> str:
        """Its place in a scan."""
        shown = {key: value for key, value in self.parameters.items() if key != without}
        return ", ".join(f"{key} = {text_of(value)}" for key, value in shown.items())

    @functools.cached_property
    def catalogue(self) -> dict[str, Entry]:
        first, *others = (file.catalogue for file in self.files)
        return {
            name: entry
            for name, entry in first.items()
            if all(name in own and own[name].shape == entry.shape for own in others)
        }

    def entry(self, name: str) -> Entry:
        if name not in self.catalogue:
            raise UnknownName(f"{self.name}: {unknown('observable', name, self.catalogue)}")
        if not self.samples:
            raise BadInput(f"{self.name}: nothing has been measured yet")
        return self.catalogue[name]

    def has(self, name: str) -> bool:
        return self.samples > 0 and name in self.catalogue

    @property
    def is_stored(self) -> bool:
        """Whether the file's own means and errors are the ones wanted."""
        return len(self.files) == 1 and self.skip is None

    def beta_for(self, needs: str) -> float:
        time = self.files[0].config["time"]
        if "beta" not in time:
            raise BadInput(f"{self.name}: is a ground state, and {needs} a temperature")
        return float(time["beta"])

    @property
    def is_canonical(self) -> bool:
        """Whether it has a temperature and a fixed number of particles, and so no μ."""
        config = self.files[0].config
        return "beta" in config["time"] and "particles" in config["model"]

    @property
    def takes_limit(self) -> bool:
        """Of dτ."""
        return "dtau" not in self.files[0].config["time"]

    @functools.cached_property
    def steps(self) -> list["Point"]:
        """The runs that a limit is taken of, from the longest dτ on."""
        options = ["--steps", "--format", "json", "--only", "sign", f"--skip={self.skip or 0}"]
        report = json.loads(program.analyze([self.files[0].name], options, self.folder))
        steps = [
            replace(
                self,
                files=[ResultsFile(file.name, self.folder, step) for file in self.files],
                parameters=own["parameters"],
                _estimates={},
            )
            for step, own in enumerate(report["points"])
        ]
        for file in self.files:
            file.require_unchanged()
        return steps

    @property
    def finest_step(self) -> "Point":
        """Of a limit: the shortest dτ, at the whole θ. Any other run is its own."""
        file = self.files[0]
        return self.steps[file.grids.index(file.finest_grid)] if file.has("steps") else self

    @property
    def power_of_dtau(self) -> int:
        """In the leading Trotter error."""
        model = self.files[0].config["model"]
        return 1 if model["type"] == "u1_gauge" and model.get("compact", True) else 2

    @functools.cached_property
    def unmerged(self) -> list["Point"]:
        """Each of its files as a point of its own."""
        if len(self.files) == 1:
            return [self]
        points = [replace(self, files=[file], samples=0, _estimates={}) for file in self.files]
        for point in points:
            point.samples = json.loads(point._analyze("json", ["sign"]))["samples"]
        return points

    @property
    def flavours(self) -> int:
        model = self.files[0].config["model"]
        return int(model.get("flavors", 1 if model["type"] == "t_v" else 2))

    def orbital_names(self) -> list[str]:
        """Those of a built-in lattice are A, B and C."""
        file = self.files[0]
        named = [str(orbital["name"]) for orbital in file.config["lattice"].get("orbitals", [])]
        return named or list(string.ascii_uppercase[: len(file.axes.get("orbital", [0]))])

    def names_along(self, name: str, axis: str) -> list[str]:
        """Of the orbitals, or the kinds of bond, that an observable is resolved in."""
        entry, orbitals = self.entry(name), self.orbital_names()
        if axis == "orbital":
            return orbitals
        if axis == "current_bond":
            bonds = self.files[0].lattice["current_bonds"].astype(int).tolist()
            return [
                f"{orbitals[a]}-{orbitals[b]}{offset}".replace(" ", "") for a, b, *offset in bonds
            ]
        return [str(k) for k in range(entry.shape[entry.axes.index(axis)])]

    def scalars(self) -> list[str]:
        return [name for name, entry in self.catalogue.items() if not entry.axes]

    def measured_scalars(self) -> list[str]:
        """Those that have a mean."""
        if not self.samples:
            return []
        return self.scalars() if self.is_stored else list(self.analysis["observables"])

    @functools.cached_property
    def analysis(self) -> dict[str, Any]:
        """What `dqmc analyze` prints of the scalars, with their autocorrelation times."""
        try:
            printed = json.loads(self._analyze("json", self.scalars()))
        except BadInput:  # merged files may have one name for two things, which is then left out
            printed = json.loads(self._analyze("json", ["sign"]))
            for name in self.scalars():
                with contextlib.suppress(BadInput):
                    printed["observables"] |= json.loads(self._analyze("json", [name]))[
                        "observables"
                    ]
        for name, own in printed["observables"].items():
            both = np.array(own["mean"], float), np.array(own["error"], float)
            self._estimates.setdefault(name, both)
        return dict(printed)

    def _analyze(self, form: str, names: Sequence[str]) -> bytes:
        options = ["--format", form, f"--only={','.join(names)}", f"--skip={self.skip or 0}"]
        if (step := self.files[0].step) is not None:
            options.append(f"--step={step}")
        printed = program.analyze([file.name for file in self.files], options, self.folder)
        for file in self.files:
            file.require_unchanged()
        return printed

    def estimate(self, name: str) -> tuple[Array, Array]:
        """The mean and its error."""
        self.entry(name)
        if name not in self._estimates:
            if self.is_stored:
                both = self.files[0].read(f"observables/{name}/mean", f"observables/{name}/error")
            else:
                printed = json.loads(self._analyze("json", [name]))["observables"][name]
                both = [printed["mean"], printed["error"]]
            self._estimates[name] = np.array(both[0], float), np.array(both[1], float)
        return self._estimates[name]

    def pools(self, *names: str) -> dict[str, list[Pool]]:
        for name in names:
            self.entry(name)

        def pool(group: h5py.Group, name: str) -> Pool:
            mean = np.asarray(group["mean"][name])
            of_pool = float(group["share"][()]), float(group["weight_of_scatter"][()])
            blocks, bins = (
                Jackknife(mean, parts["without"][name][()], parts["weights"][()], *of_pool)
                for parts in (group["blocks"], group["bins"])
            )
            return Pool(blocks, bins)

        with h5py.File(io.BytesIO(self._analyze("jackknife", names))) as file:
            groups = list(file.values())
            return {name: [pool(group, name) for group in groups] for name in names}

    def _ticks(self, name: str, axis: str, length: int) -> Array:
        """Each total has axes of its own."""
        file, total = self.files[0], name.rpartition("_")[0]
        if axis == "moment":
            return np.arange(1.0, length + 1)
        if axis == "release":
            times = self.estimate("release_time")[0].round(10)
            return times if (np.diff(times) > 0).all() else np.empty(0)
        if axis == "value" and self.has(f"{total}_values"):
            return self.estimate(f"{total}_values")[0].round(10)
        if axis == "angle":
            totals = file.config["measure"].get("totals", {})
            return np.array(totals.get(total, {}).get("angles", []), float)
        return file.axes.get(axis, np.empty(0))

    def labelled(self, name: str, values: Array) -> xr.DataArray:
        """xarray needs different names, so the second of two axes `orbital` is `orbital_2`."""
        entry, coordinates = self.entry(name), {}
        for k, (axis, length) in enumerate(zip(entry.axes, entry.shape, strict=True)):
            count = entry.axes[: k + 1].count(axis)
            ticks = self._ticks(name, axis, length)
            coordinates[axis if count == 1 else f"{axis}_{count}"] = _tidy(ticks, axis, length)
        attributes = {"definition": entry.definition}
        if self.files[0].is_constrained:
            attributes["approximation"] = "constrained path"
        return xr.DataArray(values, coordinates, list(coordinates), name, attributes)


def place_among(names: Sequence[str], wanted: int | str, what: str) -> int:
    """Of a name, or of a number from 0."""
    places = {str(k): k for k in range(len(names))} | {name: k for k, name in enumerate(names)}
    if isinstance(wanted, int) and 0 <= wanted < len(names):
        return wanted
    if str(wanted) not in places:
        raise BadInput(f"{what} are {', '.join(names)}, or 0 to {len(names) - 1}, not {wanted}")
    return places[str(wanted)]


def _tidy(ticks: Array, axis: str, length: int) -> Any:
    if len(ticks) != length:
        return np.arange(length)
    if axis == "tau":
        return ticks.round(12)  # so that 3 × 0.1 is found as 0.3
    is_count = axis[0] not in "kq" and (ticks == ticks.round()).all()
    return ticks.astype(int) if is_count else ticks
