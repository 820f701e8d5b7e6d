"""`temperature`, and the limits of dtau and theta within one run."""

import json
import pathlib

import h5py
import numpy as np
import pytest
import yaml
from references import DIMER, TRIANGLE, assert_agrees, chain
from stored import assert_same_to_rounding, datasets
from test_steering import assert_errors_cover, exact_values, run

RING = chain(TRIANGLE, "type: hubbard, U: 3, mu: 0.4", "temperature: 0.7")
FEW = "run={walkers: 3, warmup: 4, sweeps: 7}"


def time_of(path, step=None):
    with h5py.File(path) as file:
        return yaml.safe_load(file["config" if step is None else f"steps/{step}/config"][()])[
            "time"
        ]


def continuous(config, slices=2000):
    beta = 1 / config["time"]["temperature"]
    return exact_values(config | {"time": {"beta": beta, "dtau": beta / slices}})


def test_a_temperature_shortens_a_step_that_does_not_divide_beta(dqmc):
    dqmc.hubbard("time={temperature: 0.3, dtau: 0.125}")
    assert time_of("out.h5") == pytest.approx({"beta": 10 / 3, "dtau": 10 / 81, "ltrot": 27})
    dqmc.hubbard(output="beta.h5")
    assert (
        "is finished"
        in dqmc.hubbard("time={temperature: 0.5, dtau: 0.125}", output="beta.h5").stderr
    )


@pytest.mark.parametrize(
    ("settings", "key", "cause"),
    [
        (["time={temperature: -1}"], "time.temperature", "or 0 for the ground state"),
        (["time={temperature: 1, beta: 1}"], "time.temperature", "beside beta"),
        (["time={temperature: 1, theta: 2}"], "time.temperature", "must be 0 beside theta"),
        (["time={temperature: 0, ltrot: 9}"], "time.ltrot", "beside a temperature of 0"),
        (["time={temperature: 1e-5}"], "time.temperature", "the limit is 100000"),
        (["time={dtau: 0.1}"], "time", "needs a temperature"),
        (["time={theta: 3.14159, window: 1}"], "time.window", "no long common divisor"),
        (["run.save_fields=2"], "run.save_fields", "needs one grid"),
        (["tempering={model.U: [2, 3]}"], "tempering.model.U", "needs one grid"),
        (
            ["model={type: u1_gauge, J: 1, K: 0}", "time.temperature=0"],
            "time.temperature",
            "hubbard",
        ),
    ],
)
def test_bad_times_are_refused_by_name(dqmc, settings, key, cause):
    message = run(dqmc, RING, "model={type: hubbard, U: 3}", *settings, status=2).stderr
    assert f"{key}: " in message
    assert cause in message
    assert not pathlib.Path("out.h5").exists()


def test_the_limit_agrees_with_continuous_time_where_each_step_does_not(dqmc):
    config = RING | {"measure": {"time_displaced": True}}
    assert "warning" not in run(dqmc, config, "run={walkers: 32, sweeps: 400}").stderr
    found, slices = dqmc.analyze("out.h5")["observables"], time_of("out.h5", 0)["ltrot"]
    exact = continuous(config, 200 * slices)
    for name in ("density", "kinetic_energy", "double_occupancy", "compressibility"):
        assert_agrees(found[name], exact[name](), 0.03, name)
    assert_agrees(found["green_local_tau"], exact["green_local_tau"]()[::200], 0.04, floor=0.3)
    steps = dqmc.analyze("out.h5", "--steps")["points"]
    assert [own["parameters"]["time.dtau"] * 0.7 * slices for own in steps] == pytest.approx(
        [1, 0.5, 0.25]
    )
    coarse = steps[0]["observables"]["double_occupancy"]
    assert abs(coarse["mean"] - exact["double_occupancy"]()) > 5 * coarse["error"]


def test_the_error_holds_the_steps_errors_and_the_remainder(dqmc, package):
    run(dqmc, RING, "run={walkers: 16, warmup: 20, sweeps: 12}")
    opened = package.open("out.h5")
    for name in ("double_occupancy", "spin_zz_q"):
        means, errors = (own[name].values[::-1] for own in (opened.steps.mean, opened.steps.error))
        weights, line = np.array([1, -20, 64]) / 45, np.array([0, -1, 4]) / 3
        np.testing.assert_allclose(opened.mean[name], weights @ means, 1e-10)
        expected = np.sqrt(weights**2 @ errors**2 + ((weights - line) @ means / 2) ** 2)
        np.testing.assert_allclose(opened.error[name], expected, 0.4)
        _, error = opened.jackknife(lambda o, name=name: o[name])
        np.testing.assert_allclose(error, opened.error[name], 1e-9)
    finest = opened.steps.select({"time.dtau": time_of("out.h5", 2)["dtau"]})
    _, error = finest.jackknife(lambda o: o["energy"])
    assert error.item() == pytest.approx(finest.error["energy"].item())


def test_free_fermions_halve_their_steps_until_the_remainder_is_negligible(dqmc):
    free = chain("size: 4, boundary: 0.7", "type: hubbard, U: 0, t: 3, mu: 0.5", "temperature: 1")
    assert (
        "the steps are too long"
        in run(dqmc, free, "run.target_error={kinetic_energy: 1e-5}").stderr
    )
    levels = -6 * np.cos((2 * np.pi * np.arange(4) + 0.7) / 4)
    found = dqmc.analyze("out.h5")["observables"]["kinetic_energy"]
    miss = abs(found["mean"] - np.mean(2 * levels / (np.exp(levels - 0.5) + 1)))
    assert miss < found["error"] < 1e-5


@pytest.mark.parametrize(
    "time", ["{temperature: 0}", "{temperature: 0, dtau: 0.15}", "{theta: 1.3}"]
)
def test_a_limit_resumes_bit_for_bit_and_runs_on_ranks(dqmc, time):
    ground = chain(TRIANGLE, "type: hubbard, U: 3, particles: [1, 1]", "theta: 1") | {
        "time": yaml.safe_load(time)
    }
    run(dqmc, ground, FEW, output="straight.h5")
    run(dqmc, ground, FEW, "run.walltime=0s", status=75)
    run(dqmc, ground, FEW, "run.sweeps=3")
    run(dqmc, ground, FEW)
    straight, pieces = (
        datasets(name, ("observables", "steps")) for name in ("straight.h5", "out.h5")
    )
    assert straight.keys() == pieces.keys() > {"steps/1/state/field"}
    assert all(values.tobytes() == pieces[name].tobytes() for name, values in straight.items())
    run(dqmc, ground, FEW, output="ranks.h5", ranks=2)
    assert_same_to_rounding("straight.h5", "ranks.h5", 1e-8)
    with h5py.File("out.h5") as file:
        pathlib.Path("stored.yaml").write_bytes(file["config"][()])
    assert "is finished" in dqmc.run("out.h5", config="stored.yaml").stderr


def test_a_limit_merges_scans_plots_and_starts_other_runs(dqmc, command):
    config = RING | {"measure": {"time_displaced": True}}
    for seed in (1, 2):
        run(dqmc, config, FEW, f"run.seed={seed}", output=f"{seed}.h5")
    both = dqmc.means("1.h5", "2.h5")["energy"]
    assert both == pytest.approx(
        (dqmc.means("1.h5")["energy"] + dqmc.means("2.h5")["energy"]) / 2, 0.02
    )
    run(dqmc, config, FEW, "time.dtau=0.1", "run.start_from=1.h5", output="fixed.h5")
    assert "time.dtau" in dqmc("analyze", "1.h5", "fixed.h5", status=2).stderr
    warnings = dqmc("analyze", "1.h5", "--steps").stderr.splitlines()
    assert len(set(warnings)) == len(warnings) >= 3
    assert all("(at dtau = " in line for line in warnings)
    assert "has no steps" in dqmc("analyze", "fixed.h5", "--steps", status=2).stderr
    assert "are 0 to 2" in dqmc("analyze", "1.h5", "--step", "3", status=2).stderr
    assert "begins again" in run(dqmc, config, FEW, "run.warmup=6", output="1.h5").stderr
    dqmc("analyze", "1.h5", "--export-green", "green.h5", "--skip", "2")
    assert "one grid" in dqmc("bench", "chain.yaml", status=2).stderr
    _, (axes,) = command("plot", "1.h5", "energy", "--steps")
    assert (axes.get_xlabel(), len(axes.lines[0].get_xdata())) == ("time.dtau", 3)
    command("plot", "1.h5", "green_local_tau")

    run(
        dqmc,
        RING,
        FEW,
        "model={type: hubbard, U: -2}",
        "scan={time.temperature: [1, 0.3, 0]}",
        output="scan",
    )
    assert sorted(path.name for path in pathlib.Path("scan").glob("*.h5")) == [
        f"temperature={value}.h5" for value in ("0.3", "0", "1")
    ]
    _, (axes,) = command("plot", "scan", "energy", "--against", "T")
    assert axes.lines[0].get_xdata().tolist() == [0, 0.3, 1]


def test_theta_grows_for_a_slow_phonon(dqmc):
    """The exact values are from a diagonalization."""
    slow = chain(DIMER, "type: holstein, omega: 0.2, g: 0.35", "temperature: 0, dtau: 0.25")
    printed = run(dqmc, slow, "run.walkers=16", "measure.groups=[]").stderr
    assert "still depends on theta" in printed
    assert time_of("out.h5", 0)["theta"] >= 16
    assert_agrees(dqmc.analyze("out.h5")["observables"]["phonon_x2"], 3.266, 0.4)


@pytest.mark.parametrize(
    "name",
    [
        "ground_twisted",
        *(
            pytest.param(own, marks=pytest.mark.long)
            for own in ("general_su3", "phonon_ssh", "ground_su3_doped")
        ),
    ],
)
def test_a_reference_case_needs_only_its_temperature(dqmc, data, name):
    case = data / f"cases/{name}.yaml"
    beta = yaml.safe_load(case.read_text())["time"].get("beta", np.inf)
    settings = f"time={{temperature: {1 / beta}}}", "run.target_error={internal_energy: 0.002}"
    dqmc.run("out.h5", *settings, "measure.time_displaced=false", config=case)
    found = dqmc.analyze("out.h5")["observables"]
    exact = json.loads(case.with_suffix(".json").read_text())["observables"]
    for scalar in ("kinetic_energy", "internal_energy", "double_occupancy"):
        assert_agrees(found[scalar], exact[scalar]["mean"], 0.06, scalar, 0.3)


@pytest.mark.long
def test_error_bars_of_the_limit_cover(dqmc):
    names = "density", "kinetic_energy", "double_occupancy"
    exact = {name: continuous(RING)[name]() for name in names}
    assert_errors_cover(dqmc, RING, exact, 200, largest_error=0.02)
