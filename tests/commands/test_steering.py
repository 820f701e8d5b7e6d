"""A run finds its walkers, its warm-up and its length, and its results at a target density."""

import json
import pathlib
import re
import zlib

import h5py
import numpy as np
import pytest
import scipy.optimize
import yaml
from references import DIMER, TRIANGLE, assert_agrees, chain
from stored import assert_same_bits, assert_same_to_rounding, sweeps_done
from transfer_matrix import Hamiltonian, TransferMatrix, thermodynamics

QUICK = chain(TRIANGLE, "type: hubbard, U: 3, mu: 0.4", "beta: 1, dtau: 0.25", measure="groups: []")
# Without global moves, a moment turns only by way of single flips.
SLOW = chain(
    DIMER,
    "type: hubbard, U: 8, t: 0.5, h: 0.2",
    "beta: 2, dtau: 0.25",
    stabilization="interval: 4",
    sampler="global_moves: 0",
    measure="groups: [spin]",
)
DOPED = chain(
    TRIANGLE,
    "type: hubbard, U: -4, density: 0.7",
    "beta: 2, dtau: 0.25",
    measure="groups: [density]",
)


def run(dqmc, config, *settings, output="out.h5", **options):
    pathlib.Path("chain.yaml").write_text(json.dumps(config))
    return dqmc.run(output, *settings, config="chain.yaml", **options)


def plan_of(path):
    with h5py.File(path) as file:
        return yaml.safe_load(file["config"][()])["run"]


def add_to(path, name, amount):
    with h5py.File(path, "r+") as file:
        file[name][()] += amount
        file[name].attrs["crc32"] = zlib.crc32(file[name][()].tobytes())


def exact_values(config):
    """With model.density, at the mu that gives it."""

    def at(mu):
        model = {key: own for key, own in config["model"].items() if key != "density"}
        return TransferMatrix(config | {"model": {"mu": mu} | model}).observables()

    if (aim := config["model"].get("density")) is None:
        return at(0)
    mu = scipy.optimize.brentq(lambda mu: at(mu)["density"]() - aim, -9, 9)
    return at(mu) | {"mu": lambda: mu}


def assert_errors_cover(dqmc, config, exact, seeds, *settings, largest_error):
    run(dqmc, config, f"scan={{run.seed: {list(range(seeds))}}}", *settings, output="seeds")
    points = dqmc.analyze("seeds")["points"]
    is_warned = np.array([bool(point["warnings"]) for point in points])
    found = {
        name: np.array(
            [[own["observables"][name][key] for own in points] for key in ("mean", "error")]
        )
        for name in exact
    }
    misses = np.array([abs(mean - exact[name]) / error for name, (mean, error) in found.items()])
    one, two = (misses < 1).mean(), (misses < 2).mean()
    print(f"one error covers {one:.0%}, two {two:.0%}, and {is_warned.sum()} runs warn")
    assert 0.58 <= one <= 0.78
    assert two >= 0.9
    assert misses[:, ~is_warned].max() < 5
    assert is_warned.mean() <= 0.1
    assert max(np.median(error) for _, error in found.values()) < largest_error


@pytest.mark.cpu_only
def test_one_thread_has_enough_chains_and_a_run_ends_by_itself(dqmc, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert "warning" not in run(dqmc, QUICK).stderr
    plan = plan_of("out.h5")
    assert plan["walkers"] == 16
    assert 1024 <= 16 * plan["sweeps"] < 16 * (plan["sweeps"] + plan["warmup"]) <= 2400
    assert "is finished" in run(dqmc, QUICK).stderr
    run(dqmc, QUICK, "run={walkers: 3, warmup: 5, sweeps: 7}", output="set.h5")
    assert [plan_of("set.h5")[key] for key in ("walkers", "warmup", "sweeps")] == [3, 5, 7]


def test_slow_walkers_get_a_longer_warmup_and_a_set_one_warns(dqmc):
    assert "has not settled, so the warm-up goes on" in run(dqmc, SLOW, "run.walkers=16").stderr
    assert plan_of("out.h5")["warmup"] > 100
    assert dqmc.warnings("out.h5") == ""
    exact = exact_values(SLOW)["spin_zz_uniform"]()
    assert_agrees(dqmc.analyze("out.h5")["observables"]["spin_zz_uniform"], exact, 0.5)
    short = run(dqmc, SLOW, "run={walkers: 16, warmup: 10, sweeps: 64}", output="short.h5")
    assert "the walkers have not settled" in short.stderr


@pytest.mark.parametrize("config", [SLOW, DOPED], ids=["slow", "doped"])
def test_a_run_in_pieces_makes_the_decisions_of_a_straight_one(dqmc, config):
    aims = "run={walkers: 16, target_error: {kinetic_energy: 3%}}"
    run(dqmc, config, aims, output="straight.h5")
    for _ in range(14):
        run(dqmc, config, aims, "run.walltime=0s", status=75)
    run(dqmc, config, aims, "run.walltime=0.05s", status=None)
    run(dqmc, config, aims)
    assert_same_bits("straight.h5", "out.h5")
    run(dqmc, config, aims, output="ranks.h5", ranks=2)
    assert_same_to_rounding("straight.h5", "ranks.h5", 1e-9)


def test_a_doped_site_that_few_hoppings_reach_fills_and_empties(dqmc):
    """At this level crossing, single flips alone would take some 80 sweeps."""
    config = chain(
        DIMER, "type: hubbard, U: 6, t: 0.3, mu: 3", "beta: 6, dtau: 0.2", measure="groups: []"
    )
    run(dqmc, config, "run={walkers: 32, warmup: 20, sweeps: 300}")
    found, exact = dqmc.analyze("out.h5")["observables"], exact_values(config)
    for name, share in (("density", 0.02), ("double_occupancy", 0.07), ("kinetic_energy", 0.12)):
        assert_agrees(found[name], exact[name](), share, name)


@pytest.mark.long
def test_the_warmup_waits_for_the_slowest_wave_of_the_flux(dqmc):
    model = "model={type: u1_gauge, J: 1.25, K: 0, compact: false}"
    settings = "lattice.size=4", model, "time={beta: 32, dtau: 0.2}", "run={sweeps: 1}"
    result = dqmc.run("out.h5", *settings, "measure={groups: [], time_displaced: false}")
    assert "flux_wave has not settled" in result.stderr
    assert plan_of("out.h5")["warmup"] >= 400


def test_a_target_is_met_only_by_reliable_errors(dqmc):
    printed = run(dqmc, QUICK, "run.target_error={energy: 50%}").stderr
    assert "warning" not in printed
    assert dqmc.analyze("out.h5")["samples"] >= 1024
    printed = run(dqmc, QUICK, "run.target_error={energy: 0.002}").stderr
    assert re.search(
        r"sweep \d+/\d+, .*energy has [\d.]+ for a target of 0.002, 0:00:0\d left", printed
    )
    assert 0.001 < dqmc.analyze("out.h5")["observables"]["energy"]["error"] <= 0.002
    done = sweeps_done("out.h5")
    printed = dqmc("progress", "chain.yaml", "-o", "out.h5").stdout
    assert printed.startswith(f"{done} of {done} sweeps")


def test_a_target_out_of_reach_says_what_it_would_take(dqmc):
    run(dqmc, QUICK, "run.target_error={energy: 1e-7}")
    assert sweeps_done("out.h5") < 300
    report = dqmc.analyze("out.h5")
    (needed,) = re.findall(
        r"for a target of 1e-07, which would take about (\S+)", *report["warnings"]
    )
    error = report["observables"]["energy"]["error"]
    assert float(needed) == pytest.approx(plan_of("out.h5")["sweeps"] * (error / 1e-7) ** 2, 0.1)
    run(dqmc, QUICK, "run.target_error={energy: 1e-7}", "run.sweeps=333")
    assert plan_of("out.h5")["sweeps"] == 333


@pytest.mark.cpu_only
def test_a_sign_problem_and_a_frozen_chain_end_with_a_warning(dqmc):
    frustrated = chain(
        TRIANGLE,
        "type: hubbard, U: 8, mu: -2.6",
        "beta: 24, dtau: 0.5",
        sampler="decouple_U: density",
    )
    aims = "run={walkers: 16, target_error: {energy: 1%}}", "measure={groups: [], bridge: false}"
    assert re.search("SIGN IS ZERO|sign is poor", run(dqmc, frustrated, *aims).stderr)
    assert sweeps_done("out.h5") < 5000
    frozen = "model.U=40", "time={beta: 2, dtau: 0.25}", "measure.bridge=false", "run.walkers=16"
    assert "not settled in a warm-up of" in run(dqmc, SLOW, *frozen, output="frozen.h5").stderr
    assert 6000 < sweeps_done("frozen.h5") < 20000


@pytest.mark.cpu_only
@pytest.mark.parametrize("ranks", [1, 2])
def test_a_long_run_adds_copies_of_its_walkers_within_their_blocks(dqmc, ranks):
    """Only a GPU has room for more, so the file is told that there is."""
    aims = "run={walkers: 32, target_error: {kinetic_energy: 0.0009}}"
    run(dqmc, QUICK, aims, "run.walltime=0s", status=75)
    add_to("out.h5", "state/steering/most_walkers", 200)
    assert "goes on with 200 walkers" in run(dqmc, QUICK, aims, ranks=ranks).stderr
    report = dqmc.analyze("out.h5")
    assert report["walkers"] > 32
    assert report["warnings"] == []
    found = report["observables"]["kinetic_energy"]
    assert_agrees(found, exact_values(QUICK)["kinetic_energy"](), 0.01)
    assert "is finished" in run(dqmc, QUICK, aims).stderr


RING = {
    "lattice": {"type": "chain", "size": 4},
    "model": {"type": "hubbard", "U": 6},
    "time": {"beta": 4, "dtau": 0.25},
    "measure": {"groups": ["spin"]},
}


def decoupling_of(path):
    with h5py.File(path) as file:
        return yaml.safe_load(file["config"][()])["sampler"].get("decouple_U")


def test_a_far_target_gets_the_decoupling_with_the_least_noise(dqmc):
    aims = "run={walkers: 16, target_error: {spin_xx_uniform: 0.0008}}"
    assert "another decoupling" in run(dqmc, RING, aims, output="straight.h5").stderr
    assert decoupling_of("straight.h5") == "density"
    found = dqmc.analyze("straight.h5")["observables"]["spin_xx_uniform"]
    assert_agrees(found, exact_values(RING)["spin_xx_uniform"](), 0.04)
    for _ in range(6):
        run(dqmc, RING, aims, "run.walltime=0.05s", status=None)
    run(dqmc, RING, aims)
    assert_same_bits("straight.h5", "out.h5")
    kept = "sampler.decouple_U=spin", "run.walltime=1s"
    assert "decoupling" not in run(dqmc, RING, aims, *kept, output="kept.h5", status=None).stderr


def test_a_decoupling_that_would_give_up_does_not_win(dqmc):
    aims = "run={walkers: 16, target_error: {double_occupancy: 2.5e-5}, walltime: 1s}"
    pieces = (run(dqmc, RING, aims, status=75).stderr for _ in range(60))
    assert any("an earlier decoupling" in printed for printed in pieces)
    assert decoupling_of("out.h5") is None


def test_results_are_those_at_the_density_and_merge(dqmc):
    config = DOPED | {"measure": {"time_displaced": True, "thermodynamics": True}}
    for seed in (1, 2):
        run(dqmc, config, f"run={{walkers: 16, sweeps: 320, seed: {seed}}}", output=f"{seed}.h5")
    report, exact = dqmc.analyze("1.h5", "2.h5"), exact_values(config)
    assert report["warnings"] == []
    found = report["observables"]
    assert found["density"]["mean"] == pytest.approx(0.7, abs=1e-12)
    assert found["mu"]["error"] > 1e-3
    for name in ("mu", "double_occupancy", "internal_energy", "green_local_tau"):
        assert_agrees(found[name], exact[name](), 0.08, name, 1)
    at_mu = config | {"model": {"type": "hubbard", "U": -4, "mu": exact["mu"]()}}
    for name, value in thermodynamics(at_mu).items():
        assert_agrees(found[name], value, 0.2, name, 1)


def test_a_mu_that_misses_is_tuned_again_unless_the_warmup_is_set(dqmc):
    for output, warmup in (("set.h5", 120), ("auto.h5", "auto")):
        lengths = f"run={{walkers: 16, warmup: {warmup}}}"
        run(dqmc, DOPED, lengths, "run.sweeps=2", output=output)
        before = dqmc.analyze(output)["observables"]
        add_to(output, "state/density_tuner/mu", 0.4)
        printed = run(dqmc, DOPED, lengths, "run.sweeps=200", output=output).stderr
        assert ("too far to correct the results for" in printed) == (warmup != "auto")
    assert "so the warm-up goes on" in printed
    assert dqmc.analyze("auto.h5.dqmc-superseded")["observables"] == before
    assert_agrees(
        dqmc.analyze("auto.h5")["observables"]["mu"], exact_values(DOPED)["mu"](), 0.1, floor=1
    )


def test_a_level_crossing_gets_more_nodes_or_a_larger_error(dqmc):
    """Doublons give way to moments as the coupling grows."""
    atom = chain(
        DIMER,
        "type: hubbard, U: 12, t: 0.1, mu: 2.5",
        "beta: 2, dtau: 0.125",
        measure="groups: [], thermodynamics: true",
    )
    hamiltonian = Hamiltonian(atom)
    levels = np.linalg.eigvalsh(hamiltonian.internal_energy() + hamiltonian.chemical)
    exact = -np.log(np.exp(-2 * levels).sum()) / 4
    lengths = "run={walkers: 16, warmup: 60, sweeps: 800}"
    assert "twice the nodes" in run(dqmc, atom, lengths, output="more.h5").stderr
    assert_agrees(dqmc.analyze("more.h5")["observables"]["free_energy"], exact, 0.01)
    run(dqmc, atom, "measure.couplings=4", lengths)
    with h5py.File("out.h5") as file:
        mean, error, remainder = (
            file[f"observables/free_energy/{key}"][()] for key in ("mean", "error", "remainder")
        )
    assert abs(mean - exact) < 3 * error < 6 * remainder
    assert (
        "needs measure.thermodynamics" in run(dqmc, QUICK, "measure.couplings=4", status=2).stderr
    )


def test_check_predicts_the_time_to_a_target_and_keeps_auto(dqmc):
    def checked(target):
        pathlib.Path("chain.yaml").write_text(json.dumps(QUICK))
        printed = dqmc("check", "chain.yaml", settings=[f"run.target_error={{energy: {target}}}"])
        (seconds,) = re.findall(r"\((\S+) s\) to reach run.target_error", printed.stdout)
        return float(seconds), yaml.safe_load(printed.stdout)["run"]

    (loose, plan), (tight, _) = checked(0.01), checked(0.0002)
    assert tight > 20 * loose
    assert (plan["warmup"], plan["sweeps"]) == ("auto", "auto")


@pytest.mark.long
@pytest.mark.parametrize(
    ("config", "names", "settings"),
    [
        (QUICK, ["density", "kinetic_energy", "double_occupancy"], []),
        (QUICK, ["kinetic_energy"], ["run.target_error={kinetic_energy: 0.003}"]),
        (DOPED, ["mu", "kinetic_energy", "double_occupancy", "compressibility"], []),
        (SLOW, ["spin_zz_uniform", "kinetic_energy"], []),
    ],
    ids=["quick", "target", "doped", "slow"],
)
def test_error_bars_cover_with_all_defaults(dqmc, config, names, settings):
    exact = {name: exact_values(config)[name]() for name in names}
    assert_errors_cover(
        dqmc, config, exact, 100 if config is SLOW else 200, *settings, largest_error=0.06
    )
