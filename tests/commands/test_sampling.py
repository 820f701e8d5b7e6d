"""Whole runs against independent results. Seeds are the default, and error bars are bounded."""

import json

import numpy as np
import pytest
from stored import datasets


@pytest.mark.parametrize(
    ("case", "sweeps"),
    [
        ("u1_plaquette", 2500),
        ("u1_plaquette_strong", 4000),
        ("u1_square4", 200),
        ("u1_square4_noncompact", 200),
    ],
)
def test_reference_case(dqmc, data, case, sweeps):
    walkers = 32 if dqmc.device == "cpu" else 320
    settings = f"run={{walkers: {walkers}, warmup: 100, sweeps: {sweeps * 32 // walkers}}}"
    dqmc.run("out.h5", settings, config=data / f"cases/{case}.yaml")
    report = dqmc.analyze("out.h5")
    expected = json.loads((data / f"cases/{case}.json").read_text())["observables"]
    for name, reference in expected.items():
        mean, error = (report["observables"][name][key] for key in ("mean", "error"))
        assert 0 < error < 0.01 * max(abs(reference["mean"]), 0.3), name
        assert abs(mean - reference["mean"]) < 4.5 * np.hypot(error, reference["error"]), name

    imbalance = report["observables"]["hmc_imbalance"]
    assert abs(imbalance["mean"]) < 4.5 * imbalance["error"] < 0.06
    assert 0.7 < report["observables"]["hmc_acceptance"]["mean"] < 0.9
    assert dqmc.serious_warnings("out.h5") == []
    if case == "u1_plaquette_strong":
        negative = datasets("out.h5")["diagnostics/negative_determinants"] / report["samples"]
        assert 0.03 < negative < 0.05
    if "square" in case:
        # Its variance is infinite on a plaquette, whose trajectories meet zeros of det M.
        factor = report["observables"]["hmc_exp_minus_dh"]
        assert abs(factor["mean"] - 1) < 4.5 * factor["error"] < 0.1


def test_global_moves_sample_the_winding_round_tau(dqmc):
    """With t = K = 0 each bond is a free rotor, too stiff for HMC to change its winding."""
    stiffness, ltrot = 8, 80
    dqmc.run(
        "out.h5",
        "lattice.size=[2, 1]",
        "model={type: u1_gauge, t: 0, J: 2.5, K: 0}",
        f"time={{dtau: 0.1, ltrot: {ltrot}}}",
        "sampler.global_moves=15",
        "run={walkers: 1000, warmup: 20, sweeps: 0}",
    )
    field = datasets("out.h5")["state/field"]
    rises = np.angle(np.exp(1j * (np.roll(field, -1, 1) - field)))
    squares = np.round(rises.sum(1) / (2 * np.pi)) ** 2

    # The density of a sum of ltrot independent rises, at multiples of 2 pi.
    x, k, winding = np.linspace(-np.pi, np.pi, 2001), np.linspace(0, 3, 1501), np.arange(-3, 4)
    transform = np.cos(np.outer(k, x)) @ np.exp(stiffness * np.cos(x))
    weights = (transform / transform[0]) ** ltrot
    weights[0] /= 2
    density = np.cos(2 * np.pi * np.outer(winding, k)) @ weights
    exact = density @ winding**2 / density.sum()

    error = squares.std() / np.sqrt(squares.size)
    assert abs(squares.mean() - exact) < 4 * error < 0.2 * exact
