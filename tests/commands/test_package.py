"""dqmc.run, dqmc.open and the jackknife, against what the program itself prints."""

import os
import pathlib
import pty
import shutil
import signal
import subprocess
import sys

import h5py
import numpy as np
import pytest
import yaml
from conftest import HUBBARD, ROOT

pytestmark = [pytest.mark.cpu_only, pytest.mark.filterwarnings("ignore::dqmc.Doubt")]
CHAIN = {
    "lattice": {"type": "chain", "size": 4},
    "model": {"type": "hubbard", "U": 4},
    "time": {"beta": 1, "dtau": 0.25},
    "run": {"walkers": 2, "warmup": 2, "sweeps": 6},
}


def assert_as_analyzed(run, report):
    assert set(run.mean) == set(run.error) == set(report["observables"])
    for name, printed in report["observables"].items():
        for ours, key in ((run.mean[name], "mean"), (run.error[name], "error")):
            np.testing.assert_allclose(
                ours, np.array(printed[key], float), 1e-10, 1e-13, True, name
            )
    assert run.warnings == report["warnings"]


def assert_jackknife_gives_the_errors(run, *names):
    for name in names:
        mean, error = run.jackknife(lambda o, name=name: o[name])
        assert mean.dims == run.mean[name].dims
        np.testing.assert_allclose(mean, run.mean[name], 1e-9, 1e-12)
        np.testing.assert_allclose(error, run.error[name], 1e-7, 1e-12)


def test_a_run_has_the_numbers_and_warnings_of_analyze_on_labelled_axes(dqmc, package, capsys):
    with pytest.warns(package.Doubt) as said:
        run = package.run("hubbard.yaml", settings={"measure.time_displaced": True})
    assert "sweep 7/7" in capsys.readouterr().err
    report = dqmc.analyze("hubbard.h5")
    assert_as_analyzed(run, report)
    assert set(report["warnings"]) <= {str(own.message) for own in said}
    with pytest.warns(package.Doubt) as said:
        package.open("hubbard.h5")
    assert [str(own.message) for own in said] == report["warnings"]
    assert said[0].filename == __file__
    green = run.mean["green_k_tau"]
    assert green.dims == ("tau", "orbital", "orbital_2", "kx", "ky")
    np.testing.assert_allclose(green["kx"], (2 * np.pi * np.arange(3) + 0.7) / 3)
    assert green.sel(tau=0.375).shape == (2, 2, 3, 2)
    assert list(run.mean["density_site"]["site"]) == list(range(1, 13))
    assert run.config["model"]["U"] == 6
    assert run.lattice["positions"].shape == (12, 2)
    run.mean["energy"].values[()] = 0
    assert run.mean["energy"] == report["observables"]["energy"]["mean"]


@pytest.mark.parametrize("walkers", [3, 35])
def test_the_jackknife_of_a_function_is_that_of_the_program(dqmc, package, walkers):
    dqmc.hubbard(f"run.walkers={walkers}", "run.derived_bins=false", "run.sweeps=13")
    run = package.open("out.h5")
    assert run.mean["sign"] < 1
    assert_jackknife_gives_the_errors(run, "sign", "local_acceptance", "ratio_spin_af", "spin_q")
    for name, function in (
        ("energy", lambda o: o["kinetic_energy"] + 6 * o["double_occupancy"]),
        ("compressibility", lambda o: 2 * (o["number_squared"] - 12 * float(o["density"]) ** 2)),
    ):
        mean, error = run.jackknife(function)
        np.testing.assert_allclose([mean, error], [run.mean[name], run.error[name]], 1e-8)
    _, errors = run.jackknife(lambda o: [o["sign"], o["energy"]])
    np.testing.assert_allclose(errors, [run.error["sign"], run.error["energy"]])
    with pytest.raises(package.BadInput, match="real numbers"):
        run.jackknife(lambda o: None)


def test_the_jackknife_takes_complex_values_tuples_and_dicts(package):
    run = package.run(CHAIN | {"scan": {"model.U": [2, 4]}}, progress=False)
    mean, error = run.jackknife(
        lambda o: {"z": o["energy"] + 1j * o["spin_af"], "both": (o["spin_q"], o["model.U"] > 3)}
    )
    for found, stored in ((mean, run.mean), (error, run.error)):
        np.testing.assert_allclose(found["z"], stored["energy"] + 1j * stored["spin_af"], 1e-7)
        assert found["both"][0].dims == ("model.U", "qx")
        np.testing.assert_allclose(found["both"][0], stored["spin_q"], 1e-7)
    assert mean["both"][1].values.tolist() == [0, 1]
    for function, cause in (
        (lambda o: {float(o["energy"]): 1}, "same keys"),
        (lambda o: (1,) * int(o["model.U"]), "same keys"),
        (lambda o: {"a": "text"}, "real numbers"),
    ):
        with pytest.raises(package.BadInput, match=cause):
            run.jackknife(function)


@pytest.mark.parametrize("filling", ["mu: 0.3", "density: 0.8"])
def test_merged_files(dqmc, package, filling):
    for seed in (1, 2):
        config = CHAIN | {"model": yaml.safe_load(f"{{type: hubbard, U: 4, {filling}}}")}
        config["run"] = {"walkers": 2 + seed, "warmup": 20, "sweeps": 9, "seed": seed}
        package.run(config | {"measure": {"groups": ["density"]}}, f"{seed}.h5", progress=False)
    for skip, run in (
        (0, package.open("1.h5", "2.h5")),
        (3, package.open(["1.h5", "2.h5"], skip=3)),
    ):
        assert_as_analyzed(run, dqmc.analyze("1.h5", "2.h5", "--skip", skip))
        assert_jackknife_gives_the_errors(run, "compressibility", "density_q")
    with pytest.raises(package.BadInput, match="both have run.seed"):
        package.open("1.h5", "1.h5")


def test_files_of_every_format(dqmc, package, data):
    for path in sorted(data.glob("formats/*.h5")):
        run = package.open(path)
        assert_as_analyzed(run, dqmc.analyze(path))
        if "warming" in path.name:
            with pytest.raises(package.BadInput, match="nothing has been measured"):
                run.jackknife(lambda o: o["energy"])
        else:
            assert_jackknife_gives_the_errors(run, "kinetic_energy")


def test_a_scan_adds_axes_and_may_be_incomplete(dqmc, package):
    groups = [{"lattice.size": [4, 6], "time.beta": (1, 1.5)}, {"model.U": np.linspace(3, 1, 3)}]
    package.run(CHAIN | {"scan": groups, "measure": {"time_displaced": True}}, "scan.h5")
    os.remove("scan/size=4_U=1_beta=1.h5")
    os.truncate("scan/size=6_U=3_beta=1.5.h5", 5000)
    run = package.open("scan")
    assert any("dqmc repair scan/size=6_U=3" in text for text in run.warnings)
    energy = run.mean["energy"]
    assert energy.dims == ("lattice.size", "model.U")
    assert list(energy["time.beta"]) == [1, 1.5]
    assert list(energy["model.U"]) == [1, 2, 3]
    assert np.isnan(energy).values.tolist() == [[True, False, False], [False, False, True]]
    assert run.mean["spin_q_tau"].sizes == {"lattice.size": 2, "model.U": 3, "tau": 7, "qx": 8}
    for point in dqmc.analyze("scan")["points"]:
        at = {key: point["parameters"][key] for key in energy.dims}
        own = run.error["spin_q_tau"].sel(at).dropna("qx", how="all").dropna("tau")
        np.testing.assert_allclose(own, point["observables"]["spin_q_tau"]["error"], 1e-10)
        assert run.select(at).config["time"]["beta"] == point["parameters"]["time.beta"]
    mean, error = run.jackknife(
        lambda o: o["kinetic_energy"] + o["model.U"] * o["double_occupancy"]
    )
    np.testing.assert_allclose([mean, error], [energy, run.error["energy"]], 1e-9)
    with pytest.raises(package.BadInput, match="model.U is never 7; it is 2, 3, 1"):
        run.select({"model.U": 7})
    shutil.copy("scan/size=4_U=2_beta=1.h5", "scan/copy.h5")
    with pytest.raises(package.BadInput, match="are the same point"):
        package.open("scan")


def test_a_tempered_run_is_a_scan(package):
    run = package.run(CHAIN | {"tempering": {"model.U": [3, 4]}}, "ladder.h5")
    assert list(run.mean["energy"]["model.U"]) == [3, 4]
    assert_jackknife_gives_the_errors(run, "energy")


def test_every_kind_of_observable_has_its_jackknife(dqmc, package):
    measure = {"thermodynamics": True, "regions": {"half": [1, 2]}, "groups": ["green"]}
    run = package.run(CHAIN | {"measure": measure})
    assert_as_analyzed(run, dqmc.analyze("results.h5"))
    assert_jackknife_gives_the_errors(run, *run.mean)


def test_scanned_lists_and_words_are_labels(package):
    scan = {"lattice.size": [[10, 1], [2, 2]], "model.kinetic": ["exact", "checkerboard"]}
    run = package.run(CHAIN | {"lattice": {"type": "square"}, "scan": scan, "output": "named"})
    assert list(run.mean["energy"]["lattice.size"]) == ["[2, 2]", "[10, 1]"]
    one = run.select({"lattice.size": (2, 2), "model.kinetic": "exact"})
    assert one.mean["energy"].item() == run.mean["energy"].loc["[2, 2]", "exact"]
    assert one.points[0].name.startswith("named/")


def test_a_dict_may_hold_numpy_values_and_paths(dqmc, package):
    pathlib.Path("ring é.txt").write_text("1 2\n2 3\n3 4\n4 1\n")
    config = {
        "parameters": {"half": np.float64(0.5)},
        "lattice": {"ndim": np.int64(4), "l_bonds": {"file": pathlib.Path("ring é.txt")}},
        "model": {"type": np.str_("hubbard"), "U": "8 * half", "potential": np.eye(4)[0] * 1e-5},
        "time": {"beta": np.array(1), "dtau": np.float32(0.1)},
        "run": CHAIN["run"] | {"parity": np.False_},
    }
    run = package.run(config, pathlib.Path("-ring.h5"))
    pathlib.Path("ring.yaml").write_text(
        "lattice: {ndim: 4, l_bonds: [1,2, 2,3, 3,4, 4,1]}\n"
        "model: {type: hubbard, U: 4, potential: [0.00001, 0, 0, 0]}\n"
        "time: {beta: 1, dtau: 0.1}\nrun: {walkers: 2, warmup: 2, sweeps: 6}\n"
    )
    dqmc("run", "ring.yaml")
    os.mkdir("elsewhere")
    expected = dqmc.means("ring.h5")["density_site"]
    os.chdir("elsewhere")
    np.testing.assert_array_equal(run.mean["density_site"], expected)


def test_a_run_is_extended_and_two_checkpoints_never_mix(package):
    short = package.run(CHAIN)
    longer = package.run(CHAIN, settings={"run.sweeps": 9})
    assert (short.points[0].samples, longer.points[0].samples) == (12, 18)
    assert short.mean["energy"] != longer.mean["energy"]
    for stale in (lambda: short.mean["spin_q"], lambda: short.jackknife(lambda o: o["energy"])):
        with pytest.raises(package.BadInput, match="results.h5: has changed since it was opened"):
            stale()


def test_a_failure_is_an_exception_with_the_message(package):
    with pytest.raises(package.BadInput, match=r"^config: model\.UU: .*did you mean"):
        package.run(CHAIN | {"model": {"type": "hubbard", "U": 4, "UU": 1}})
    with pytest.raises(package.BadInput, match="model.U: a object is no number"):
        package.run(CHAIN | {"model": {"type": "hubbard", "U": object()}})
    with pytest.raises(package.BadInput, match="model.U"):
        package.run(CHAIN | {"model": {"type": "hubbard", "U": np.nan}})
    with pytest.raises(package.BadInput, match="absent.yaml"):
        package.run("absent.yaml")
    assert sorted(os.listdir()) == ["hubbard.yaml", "small.yaml"]
    starved = {"solver.max_iterations": 1, "sampler.move_weight": "pseudofermion"}
    with pytest.raises(package.RunFailed, match="CR"):
        package.run("small.yaml", settings=starved | {"measure.estimator": "stochastic"})


def test_a_run_that_stops_early_is_returned_with_a_warning(package):
    with pytest.warns(package.Doubt, match="the same command resumes it"):
        run = package.run(CHAIN, settings={"run.sweeps": 10**8, "run.walltime": "0.2s"})
    assert any("is not finished" in text for text in run.warnings)


@pytest.mark.parametrize("in_terminal", [False, True])
def test_an_interrupt_leaves_a_checkpoint(dqmc, package, in_terminal):
    """Ctrl-C in a terminal reaches the program too; another interrupt only reaches Python."""
    ours, theirs = pty.openpty() if in_terminal else os.pipe()
    script = "import dqmc; dqmc.run('hubbard.yaml', settings={'run.sweeps': 10**8})"
    process = subprocess.Popen(
        [sys.executable, "-c", script],
        stderr=theirs,
        env=os.environ | {"PYTHONPATH": str(ROOT / "python")},
        start_new_session=True,
    )
    os.close(theirs)
    shown = b""
    while (b"\r[" if in_terminal else b"warm-up 4/4") not in shown:
        assert (more := os.read(ours, 1000))
        shown += more
    (os.killpg if in_terminal else os.kill)(process.pid, signal.SIGINT)
    assert process.wait(60) == -signal.SIGINT
    os.close(ours)
    with h5py.File("hubbard.h5") as file:
        sweeps = max(file["state/sweeps_done"][()], 4)
    resumed = package.run("hubbard.yaml", settings={"run.sweeps": sweeps})
    straight = package.run(yaml.safe_load(HUBBARD), settings={"run.sweeps": sweeps})
    assert resumed.mean["energy"] == straight.mean["energy"]


def test_bad_files_and_names(dqmc, package):
    dqmc.hubbard()
    run = package.open("out.h5")
    for ask in (lambda: run.mean["spinq"], lambda: run.jackknife(lambda o: o["spinq"])):
        with pytest.raises(KeyError, match="^out.h5: there is no observable 'spinq'; did you mean"):
            ask()
    assert "spinq" not in run.mean
    with h5py.File("foreign.h5", "w") as file:
        file["observables/energy/mean"] = 1.0
    os.mkdir("empty")
    for name in ("foreign.h5", "small.yaml", "absent.h5", "empty"):
        with pytest.raises(package.BadInput, match=f"^{name}: "):
            package.open(name)

    # Damage that leaves the file's size and date, after it was opened.
    with h5py.File("out.h5") as file:
        offset = file["observables/spin_q/mean"].id.get_offset()
    status = os.stat("out.h5")
    with open("out.h5", "r+b") as file:
        file.seek(offset)
        file.write(b"damaged")
    os.utime("out.h5", ns=(status.st_atime_ns, status.st_mtime_ns))
    for ask in (lambda: run.mean["spin_q"], lambda: package.open("out.h5")):
        with pytest.raises(package.BadInput, match="`dqmc repair out.h5`"):
            ask()


def test_the_program_refuses_jackknife_samples_of_a_folder(dqmc):
    dqmc.run("scan", "scan={model.J: [1]}")
    assert "one point" in dqmc("analyze", "scan", "--format", "jackknife", status=2).stderr


def test_the_program_alone_reads_the_config(dqmc, package):
    """PyYAML refuses a tab after a colon."""
    pathlib.Path("tab.yaml").write_text(HUBBARD.replace("model: ", "model:\t") + "output:\tt.h5\n")
    assert package.run("tab.yaml", progress=False).name == "t.h5"


def test_a_tilde_is_the_home_folder(dqmc, package, monkeypatch, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    (home / "v.txt").write_text("0 0.5 0 0")
    model = {**CHAIN["model"], "potential": {"file": "~/v.txt"}}
    first = package.run({**CHAIN, "model": model}, "~/a.h5", progress=False)
    later = {**CHAIN, "model": model, "output": "~/scan", "scan": {"model.U": [1, 2]}}
    (home / "later.yaml").write_text(yaml.dump(later))
    package.run("~/later.yaml", settings={"run.start_from": "~/a.h5"}, progress=False)
    assert first.lattice["energy"][1] == 0.5
    assert len(dqmc.analyze("~/scan")["points"]) == 2
    assert (home / "a.h5").exists()
    assert not os.path.exists("~")


def test_a_script_works_as_any_task_of_an_srun(dqmc, package, monkeypatch):
    monkeypatch.setenv("PMI_RANK", "1")
    monkeypatch.setenv("PMI_SIZE", "2")
    energy = package.run(CHAIN, "out.h5", progress=False).mean["energy"]
    assert package.open("out.h5").mean["energy"] == energy


SAVING = {"walkers": 2, "warmup": 20, "sweeps": 2, "save_fields": 1}


@pytest.mark.parametrize(
    ("model", "sampler"),
    [
        ({"U": 6, "mu": -1.5}, {}),
        *(
            pytest.param(*own, marks=pytest.mark.long)
            for own in [
                ({"U": -4, "density": 0.7, "potential": "x / 5"}, {}),
                ({"U": 4}, {"decouple_U": "density"}),
                ({"U": -4, "mu": 0.3}, {"decouple_U": "spin"}),
                ({"U": 4}, {"type": "hmc"}),
                ({"U": -4, "mu": 0.3}, {"type": "hmc"}),
            ]
        ),
    ],
)
def test_the_greens_functions_of_saved_fields_give_the_runs_own_means(package, model, sampler):
    """The run measures at τ = 0 alone, and in the very fields that it saves."""
    config = CHAIN | {"model": {"type": "hubbard"} | model, "sampler": sampler, "run": SAVING}
    config["measure"] = {"time_displaced": True, "site_resolved": ["green"], "symmetrize": False}
    config["measure"] |= {"operators": [[{"spin": "z"}]], "groups": ["green"]}
    run = package.run(config | {"stabilization": {"interval": 4}}, progress=False)
    fields = run.fields()
    assert [(own.sweep, own.walker) for own in fields] == [(0, 0), (0, 1), (1, 0), (1, 1)]
    with h5py.File("results.h5") as file:
        np.testing.assert_array_equal(fields[-1].values, file["state/field"][1])
    green, error = fields.mean(lambda field: field.green)
    assert green.shape == (2, 4, 4) and (error.real > 0).any()
    np.testing.assert_allclose(green.real.mean(axis=0), run.mean["green_ij_tau"][0], 0, 1e-8)
    moments = np.diag(green[1].real - green[0].real)
    np.testing.assert_allclose(moments, run.mean["operator1_cell"], 0, 1e-8)


@pytest.mark.long
def test_saved_fields_of_other_models_and_what_is_refused(dqmc, package, command):
    dqmc.run("gauge.h5", "run.save_fields=3", "run.walkers=2")
    fields = package.open("gauge.h5").fields()
    # Particle-hole symmetry holds in each field.
    np.testing.assert_allclose(np.diag(fields[3].green[0]).real, 0.5, 0, 1e-9)
    assert [own.sweep for own in package.open("gauge.h5", skip="50%").fields()] == [5, 5]
    printed, axes = command("fields", "gauge.h5", "--index", 1, "--format", "csv")
    assert printed.out.splitlines()[2].startswith(f"1,2,1,{fields.weights[1]},")
    np.testing.assert_array_equal(axes[0].images[0].get_array(), fields[1].values)

    model = {"type": "hubbard", "U": 4, "V": 1}
    run = package.run(CHAIN | {"model": model, "run": SAVING}, progress=False)
    assert run.fields()[0].values.shape[0] == 4
    with pytest.raises(package.BadInput, match="has model.V, and G of one field"):
        run.fields().mean(lambda field: field.green)
    shutil.rmtree("results.h5.dqmc-fields")
    shutil.copytree("gauge.h5.dqmc-fields", "results.h5.dqmc-fields")
    with pytest.raises(package.BadInput, match="lacks the field after sweep 21"):
        run.fields()
    with pytest.raises(package.BadInput, match="has no snapshots"):
        run.snapshots()


@pytest.mark.parametrize(
    "time", [{"beta": 1, "dtau": 0.125}, pytest.param({"beta": 1}, marks=pytest.mark.long)]
)
def test_means_over_snapshots_are_the_correlators(package, command, time):
    config = {
        "lattice": {"type": "square", "size": [3, 2], "boundary": [0.5, "periodic"]},
        "model": {"type": "hubbard", "U": 4, "mu": -1},
        "time": time,
        "measure": {"snapshots": 2, "groups": ["spin", "density"]},
        "run": {"walkers": 32, "warmup": 10, "sweeps": 100},
    }
    run = package.run(config, "out.h5", progress=False)
    found = run.snapshots()
    assert found.occupations.dims == ("snapshot", "flavour", "x", "y")

    def moments(n):
        spin = (n.sel(flavour="up") - n.sel(flavour="down")) / 2
        return {
            "density": n.sum("flavour").mean(["x", "y"]),
            "double_occupancy": n.prod("flavour").mean(["x", "y"]),
            "spin_zz_r": (spin * spin.roll(y=1)).mean(["x", "y"]),
        }

    mean, error = found.mean(moments)
    for name in mean:
        index = (0, 1) if name == "spin_zz_r" else ()
        spread = np.hypot(error[name], run.error[name][index])
        assert abs(mean[name] - run.mean[name][index]) < 4 * spread < 0.04
    counts = found.weights * found.signs
    density = moments(found.occupations)["density"].values
    assert mean["density"] == pytest.approx((counts @ density).real / counts.sum().real)
    squared, squared_error = found.mean(moments, then=lambda means: means["density"] ** 2)
    assert squared_error == pytest.approx(float(2 * squared**0.5 * error["density"]), rel=0.02)
    with pytest.raises(package.BadInput, match="a row for each"):
        found.mean(lambda n: n.mean("snapshot"))

    _, axes = command("snapshots", "out.h5", "--count", 2)
    shown = found.occupations[int(axes[1].get_title().partition(":")[0])].values
    np.testing.assert_array_equal(
        axes[1].collections[0].get_array(), (shown[0] + 2 * shown[1]).ravel()
    )
