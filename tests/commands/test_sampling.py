"""Whole runs against independent results. Seeds are the default, and error bars are bounded."""

import itertools
import json
import pathlib

import h5py
import numpy as np
import pytest
import scipy.special
from references import assert_agrees
from stored import datasets


@pytest.mark.parametrize("sampler", ["exact_hmc", "hmc"])
@pytest.mark.parametrize(
    ("case", "sweeps"),
    [
        ("u1_plaquette", 2500),
        pytest.param("u1_plaquette_strong", 4000, marks=pytest.mark.long),
        pytest.param("u1_square4", 200, marks=pytest.mark.long),
        pytest.param("u1_square4_noncompact", 400, marks=pytest.mark.long),
    ],
)
def test_reference_case(dqmc, data, case, sweeps, sampler):
    walkers = 32 if dqmc.device == "cpu" else 320
    warmup, sweeps = (100, sweeps) if sampler == "hmc" else ("auto", sweeps // 2)
    settings = f"run={{walkers: {walkers}, warmup: {warmup}, sweeps: {sweeps * 32 // walkers}}}"
    dqmc.run("out.h5", settings, f"sampler.type={sampler}", config=data / f"cases/{case}.yaml")
    report = dqmc.analyze("out.h5")
    expected = json.loads((data / f"cases/{case}.json").read_text())["observables"]
    for name, reference in expected.items():
        mean, error = (report["observables"][name][key] for key in ("mean", "error"))
        share = 0.045 if case != "u1_plaquette" else 0.03 if name == "flux_cos" else 0.005
        assert 0 < 4.5 * error < share * max(abs(reference["mean"]), 0.3), name
        assert abs(mean - reference["mean"]) < 4.5 * np.hypot(error, reference["error"]), name

    imbalance = report["observables"]["hmc_imbalance"]
    assert abs(imbalance["mean"]) < 4.5 * imbalance["error"] < 0.06
    acceptance = report["observables"]["hmc_acceptance"]["mean"]
    if sampler == "exact_hmc":
        # One step may be more than enough.
        assert acceptance > 0.7
        assert report["warnings"] == []
        return
    assert 0.7 < acceptance < 0.9
    assert dqmc.serious_warnings("out.h5") == []
    if case == "u1_plaquette_strong":
        negative = datasets("out.h5")["diagnostics/negative_determinants"] / report["samples"]
        assert 0.03 < negative < 0.05
    if "square" in case:
        # Its variance is infinite on a plaquette, whose trajectories meet zeros of det M.
        factor = report["observables"]["hmc_exp_minus_dh"]
        assert abs(factor["mean"] - 1) < 4.5 * factor["error"] < 0.1


def plaquette_winding_squared(stiffness, magnetic, ltrot):
    """⟨w²⟩ of one of a plaquette's four rotors, from their transfer matrix in angular momenta."""
    x, momenta, twists = np.linspace(-np.pi, np.pi, 2001), np.arange(-8, 9), np.arange(8) / 8
    kernel = np.exp(stiffness * np.cos(x))

    def electric(shift):
        return np.cos(np.outer(momenta + shift, x)) @ kernel / kernel.sum()

    # The flux changes all four momenta alike, so three differences are conserved.
    flux = scipy.special.iv(np.abs(momenta[:, None] - momenta), -magnetic)
    sectors = itertools.product([electric(shift) for shift in range(-3, 4)], repeat=3)
    others = np.array([a * b * c for a, b, c in sectors])[:, :, None] * flux
    # A twist of the first rotor gives the characteristic function of its winding.
    steps = np.array([electric(twist)[:, None] * others for twist in twists])
    traces = np.trace(np.linalg.matrix_power(steps, ltrot), axis1=2, axis2=3).sum(1)
    weights = np.fft.fft(traces).real
    return weights @ np.fft.fftfreq(8, 1 / 8) ** 2 / weights.sum()


@pytest.mark.parametrize("sampler", ["{type: hmc, global_moves: 9}", "{global_moves: 1}"])
def test_global_moves_sample_the_winding_round_tau(dqmc, sampler):
    """With t = 0 the bonds are rotors, too stiff for HMC to change their windings."""
    dqmc.run(
        "out.h5",
        "lattice={type: square, size: 2, boundary: open}",
        "model={type: u1_gauge, t: 0, J: 2.5, K: 1}",
        "time={dtau: 0.1, ltrot: 80}",
        f"sampler={sampler}",
        "measure={groups: [], time_displaced: false, every: 100}",
        "run={walkers: 32, warmup: 15, sweeps: 200, save_fields: 1}",
    )
    squares = []
    for path in pathlib.Path("out.h5.dqmc-fields").glob("*.h5"):
        with h5py.File(path) as file:
            fields = file["fields"][()]
        rises = np.angle(np.exp(1j * (np.roll(fields, -1, 2) - fields)))
        squares.extend((np.round(rises.sum(2) / (2 * np.pi)) ** 2).mean(2))
    walkers = np.mean(squares, 0)
    found = {"mean": walkers.mean(), "error": walkers.std(ddof=1) / np.sqrt(len(walkers))}
    assert_agrees(found, plaquette_winding_squared(stiffness=8, magnetic=0.1, ltrot=80), 0.12)


PATCHED = (
    "lattice={type: square, size: 12}",
    "model={type: u1_gauge, J: 8, K: 0.5}",
    "time={dtau: 0.25, ltrot: 4}",
    "measure={groups: [], time_displaced: false}",
)


def test_windings_on_patches_resume_on_other_ranks_bit_for_bit(dqmc):
    settings = *PATCHED, "sampler.global_moves=1", "run={walkers: 2, warmup: 2, sweeps: 2}"
    dqmc.run("straight.h5", *settings)
    dqmc.run("out.h5", *settings, "run.sweeps=1", ranks=2)
    dqmc.run("out.h5", *settings)
    straight, resumed = datasets("straight.h5"), datasets("out.h5")
    assert straight["diagnostics/moves/accepted"] > 0
    for name in ("state/field", "state/windings/log_rounds"):
        np.testing.assert_array_equal(resumed[name], straight[name])


@pytest.mark.long
def test_windings_on_patches_keep_the_weight(dqmc):
    """On so few slices, trajectories alone are ergodic too."""
    dqmc.run(
        "moves.h5", *PATCHED, "sampler.global_moves=2", "run={walkers: 16, warmup: 15, sweeps: 25}"
    )
    dqmc.run(
        "plain.h5", *PATCHED, "sampler.global_moves=0", "run={walkers: 16, warmup: 30, sweeps: 60}"
    )
    moves, plain = (dqmc.analyze(name)["observables"] for name in ("moves.h5", "plain.h5"))
    for name in ("link_cos", "flux_cos", "kinetic_energy"):
        error = np.hypot(moves[name]["error"], plain[name]["error"])
        assert abs(moves[name]["mean"] - plain[name]["mean"]) < 4.5 * error < 0.02, name


@pytest.mark.parametrize("compact", [True, False])
def test_the_electric_energy_of_free_bonds(dqmc, compact):
    """A bond is a rotor with the levels J m²/4, or a free particle on a line."""
    dqmc.run(
        "out.h5",
        "lattice={type: square, size: 2, boundary: open}",
        f"model={{type: u1_gauge, t: 0, J: 8, K: 0, compact: {compact}}}",
        "time={dtau: 0.1, ltrot: 6}",
        "measure={groups: [], time_displaced: false}",
        "run={walkers: 32, warmup: 50, sweeps: 600}",
    )
    # The transfer matrix's eigenvalues, and their slopes in dtau.
    low, high = (scipy.special.ive(np.arange(-20, 21), 0.25 / dtau) for dtau in (0.0999, 0.1001))
    logs = [np.log(((values / values[20]) ** 6).sum()) for values in (low, high)]
    exact = (logs[0] - logs[1]) / (6 * 0.0002) if compact else 1 / (2 * 0.6)
    energy = dqmc.analyze("out.h5")["observables"]["internal_energy"]
    assert abs(energy["mean"] - exact) < 4 * energy["error"] < 0.07 * exact
