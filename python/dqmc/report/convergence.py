"""The section on how far a run has got, and whether its chains have mixed."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from ..figures import observables, scans
from ..point import Point
from ..results import Run
from .markup import Html, code, folded, join, number, table, tag, text
from .methods import is_walk
from .pictures import gallery, picture
from .scalars import is_statistic, keys_of, leading, names_of, of_points, place_of, value_of

MOST_HISTORIES = 4
MOST_STEP_COLUMNS = 4


def _rounded(value: float, digits: int = 2) -> str:
    return number(float(f"{value:.{digits}g}"))


def _times(point: Point) -> dict[str, float]:
    """Of autocorrelation, the longest first. Exact and derived scalars have none."""
    found = point.analysis["observables"].items()
    times = {name: own.get("autocorrelation_time") for name, own in found if not is_statistic(name)}
    return dict(sorted(((k, t) for k, t in times.items() if t), key=lambda item: -item[1]))


def _progress(point: Point) -> dict[str, object]:
    file = point.files[0]
    config = file.finest_grid.config
    run, done = config["run"], file.sweeps_done

    def share(reached: int, planned: int) -> object:
        return planned if reached >= planned else tag("strong", text("@ of @", reached, planned))

    cells: dict[str, object] = {"walkers": run["walkers"]}
    if is_walk(file):
        cells["populations"] = config["sampler"]["populations"]
    cells["warm-up sweeps"] = share(done, run["warmup"])
    cells["further sweeps"] = share(max(0, done - run["warmup"]), run["sweeps"])
    cells["samples"] = point.samples
    cells["sign"] = value_of(point, "sign")
    for name, time in list(_times(point).items())[:1]:
        cells["longest autocorrelation"] = text("@ (@)", _rounded(time), code(name))
    if wrap_error := point.analysis["largest_wrap_error"]:
        cells["largest wrap error"] = _rounded(wrap_error)
    return cells


def _overview(runs: Sequence[Point]) -> Html:
    keys, each = keys_of(runs), list(map(_progress, runs))
    fullest_first = sorted(each, key=len, reverse=True)
    columns = list(dict.fromkeys(column for cells in fullest_first for column in cells))
    is_merged = len(runs) > 1 and not keys
    rows = (
        [*[run.name] * is_merged, *place_of(run, keys), *(cells.get(k, "") for k in columns)]
        for run, cells in zip(runs, each, strict=True)
    )
    return table([*["file"] * is_merged, *map(code, keys), *columns], rows)


def _target_rows(point: Point, keys: Sequence[str]) -> Iterator[list[object]]:
    for name, target in point.files[0].config["run"].get("target_error", {}).items():
        if point.has(name):
            mean, error = point.estimate(name)
            unit, wanted = "%" * str(target).endswith("%"), float(str(target).removesuffix("%"))
            with np.errstate(all="ignore"):
                reached = float(100 * error / abs(mean) if unit and error else error)
            verdict = "met" if reached <= wanted else tag("strong", "missed")
            sizes = number(wanted) + unit, _rounded(reached, 3) + unit
            yield [*place_of(point, keys), code(name), *sizes, verdict]


def _targets(points: Sequence[Point]) -> Html:
    keys = keys_of(points)
    rows = [row for point in points for row in _target_rows(point, keys)]
    head = [*map(code, keys), "observable", "target", "error", ""]
    return join([tag("h3", "Targets"), table(head, rows)]) if rows else Html()


def _histories(run: Run, runs: Sequence[Point]) -> Html:
    """Of a scan, those of its slowest point."""
    measured = [own for own in runs if own.samples]
    if run.is_scan and measured:
        measured = [max(measured, key=lambda own: max(_times(own).values(), default=0))]
    pictures = []
    for point in measured[:MOST_HISTORIES]:
        times = _times(point)
        names = [*leading([point])[:1], *list(times)[:1], *["sign"] * ("sign" in times)]
        where = f", at {point.label() or point.name}" * (len(runs) > 1)
        for name in list(dict.fromkeys(names))[: 1 if len(measured) > 2 else None]:
            scalar = observables.of_orbitals(point, name, [0, 0])
            if np.isfinite(scalar.mean) and scalar.error > 0:
                draw = partial(observables.bin_history, scalar=scalar)
                pictures.append(picture(draw, name, f"its bins{where}", run.is_constrained))
    if not any(pictures):
        return Html()
    words = "The bins begin after the warm-up. A drift in them means that it was too short."
    return join([tag("h3", "Histories"), tag("p", words), gallery(pictures)])


def _steps(run: Run) -> Html:
    limits = [own for own in run.points if own.samples and own.files[0].has("steps")]
    if not limits:
        return Html()
    names = [name for name in leading(limits) if name != "sign"][:MOST_STEP_COLUMNS]
    parts = [tag("h3", "The steps of the limit")]
    if run.is_scan:
        parts += [folded(own.label(), of_points(own.steps, [*names, "sign"])) for own in limits]
        return join(parts)
    parts.append(of_points(limits[0].steps, [*names, "sign"]))
    pictures = (
        picture(
            partial(scans.steps, run=run, name=name),
            name,
            "each step, and the limit",
            run.is_constrained,
        )
        for name in names[:2]
    )
    return join([*parts, gallery(pictures)])


def _all_times(point: Point) -> Html:
    rows = [(code(name), _rounded(time)) for name, time in _times(point).items()]
    return folded("All autocorrelation times", table(["observable", "time"], rows))


def section(run: Run) -> Html:
    runs = [own for point in run.points for own in point.unmerged]
    parts = [_overview(runs)]
    if names_of(run.points):
        words = "Autocorrelation times count measurements, and are ½ for independent ones."
        parts.append(tag("p", words))
        parts += [_all_times(run.points[0])] * (not run.is_scan)
    return join([*parts, _targets(run.points), _steps(run), _histories(run, runs)])
