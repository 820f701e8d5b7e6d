"""The Hall response at Matsubara frequencies, and estimates of the Hall coefficient."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from .arrays import Array, Numbers
from .currents import ADVICE, connected, per_volume
from .errors import BadInput
from .interpolation import Interpolation, OfPoles, with_shifted
from .matsubara import frequencies
from .point import Point
from .resampling import Jackknife, combined, joint, mean_and_error
from .series import require_errors
from .step_limit import at_zero_step

ANTISYMMETRIC = "transport_jx_jy_tau_imag"
PAIRS = "xx", "yy", "xy"
CURVES = "sigma_xx", "sigma_yy", "sigma_xy", "hall_coefficient"
NUMBERS = "static_sigma_xy", "high_frequency_coefficient"


def magnetic_field(point: Point) -> float:
    """B along z. It is NaN unless all flavours feel the same one."""
    lattice = point.files[0].lattice
    if len(flux := lattice.get("flux", np.empty(0))) != 1:
        return np.nan
    cells = lattice["ndim"].item() / len(point.orbital_names())
    return float(2 * np.pi * flux[0] / (cells * np.linalg.det(lattice["vectors"])))


def _integrals_of_poles(omega: Array, beta: float) -> OfPoles:
    """With (1 − cos ωτ)/ω, with sin ωτ/ω, and with the shorter of τ and τ − β."""

    def integrals(energies: Array) -> Array:
        half = beta * energies / 2
        with_sine = np.tanh(half) / (energies**2 + omega[:, None] ** 2)
        moment = (np.tanh(half) - half / np.cosh(half.clip(-700, 700))) / energies**2
        return np.vstack([with_sine * omega[:, None] / energies, with_sine, moment])

    return integrals


def _response(field: float, integrals: Array, equal_times: Array) -> Array:
    """The CURVES one after the other, and the NUMBERS. The columns are the PAIRS and Im Λ_xy."""
    with_cosine, with_sine = np.split(integrals[:-1], 2)
    (xx, yy, symmetric), hall = with_cosine.T[:3], with_sine[:, 3]
    d_xx, d_yy, d_xy, commutator = equal_times
    with np.errstate(divide="ignore", invalid="ignore"):
        coefficient = hall / (field * (xx * yy - symmetric**2 + hall**2))
        limit = commutator / (field * (d_xx * d_yy - d_xy**2))
    return np.concatenate([xx, yy, hall, coefficient, [integrals[-1, 3], limit]])


def _at_one_step(point: Point, omega: Array) -> tuple[Numbers, Numbers]:
    density, tau = per_volume(point, "y"), point.files[0].axes["tau"]
    diamagnetic = [f"diamagnetic_{pair}" for pair in PAIRS]
    names = [f"transport_j{a}_j{b}_tau" for a, b in map(tuple, PAIRS)]
    pools = point.pools(ANTISYMMETRIC, *names, *diamagnetic, "transport_jx", "transport_jy")
    require_errors(point, ANTISYMMETRIC, pools[ANTISYMMETRIC])
    odd = joint(lambda own: density * (own - own[::-1]) / 2, pools[ANTISYMMETRIC])
    even = [connected(point, pools, f"j{pair[0]}", f"j{pair[1]}") for pair in PAIRS]
    in_tau = joint(lambda *own: np.stack(own, 1), *even, odd)
    equal_times = joint(
        lambda hall, *own: np.append(density * np.array(own), 2 * hall[0]),
        odd,
        *(pools[name] for name in diamagnetic),
    )
    # The range of energies shows in the even parts, so one interpolation serves all.
    sums = Interpolation.of(tau, in_tau, _integrals_of_poles(omega, float(tau[-1])))
    field = magnetic_field(point)

    def response(values: Jackknife, others: Jackknife) -> Jackknife:
        found = combined(lambda own, rest: _response(field, sums(own), rest), values, others)
        biased = sums(values.mean) + sums.biases(values.mean)[0]
        return with_shifted(found, _response(field, biased, others.mean)[None])

    return mean_and_error(
        [response(a.blocks, b.blocks) for a, b in zip(in_tau, equal_times, strict=True)]
    )


def _hall(point: Point, count: int) -> xr.Dataset:
    lowest = frequencies(point, count, False)
    omega = lowest + 2 * np.pi / point.beta_for("the Hall response needs")
    per_volume(point, "y")
    if not point.has(ANTISYMMETRIC):
        cause = "its Hamiltonian is real, so there is none; give model.flux"
        raise BadInput(
            f"{point.name}: has no Hall response; "
            f"{cause if point.has('transport_jx_jy_tau') else ADVICE}"
        )
    result = xr.Dataset(coords={"n": np.arange(1, count + 1), "omega": ("n", omega)})
    both = at_zero_step(point, lambda step: _at_one_step(step, omega))
    for ending, values in zip(("", "_error"), both, strict=True):
        curves, numbers = np.split(values, [len(CURVES) * count])
        for name, curve in zip(CURVES, curves.reshape(-1, count), strict=True):
            result[name + ending] = "n", curve
        for name, number in zip(NUMBERS, numbers, strict=True):
            result[name + ending] = number
    if np.isnan(field := magnetic_field(point)):
        return result.drop_vars([name for name in result if "coefficient" in str(name)])
    return result.assign(field=field)


def hall_responses(points: Sequence[Point], count: int) -> dict[Point, xr.Dataset]:
    """A scan of the flux may have points without any, which are left out."""
    chosen = [point for point in points if point.has(ANTISYMMETRIC)] or points
    return {point: _hall(point, count) for point in chosen}
