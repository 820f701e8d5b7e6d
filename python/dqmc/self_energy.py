"""Σ(k, iω) = iω + μ − h(k) − G⁻¹"""

from dataclasses import replace

import numpy as np
import xarray as xr

from .arrays import Array, Numbers
from .bands import BESIDES_U, as_matrices, as_stored, bands, require_bands
from .errors import BadInput
from .interpolation import Interpolation, typical_energy, with_shifted
from .matsubara import complex_pools, frequencies, on_frequencies, transform_of_poles
from .point import Point
from .resampling import Jackknife, combined, mean_and_error
from .step_limit import at_zero_step

GREEN = "green_k_tau"


def _interaction_alone(point: Point) -> Array | None:
    """Each orbital's U, if there are two flavours and nothing else interacts."""
    model = point.files[0].config["model"]
    if point.flavours != 2 or any(map(model.get, BESIDES_U)):
        return None
    return point.files[0].lattice["U"][: len(point.orbital_names())]


def _constant(pattern: Jackknife, value: float) -> Jackknife:
    return replace(pattern, mean=np.array(value), without=np.full(len(pattern.weights), value))


class _Dyson:
    """At one dτ."""

    def __init__(self, point: Point, omega: Array) -> None:
        pools = complex_pools(point, GREEN, *["mu"] * point.has("mu"))
        self.greens = [pool.blocks for pool in pools[GREEN]]
        given = point.files[0].config["model"].get("mu", 0)
        tuned = [pool.blocks for pool in pools.get("mu", [])]
        self.mus = tuned or [_constant(own, given) for own in self.greens]
        self.h = bands(point, float(self.mus[0].mean))
        self.orbitals, self.u = self.h.shape[-1], _interaction_alone(point)
        self.omega, tau = omega, point.files[0].axes["tau"]
        errors = []
        if self.u is not None:
            # The slices have the moments of H up to double commutators of U with the hopping.
            energy = typical_energy(tau, self.greens[0].mean)
            trotter = float(np.abs(self.u).max() * (tau[1] * energy) ** 2 / 12)
            errors = [trotter + 1e-3 * tau[1] ** 2, (trotter + 1e-2 * tau[1] ** 2) * 2 * energy]
        wanted = transform_of_poles(omega, tau[-1], True)
        self.transform = Interpolation.of(tau, pools[GREEN], wanted, errors)

    def _moments(self, green: Numbers, mu: Numbers) -> list[Numbers]:
        """Σ tends to U (n − ½) + U² n (1 − n)/iω, for the density n of one flavour."""
        if self.u is None:
            return []
        holes = np.diagonal(as_matrices(green, self.orbitals)[0], axis1=-2, axis2=-1).real
        n = 1 - holes.reshape(-1, self.orbitals).mean(0)
        first = self.h + np.diag(self.u * (n - 0.5) - mu)
        return list(as_stored(np.array([first, first @ first + np.diag(self.u**2 * n * (1 - n))])))

    def sigma(self, green: Numbers, mu: Numbers, shift: Numbers | float = 0) -> Numbers:
        transformed = self.transform(green, self._moments(green, mu)) + shift
        inverse = -np.linalg.inv(as_matrices(transformed, self.orbitals))
        free = (1j * self.omega + mu).reshape(-1, *[1] * self.h.ndim) * np.eye(self.orbitals)
        return as_stored(free - self.h - inverse)

    def estimate(self) -> tuple[Numbers, Numbers]:
        pools = []
        for green, mu in zip(self.greens, self.mus, strict=True):
            shifted = [
                self.sigma(green.mean, mu.mean, own) for own in self.transform.biases(green.mean)
            ]
            pools.append(with_shifted(combined(self.sigma, green, mu), np.array(shifted)))
        return mean_and_error(pools)


def self_energy(point: Point, count: int) -> tuple[xr.DataArray, xr.DataArray]:
    omega = frequencies(point, count, True)
    require_bands(point)
    if not point.has(GREEN):
        raise BadInput(
            f"{point.name}: the self-energy needs {GREEN}; run it with "
            "measure.time_displaced: true, and with green among any measure.groups"
        )
    mean, error = (
        on_frequencies(point, GREEN, omega, own).rename("self_energy")
        for own in at_zero_step(point, lambda step: _Dyson(step, omega).estimate())
    )
    return mean, error
