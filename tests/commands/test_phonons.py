"""Phonons under both samplers: exact limits, references, and all that a run can do."""

import json
import pathlib

import h5py
import numpy as np
import pytest
import yaml
from conftest import ROOT
from references import (
    DIMER,
    TRIMER,
    assert_agrees,
    assert_all_agree,
    assert_matches_diagonalization,
    assert_matches_transfer_matrix,
    chain,
)
from test_hamiltonians import CASES, assert_stops_and_ranks_change_nothing
from test_input import refusal

SAMPLERS = ["exact_hmc", "hmc"]
SHORT = "run={walkers: 3, warmup: 2, sweeps: 4}"
HOLSTEIN = "type: holstein, omega: 1.5, g: 0.8, mu: -0.3"
SSH = "type: ssh, omega: 1.5, g: 0.45, mu: 0.4"
COARSE = "beta: 2, dtau: 0.5"
IN_TAU = "time_displaced: true, groups: [green, density]"
CHAINS = {
    "holstein": (chain(DIMER, HOLSTEIN, COARSE, measure=IN_TAU), 2500),
    "holstein_hmc": (chain(DIMER, HOLSTEIN, COARSE, measure=IN_TAU, sampler="type: hmc"), 1400),
    "ssh": (chain(TRIMER, SSH, COARSE, measure="groups: []"), 1300),
    "ssh_hmc": (chain(TRIMER, SSH, COARSE, measure="groups: []", sampler="type: hmc"), 900),
    "hubbard_holstein": (
        chain(DIMER, "type: holstein, omega: 1.5, g: 0.8, U: 3, mu: 0.6", COARSE, measure=IN_TAU),
        1800,
    ),
    "hubbard_ssh": (chain(DIMER, f"{SSH}, U: 2", COARSE, measure="groups: []"), 1800),
    "ground_state": (
        chain(
            DIMER,
            "type: holstein, omega: 1.5, g: 0.8, U: 1, potential: [0.5, 0], particles: [1, 1], "
            "trial: hoppings",
            "theta: 0.5, window: 1, dtau: 0.25",
            measure=IN_TAU,
        ),
        600,
    ),
}


@pytest.mark.parametrize("name", CHAINS)
def test_against_the_transfer_matrix(dqmc, name):
    assert_matches_transfer_matrix(dqmc, *CHAINS[name], main=0.04)


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "sampler", "precision"),
    [
        *((name, sampler, 0.03) for name in ("holstein", "ssh") for sampler in SAMPLERS),
        ("hubbard_holstein", "exact_hmc", 0.05),
    ],
)
def test_against_exact_diagonalization(dqmc, name, sampler, precision):
    config = CASES / f"phonon_{name}.yaml"
    assert_matches_diagonalization(dqmc, config, 2000, precision, f"sampler.type={sampler}")


@pytest.mark.parametrize(("sampler", "sweeps"), [("exact_hmc", 2000), ("hmc", 1200)])
def test_atoms_are_displaced_oscillators(dqmc, sampler, sweeps):
    """The Lang–Firsov limit, whose two wells only global moves connect."""
    omega, g, mu, beta, dtau = 1, 1.2, 0.08, 4, 0.5
    dqmc.hubbard(
        "lattice={type: chain, size: 2}",
        f"model={{type: holstein, t: 0, omega: {omega}, g: {g}, mu: {mu}}}",
        f"time={{beta: {beta}, dtau: {dtau}}}",
        f"sampler.type={sampler}",
        "measure.groups=[]",
        f"run={{walkers: 32, warmup: 30, sweeps: {sweeps}}}",
    )
    # The sum of <X(tau) X(0)> dtau over the slices, which tends to 2/omega.
    response = dtau / np.tanh(omega * dtau / 2)
    excess = np.array([-1, 0, 0, 1])
    weights = np.exp(beta * (g**2 * response / 2 * excess**2 + mu * excess))
    mean, square = (weights @ excess**power / weights.sum() for power in (1, 2))
    exact = {
        "density": 1 + mean,
        "phonon_x": -g * response * mean,
        "phonon_x2": 1 / np.tanh(beta * omega / 2) + (g * response) ** 2 * square,
    }
    assert_all_agree(dqmc.analyze("out.h5")["observables"], exact, 0.03, 0.07)


def test_free_oscillators_stay_in_their_ground_state(dqmc):
    dqmc.hubbard(
        "lattice={type: chain, size: 6}",
        "model={type: holstein, omega: 0.7, g: 0}",
        "time={theta: 0.5, window: 1.5, dtau: 0.5}",
        "measure={time_displaced: true, groups: [phonon]}",
        "run={walkers: 32, warmup: 10, sweeps: 400}",
    )
    found = dqmc.analyze("out.h5")["observables"]
    decay = np.exp(-0.7 * 0.5 * np.arange(4))[:, None] * (np.arange(6) == 0)
    assert_agrees(found["phonon_x2"], 1, 0.03)
    assert_agrees(found["phonon_full_r_tau"], decay, 0.04, floor=1)


@pytest.mark.parametrize(
    ("name", "setting"),
    [
        ("hubbard_holstein", "sampler.type=auto"),
        pytest.param("ssh", "sampler.type=auto", marks=pytest.mark.long),
        ("ssh", "sampler.type=hmc"),
        pytest.param("hubbard_holstein", "time={theta: 1, dtau: 0.1}", marks=pytest.mark.long),
    ],
)
def test_stopping_ranks_and_saved_fields_change_nothing(dqmc, name, setting):
    config, settings = CASES / f"phonon_{name}.yaml", (SHORT, "run.save_fields=1", setting)
    assert_stops_and_ranks_change_nothing(dqmc, config, settings, 1e-9)
    dqmc("measure", config, "--from", "out.h5", "-o", "again.h5", settings=settings)
    for name in ("phonon_x2", "green_local_tau"):
        np.testing.assert_allclose(dqmc.means("again.h5")[name], dqmc.means("out.h5")[name], 1e-7)


def test_a_type_is_short_for_its_list_of_phonons(dqmc):
    config = CASES / "phonon_ssh.yaml"
    dqmc.run("type.h5", SHORT, config=config)
    phonons = "[{operator: [{offset: [1]}], omega: 1.5, g: 0.45}]"
    dqmc.run(
        "list.h5", SHORT, f"model={{type: hubbard, mu: 0.4, phonons: {phonons}}}", config=config
    )
    for name in ("phonon_x", "internal_energy"):
        assert dqmc.means("list.h5")[name] == pytest.approx(dqmc.means("type.h5")[name], abs=1e-9)


def test_reversed_hoppings_are_a_warning(dqmc):
    config, run = CASES / "phonon_ssh.yaml", "run={walkers: 4, warmup: 20, sweeps: 20}"
    hot = "model.omega=0.2", "time.beta=0.5"
    for g, warns in ((0.05, False), (0.3, True)):
        message = dqmc.run(f"{g}.h5", run, *hot, f"model.g={g}", config=config).stderr
        assert ("reverse the sign of a hopping" in message) == warns


def test_all_modes_on_a_bond_reverse_its_hopping_together(dqmc):
    """Each bond's hopping changes by g times the difference of the X at its ends."""
    pushes = "[{offset: [1]}, {at: [-1], offset: [1], amplitude: -1}]"
    model = f"model={{type: hubbard, phonons: [{{operator: {pushes}, omega: 1, g: 0.45}}]}}"
    run = "run={walkers: 4, warmup: 10, sweeps: 10, save_fields: 1}"
    dqmc.hubbard("lattice={type: chain, size: 6}", model, run)
    (name,) = pathlib.Path("out.h5.dqmc-fields").glob("*.h5")
    with h5py.File(name) as file:
        x = file["fields"][()]
    reversed_share = np.mean(0.45 * (x - np.roll(x, -1, -1)) > 1)
    assert reversed_share > 2 * np.mean(0.45 * x > 1) > 0
    assert dqmc.means("out.h5")["hopping_reversals"] == pytest.approx(reversed_share)


@pytest.mark.cpu_only
@pytest.mark.parametrize(("side", "sampler"), [(8, "exact_hmc"), (34, "hmc")])
def test_the_sampler_follows_the_size(dqmc, side, sampler):
    config, settings = ROOT / "configs/ssh.yaml", [f"lattice.size={side}"]
    printed = dqmc("check", config, "--no-timing", settings=settings).stdout
    assert yaml.safe_load(printed)["sampler"]["type"] == sampler
    assert "# sign: it is 1" in printed


def test_bench_gives_the_cost_of_a_sample_of_the_charge_order(dqmc):
    words = "bench", ROOT / "configs/holstein.yaml", "--only", "run", "--format", "json"
    settings = "lattice.size=2", "time.beta=1", "run.walkers=16"
    run = json.loads(dqmc(*words, "--sweeps", "40", settings=settings).stdout)["run"]
    sweeps = run["seconds_per_density_af"] * run["sweeps_per_second"]
    assert sweeps == pytest.approx(2 * run["density_af_tau_int"])


def test_the_charge_order_is_the_density_correlator_at_its_wave_vector(dqmc):
    dqmc.run(
        "out.h5", SHORT, "lattice.size=4", "time.beta=1", config=ROOT / "configs/holstein.yaml"
    )
    means = dqmc.means("out.h5")
    signs = (-1.0) ** np.add.outer(np.arange(4), np.arange(4))
    expected = np.sum(signs * np.reshape(means["density_full_r"], (4, 4)))
    assert means["density_af"] == pytest.approx(expected)


CONFIG = """\
lattice: {type: chain, size: 4}
model:
  type: holstein
  omega: 1
  g: 0.5
  phonons: [{operator: [{offset: [1]}], omega: 2, g: 0.1}]
time: {beta: 1, dtau: 0.1}
"""


@pytest.mark.cpu_only
@pytest.mark.parametrize(
    ("old", "new", "place", "cause"),
    [
        ("omega: 1", "omega: 0", "4: model.omega", "out of range"),
        ("omega: 2", "omega: -2", "6: model.phonons.omega", "out of range"),
        ("  g: 0.5\n", "", "2: model.g", "missing"),
        ("offset: [1]", "pair: [up, down]", "6: model.phonons.operator", "not Hermitian"),
        ("time:", "  U: 2\nsampler: {type: hmc}\ntime:", "8: sampler.type", "positive weight"),
        ("time:", "  flavors: 3\nsampler: {type: hmc}\ntime:", "8: sampler.type", "odd"),
        ("time:", "parallel: {time_ranks: 2}\ntime:", "7: parallel.time_ranks", "phonons"),
    ],
)
def test_bad_input_is_named(dqmc, old, new, place, cause):
    assert old in CONFIG
    message = refusal(dqmc, CONFIG.replace(old, new))
    assert f"bad.yaml:{place}: " in message
    assert cause in message
