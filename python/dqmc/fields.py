"""The fields that `run.save_fields` has kept."""

import functools
import pathlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .arrays import Numbers
from .errors import BadInput
from .field_green import green_in
from .point import Point
from .results_file import FIELDS_SUFFIX, ResultsFile
from .samples import Samples, after_skip, stacked_rows


@functools.lru_cache(1)
def _table(part: ResultsFile) -> Numbers:
    """Only one file's fields are held at a time."""
    table: Numbers = part.read("fields")[0]
    return table


@dataclass(frozen=True, eq=False)
class Field:
    weight: float
    sign: complex
    walker: int
    sweep: int  # after the warm-up, from 0
    _run: ResultsFile
    _part: ResultsFile
    _row: int

    def __repr__(self) -> str:
        return f"<the field of walker {self.walker} after sweep {self.sweep}>"

    @property
    def values(self) -> Numbers:
        """[slice, component]"""
        return np.array(_table(self._part)[self._row, self.walker])

    @property
    def green(self) -> Numbers:
        """⟨c_i c†_j⟩ at τ = 0, as [flavour, i, j]. The program computes it anew at each use."""
        return green_in(self._run, self.values)


@dataclass(frozen=True)
class Fields(Samples):
    _fields: list[Field]

    def __repr__(self) -> str:
        return f"<{len(self)} saved fields>"

    def __getitem__(self, index: int) -> Field:
        return self._fields[index]

    def __iter__(self) -> Iterator[Field]:
        return iter(self._fields)

    def mean(
        self, function: Callable[[Field], Any], then: Callable[[Any], Any] | None = None
    ) -> tuple[Any, Any]:
        """The mean and error of a function of one field, with the weights and signs. `then` is a
        further function of that mean."""
        return self._mean(stacked_rows([function(field) for field in self]), then)


def _identity(config: dict[str, Any]) -> list[Any]:
    """What tells a run's fields from those of another run that had its name."""
    run = [config["run"][key] for key in ("seed", "walkers", "warmup")]
    physics = [config.get(key) for key in ("lattice", "bosons", "model", "time")]
    return [*physics, config["sampler"]["type"], *run]


def _fields_of(file: ResultsFile, point: Point) -> list[Field]:
    every, warmup = file.config["run"].get("save_fields"), file.config["run"]["warmup"]
    if not every:
        raise BadInput(f"{file.name}: kept no fields; run it with run.save_fields: 1")
    folder = pathlib.Path(f"{file.name}{FIELDS_SUFFIX}")
    measured = int(file.read("state/sweeps_done")[0]) - warmup
    places = {}
    for path in sorted((point.folder / folder).glob("sweep_*.h5")):
        part = ResultsFile(folder / path.name, point.folder)
        if _identity(part.config) == _identity(file.config):
            if not part.has("weights"):
                raise BadInput(f"{part.name}: is of format 2, which has no weights and signs")
            sweeps, weights, signs = part.read("sweeps", "weights", "signs")
            for row, done in enumerate(sweeps.tolist()):
                places[done - warmup - 1] = part, row, weights[row], signs[row]
    wanted = np.arange(every - 1, measured, every)
    fields = []
    for sweep in wanted[after_skip(wanted, measured, point.skip)].tolist():
        if sweep not in places:
            raise BadInput(
                f"{folder}: lacks the field after sweep {warmup + sweep + 1}; keep this folder "
                f"beside {file.name}"
            )
        part, row, weights, signs = places[sweep]
        fields += [
            Field(float(weight), complex(sign), walker, sweep, file, part, row)
            for walker, (weight, sign) in enumerate(zip(weights, signs, strict=True))
        ]
    return fields


def saved_fields(point: Point) -> Fields:
    by_file = [_fields_of(file, point) for file in point.files]
    fields = [field for own in by_file for field in own]
    if not fields:
        raise BadInput(f"{point.name}: has saved no field yet")
    weights, signs, walkers, sweeps = (
        np.array([getattr(field, name) for field in fields])
        for name in ("weight", "sign", "walker", "sweep")
    )
    files = np.repeat(np.arange(len(by_file)), [len(own) for own in by_file])
    return Fields(weights, signs, walkers, sweeps, files, fields)
