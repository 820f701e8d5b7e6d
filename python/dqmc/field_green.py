"""G in one field, from `dqmc green`."""

import json
import pathlib
import tempfile
from typing import Any

import h5py
import numpy as np

from . import program
from .arrays import Numbers
from .errors import BadInput
from .results_file import ResultsFile

LATTICE_KEYS = "t", "t2", "t_perp", "flux", "kinetic", "potential", "disorder"
PLAIN_KEYS = {"type", "U", "mu", "density", *LATTICE_KEYS}


def obstacle_to_green(file: ResultsFile) -> str | None:
    config = file.config
    model, orbitals = config["model"], config["lattice"].get("orbitals", [])
    if "beta" not in config["time"]:
        return "is a ground state"
    if model["type"] == "u1_gauge":
        return None
    if model["type"] != "hubbard" or model.get("flavors", 2) != 2:
        return f"is a {model['type']} model" if model["type"] != "hubbard" else "sets model.flavors"
    if further := [key for key in model.keys() - PLAIN_KEYS - {"flavors"} if model[key]]:
        return f"has model.{min(further)}"
    if config.get("bosons"):
        return "has bosons"
    if "spin_hopping" in file.lattice or any(np.any(own.get("splitting", 0)) for own in orbitals):
        return "has a lattice that acts on the spin"
    if config["sampler"]["type"] != "hmc" and (file.read("state/field_layout")[0][:, 1] > 2).any():
        return "has fields of four values, from sampler.decouple_U"
    return None


def _site_factors(file: ResultsFile, values: Numbers) -> list[Numbers]:
    """Of both spins. physics.md defines them."""
    u, sampler = file.lattice["U"], file.config["sampler"]
    strength = file.config["time"]["dtau"] * np.abs(u)
    if sampler["type"] == "hmc":
        phi, chi = np.split(values, 2, axis=1)
        alpha = sampler["alpha"]
        up = np.exp(np.sqrt(strength) * (np.sqrt(1 - alpha) * chi + 1j * np.sqrt(alpha) * phi))
        return [up, np.where(u > 0, 1 / up.conj(), up.conj())]
    channel = sampler.get("decouple_U", "real")
    on_spin = u > 0 if channel in ("real", "auto") else np.full(len(u), channel == "spin")
    real, imaginary = np.arccosh(np.exp(strength / 2)), 1j * np.arccos(np.exp(-strength / 2))
    exponents = np.where(on_spin == (u > 0), real, imaginary) * values
    return [np.exp(exponents), np.exp(np.where(on_spin, -exponents, exponents))]


def _config_at_mu(file: ResultsFile) -> dict[str, Any]:
    config = {key: dict(file.config[key]) for key in ("lattice", "model", "time")}
    if config["model"].pop("density", None) is not None:
        # A symmetry may give the density without any tuning.
        is_tuned = file.has("state/density_tuner/mu")
        config["model"]["mu"] = float(
            file.read("state/density_tuner/mu" if is_tuned else "observables/mu/mean")[0]
        )
    return config


def green_in(file: ResultsFile, values: Numbers) -> Numbers:
    """⟨c_i c†_j⟩ at τ = 0, as [flavour, i, j]. The gauge model's flavours share one."""
    if obstacle := obstacle_to_green(file):
        raise BadInput(
            f"{file.name}: {obstacle}, and G of one field is known only at a temperature, for the "
            "gauge model and for U between two flavours; `dqmc measure` gives means of any"
        )
    is_gauge = file.config["model"]["type"] == "u1_gauge"
    greens = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = pathlib.Path(scratch)
        config = json.dumps(_config_at_mu(file), ensure_ascii=False)
        (folder / "model.yaml").write_text(config, "utf-8")
        for k, zep in enumerate([np.exp(1j * values)] if is_gauge else _site_factors(file, values)):
            with h5py.File(folder / "field.h5", "w") as field:
                field["zep"] = zep
            words = ["green", "model.yaml", "--field=field.h5", f"--output={k}.h5"]
            program.call(words, folder)
            greens += ResultsFile(pathlib.Path(f"{k}.h5"), folder).read("green")
    return np.array(greens)
