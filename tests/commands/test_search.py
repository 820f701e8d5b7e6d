"""The default trial state leads to the ground state, whatever the Hamiltonian conserves."""

import json
import pathlib
import re

import h5py
import numpy as np
import pytest
from conftest import ROOT
from random_ground_states import LARGE, SMALL, FixedNumber, random_config
from references import ERRORS, run_setting
from stored import assert_same_bits

CASES = ROOT / "data/cases"
TRIPLET = CASES / "report_trial_spin.yaml"
BRIEF = "time={theta: 1, window: 0.5, dtau: 0.1}", "run={walkers: 4, warmup: 2, sweeps: 6}"
# Its 20 modes are too many to diagonalize, and the lowest state has all spins up.
FERROMAGNET = (
    "lattice={type: chain, size: 10, boundary: open}",
    "model={type: hubbard, U: 4, particles: 10, interactions: "
    "[{square: [{spin: z}, {spin: z, at: [1]}], strength: -0.3}]}",
)


def outcome(dqmc, seed, shapes, sweeps):
    """Whether the run is right, or says why not. As a user would, this follows advice about θ,
    and extends a run that is merely noisy."""
    config = random_config(seed, shapes)
    exact, theta = FixedNumber(config).lowest_energy(), 6
    pathlib.Path("random.yaml").write_text(json.dumps(config | {"measure": {"groups": []}}))
    for _ in range(4):
        output, time = f"{seed}_{theta}.h5", f"time={{theta: {theta}, window: 2, dtau: 0.05}}"
        dqmc.run(output, time, run_setting(dqmc, sweeps, 10), config="random.yaml")
        report = dqmc.analyze(output)
        mean, error = (report["observables"]["internal_energy"][key] for key in ("mean", "error"))
        warnings = "\n".join(report["warnings"])
        names_sign = re.search("a sign problem kept|the sign is", warnings, re.IGNORECASE)
        if advice := re.search(r"raise time.theta to (\d+)", warnings):
            theta = int(advice[1])
        elif error < 0.01 or names_sign:
            break
        else:
            sweeps *= 4
    print(seed, theta, f"{mean:.4f} +- {error:.4f}, exact {exact:.4f}", warnings)
    # The second term allows for dtau, and the search's own tolerance.
    if error < 0.01 and abs(mean - exact) < ERRORS * error + 0.003:
        return "right"
    return "sign problem" if names_sign else "wrong"


@pytest.mark.parametrize("seed", range(8))
def test_a_random_ground_state(dqmc, seed):
    assert outcome(dqmc, seed, SMALL, 30) != "wrong"


@pytest.mark.long
@pytest.mark.parametrize(("shapes", "count"), [(SMALL, 100), (LARGE, 30)], ids=["small", "large"])
def test_many_random_ground_states(dqmc, shapes, count):
    outcomes = [outcome(dqmc, seed, shapes, 60) for seed in range(count)]
    print({kind: outcomes.count(kind) for kind in set(outcomes)})
    assert "wrong" not in outcomes
    assert outcomes.count("right") >= 2 / 3 * count


@pytest.mark.parametrize(("name", "sweeps"), [("spin", 200), ("orbitals", 120)])
def test_a_sector_that_the_free_ground_state_lacks(dqmc, name, sweeps):
    case = CASES / f"report_trial_{name}.yaml"
    result = dqmc.run("out.h5", run_setting(dqmc, sweeps, 10), config=case)
    assert "found a better trial state" in result.stderr
    assert "excited" not in result.stderr
    exact = json.loads(case.with_suffix(".json").read_text())["observables"]["internal_energy"]
    found = dqmc.analyze("out.h5")["observables"]["internal_energy"]
    assert found["error"] < 0.004
    assert abs(found["mean"] - exact["mean"]) < ERRORS * np.hypot(found["error"], exact["error"])


def test_short_projections_find_a_ferromagnet(dqmc):
    """Its particles cannot move, so each of nine bonds has −0.3 · 2², and each site −U/4."""
    result = dqmc.hubbard(*FERROMAGNET, *BRIEF)
    assert "with 10 + 0 particles" in result.stderr
    assert "excited" not in result.stderr
    assert dqmc.means("out.h5")["internal_energy"] == pytest.approx(-1.08 - 1)


def test_a_list_of_particles_is_kept(dqmc):
    dqmc.run("out.h5", *BRIEF, "model.particles=[4, 0]", config=TRIPLET)
    assert dqmc.means("out.h5")["spin_zz_uniform"] == pytest.approx(4 / 6)


def test_a_found_state_is_kept_by_stops_ranks_saved_fields_and_merges(dqmc):
    brief = *BRIEF, "measure.time_displaced=true"

    def run(output, *settings, **options):
        return dqmc.run(output, *brief, "run.save_fields=1", *settings, config=TRIPLET, **options)

    run("straight.h5")
    with h5py.File("straight.h5") as file:
        assert file["state/chosen_trial/particles"][()].sum() == 4
    run("stopped.h5", "run.walltime=0s", status=75)
    assert "search" not in run("stopped.h5").stderr
    assert_same_bits("straight.h5", "stopped.h5")
    energy = dqmc.means("straight.h5")["internal_energy"]
    dqmc("measure", TRIPLET, "--from", "straight.h5", "-o", "later.h5", settings=brief)
    run("other.h5", "run.seed=2")
    assert dqmc.means("straight.h5", "other.h5")["density"] == pytest.approx(4 / 6)
    run("ranks.h5", ranks=2)
    for output in ("later.h5", "ranks.h5"):
        assert dqmc.means(output)["internal_energy"] == pytest.approx(energy, 1e-8)


def test_diagonalization_names_an_excited_trial_state_and_a_short_theta(dqmc):
    case, run = CASES / "report_trial_orbitals.yaml", run_setting(dqmc, 20, 5)
    own = "model.trial=[hoppings, {operator: {from: b}, strength: 3}]"
    assert "this is an excited state" in dqmc.run("own.h5", run, own, config=case).stderr
    ring = "lattice={type: chain, size: 6}", "model={type: hubbard, U: 8}", run
    short = dqmc.hubbard(*ring, "time={theta: 0.05, window: 0.1, dtau: 0.05}").stderr
    theta = re.search(r"raise time.theta to (\d+)", short)[1]
    longer = dqmc.hubbard(*ring, f"time={{theta: {theta}, dtau: 0.05}}", output="longer.h5")
    assert "theta" not in longer.stderr


def test_a_sign_problem_that_keeps_the_search_from_deciding_is_named(dqmc):
    frustrated = "lattice={type: triangular, size: 3}", "model={type: hubbard, U: 10, particles: 8}"
    dqmc.hubbard(*frustrated, *BRIEF)
    assert re.search(r"a sign problem kept .* \d \+ \d particles", dqmc.warnings("out.h5"))
