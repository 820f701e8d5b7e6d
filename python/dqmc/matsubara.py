"""Functions of τ at Matsubara frequencies."""

import numbers

import numpy as np
import xarray as xr

from .arrays import Array, Numbers
from .errors import BadInput
from .interpolation import Interpolation, OfPoles, with_shifted
from .point import Point
from .resampling import Pool, joined, joint, mean_and_error
from .series import is_fermionic, require_tau
from .step_limit import at_zero_step

MOST_FREQUENCIES = 10_000


def frequencies(point: Point, count: int, is_fermion: bool) -> Array:
    if not isinstance(count, numbers.Integral) or not 0 < count <= MOST_FREQUENCIES:
        raise BadInput(f"count: is {count}, and must be whole, from 1 to {MOST_FREQUENCIES}")
    beta = point.beta_for("Matsubara frequencies need")
    return np.asarray((2 * np.arange(count) + is_fermion) * np.pi / beta)


def transform_of_poles(omega: Array, beta: float, is_fermion: bool) -> OfPoles:
    """∫ e^{iωτ} e^{−τε} dτ/(1 + e^{−βε})"""
    return lambda energies: np.asarray(
        (1 if is_fermion else np.tanh(beta * energies / 2)) / (energies - 1j * omega[:, None])
    )


def complex_pools(point: Point, name: str, *further: str) -> dict[str, list[Pool]]:
    """With the imaginary part of the first observable, if it has one."""
    imaginary = [f"{name}_imag"] * point.has(f"{name}_imag")
    pools = point.pools(name, *imaginary, *further)
    if imaginary:
        pools[name] = joint(joined, pools[name], pools[imaginary[0]])
    if not all(np.isfinite(pool.blocks.mean).all() for pool in pools[name]):
        raise BadInput(f"{point.name}: {name} is not finite, since the sign is zero; run longer")
    return pools


def on_frequencies(point: Point, name: str, omega: Array, values: Numbers) -> xr.DataArray:
    """With the axes of an observable, but n in place of τ."""
    pattern = point.labelled(name, np.broadcast_to(0.0, point.entry(name).shape))
    others = {axis: pattern[axis].values for axis in pattern.dims[1:]}
    coordinates = {"n": np.arange(len(omega)), "omega": ("n", omega), **others}
    return xr.DataArray(values, coordinates, ["n", *others], name)


def matsubara(point: Point, name: str, count: int) -> tuple[xr.DataArray, xr.DataArray]:
    require_tau(point, name)
    is_fermion = is_fermionic(point, name)
    omega = frequencies(point, count, is_fermion)

    def estimate(step: Point) -> tuple[Numbers, Numbers]:
        pools, tau = complex_pools(step, name)[name], step.files[0].axes["tau"]
        transform = Interpolation.of(tau, pools, transform_of_poles(omega, tau[-1], is_fermion))
        found = [pool.blocks.map(transform) for pool in pools]
        return mean_and_error(
            [
                with_shifted(own, own.mean + transform.biases(pool.blocks.mean))
                for own, pool in zip(found, pools, strict=True)
            ]
        )

    mean, error = at_zero_step(point, estimate)
    sign = -1 if is_fermion and name.startswith("green_") else 1
    return on_frequencies(point, name, omega, sign * mean), on_frequencies(
        point, name, omega, error
    )
