"""The limit dτ → 0 of what needs all slices of each step, and not only those that they share."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from .arrays import Numbers
from .point import Point


def _lagrange_weights(x: Sequence[float]) -> list[float]:
    return [math.prod(other / (other - own) for other in x if other != own) for own in x]


def _in_quadrature(terms: Sequence[Numbers]) -> Numbers:
    real = np.linalg.norm(np.real(terms), axis=0)
    is_complex = np.iscomplexobj(terms)
    return np.asarray(real + 1j * np.linalg.norm(np.imag(terms), axis=0) if is_complex else real)


def at_zero_step(
    point: Point, estimate: Callable[[Point], tuple[Numbers, Numbers]]
) -> tuple[Numbers, Numbers]:
    """A mean and its error at a temperature. A limit is taken as the program takes it: through all
    steps, and with half of what the longest one changes as a further error."""
    if not point.takes_limit:
        return estimate(point)
    x = [step.parameters["time.dtau"] ** point.power_of_dtau for step in point.steps]
    weights, finer = np.array(_lagrange_weights(x)), np.array([0, *_lagrange_weights(x[1:])])
    means, errors = zip(*map(estimate, point.steps), strict=True)
    remainder = np.tensordot((weights - finer) / 2, np.array(means), 1)
    scatter = [weight * error for weight, error in zip(weights, errors, strict=True)]
    return np.tensordot(weights, np.array(means), 1), _in_quadrature([*scatter, remainder])
