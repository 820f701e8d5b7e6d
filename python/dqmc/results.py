"""Results with labelled axes, and errors of functions of them."""

import contextlib
import json
import math
import os
import pathlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from . import program
from .arrays import Array
from .conductivity import conductivities
from .continuation import RESAMPLES, Method
from .errors import BadInput, UnknownName, unknown, warn
from .fields import Fields, saved_fields
from .function_errors import Estimate, estimates, require_alike, shaped_like
from .hall import hall_responses
from .matsubara import matsubara
from .point import Point, text_of
from .replicas import by_block, with_blocks
from .report.scalars import summary
from .resampling import Pool, deviations
from .results_file import ResultsFile
from .scan_axes import ScanAxes
from .self_energy import self_energy
from .snapshots import Snapshots, snapshots

Path = str | os.PathLike[str]


def _is_same(wanted: Any, value: Any) -> bool:
    """0.1 + 0.2 finds 0.3."""
    if isinstance(wanted, float) and isinstance(value, int | float):
        return math.isclose(wanted, value, rel_tol=1e-11, abs_tol=1e-14)
    return wanted in (value, text_of(value))


class Observables(Mapping[str, xr.DataArray]):
    """Arrays by name. Each is read when it is asked for."""

    def __init__(self, points: Sequence[Point], load: Callable[[str], xr.DataArray]) -> None:
        self._points, self._load = points, load

    def _names(self) -> dict[str, None]:
        return dict.fromkeys(name for own in self._points if own.samples for name in own.catalogue)

    def __getitem__(self, name: str) -> xr.DataArray:
        return self._load(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names()

    def __iter__(self) -> Iterator[str]:
        return iter(self._names())

    def __len__(self) -> int:
        return len(self._names())

    def __repr__(self) -> str:
        return f"<observables: {', '.join(self)}>"


class Run:
    """The results of a run, of merged runs, or of a scan. `dqmc.open` and `dqmc.run` make it."""

    def __init__(self, name: str, points: list[Point], warnings: list[str]) -> None:
        self.name, self.points, self.warnings = name, points, warnings
        self._axes = ScanAxes(points)
        self.mean = Observables(points, lambda name: self._stacked(name, 0))
        self.error = Observables(points, self._error)

    def __repr__(self) -> str:
        axes = "".join(f", {key}: {len(ticks)}" for key, ticks in self._axes.ticks.items())
        mark = ", constrained" * self.is_constrained
        return f"<dqmc.Run {self.name}{axes}{mark}, {len(self.warnings)} warnings>"

    def _repr_html_(self) -> str | None:
        """For notebooks, which fall back on the text if a file has changed since it was opened."""
        try:
            return str(summary(self.name, self.points, self.warnings))
        except BadInput:
            return None

    @property
    def is_constrained(self) -> bool:
        """Whether its results have the bias of the constrained path."""
        return any(point.files[0].is_constrained for point in self.points)

    @property
    def is_scan(self) -> bool:
        return bool(self._axes.ticks)

    def only_point(self) -> Point:
        if len(self.points) > 1:
            raise BadInput(
                f"{self.name}: is a scan, and this takes one of its points, "
                f"such as {self.points[0].name}"
            )
        return self.points[0]

    @property
    def config(self) -> dict[str, Any]:
        """With each `auto` resolved. Of merged files, it is the first one's."""
        return self.only_point().files[0].config

    @property
    def lattice(self) -> dict[str, Array]:
        """The datasets of /lattice, such as `positions` and `momenta`."""
        return self.only_point().files[0].lattice

    @property
    def steps(self) -> "Run":
        """Of a run that takes the limit of dtau or theta: its results on each grid, as a scan."""
        return Run(self.name, self.only_point().steps, self.warnings)

    def select(self, values: Mapping[str, Any]) -> "Run":
        """The points of a scan that have these values, such as {"model.U": 4}."""
        points = self.points
        for key, value in values.items():
            if key not in self._axes.coordinates:
                known = self._axes.coordinates
                raise UnknownName(f"{self.name}: {unknown('scanned key', key, known)}")
            wanted = np.asarray(value).tolist() if not isinstance(value, Mapping) else value
            found = [point.parameters.get(key) for point in points]
            points = [
                point for point, own in zip(points, found, strict=True) if _is_same(wanted, own)
            ]
            if not points:
                have = ", ".join(dict.fromkeys(map(text_of, found)))
                raise BadInput(f"{self.name}: {key} is never {value}; it is {have}")
        return Run(self.name, points, self.warnings)

    def points_with(self, name: str) -> list[Point]:
        points = [point for point in self.points if point.has(name)]
        if not points:
            max(self.points, key=lambda point: point.samples).entry(name)  # raises the cause
        return points

    def stack(self, arrays: dict[Point, xr.DataArray]) -> xr.DataArray:
        """Those of some points, behind the axes of the scan."""
        return self._axes.stack(arrays)

    def _stacked(self, name: str, part: int) -> xr.DataArray:
        return self.stack(
            {
                own: own.labelled(name, own.estimate(name)[part].copy())
                for own in self.points_with(name)
            }
        )

    @property
    def _is_tempered(self) -> bool:
        return self.is_scan and any(point.has("swap_acceptance") for point in self.points)

    def _error(self, name: str) -> xr.DataArray:
        error, points = self._stacked(name, 1), self.points_with(name)
        # Functions of τ are too large to carry their blocks along.
        if not self._is_tempered or "tau" in error.dims:
            return error
        blocks = {}
        for point in points:
            pools = [pool.blocks for pool in point.pools(name)[name]]
            blocks[point] = by_block(point.labelled(name, pools[0].mean), deviations(pools))
        return with_blocks(error, self.stack(blocks))

    def jackknife(self, function: Callable[[Mapping[str, xr.DataArray]], Any]) -> tuple[Any, Any]:
        """The mean and error of a function of the observables.

        It may return real or complex numbers and arrays, and tuples and dicts of them. In a scan it
        is called for each point, and can ask for the scanned keys too.
        """
        outlines, found, lacking = [], {}, []
        for point in self.points_with("sign"):
            try:
                outline, found[point] = _jackknife_at(point, function)
                outlines.append(outline)
            except UnknownName as problem:
                lacking.append(problem)
        if not found:
            raise lacking[0]
        require_alike(outlines)
        both = [
            self._stacked_estimates(dict(zip(found, leaf, strict=True)))
            for leaf in zip(*found.values(), strict=True)
        ]
        means, errors = (shaped_like(outlines[0], (own[k] for own in both)) for k in (0, 1))
        return means, errors

    def _stacked_estimates(self, found: dict[Point, Estimate]) -> tuple[xr.DataArray, xr.DataArray]:
        means = self.stack({point: own.mean for point, own in found.items()})
        errors = self.stack({point: own.error for point, own in found.items()})
        # The fits that read the blocks take real numbers.
        if self._is_tempered and errors.dtype.kind != "c":
            blocks = {point: by_block(own.mean, own.deviations) for point, own in found.items()}
            errors = with_blocks(errors, self.stack(blocks))
        return means, errors

    def _on_frequencies(
        self, points: Sequence[Point], estimate: Callable[[Point], Sequence[xr.DataArray]]
    ) -> tuple[xr.DataArray, xr.DataArray]:
        """The frequencies of a scan may differ from point to point."""
        found = {point: estimate(point) for point in points}
        omega = self.stack({point: own[0]["omega"] for point, own in found.items()})
        mean, error = (
            self.stack({point: own[k] for point, own in found.items()}).assign_coords(
                omega=omega.variable
            )
            for k in (0, 1)
        )
        return mean, error

    def matsubara(self, name: str, count: int) -> tuple[xr.DataArray, xr.DataArray]:
        """The mean and error of ∫ e^{iωτ} X(τ) dτ at the first Matsubara frequencies, `omega`.

        The `green_` observables get a minus sign, so that G tends to 1/iω.
        """
        return self._on_frequencies(self.points_with(name), lambda own: matsubara(own, name, count))

    def self_energy(self, count: int) -> tuple[xr.DataArray, xr.DataArray]:
        """The mean and error of Σ(k, iω) = iω + μ − h(k) − G⁻¹, at the first frequencies."""
        return self._on_frequencies(self.points_with("sign"), lambda own: self_energy(own, count))

    def conductivity(
        self,
        direction: str = "x",
        *,
        omega: ArrayLike | None = None,
        resamples: int = RESAMPLES,
        method: str = "maxent",
        seed: int = 1,
    ) -> xr.Dataset:
        """σ(ω) with its band, its `sum_rule`, and three estimates of the `resistivity`.

        With energy currents it has κ(ω), the `thermal_conductivity` and the `thermopower` too.
        All is for a unit volume, with e = ħ = k_B = 1. `omega` starts at 0.
        """
        points = self.points_with("sign")
        found = conductivities(points, direction, omega, resamples, Method(method, seed))
        return self._stacked_datasets(found).assign_attrs(direction=direction, method=method)

    def hall(self, count: int = 6) -> xr.Dataset:
        """σ_xy(iω) at the first frequencies above 0, and estimates of the `hall_coefficient`.

        All is for a unit area, with ħ = 1 and a charge of +1.
        """
        found = hall_responses(self.points_with("sign"), count)
        omega = self.stack({point: own["omega"] for point, own in found.items()})
        without_omega = {point: own.drop_vars("omega") for point, own in found.items()}
        return self._stacked_datasets(without_omega).assign_coords(omega=omega.variable)

    def _stacked_datasets(self, found: dict[Point, xr.Dataset]) -> xr.Dataset:
        names = dict.fromkeys(name for own in found.values() for name in own)
        return xr.Dataset(
            {
                name: self.stack({point: own[name] for point, own in found.items() if name in own})
                for name in names
            }
        )

    def snapshots(self) -> Snapshots:
        """The `occupations` that `measure.snapshots` drew, with their `weights` and `signs`."""
        return snapshots(self.only_point())

    def fields(self) -> Fields:
        """Those of `run.save_fields`, each with its `values`, `weight`, `sign` and `green`."""
        return saved_fields(self.only_point())


def _jackknife_at(
    point: Point, function: Callable[[Mapping[str, xr.DataArray]], Any]
) -> tuple[Any, list[Estimate]]:
    # One call of the program serves all scalars, but merged files may not share them all.
    loaded: dict[str, list[Pool]] = point.pools(
        *(point.scalars() if len(point.files) == 1 else ["sign"])
    )
    patterns: dict[str, xr.DataArray] = {}

    def evaluate(pool: int, block: int | None) -> Any:
        def load(name: str) -> xr.DataArray:
            if name in point.parameters:
                return xr.DataArray(point.parameters[name])
            if name not in loaded:
                loaded.update(point.pools(name))
            own = loaded[name][pool].blocks
            if name not in patterns:
                patterns[name] = point.labelled(name, own.mean)
            values = own.mean if block is None else own.without[block]
            return patterns[name].copy(deep=False, data=np.array(values))

        return function(Observables([point], load))

    return estimates([pool.blocks for pool in loaded["sign"]], evaluate)


def _skipped(skip: float | str) -> str:
    """As `--skip` takes it. No run has a fraction of one sweep, so that is a share."""
    with contextlib.suppress(ValueError):
        if 0 < float(skip) < 1:
            return f"{100 * float(skip):.12g}%"
    return str(skip)


def read(paths: Sequence[Path], skip: float | str | None = None) -> Run:
    """As `open`, but the warnings are only kept."""
    names, folder = [pathlib.Path(path).expanduser() for path in paths], pathlib.Path.cwd()
    if not names:
        raise BadInput("there is no file to open")
    skipped = None if skip is None else _skipped(skip)
    options = ["--format", "json", "--only", "sign", f"--skip={skipped or 0}"]
    report = json.loads(program.analyze(names, options, folder))
    points, warnings = [], []
    for own in report.get("points", []):
        files = [ResultsFile(pathlib.Path(own["name"]), folder)]
        points.append(Point(files, folder, skipped, own["parameters"], own["samples"]))
        warnings += [
            text if text.startswith(own["name"]) else f"{own['name']}: {text}"
            for text in own["warnings"]
        ]
    if not points:
        files = [ResultsFile(name, folder) for name in names]
        points = [point := Point(files, folder, skipped, {}, report["samples"])]
        # These stay at hand if the run goes on and replaces its file.
        for name in point.scalars() if point.is_stored and point.samples else []:
            point.estimate(name)
    return Run(", ".join(map(str, names)), points, warnings + report["warnings"])


def open(paths: Path | Sequence[Path], *more: Path, skip: float | str | None = None) -> Run:
    """Opens a results file, several to merge, or a scan's folder, and warns as `dqmc analyze` does.

    `skip` leaves out the first measured sweeps: a number of them, or a share such as 0.25 or "25%".
    """
    first = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    run = read([*first, *more], skip)
    for text in run.warnings:
        warn(text)
    return run
