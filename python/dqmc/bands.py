"""The one-body terms h(k) of a run, as its slices apply them."""

import json
import pathlib
import tempfile
from typing import Any

import numpy as np

from . import program
from .arrays import Numbers
from .errors import BadInput
from .point import Point
from .results_file import OPERATOR_KEYS, ResultsFile

ONE_BODY_KEYS = "t", "t2", "t_perp", "kinetic", "potential", "disorder", "fields"
BESIDES_U = "V", "interactions", "phonons", "g", "long_range", "terms"
KNOWN_KEYS = {"type", "flavors", "mu", "density", "h", "U", "omega", *ONE_BODY_KEYS, *BESIDES_U}


def _obstacle(point: Point) -> tuple[str, str] | None:
    """A key, and why the mean G over the flavours has no Dyson equation in k with it."""
    config, stored = point.files[0].config, point.files[0].lattice
    lattice, model = config["lattice"], config["model"]
    breaks, splits = "breaks the symmetry of translations", "gives the flavours different G"
    if model["type"] == "u1_gauge":
        return "model.type", "is u1_gauge, whose G(k) is not gauge invariant"
    if "vectors" not in stored:
        return "lattice.l_bonds", "has no momenta"
    if "flux" in stored:
        return "model.flux", "leaves no G(k) that is gauge invariant"
    if point.is_canonical:
        return "model.particles", "leaves no G in tau"
    if "open" in np.ravel(lattice["boundary"]).tolist():
        return "lattice.boundary", breaks
    if any(model.get("disorder", {}).get(key) for key in ("t", "U")):
        return "model.disorder", breaks
    for key in OPERATOR_KEYS:
        if any(isinstance(entry, dict) and "cells" in entry for entry in model.get(key, [])):
            return f"model.{key}", breaks
    if np.ptp(stored["energy"].reshape(-1, len(point.orbital_names())), axis=0).max() > 1e-12:
        return "model.disorder" if "disorder" in model else "model.potential", breaks
    if "spin_hopping" in stored:
        return "lattice.hoppings", splits
    if any(np.any(own.get("splitting", 0)) for own in lattice.get("orbitals", [])):
        return "lattice.orbitals", splits
    if model.get("h"):
        return "model.h", splits
    if further := model.keys() - KNOWN_KEYS:
        return f"model.{min(further)}", "cannot be split into its one-body terms and the rest"
    if "model.terms" in point.files[0].keys_whose_terms("hide_one_body_terms"):
        return "model.terms", "has one-body terms among its interactions; move them to model.fields"
    if point.flavours > 1 and (keys := point.files[0].keys_whose_terms("tell_flavors_apart")):
        return keys[0], "names flavours, and may give them different G"
    return None


def require_bands(point: Point) -> None:
    if obstacle := _obstacle(point):
        raise BadInput(f"{point.name}: there is no self-energy, because {' '.join(obstacle)}")


def as_matrices(values: Numbers, orbitals: int) -> Numbers:
    """From [τ or n, orbital, orbital, k…] to [τ or n, k…, orbital, orbital]."""
    return np.moveaxis(values, (1, 2), (-2, -1)) if orbitals > 1 else values[..., None, None]


def as_stored(matrices: Numbers) -> Numbers:
    return (
        np.moveaxis(matrices, (-2, -1), (1, 2)) if matrices.shape[-1] > 1 else matrices[..., 0, 0]
    )


def _without_interactions(point: Point, mu: float) -> dict[str, Any]:
    config = point.files[0].config
    lattice = dict(config["lattice"])
    if "orbitals" in lattice:
        lattice["orbitals"] = [own | {"U": 0} for own in lattice["orbitals"]]
    model = {key: own for key, own in config["model"].items() if key in ONE_BODY_KEYS}
    symmetrize = config["measure"].get("symmetrize", False)
    return {
        "lattice": lattice,
        "model": model | {"type": "hubbard", "flavors": min(point.flavours, 2), "U": 0, "mu": mu},
        "time": {"dtau": config["time"]["dtau"], "ltrot": 2},
        "measure": {"time_displaced": True, "groups": ["green"], "symmetrize": symmetrize},
        "run": {"walkers": 1, "warmup": 0, "sweeps": 1, "parity": False},
    }


def bands(point: Point, mu: float) -> Numbers:
    """h as [k…, orbital, orbital], for a run with one dτ.

    The program applies two slices of the one-body terms alone, where G(dτ) = e^{−dτ(h − μ)} G(0).
    So h has the checkerboard's error, and the self-energy of free fermions has none of it.
    """
    config = _without_interactions(point, mu)
    with tempfile.TemporaryDirectory() as scratch:
        folder = pathlib.Path(scratch)
        (folder / "free.yaml").write_text(json.dumps(config, ensure_ascii=False), "utf-8")
        program.call(["run", "free.yaml"], folder)
        file = ResultsFile(pathlib.Path("free.h5"), folder)
        names = [name for name in ("green_k_tau", "green_k_tau_imag") if name in file.catalogue]
        parts = file.read(*(f"observables/{name}/mean" for name in names))
    green = np.tensordot([1, 1j][: len(parts)], np.array(parts), 1)
    start, after = as_matrices(green[:2], len(point.orbital_names()))
    step = np.linalg.solve(start, after)
    factors, states = np.linalg.eigh((step + step.conj().swapaxes(-1, -2)) / 2)
    energies = mu - np.log(factors) / config["time"]["dtau"]
    return np.asarray((states * energies[..., None, :]) @ states.conj().swapaxes(-1, -2))
