"""Which observables of a run or a scan are worth a figure."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..errors import BadInput
from ..figures import observables, profiles, release, scans
from ..point import Point
from ..results import Run
from .markup import Html, join, tag, text
from .pictures import gallery, picture
from .scalars import keys_of, leading, names_of, value_of

# Of each row, the first that a run has.
USUAL = (
    ("spin_r", "spin_zz_r"),
    ("spin_q", "spin_zz_q"),
    ("density_q",),
    ("pair_s_q",),
    ("pair_d_q",),
    ("phonon_q",),
    ("dimer_q",),
    ("n_k",),
    ("green_local_tau",),
    ("spin_q_tau", "spin_zz_q_tau"),
)
PROFILES = "density_site", "spin_z_site"
MOST_OWN = 6
MOST_SCALARS = 10
MOST_CURVES = 8


def _is_patterned(point: Point, name: str) -> bool:
    """Whether the sites differ by more than noise does."""
    mean, error = point.estimate(name)
    return bool((np.abs(mean - mean.mean()) > 5 * error + 1e-9).any())


def _arrays(point: Point) -> list[str]:
    measure = point.files[0].config["measure"]
    own = [[f"{name}_q", f"{name}_cell"] for name in measure.get("operators", [])]
    own += [[f"{name}_distribution"] for name in measure.get("totals", [])]
    own += [[f"{name}_ij"] for name in measure.get("site_resolved", [])]
    names = [name for name in PROFILES if point.has(name) and _is_patterned(point, name)]
    names += [next(filter(point.has, row), "") for row in (*own[:MOST_OWN], *USUAL)]
    # A sign of zero leaves no numbers.
    return [k for k in dict.fromkeys(names) if k and np.isfinite(point.estimate(k)[0]).all()]


def _of_arrays(points: Sequence[Point], is_constrained: bool) -> Iterator[Html]:
    for name in _arrays(points[0]):
        each = [observables.of_orbitals(own, name, [0, 0]) for own in points if own.has(name)]
        if len(each) > 1 and each[0].axes[0] == "tau":
            having = [own.point for own in each]
            draw = partial(profiles.in_tau, points=having, name=name, at=[], orbitals=[0, 0])
        elif len(each) > 1 or profiles.is_list(each[0]):
            draw = partial(profiles.draw, each=each)
        else:
            draw = partial(observables.draw, observable=each[0])
        yield picture(draw, name, points[0].entry(name).definition, is_constrained)


def _horizontal_key(points: Sequence[Point]) -> str | None:
    """Of the keys that are numbers, the last with the most values."""
    counts = {}
    for key in reversed(keys_of(points)):
        try:
            counts[key] = len({scans.coordinate(point, key) for point in points})
        except BadInput:
            continue
    return max(counts, key=lambda key: counts[key], default=None)


def _of_scan(run: Run, points: Sequence[Point], against: str | None) -> Iterator[Html]:
    if key := against or _horizontal_key(points):
        for name in leading(points)[:MOST_SCALARS]:
            draw = partial(scans.scan, run=run, name=name, against=key)
            definition = run.points_with(name)[0].entry(name).definition
            yield picture(draw, name, definition, run.is_constrained)
    if len(points) <= MOST_CURVES:
        yield from _of_arrays(points, run.is_constrained)


def section(run: Run, against: str | None) -> Html:
    points = [point for point in run.points if point.samples]
    if not points:
        return Html()
    if run.is_scan:
        return gallery(_of_scan(run, points, against))
    return gallery(_of_arrays(points, run.is_constrained))


def of_release(run: Run) -> Html:
    """Each step of a limit has times of its own, so the finest one stands for it."""
    constrained = [own for own in run.points if own.files[0].is_constrained and own.samples]
    if not constrained:
        return Html()
    shown = constrained[:MOST_CURVES]
    points = [replace(own.finest_step, parameters=own.parameters) for own in shown]
    points = [point for point in points if point.has("sign_in_release")]
    if not points:
        return tag("p", "The constraint was never released, so nothing here measures its bias.")
    energy = "energy" if all(own.has("energy_in_release") for own in points) else "internal_energy"
    words = [
        text(
            "Some walkers were released from the constraint. Their energy then moves towards the "
            "exact one, while their sign falls. It is exact only once its course is flat, and it "
            "often rises before it falls."
        )
    ]
    if not run.is_scan and f"{energy}_released" in names_of(constrained):
        values = (value_of(constrained[0], name) for name in (energy, f"{energy}_released"))
        words.append(
            text("It is @ under the constraint, and @ at the end of the release.", *values)
        )
    caption = "the course of the release, and its sign"
    caption += ", at the finest step" * any(own.takes_limit for own in constrained)
    caption += f", at the first {MOST_CURVES} points" * (len(constrained) > MOST_CURVES)
    draw = partial(release.draw, points=points, energy=energy)
    figure = picture(draw, f"{energy}_in_release", caption, is_constrained=True)
    return join([tag("p", join(words, " ")), gallery([figure])])
