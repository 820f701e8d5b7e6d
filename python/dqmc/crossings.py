"""Where the curves of two sizes cross, and the limit of that for large sizes."""

import itertools
from dataclasses import dataclass, replace

import numpy as np
import scipy.interpolate
import scipy.linalg
import scipy.stats
import xarray as xr
from numpy.polynomial import chebyshev

from .arrays import Array
from .curves import Curve, Curves, curves_of
from .errors import BadInput, warn
from .systematics import chain_whitening, estimator, weigh

# Crossings drift as 1/L^(1/ν + ω). These powers span the known classes of transitions.
POWERS = np.geomspace(0.7, 3.5, 16)
# Each Chebyshev coefficient of a smooth curve is smaller than the last, by one of these factors.
ROUGHNESSES = np.geomspace(0.02, 0.7, 8)
DEGREE = 9
MARGIN = 3  # points on each side of the bracket


@dataclass(frozen=True)
class Crossing:
    sizes: tuple[float, ...]  # two, or one that crosses a line
    x: float
    error: float
    y: float

    @property
    def size(self) -> float:
        return float(scipy.stats.gmean(self.sizes))


@dataclass(frozen=True)
class Crossings:
    """Two crossings or more approach their limit about as limit + slope/L^power."""

    curves: Curves
    crossings: list[Crossing]
    line: float | None
    power: float = 1
    limit: float | None = None
    error: float | None = None
    slope: float | None = None


def bracket(first: Curve, second: Curve, both: str) -> tuple[float, float]:
    """Between these, the difference turns from clearly one sign to clearly the other."""
    x = np.union1d(first.x, second.x)
    x = x[(x >= max(first.x[0], second.x[0])) & (x <= min(first.x[-1], second.x[-1]))]
    difference = np.interp(x, first.x, first.y) - np.interp(x, second.x, second.y)
    error = np.hypot(np.interp(x, first.x, first.error), np.interp(x, second.x, second.error))
    apart = difference / error
    if np.count_nonzero(np.diff(np.sign(apart[np.abs(apart) > 4]))) > 1:
        raise BadInput(f"{both} cross more than once; narrow the range")

    def evidence(side: Array) -> float:
        """Of its farthest points together, since each alone may be within its errors."""
        return float((side.cumsum() / np.sqrt(1 + np.arange(len(side)))).max())

    def clearness(split: int, sign: int) -> float:
        return min(evidence(sign * apart[:split]), evidence(-sign * apart[split:][::-1]))

    choices = list(itertools.product(range(1, len(x)), (1, -1)))
    clear = [choice for choice in choices if clearness(*choice) > 2.5]
    if not clear:
        raise BadInput(
            f"{both} do not cross, beyond their errors, within the scan; widen it, run longer, "
            "or leave out those sizes"
        )
    split, sign = max(clear, key=lambda own: own[1] * apart[: own[0]].sum())
    before = np.flatnonzero(sign * apart[:split] > 2)
    after = split + np.flatnonzero(sign * apart[split:] < -2)
    return float(x[before[-1] if len(before) else 0]), float(x[after[0] if len(after) else -1])


def _interpolation(curve: Curve, x: Array) -> Array:
    """The weights [x, point] of a spline through the curve's points."""
    weights: Array = scipy.interpolate.CubicSpline(curve.x, np.eye(len(curve.x)))(x)
    return weights


def _points_round(first: Curve, second: Curve, low: float, high: float, both: str) -> Array:
    """Those of the coarser curve."""
    coarse, fine = sorted((first, second), key=lambda curve: -float(np.diff(curve.x).mean()))
    x = coarse.x[(coarse.x >= fine.x[0]) & (coarse.x <= fine.x[-1])]
    if len(x) < 2:
        raise BadInput(f"{both} overlap in under two points; scan both over the same values")
    return np.asarray(x[max(int((x < low).sum()) - MARGIN, 0) : int((x <= high).sum()) + MARGIN])


def _crossing(first: Curve, second: Curve, both: str) -> tuple[Crossing, Array, Array]:
    """And how far each source of noise moves it, of the first curve and of the second.

    The difference of the curves is a straight line, with its curvature as a correction.
    """
    low, high = bracket(first, second, both)
    x = _points_round(first, second, low, high, both)
    to_first, to_second = _interpolation(first, x), _interpolation(second, x)
    noises = to_first @ first.noise, -to_second @ second.noise
    covariance = sum(noise @ noise.T for noise in noises)
    errors = np.sqrt(np.diag(covariance))
    neighbours = np.diag(covariance, 1) / errors[1:] / errors[:-1]
    whitening = chain_whitening(errors, neighbours.clip(0, 0.9))
    difference = to_first @ first.y - to_second @ second.y

    middle, half = (x[0] + x[-1]) / 2, (x[-1] - x[0]) / 2
    terms = whitening @ chebyshev.chebvander((x - middle) / half, DEGREE)
    data, straight = whitening @ difference, terms[:, :2]
    scales = np.ptp(difference) / 2 * ROUGHNESSES[:, None] ** np.arange(1, DEGREE)
    weighed = weigh(data, straight, terms[:, 2:] * scales[:, None])
    curved = weighed.shares @ (weighed.amplitudes * scales)
    line = np.linalg.lstsq(straight, data - terms[:, 2:] @ curved, None)[0]
    smooth = chebyshev.Chebyshev(np.append(line, curved), [x[0], x[-1]])
    roots = [
        root.real
        for root in map(complex, smooth.trim(1e-12 * abs(line[1])).roots())
        if root.imag == 0
    ]
    roots = [root for root in roots if x[0] <= root <= x[-1]]
    if not roots:
        raise BadInput(f"{both} do not cross, beyond their errors, within the scan; widen it")
    root = min(roots, key=lambda root: abs(root - (low + high) / 2))

    # With terms that vanish at that root, the constant is what is left of the difference there.
    at_root = chebyshev.chebvander((root - middle) / half, DEGREE)
    terms[:, 1:] -= terms[:, :1] * at_root[:, 1:]
    corrections = weighed.mixed(terms[:, 2:] * scales[:, None])
    left = estimator(terms[:, :2], corrections, 0)
    # The slope over the crossing's own uncertainty, which a wiggle cannot make small or large.
    reach = min(2 * np.linalg.norm(left.weights) / abs(smooth.deriv()(root)), half)
    ends = np.clip([root - reach, root + reach], x[0], x[-1])
    slope = np.diff(smooth(ends))[0] / np.diff(ends)[0]
    response = -left.weights @ whitening / slope
    moves = [response @ noise for noise in noises]
    error = np.linalg.norm([*moves[0], *moves[1], left.bias / slope])
    place = root + response @ difference
    sizes = tuple(float(curve.size) for curve in (first, second) if curve.error.all())
    height = _interpolation(second, place) @ second.y
    return Crossing(sizes, float(place), float(error), float(height)), moves[0], moves[1]


def _with_limit(result: Crossings, covariance: Array, power: float | None) -> Crossings:
    """The drift is a correction, whose power is unknown unless it is given."""
    x, sizes = np.array([[own.x, own.size] for own in result.crossings]).T
    whitening = np.linalg.inv(np.linalg.cholesky(covariance))
    data, constant = whitening @ x, whitening.sum(1, keepdims=True)
    powers = POWERS if power is None else np.array([power])
    # Far more than the drift can be, so that only the data fix its amplitude.
    wide = 100 * (np.ptp(x) + np.sqrt(covariance.diagonal().max()))
    drifts = wide * (sizes / sizes[0]) ** -powers[:, None] @ whitening.T
    weighed = weigh(data, constant, drifts[..., None])
    typical = float(np.exp(weighed.shares @ np.log(powers))) if power is None else power
    if power is None:
        found = estimator(constant, weighed.mixed(drifts[..., None] @ weighed.bounds), 0)
    else:
        found = estimator(np.column_stack([constant, drifts[0]]), 0 * constant, 0)
    error = float(np.linalg.norm([*found.weights, found.bias]))
    freedom = len(x) - 2
    if freedom and scipy.stats.chi2.sf(weighed.chi_squared, freedom) < 0.01:
        form = "follow no power of 1/L" if power is None else f"are not linear in 1/L^{power:g}"
        warn(
            f"{result.curves.name}: the crossings {form}, and the limit's error is raised to "
            "match; leave out small sizes" + ("" if power is None else ", or leave the power free")
        )
        error *= np.sqrt(weighed.chi_squared / freedom)
    limit, drift = float(found.weights @ data), whitening @ sizes**-typical
    slope = float(drift @ (data - limit * constant[:, 0]) / (drift @ drift))
    return replace(result, power=typical, limit=limit, error=float(error), slope=slope)


def crossing(
    mean: xr.DataArray,
    error: xr.DataArray,
    against: str | None = None,
    *,
    size: str | None = None,
    power: float | None = None,
    line: float | None = None,
) -> Crossings:
    """Crosses the curves of consecutive sizes, and extrapolates in 1/L^power.

    `against` and `size` are scanned keys. With `line`, each curve crosses y = line · x instead.
    Without `power`, the limit's error includes that it is unknown.
    """
    curves = curves_of(mean, error, against, size)
    if not (power is None or 0 < power < np.inf) or not np.isfinite(line or 0):
        raise BadInput("the power of 1/L must be positive, and a line's slope finite")
    if line is None and len(curves.by_size) < 2:
        raise BadInput(f"{curves.name}: a crossing needs two sizes, and the scan has one")
    if line is not None:
        crossings = []
        for curve in curves.by_size:
            straight = replace(curve, y=line * curve.x, error=0 * curve.x)
            of_size = "" if np.isnan(curve.size) else f" of size {curve.size:g}"
            both = f"{curves.name}: the line and the curve{of_size}"
            crossings.append(_crossing(curve, straight, both)[0])
        return Crossings(curves, crossings, line)

    found: list[tuple[Crossing, Array, Array]] = []
    for small, large in reversed(list(itertools.pairwise(curves.by_size))):
        both = f"{curves.name}: the curves of the sizes {small.size:g} and {large.size:g}"
        try:
            found.insert(0, _crossing(small, large, both))
        except BadInput as problem:
            if not found:
                raise
            # Corrections to scaling can carry the crossing of small sizes out of the scan.
            warn(f"the sizes below {large.size:g} are left out: {problem}")
            break
    result = Crossings(curves, [each for each, _, _ in found], None)
    if len(found) < 2:
        return result
    # Neighbouring crossings share a curve.
    shared = np.diag([before[2] @ after[1] for before, after in itertools.pairwise(found)], 1)
    variances = np.diag([own.error**2 for own in result.crossings])
    return _with_limit(result, variances + shared + shared.T, power)
