"""Cells and periodic images, for maps of a lattice and of its zone."""

import itertools

import numpy as np
from matplotlib.collections import PolyCollection
from scipy.spatial import KDTree

from ..arrays import Array


def shortest(points: Array, periods: Array) -> Array:
    """Each point's periodic image that lies nearest to the origin."""
    shifts = np.array(list(itertools.product(range(-2, 3), repeat=len(periods)))) @ periods
    images = points[:, None] + shifts
    nearest: Array = images[np.arange(len(points)), np.linalg.norm(images, axis=2).argmin(1)]
    return nearest


def wigner_seitz_cell(basis: Array) -> Array:
    """Its corners: the circumcentres of the triangles between neighbouring lattice points."""
    a, b = sorted(basis, key=lambda vector: float(vector @ vector))
    while abs(a @ b) > 0.5001 * (a @ a):  # Lagrange's reduction
        a, b = sorted((a, b - np.round(a @ b / (a @ a)) * a), key=lambda v: float(v @ v))
    b = b if a @ b >= 0 else -b
    ring = np.array([a, b, b - a, -a, -b, a - b])
    pairs = np.stack([ring, np.roll(ring, -1, 0)], 1)
    corners: Array = np.linalg.solve(pairs, (pairs**2).sum(2, keepdims=True) / 2)[..., 0]
    return corners


def in_plane(values: Array, dimensions: int) -> Array:
    """Of a cubic lattice, the plane through the origin."""
    return values[:, :, 0] if dimensions == 3 else values


def discs_at(places: Array, values: Array) -> PolyCollection:
    """Coloured by their values. Of a cubic lattice, the plane z = 0."""
    flat = np.pad(places, ((0, 0), (0, 3 - places.shape[1])))
    shown = np.isclose(flat[:, 2], flat[0, 2])
    flat, values = flat[shown, :2], values[shown]
    # Orbitals at one place, as in a bilayer, become rings.
    spots, spot = np.unique(flat.round(6), axis=0, return_inverse=True)
    before = np.array([np.sum(spot.ravel()[:k] == own) for k, own in enumerate(spot.ravel())])
    nearest = KDTree(spots).query(spots, 2)[0][:, 1].min() if len(spots) > 1 else 1
    circle = np.exp(2j * np.pi * np.arange(32) / 32).view(float).reshape(-1, 2)
    radii = 0.46 * nearest * np.sqrt(1 - before / (before.max() + 1))
    outlines = list(flat[:, None] + radii[:, None, None] * circle)
    return PolyCollection(outlines, array=values, edgecolor="0.7", linewidth=0.3)
