"""Projected ground states: exact limits, references, the length of the projection, and input."""

import json
import pathlib
import re

import h5py
import numpy as np
import pytest
import scipy.linalg
import yaml
from conftest import ROOT
from references import (
    DIMER,
    TRIANGLE,
    assert_agrees,
    assert_matches_diagonalization,
    assert_matches_transfer_matrix,
    chain,
)
from stored import assert_same_bits, assert_same_to_rounding, datasets
from test_hamiltonians import PROTECTED
from test_input import refusal
from transfer_matrix import TransferMatrix

CASES = ROOT / "data/cases"
SHORT = "run={walkers: 3, warmup: 2, sweeps: 4}", "measure.time_displaced=true"
BRIEF = "time={theta: 1.1, window: 0.7, dtau: 0.1}"
KINDS = ["attractive", "open_shell", "su3_doped", "t_v", "twisted"]
CHAIN = "lattice={type: chain, size: 6, boundary: 0.8}"


def case(name):
    return CASES / f"ground_{name}.yaml"


# A short projection keeps a trace of its trial state, and so tests that too.
SHORT_PROJECTION = "theta: 0.5, window: 1, dtau: 0.25"
IN_TAU = "time_displaced: true, groups: [green, spin, density, pair]"
CHAINS = {
    "polarized": (
        chain(
            TRIANGLE,
            "type: hubbard, U: 4, particles: [2, 1], trial: hoppings",
            SHORT_PROJECTION,
            measure=IN_TAU,
        ),
        600,
    ),
    "t_v": (
        chain(
            "size: 5, boundary: 0.7",
            "type: t_v, V: 1.5, particles: [2], trial: hoppings",
            SHORT_PROJECTION,
            measure="time_displaced: true, groups: [green, density]",
        ),
        400,
    ),
    "default_trial": (
        chain(
            TRIANGLE,
            "type: hubbard, U: -2, particles: [1, 1], potential: [0.3, 0, -0.2]",
            "theta: 4, window: 1, dtau: 0.25",
            measure=IN_TAU,
        ),
        500,
    ),
}


@pytest.mark.parametrize("name", CHAINS)
def test_against_the_transfer_matrix(dqmc, name):
    assert_matches_transfer_matrix(dqmc, *CHAINS[name])


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "sweeps", "precision"),
    [
        ("ground_attractive", 100, 0.1),
        ("ground_twisted", 100, 0.03),
        ("ground_su3_doped", 400, 0.03),
        ("ground_open_shell", 3000, 0.03),
        ("ground_t_v", 1000, 0.03),
        ("published_square4", 500, 0.004),
        ("published_square4_doped", 300, 0.002),
    ],
)
def test_against_exact_diagonalization(dqmc, name, sweeps, precision):
    assert_matches_diagonalization(dqmc, CASES / f"{name}.yaml", sweeps, precision)


def ring(sites=6, twist=0.8):
    step = np.roll(np.eye(sites, dtype=complex), 1, 1)
    step[-1, 0] = np.exp(1j * twist)
    return -step - step.conj().T


def free_green(hamiltonian, trial, particles, theta, window, tau):
    """<c(tau) c+(0)> of a Slater determinant under a one-body Hamiltonian."""

    def evolve(length):
        return scipy.linalg.expm(-length * hamiltonian)

    orbitals = np.linalg.eigh(trial)[1][:, :particles]
    right, left = evolve(theta) @ orbitals, orbitals.conj().T @ evolve(theta + window)
    return evolve(tau) @ (np.eye(len(trial)) - right @ np.linalg.solve(left @ right, left))


STAGGER = np.diag([1.0, 0, 0, 1, 0, 0])


@pytest.mark.parametrize(
    ("particles", "trial", "matrix"),
    [
        ([3, 3], "auto", ring()),
        ([5, 0], "auto", ring()),
        ([6, 1], "hoppings", ring()),
        (
            [2, 3],
            "[hoppings, {operator: [{}], strength: 0.7, cells: [0, 3]}]",
            ring() + 0.7 * STAGGER,
        ),
        (
            [4, 1],
            "[{offset: [1], amplitude: -1}, {offset: [2], amplitude: 0.3}]",
            ring() + 0.3 * (ring() @ ring() - 2 * np.eye(6)),
        ),
    ],
)
def test_free_fermions_from_any_trial_state(dqmc, particles, trial, matrix):
    model = f"model={{type: hubbard, U: 0, kinetic: exact, particles: {particles}, trial: {trial}}}"
    dqmc.hubbard(
        CHAIN,
        model,
        "time={theta: 0.5, window: 1.2, dtau: 0.1}",
        *SHORT,
        "measure.site_resolved=green",
    )
    means = dqmc.means("out.h5")
    times = datasets("out.h5", "axes")["axes/tau"]
    np.testing.assert_allclose(times, np.arange(13) / 10)
    exact = np.array(
        [[free_green(ring(), matrix, n, 0.5, 1.2, t) for t in times] for n in particles]
    )
    green = means["green_ij_tau"] + 1j * means["green_ij_tau_imag"]
    np.testing.assert_allclose(green, exact.mean(0), 0, 1e-11)
    assert means["density"] == pytest.approx(sum(particles) / 6)


@pytest.mark.parametrize("kind", ["chain, size: 6", "honeycomb, size: [3, 1]"])
def test_the_two_sides_of_a_free_spectrum(dqmc, kind):
    """A particle can be removed from just those levels to which none can be added."""
    boundary = "0.7" if "chain" in kind else "[0.7, periodic]"
    model = "model={type: hubbard, U: 0, kinetic: exact, particles: [3, 3]}"
    time = "time={theta: 0.5, window: 1, dtau: 0.1}"
    dqmc.hubbard(f"lattice={{type: {kind}, boundary: {boundary}}}", model, time, *SHORT)
    means, tau = dqmc.means("out.h5"), np.arange(11)[:, None] / 10
    for part in ("", "_imag") if "honeycomb" in kind else ("",):
        np.testing.assert_allclose(
            means["green_removal_k_tau" + part][0], means["n_k" + part], 0, 1e-12
        )
    if "chain" in kind:
        levels = -2 * np.cos((2 * np.pi * np.arange(6) + 0.7) / 6)
        exact = (levels < np.median(levels)) * np.exp(tau * levels)
        np.testing.assert_allclose(means["green_removal_k_tau"], exact, 0, 1e-11)
        np.testing.assert_allclose(means["green_removal_local_tau"], exact.mean(1), 0, 1e-11)


def test_correlators_stay_exact_over_a_long_window(dqmc):
    model = "model={type: hubbard, U: 0, kinetic: exact}"
    dqmc.hubbard(CHAIN, model, "time={theta: 40, window: 30, dtau: 0.25}", *SHORT)
    means = dqmc.means("out.h5")
    levels, times = np.linalg.eigvalsh(ring()), np.arange(121) / 4
    particle, hole = (np.exp(-np.outer(times, own)).sum(1) / 6 for own in (levels[3:], -levels[:3]))
    np.testing.assert_allclose(means["green_local_tau"], particle, 1e-9)
    np.testing.assert_allclose(means["spin_zz_r_tau"][:, 0], particle * hole / 2, 1e-9, 1e-20)
    assert not [name for name in means if re.match("chi_|compress|superfluid", name)]
    assert "current_q_tau" in means
    assert not re.search("theta|wrap", dqmc.warnings("out.h5"))


def test_a_field_decides_the_spins_of_a_total(dqmc):
    model = "model={type: hubbard, U: 0, kinetic: exact, h: 2.5, particles: 5}"
    assert "excited" not in dqmc.hubbard(CHAIN, model, BRIEF, *SHORT).stderr
    levels = np.sort(np.add.outer(np.linalg.eigvalsh(ring()), [-1.25, 1.25]), None)
    assert dqmc.means("out.h5")["internal_energy"] == pytest.approx(levels[:5].sum() / 6)


@pytest.mark.parametrize(
    ("lattice", "model", "energy"),
    [
        ("{type: square, size: 4}", "", -1.5),
        ("{type: square, size: 4}", ", particles: 13", -1.5),
        ("{type: chain, size: 3, boundary: open}", "", -np.sqrt(8) / 3),
        ("{type: chain, size: 4}", ", t: 0", 0),
        (
            "{type: chain, size: 2, boundary: open}",
            ", t: 0, particles: 1, "
            "fields: {operator: {offset: [1], spin: y, phase: pi/2}, strength: 1}",
            -0.5,
        ),
    ],
)
def test_any_open_shell_is_lifted(dqmc, lattice, model, energy):
    model = f"model={{type: hubbard, U: 0, kinetic: exact{model}}}"
    dqmc.hubbard(f"lattice={lattice}", model, "time={theta: 6, dtau: 0.1}", *SHORT)
    assert dqmc.means("out.h5")["internal_energy"] == pytest.approx(energy, abs=1e-9)


def test_an_open_shell_becomes_a_singlet(dqmc):
    """With the same orbitals for both spins, a field on the density keeps S^2 = 0."""
    dqmc.hubbard("lattice={type: square, size: 4}", "model={type: hubbard, U: -4}", BRIEF, *SHORT)
    assert abs(dqmc.means("out.h5")["spin_uniform"]) < 1e-10


@pytest.mark.parametrize("model", PROTECTED)
def test_the_trial_state_keeps_the_sign_at_1(dqmc, model):
    name, *settings = PROTECTED[model]
    config = yaml.safe_load((ROOT / f"configs/{name}.yaml").read_text())
    config["model"].pop("mu", None)
    pathlib.Path("ground.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    settings = [re.sub(r"model\.mu=.*", "model.particles=12", own) for own in settings]
    settings += "lattice.size=4", BRIEF
    if "model.h=0.3" in settings:
        settings += ["model.particles=[9, 7]"]
    check = dqmc("check", "ground.yaml", "--no-timing", settings=settings)
    assert "# sign: it is 1" in check.stdout
    run = "run={walkers: 4, warmup: 1, sweeps: 3}", "measure.groups=[]", "sampler.symmetry=false"
    dqmc.run("out.h5", *settings, *run, config="ground.yaml")
    assert dqmc.means("out.h5")["sign"] == pytest.approx(1, abs=1e-9)


@pytest.mark.parametrize("name", KINDS)
def test_stopping_ranks_and_a_thin_stack_change_nothing(dqmc, name):
    settings = *SHORT, BRIEF, "sampler.global_moves=1", "stabilization.interval=2"
    dqmc.run("straight.h5", *settings, config=case(name))
    for every in (2, 5, 100):
        thin = f"stabilization.keep_every={every}"
        dqmc.run("out.h5", *settings, thin, "run.walltime=0s", config=case(name), status=75)
    with h5py.File("out.h5") as file:
        pathlib.Path("stored.yaml").write_bytes(file["config"][()])
    dqmc.run("out.h5", "run.walltime=auto", "stabilization.keep_every=3", config="stored.yaml")
    assert_same_bits("straight.h5", "out.h5")
    dqmc.run("ranks.h5", *settings, config=case(name), ranks=2)
    assert_same_to_rounding("straight.h5", "ranks.h5", 1e-10)


@pytest.mark.parametrize("config", ["hubbard.yaml", "small.yaml"])
def test_a_thin_stack_changes_no_bit_at_a_temperature(dqmc, config):
    settings = "stabilization.interval=1", "measure.time_displaced=true", "measure.every=3"
    dqmc.run("whole.h5", *settings, config=config)
    dqmc.run("thin.h5", *settings, "stabilization.keep_every=4", config=config)
    assert_same_bits("whole.h5", "thin.h5")


@pytest.mark.parametrize("name", KINDS)
def test_neither_the_interval_nor_the_use_of_symmetry_changes_a_result(dqmc, name):
    shared = *SHORT, BRIEF, "measure.bridge=false"
    dqmc.run("a.h5", *shared, "stabilization.interval=1", config=case(name))
    other = "stabilization.interval=7", "sampler.symmetry=false"
    dqmc.run("b.h5", *shared, *other, config=case(name))
    first, second = dqmc.means("a.h5"), dqmc.means("b.h5")
    assert len(first) > 20
    for key in first:
        if not key.startswith("ratio"):
            np.testing.assert_allclose(first[key], second[key], 1e-7, 1e-7, err_msg=key)


def test_fields_can_be_measured_later_and_start_a_longer_projection(dqmc):
    dqmc.run("out.h5", *SHORT, BRIEF, "run.save_fields=1", config=case("twisted"))
    dqmc("measure", case("twisted"), "--from", "out.h5", "-o", "again.h5", settings=[*SHORT, BRIEF])
    first, second = dqmc.means("out.h5"), dqmc.means("again.h5")
    for key in ("energy", "green_k_tau", "window_drift"):
        np.testing.assert_allclose(first[key], second[key], 1e-9, 1e-9)
    dqmc.run("longer.h5", *SHORT, "run.start_from=out.h5", config=case("twisted"))


FREE_SCAN = """\
lattice: {type: chain, size: 2, boundary: open}
model: {type: hubbard, U: 0, t: 0.5, kinetic: exact,
  trial: [hoppings, {operator: [{}], strength: 0.2, cells: [0]}]}
time: {theta: 1, window: 2, dtau: 0.1}
measure: {operators: [first]}
operators: {first: [{}, {at: [1], amplitude: -1}]}
run: {walkers: 32, warmup: 0, sweeps: 8}
"""


def test_the_drift_across_the_window_shows_a_short_projection(dqmc):
    pathlib.Path("free.yaml").write_text(FREE_SCAN)
    dqmc.run("short.h5", config="free.yaml")
    assert re.search(
        "time.theta is too short: first_mean .* lower at the ends", dqmc.warnings("short.h5")
    )
    with h5py.File("short.h5") as file:
        names = file["observables/window_drift"].attrs["definition"].split(", of ")[1].split(", ")
    hopping = -0.5 * np.array([[0, 1], [1, 0]])

    def imbalance(tau):
        green = free_green(hopping, hopping + np.diag([0.2, 0]), 1, 1 + tau, 2 - 2 * tau, 0)
        return 2 * (green[1, 1] - green[0, 0])

    means = dqmc.means("short.h5")
    assert means["window_drift"][names.index("first_mean")] == pytest.approx(
        imbalance(0) - imbalance(1)
    )
    assert means["first_mean"] == pytest.approx(np.mean([imbalance(k / 2) for k in range(5)]))
    dqmc.run("long.h5", "time.theta=20", config="free.yaml")
    assert "theta" not in dqmc.warnings("long.h5")


def test_a_scan_in_theta_warns_and_is_extrapolated(dqmc):
    """On two sites the energy is U/2 - sqrt(U^2/4 + 4 t^2); the trial state is far from it."""
    pathlib.Path("scan.yaml").write_text(
        "lattice: {type: chain, size: 2, boundary: open}\n"
        "model: {type: hubbard, U: 2, t: 0.25, trial: hoppings}\n"
        "time: {theta: 1, window: 0, dtau: 0.1}\n"
        "run: {walkers: 32, warmup: 20, sweeps: 1500}\n"
        "scan: {time.theta: [0.2, 0.4, 0.6, 1], time.dtau: [0.1, 0.05]}\n"
    )
    assert "time.theta may be too short" in dqmc.run("scan", config="scan.yaml").stderr
    assert "may be too short" in json.dumps(dqmc.analyze("scan"))
    (limit,) = dqmc.analyze("scan", "--extrapolate-theta", "--extrapolate")["points"]
    assert limit["parameters"] == {"time.theta": "inf", "time.dtau": 0}
    double = limit["observables"]["double_occupancy"]
    # The longest projection is 0.017 above it.
    assert abs(double["mean"] - (1 - 1 / np.sqrt(1.25)) / 4) < 4 * double["error"] < 0.007
    for point in dqmc.analyze("scan")["points"]:
        time = "theta: {}, window: 0, dtau: {}".format(
            *(point["parameters"][key] for key in ("time.theta", "time.dtau"))
        )
        config = chain(DIMER, "type: hubbard, U: 2, t: 0.25, particles: [1, 1]", time)
        exact = TransferMatrix(config).observables()["double_occupancy"]()
        assert_agrees(point["observables"]["double_occupancy"], exact, 0.03)
    two = sorted(pathlib.Path("scan").glob("*.h5"))[:2]
    assert "three values" in dqmc("analyze", *two, "--extrapolate-theta", status=2).stderr


CONFIG = """\
lattice: {type: chain, size: 4}
operators: {link: [{offset: [1]}], pair: [{pair: [up, down]}]}
model:
  type: hubbard
  U: 4
  particles: [2, 1]
time: {theta: 1, window: 0.2, dtau: 0.1}
run: {walkers: 2, warmup: 1, sweeps: 2}
"""


@pytest.mark.cpu_only
@pytest.mark.parametrize(
    ("old", "new", "place", "cause"),
    [
        ("theta: 1", "theta: 1, beta: 2", "7: time.beta", "beside theta"),
        ("theta: 1", "theta: 1, ltrot: 22", "7: time.ltrot", "beside theta"),
        ("theta: 1", "theta: 0", "7: time.theta", "1e-06"),
        ("theta: 1", "theta: 1.05", "7: time.theta", "not a multiple"),
        ("theta: 1", "theta: 9000", "7: time.theta", "limit"),
        ("theta: 1", "beta: 1", "7: time.window", "needs time.theta"),
        ("window: 0.2", "window: 0.25", "7: time.window", "not a multiple"),
        ("1, window: 0.2, dtau: 0.1", "3, dtau: 0.3", "7: time.window", "its default"),
        ("U: 4", "U: 4\n  mu: 0", "6: model.mu", "give model.particles"),
        ("U: 4", "U: 4\n  density: 1", "6: model.density", "give model.particles"),
        ("[2, 1]", "9", "6: model.particles", "8"),
        ("[2, 1]", "-1", "6: model.particles", "0"),
        ("[2, 1]", "2.5", "6: model.particles", "whole"),
        ("[2, 1]", "[5, 1]", "6: model.particles", "4"),
        ("[2, 1]", "[2, 1, 1]", "6: model.particles", "each flavour"),
        ("[2, 1]", "[2, 1]\n  trial: [hoppings, {spin: x}]", "6: model.particles", "turns spins"),
        ("[2, 1]", "[2, 1]\n  trial: pair", "7: model.trial", "not Hermitian"),
        ("[2, 1]", "[2, 1]\n  trial: lnk", "7: model.trial", "did you mean 'link'"),
        ("[2, 1]", "[2, 1]\n  trial: link", " model.trial", "levels 2 and 3"),
        ("run:", "sampler: {type: hmc}\nrun:", "8: sampler.type", "needs time.beta"),
        (
            "run:",
            "stabilization: {method: jacobi_svd}\nrun:",
            "8: stabilization.method",
            "needs time.beta",
        ),
        (
            "sweeps: 2",
            "target_error: {compressibility: 0.1}",
            "8: run.target_error.compressibility",
            "needs time.beta",
        ),
        (
            "sweeps: 2",
            "target_error: {chi_spin_af: 0.1}",
            "8: run.target_error.chi_spin_af",
            "needs time.beta",
        ),
        ("run:", "measure: {vertex: pair_s}\nrun:", "8: measure.vertex", "same number"),
        (
            "hubbard\n  U: 4\n  particles: [2, 1]",
            "u1_gauge\n  J: 1\n  K: 0",
            "7: time.theta",
            "model.type: hubbard",
        ),
    ],
)
def test_bad_input(dqmc, old, new, place, cause):
    assert old in CONFIG
    message = refusal(dqmc, CONFIG.replace(old, new))
    assert f"bad.yaml:{place}" in message and cause in message


@pytest.mark.cpu_only
def test_what_else_a_ground_state_refuses(dqmc):
    pathlib.Path("ground.yaml").write_text(CONFIG)
    check = "check", "ground.yaml", "--no-timing"
    assert "degenerate" in dqmc(*check, settings=["model.trial=link"], status=2).stderr
    odd = "model={type: t_v, V: 1}", "lattice.size=5", "operators="
    assert "2.5 particles" in dqmc(*check, settings=odd, status=2).stderr
    dqmc.run("out.h5", "measure.time_displaced=true", config="ground.yaml")
    for words in (["--only", "chi_spin_af"], ["--export-green", "g.h5"]):
        assert "time.beta" in dqmc("analyze", "out.h5", *words, status=2).stderr


@pytest.mark.cpu_only
def test_a_job_that_is_too_large_says_what_would_fit(dqmc):
    config = ROOT / "configs/honeycomb_ground_state.yaml"

    def check(*settings, status):
        return dqmc("check", config, "--no-timing", settings=settings, status=status)

    message = check("parameters.L=24", "run.walkers=60000", status=2).stderr
    walkers = int(re.search(r"lower run.walkers to (\d+)", message)[1])
    # The free memory changes a little from moment to moment.
    assert (
        "keep_every" in check("parameters.L=24", f"run.walkers={walkers * 3 // 4}", status=0).stdout
    )
    check("parameters.L=24", f"run.walkers={walkers * 4 // 3 + 1}", status=2)
    message = check("lattice.size=300", status=2).stderr
    side = int(np.sqrt(0.75 * int(re.search(r"about (\d+) sites", message)[1]) / 2))
    check(f"lattice.size={side}", status=0)
