"""Rényi entropies and thermodynamics: free limits, references, and all that a run can do."""

import numpy as np
import pytest
import scipy.special
from references import (
    DIMER,
    TRIANGLE,
    assert_agrees,
    assert_matches_diagonalization,
    chain,
    run_chain,
)
from stored import datasets
from test_hamiltonians import CASES, assert_stops_and_ranks_change_nothing
from test_input import refusal
from transfer_matrix import TransferMatrix, thermodynamics

SHORT = "run={walkers: 3, warmup: 2, sweeps: 4}"
ONE = "run={walkers: 1, warmup: 0, sweeps: 2}"
REGIONS = {"a": [1, 2], "b": [4], "ab": [1, 2, 4], "apart": [2, 5], "all": [1, 2, 3, 4, 5]}
POTENTIAL = np.array([0.3, -0.2, 0, 0.5, -0.7])
FREE_RING = "lattice={type: chain, size: 5, boundary: 0.9}"


def free_ring(flavors=2, **keys):
    keys |= {"flavors": flavors, "potential": POTENTIAL.tolist()}
    hopping = -np.roll(np.eye(5, dtype=complex), 1, 1)
    hopping[4, 0] *= np.exp(0.9j)
    model = {"type": "hubbard", "U": 0, "kinetic": "exact"} | keys
    return f"model={model}", hopping + hopping.conj().T + np.diag(POTENTIAL)


def free_renyi(correlations, sites):
    inside = np.array(sites) - 1
    fillings = np.linalg.eigvalsh(correlations[np.ix_(inside, inside)])
    return -np.log(fillings**2 + (1 - fillings) ** 2).sum()


@pytest.mark.parametrize(
    ("flavors", "keys", "time"),
    [
        (2, {"mu": 0.4}, "{beta: 2, dtau: 0.01}"),
        (1, {}, "{beta: 1.5, dtau: 0.01}"),
        (10, {"mu": -0.3}, "{beta: 1, dtau: 0.01}"),
        (2, {"particles": [3, 2]}, "{theta: 1, window: 0.03, dtau: 0.01}"),
    ],
)
def test_free_fermions_have_the_entropies_of_their_correlations(dqmc, flavors, keys, time):
    model, matrix = free_ring(flavors, **keys)
    measure = {"groups": [], "regions": REGIONS, "mutual_information": ["a", "b"]}
    dqmc.hubbard(FREE_RING, model, f"time={time}", f"measure={measure}", ONE)
    levels, states = np.linalg.eigh(matrix)
    if "particles" in keys:
        fillings = [np.arange(5) < count for count in keys["particles"]]
    else:
        beta = float(time.split()[1].strip(","))
        fillings = [scipy.special.expit(beta * (keys.get("mu", 0) - levels))] * flavors
    exact = {
        name: sum(free_renyi(states * own @ states.conj().T, sites) for own in fillings)
        for name, sites in REGIONS.items()
    }
    means = dqmc.means("out.h5")
    for name, value in exact.items():
        assert means[f"renyi_{name}"] == pytest.approx(value, abs=1e-4 * flavors), name
    mutual = exact["a"] + exact["b"] - exact["ab"]
    assert means["mutual_information_a_b"] == pytest.approx(mutual, abs=1e-4 * flavors)


def test_the_thermodynamics_of_free_fermions(dqmc):
    model, matrix = free_ring(3, mu=0.4)
    settings = "time={beta: 2, dtau: 0.01}", "measure={groups: [], thermodynamics: true}"
    dqmc.hubbard(FREE_RING, model, *settings, ONE)
    levels = 2 * (np.linalg.eigvalsh(matrix) - 0.4)
    fillings = scipy.special.expit(-levels)
    logarithm = 3 * np.logaddexp(0, -levels).mean()
    means = dqmc.means("out.h5")
    assert means["free_energy"] == pytest.approx(-logarithm / 2, abs=1e-12)
    assert means["entropy"] == pytest.approx(3 * (levels * fillings).mean() + logarithm, abs=1e-4)
    heat = 3 * (levels**2 * fillings * (1 - fillings)).mean()
    assert means["specific_heat"] == pytest.approx(heat, rel=1e-3)


@pytest.mark.parametrize(
    ("name", "measure", "sweeps"),
    [("entropy", "thermodynamics: true", 200), ("renyi_one", "regions: {one: 1}", 2500)],
)
def test_cold_atoms_keep_the_entropy_of_their_spin(dqmc, name, measure, sweeps):
    """All that the interaction does to the free energy lies in a narrow range of the coupling."""
    atoms = DIMER, "type: hubbard, t: 0, U: 8", "beta: 6, dtau: 0.5"
    found = run_chain(dqmc, chain(*atoms, measure=f"groups: [], bridge: false, {measure}"), sweeps)
    assert_agrees(found[name], np.log(2), 0.05)


DOPED = TRIANGLE, "type: hubbard, U: 4, mu: 1", "beta: 1.2, dtau: 0.3"
PROJECTED = (
    TRIANGLE,
    "type: hubbard, U: 3, particles: [1, 1], trial: hoppings",
    "theta: 0.6, window: 0, dtau: 0.3",
)
SPINLESS = "size: 4, boundary: 0.7", "type: t_v, V: 2, mu: 0.5", "beta: 1.2, dtau: 0.3"
SPIN_ORBIT = (
    DIMER,
    "type: hubbard, U: -3, mu: -0.4, h: 0.5, kinetic: exact, "
    "fields: [{operator: [{offset: [1], spin: y, phase: 1.2}], strength: 0.6}]",
    "beta: 0.9, dtau: 0.3",
)
SU3 = DIMER, "type: hubbard, flavors: 3, U: 1.5, mu: 0.4", "beta: 0.9, dtau: 0.3"


@pytest.mark.parametrize(
    ("system", "sites", "minors", "sweeps"),
    [
        pytest.param(DOPED, [1, 3], True, 300, id="doped-minors"),
        pytest.param(DOPED, [1, 3], False, 500, id="doped-swaps"),
        pytest.param(PROJECTED, [1, 3], True, 400, id="ground-minors"),
        pytest.param(PROJECTED, [1, 3], False, 300, id="ground-swaps"),
        pytest.param(SPINLESS, [1, 3], True, 300, id="t_v-minors"),
        pytest.param(SPINLESS, [1, 3], False, 400, id="t_v-swaps"),
        pytest.param(SPIN_ORBIT, [1, 2], True, 400, id="spin_orbit-minors"),
        pytest.param(SPIN_ORBIT, [1], False, 400, id="spin_orbit-swaps"),
        pytest.param(SU3, [1], True, 200, id="su3-minors"),
        pytest.param(SU3, [1], False, 300, id="su3-swaps"),
    ],
)
def test_renyi_entropies_against_the_transfer_matrix(dqmc, system, sites, minors, sweeps):
    """A small region is measured by its minors with a bridge, and by swapped copies without."""
    regions = {"first": sites[:1], "all": sites}
    config = chain(*system, measure=f"groups: [], bridge: {minors}, regions: {regions}")
    found, matrix = run_chain(dqmc, config, sweeps), TransferMatrix(config)
    assert ("minors_0" in found) == minors
    for name, region in regions.items():
        assert_agrees(found[f"renyi_{name}"], matrix.renyi(region), 0.035, name)


@pytest.mark.parametrize(
    ("system", "sweeps", "heat_share"),
    [
        ((TRIANGLE, "type: hubbard, U: 3, mu: 0.8", "beta: 1, dtau: 0.25"), 500, 0.07),
        ((DIMER, "type: ssh, omega: 2.5, g: 0.5, mu: 0.4", "beta: 1.2, dtau: 0.6"), 1500, 0.22),
    ],
    ids=["hubbard", "phonons"],
)
def test_thermodynamics_against_the_transfer_matrix(dqmc, system, sweeps, heat_share):
    """The specific heat is a difference of energies, so it has several times their error."""
    config = chain(*system, measure="groups: [], thermodynamics: true")
    found, exact = run_chain(dqmc, config, sweeps), thermodynamics(config)
    for name, share in (("free_energy", 0.003), ("entropy", 0.035), ("specific_heat", heat_share)):
        assert_agrees(found[name], exact[name], share, name)


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "sweeps", "precision"),
    [
        ("ground", 100, 0.25),
        *((name, 1500, 0.08) for name in ("thermal", "doped", "t_v", "spin_orbit", "holstein")),
    ],
)
def test_against_exact_diagonalization(dqmc, name, sweeps, precision):
    assert_matches_diagonalization(dqmc, CASES / f"entropy_{name}.yaml", sweeps, precision)


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("entropy_ground", ["time.theta=1", "model.particles=[2, 1]"]),
        ("entropy_spin_orbit", []),
        ("entropy_thermal", ["model.flavors=3", "model.U=1"]),
        ("general_kondo", []),
        ("general_hund", ["time.beta=1"]),
    ],
)
def test_swapped_copies_and_minors_agree(dqmc, name, settings):
    """A small region has the first without a bridge, and the second with one."""
    few = "measure.thermodynamics=false", "measure.groups=[]", "time.dtau=0.25"
    few = *few, "measure.regions={a: [1], b: [1, 3]}"
    runs = []
    for bridge in ("true", "false"):
        run = "run={walkers: 32, warmup: 20, sweeps: 200}", f"measure.bridge={bridge}"
        dqmc.run(f"{bridge}.h5", *few, *settings, *run, config=CASES / f"{name}.yaml")
        runs.append(dqmc.analyze(f"{bridge}.h5")["observables"])
    assert ["minors_0" in run for run in runs] == [True, False]
    for key in (own for own in runs[0] if own.startswith("renyi")):
        # Symmetry fixes some to rounding.
        error = np.hypot(*(run[key]["error"] for run in runs)) + 1e-12
        assert abs(runs[0][key]["mean"] - runs[1][key]["mean"]) < 4.5 * error < 0.25, key


def test_runs_with_other_regions_merge_without_them(dqmc):
    for seed, regions in enumerate(("{a: [1]}", "{a: [1], b: [1, 2, 3, 4]}", "{a: [2]}")):
        settings = SHORT, f"run.seed={seed}", f"measure={{regions: {regions}}}"
        dqmc.run(f"{seed}.h5", *settings, config=CASES / "entropy_thermal.yaml")
    assert {"renyi_a", "renyi_b"} & dqmc.means("1.h5", "0.h5").keys() == {"renyi_a"}
    assert "renyi_a" not in dqmc.means("0.h5", "2.h5")


@pytest.mark.parametrize(
    "name",
    [
        "thermal",
        *(pytest.param(name, marks=pytest.mark.long) for name in ("spin_orbit", "holstein")),
    ],
)
def test_stopping_and_ranks_change_nothing(dqmc, name):
    config, settings = CASES / f"entropy_{name}.yaml", (SHORT, "sampler.global_moves=1")
    assert_stops_and_ranks_change_nothing(dqmc, config, settings, 1e-9)


def test_they_leave_the_other_observables_alone_and_work_with_the_other_features(dqmc):
    config = CASES / "entropy_thermal.yaml"
    fixed = SHORT, "run.save_fields=1", "stabilization.interval=5"
    dqmc.run("plain.h5", *fixed, "measure={}", config=config)
    dqmc.run("out.h5", *fixed, config=config)
    for name in ("state/field", "observables/spin_af/bins"):
        np.testing.assert_array_equal(datasets("plain.h5")[name], datasets("out.h5")[name])

    dqmc("measure", config, "--from", "out.h5", "-o", "again.h5", settings=fixed)
    assert "free_energy" not in dqmc.means("again.h5")
    refused = dqmc("measure", config, "--from", "plain.h5", "-o", "no.h5", status=2)
    assert "saved fields cannot give them" in refused.stderr

    target = "run={walkers: 16, warmup: 20, start_from: plain.h5, target_error: {renyi_one: 0.3%}}"
    dqmc.run("target.h5", target, "measure={regions: {one: 1}}", config=config)
    entropy = dqmc.analyze("target.h5")["observables"]["renyi_one"]
    assert 0.001 < entropy["error"] / entropy["mean"] < 0.003
    assert "5 further chains" in dqmc("check", config, "--no-timing").stdout


def test_the_free_energy_takes_the_tuned_mu(dqmc):
    model, matrix = free_ring(density=0.7)
    settings = "time={beta: 2, dtau: 0.1}", "measure={groups: [], thermodynamics: true}"
    dqmc.hubbard(FREE_RING, model, *settings, "run={walkers: 1, warmup: 20, sweeps: 2}")
    means = dqmc.means("out.h5")
    exact = -np.logaddexp(0, 2 * (means["mu"] - np.linalg.eigvalsh(matrix))).mean()
    assert means["mu"] < -0.3
    assert means["free_energy"] == pytest.approx(exact, abs=1e-12)


CONFIG = """\
lattice: {type: honeycomb, size: [3, 2]}
model: {type: hubbard, U: 4}
time: {beta: 1, dtau: 0.25}
measure:
  regions: {a: [1, 2], b: {from: [1, 1], to: [2, 1]}}
  mutual_information: [[a, b]]
"""


@pytest.mark.cpu_only
def test_a_box_holds_all_orbitals_of_its_cells(dqmc):
    with open("box.yaml", "w") as file:
        file.write(CONFIG)
    assert '"b": [7, 8, 11, 12]' in dqmc("check", "box.yaml", "--no-timing").stdout


@pytest.mark.cpu_only
@pytest.mark.parametrize(
    ("old", "new", "place", "cause"),
    [
        ("[1, 2]", "[]", "5: measure.regions.a", "is empty"),
        ("[1, 2]", "[1, 1]", "5: measure.regions.a", "site 1 is named twice"),
        ("[1, 2]", "[0, 1]", "5: measure.regions.a", "from 1 to 12"),
        ("[1, 2]", "[13]", "5: measure.regions.a", "from 1 to 12"),
        ("[1, 2]", "[8]", "6: measure.mutual_information", "share site 8"),
        ("{a:", "{a/b:", "5: measure.regions.a/b", "letters, digits and underscores"),
        ("to: [2, 1]", "to: [0, 1]", "5: measure.regions.b", "box is empty"),
        ("to: [2, 1]", "to: [3, 1]", "5: measure.regions.b.to", "from 0 to 2"),
        ("[[a, b]]", "[[a, c]]", "6: measure.mutual_information", "no region 'c'"),
        ("hubbard", "holstein, omega: 1, g: 1", "5: measure.regions", "without phonons"),
        ("measure:", "sampler: {type: hmc}\nmeasure:", "6: measure.regions", "type: local"),
        ("measure:", "run: {walkers: 30000}\nmeasure:", "4: run.walkers", "from 1 to 9362"),
        (
            "beta: 1, dtau: 0.25}\nmeasure:",
            "theta: 1, dtau: 0.25}\nmeasure:\n  thermodynamics: true",
            "5: measure.thermodynamics",
            "needs time.beta",
        ),
    ],
)
def test_bad_input_is_named(dqmc, old, new, place, cause):
    assert old in CONFIG
    message = refusal(dqmc, CONFIG.replace(old, new))
    assert f"bad.yaml:{place}: " in message
    assert cause in message


@pytest.mark.cpu_only
def test_the_gauge_model_refuses_them_by_name(dqmc):
    for setting in ("measure.thermodynamics=true", "measure.regions={a: [1]}"):
        assert setting.split("=")[0] in dqmc.run("out.h5", setting, status=2).stderr
