"""What a results file stores. `dqmc analyze` has accepted it before it is read here."""

import contextlib
import functools
import json
import pathlib
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import h5py
import numpy as np
import yaml

from .arrays import Array
from .errors import BadInput

FIELDS_SUFFIX = ".dqmc-fields"  # of the folder of saved fields, which have no parity
OPERATOR_KEYS = "fields", "interactions", "phonons", "terms"


@dataclass(frozen=True)
class Entry:
    """An observable of the catalogue."""

    axes: tuple[str, ...]
    shape: tuple[int, ...]
    definition: str
    is_fermionic: bool | None = None  # of a function of τ; older files do not say


class ResultsFile:
    """One checkpoint. A run replaces its file, and numbers of two checkpoints must never mix."""

    def __init__(self, name: pathlib.Path, folder: pathlib.Path, step: int | None = None) -> None:
        self.name, self.step = name, step
        self._folder, self._path = folder, folder / name
        self._identity = self._present_identity()

    def _present_identity(self) -> tuple[int, ...]:
        try:
            status = self._path.stat()
        except OSError as error:
            raise BadInput(f"{self.name}: {error.strerror}") from error
        return status.st_ino, status.st_size, status.st_mtime_ns

    def require_unchanged(self) -> None:
        if self._present_identity() != self._identity:
            raise BadInput(f"{self.name}: has changed since it was opened; open it again")

    def _damaged(self, cause: object) -> BadInput:
        advice = f"; try `dqmc repair {self.name}`" * (self.name.parent.suffix != FIELDS_SUFFIX)
        return BadInput(f"{self.name}: is damaged ({cause}){advice}")

    @contextlib.contextmanager
    def _opened(self) -> Iterator[h5py.Group]:
        self.require_unchanged()
        try:
            with self._path.open("rb") as stream, h5py.File(stream) as file:
                yield file if self.step is None else file[f"steps/{self.step}"]
        except (OSError, KeyError, RuntimeError) as error:  # what h5py makes of damage
            raise self._damaged(error) from error
        self.require_unchanged()

    def _checked(self, dataset: h5py.Dataset) -> Any:
        values = np.asarray(dataset[()], dataset.dtype)
        if "crc32" in dataset.attrs and zlib.crc32(values.tobytes()) != dataset.attrs["crc32"]:
            raise self._damaged(f"{dataset.name} fails its checksum")
        return values[()]

    def has(self, path: str) -> bool:
        with self._opened() as file:
            return path in file

    def read(self, *paths: str) -> list[Any]:
        with self._opened() as file:
            return [self._checked(file[path]) for path in paths]

    def _group(self, path: str) -> dict[str, Array]:
        with self._opened() as file:
            return {name: self._checked(dataset) for name, dataset in file[path].items()}

    @functools.cached_property
    def catalogue(self) -> dict[str, Entry]:
        with self._opened() as file:
            if "catalogue" not in file:  # format 1
                return {
                    name: Entry(
                        tuple(group.attrs["axes"].split(",")[1:]),
                        group["bins"].shape[1:],
                        group.attrs["definition"],
                    )
                    for name, group in file["observables"].items()
                }
            return {
                entry["name"]: Entry(
                    tuple(axis["name"] for axis in entry["axes"]),
                    tuple(axis["length"] for axis in entry["axes"]),
                    entry["definition"],
                    entry.get("fermionic"),
                )
                for entry in self._traits["observables"]
            }

    @functools.cached_property
    def _traits(self) -> dict[str, Any]:
        return json.loads(self.read("catalogue")[0]) if self.has("catalogue") else {}

    @property
    def is_constrained(self) -> bool:
        return bool(self._traits.get("constrained"))

    @property
    def explanation(self) -> list[str]:
        """Sentences on the decoupling and the sign. An older file has none."""
        return list(self._traits.get("explanation", []))

    @functools.cached_property
    def attributes(self) -> dict[str, Any]:
        with self._opened() as file:
            return dict(file.file.attrs)

    def number(self, path: str) -> float:
        """One of the state, which is 0 where a file lacks it."""
        return float(self.read(path)[0]) if self.has(path) else 0

    @functools.cached_property
    def sweeps_done(self) -> int:
        """With the warm-up."""
        return int(self.number("state/sweeps_done"))

    @functools.cached_property
    def grids(self) -> list["ResultsFile"]:
        """The steps of a limit, or else itself."""
        with self._opened() as file:
            count = sum(name.isdigit() for name in file.get("steps", []))
        return [ResultsFile(self.name, self._folder, step) for step in range(count)] or [self]

    @property
    def finest_grid(self) -> "ResultsFile":
        """The shortest dτ, at the whole θ."""
        times = {grid: grid.config["time"] for grid in self.grids}
        return min(times, key=lambda grid: (times[grid]["dtau"], -times[grid].get("theta", 0)))

    def keys_whose_terms(self, trait: str) -> list[str]:
        """Those of `model` with a trait, such as `carry_current`. Where an older file does not say,
        any may have it."""
        if trait in self._traits.get("terms", {}):
            return list(self._traits["terms"][trait])
        return [f"model.{key}" for key in OPERATOR_KEYS if self.config["model"].get(key)]

    @functools.cached_property
    def axes(self) -> dict[str, Array]:
        return self._group("axes")

    @functools.cached_property
    def lattice(self) -> dict[str, Array]:
        return self._group("lattice")

    @functools.cached_property
    def config(self) -> dict[str, Any]:
        return dict(yaml.safe_load(self.read("config")[0]))
