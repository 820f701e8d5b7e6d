import contextlib
import csv
import json
import os
import pathlib
import pty
import re
import subprocess

import h5py
import numpy as np
import pytest
from stored import assert_same_bits

CONFIGS = sorted((pathlib.Path(__file__).resolve().parents[2] / "configs").glob("*.yaml"))


def test_the_file_explains_itself(dqmc):
    dqmc.run("out.h5", "run.walkers=20")
    report = dqmc.analyze("out.h5")["observables"]
    with h5py.File("out.h5") as file:
        assert file.attrs["format_version"] == 3
        assert file.attrs["device"].startswith(dqmc.device.upper())
        assert file["observables"].keys() == report.keys()
        samples = file["bins/samples"][()]
        assert samples.sum() == 20 * 7
        for name, group in file["observables"].items():
            assert group.attrs["definition"]
            axes = group.attrs["axes"].split(",")
            assert group["bins"].shape == (len(samples), *(len(file["axes"][a]) for a in axes[1:]))
            mean = np.average(group["bins"], 0, samples)
            np.testing.assert_allclose(mean, report[name]["mean"], 1e-10, 1e-12, err_msg=name)

        # Each walker is a block, so the error is that of the walkers' means.
        chains = file["observables/spin_af/bins"][()].reshape(-1, 20).mean(0)
        signs = file["observables/sign/bins"][()].reshape(-1, 20).mean(0)
        without = (chains.sum() - chains) / (signs.sum() - signs)
        error = np.sqrt(19 * np.mean((without - report["spin_af"]["mean"]) ** 2))
        assert report["spin_af"]["error"] == pytest.approx(error)
        waves = np.einsum("abk,xyk->abxy", file["lattice/momenta"], file["lattice/displacements"])
        spin_q = np.einsum("abxy,xy->ab", np.cos(waves), report["spin_r"]["mean"])
        np.testing.assert_allclose(spin_q, report["spin_q"]["mean"], 0, 1e-12)
        pathlib.Path("resolved.yaml").write_bytes(file["config"][()])
    dqmc.run("again.h5", config="resolved.yaml")
    assert_same_bits("out.h5", "again.h5")
    dqmc.run("out.h5", "run.sweeps=8", config="resolved.yaml")


@pytest.mark.cpu_only
def test_the_formats_agree(dqmc):
    dqmc.run("out.h5")
    report = dqmc.analyze("out.h5")["observables"]
    rows = list(csv.DictReader(dqmc("analyze", "out.h5", "--format", "csv").stdout.splitlines()))
    assert len(rows) == sum(np.size(values["mean"]) for values in report.values())
    for row in rows:
        index = tuple(map(int, row["index"].split()))
        assert float(row["mean"]) == np.array(report[row["observable"]]["mean"])[index]
    table = dqmc("analyze", "out.h5").stdout.splitlines()
    _, mean, error, _ = next(line for line in table if line.startswith("spin_af")).split()
    assert float(mean) == pytest.approx(report["spin_af"]["mean"], abs=float(error) / 10)


@pytest.mark.cpu_only
def test_a_table_shows_the_arrays_that_are_asked_for(dqmc):
    dqmc.run("scan", "scan={model.J: [1]}")
    exact = dqmc.analyze("scan/J=1.h5")["observables"]["spin_q"]
    assert " dimer_q_tau" in dqmc("analyze", "scan/J=1.h5").stdout
    for path in ("scan", "scan/J=1.h5"):
        table = dqmc("analyze", path, "--only", "spin_q").stdout
        rows = re.findall(r"spin_q\[(\d),(\d)\] +(\S+) +(\S+)", table)
        assert len(rows) == 8
        for x, y, mean, error in rows:
            assert float(mean) == pytest.approx(
                exact["mean"][int(x)][int(y)], abs=float(error) / 10
            )


@pytest.mark.cpu_only
def test_runs_with_other_seeds_merge(dqmc):
    dqmc.run("1.h5")
    dqmc.run("2.h5", "run.seed=2", "run.sweeps=14", "measure.groups=[spin]")
    dqmc.run("3.h5", "run.seed=3", "model.K=0")
    first, second, both = (dqmc.analyze(*f) for f in (["1.h5"], ["2.h5"], ["1.h5", "2.h5"]))
    means = [report["observables"]["spin_af"]["mean"] for report in (first, second, both)]
    assert means[0] != means[1]
    assert means[2] == pytest.approx((means[0] + 2 * means[1]) / 3)
    assert both["observables"].keys() == second["observables"].keys() < first["observables"].keys()
    assert "run.seed" in dqmc("analyze", "1.h5", "1.h5", status=2).stderr
    assert "model.K" in dqmc("analyze", "1.h5", "3.h5", status=2).stderr


@pytest.mark.cpu_only
@pytest.mark.parametrize(
    ("settings", "warning"),
    [
        (["run.sweeps=0"], "nothing has been measured"),
        (["run.sweeps=1", "run.walkers=1"], "too few"),
        (["sampler={steps: 1, trajectory_length: 6}"], "acceptance is only"),
        (["sampler.global_moves=0"], "global moves are off"),
        (["time.beta=20", "stabilization.interval=100"], "wrap error"),
    ],
)
def test_doubtful_results_carry_a_warning(dqmc, settings, warning):
    assert warning in dqmc.run("out.h5", *settings).stderr
    assert any(warning in text for text in dqmc.analyze("out.h5")["warnings"])


@pytest.mark.cpu_only
def test_progress_is_a_bar_on_a_terminal_and_lines_in_a_log(dqmc):
    log = dqmc.run("log.h5").stderr
    assert "sweep 7/7" in log
    assert "\x1b" not in log

    reader, terminal = pty.openpty()
    words = dqmc.command("run", "small.yaml")
    subprocess.run(words, stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):
        while chunk := os.read(reader, 4096):
            shown += chunk
    assert b"\r[####################] sweep 7/7" in shown
    assert b" left" in shown


@pytest.mark.parametrize("config", CONFIGS, ids=lambda path: path.stem)
def test_every_example_runs(dqmc, config):
    is_walk = "constrained_path" in config.read_text()
    walkers = f"run.walkers={8 if is_walk else 1}"
    dqmc("check", config, "--no-timing", "--point", 0, settings=[walkers])
    settings = ["run={warmup: 20, sweeps: 1}", walkers, "time={dtau: 0.1, ltrot: 2}", "scan="]
    if is_walk:
        settings += ["time={dtau: 0.1, theta: 0.2, window: 0.2}", "model.particles=[7, 7]"]
    if "type: square" in config.read_text() or "hmc" in config.stem:
        settings.append("lattice.size=4")
    dqmc.run("out.h5", *settings, config=config)
    assert dqmc.analyze("out.h5")["observables"]["density"]["mean"] > 0.1


def test_bench_agrees_with_its_baselines(dqmc):
    arguments = "small.yaml", "--format", "json", "--warmup", "1", "--sweeps", "2"
    report = json.loads(dqmc("bench", *arguments, settings=["sampler.type=hmc"]).stdout)
    assert len(report["timings"]) == 11
    for timing in report["timings"]:
        # Forces are solved to 1e-6.
        assert timing["difference"] < (1e-6 if "trajectory" in timing["name"] else 1e-8)
    assert {"CR", "QR", "measurements"} <= report["run"]["phases"].keys()
    report = json.loads(dqmc("bench", "hubbard.yaml", *arguments[1:], "--only", "run").stdout)
    assert {"decisions", "wraps", "inverses"} <= report["run"]["phases"].keys()
    assert 0 < report["run"]["largest_wrap_error"] < 1e-8


def test_bench_times_the_elimination_and_a_checkpoint(dqmc):
    words = "small.yaml", "--only", "elimination,checkpoint", "--format", "json"
    timings = json.loads(dqmc("bench", *words).stdout)["timings"]
    assert [timing["difference"] for timing in timings] == [0] * 4
    assert "ISA-L" in timings[2]["baseline"]
    assert sorted(os.listdir()) == ["hubbard.yaml", "small.yaml"]


@pytest.mark.cpu_only
@pytest.mark.parametrize(
    ("settings", "status", "warning"),
    [
        (["model.U=10", "model.mu=3", "time.beta=8", "run.walkers=8"], 0, "THE SIGN IS ZERO"),
        (["run.walltime=0s"], 75, "nothing has been measured"),
        (["measure.bridge=false", "run.walkers=1", "time.dtau=0.5"], 0, "Trotter error"),
    ],
)
def test_the_file_holds_its_warnings(dqmc, settings, status, warning):
    dqmc.hubbard(*settings, status=status)
    with h5py.File("out.h5") as file:
        stored = file["warnings"][()].decode()
    assert warning in stored
    assert stored.splitlines() == dqmc.analyze("out.h5")["warnings"]
