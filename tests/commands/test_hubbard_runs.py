"""Whole runs of the Hubbard model: references, restarts, stabilization and warnings."""

import json
import os
import pathlib
import re

import h5py
import numpy as np
import pytest
from crystals import CUSTOM
from references import assert_all_agree, run_setting
from stored import assert_same_bits, datasets


@pytest.mark.parametrize(
    ("case", "sweeps", "extra"),
    [
        ("hubbard_prism_doped", 1500, "sampler.global_moves=0"),
        ("hubbard_ring4", 1000, "sampler.global_moves=0"),
        pytest.param(
            "hubbard_ring5_twisted", 1300, "sampler.global_moves=1", marks=pytest.mark.long
        ),
        ("hubbard_ring6_attractive", 400, "sampler.global_moves=2"),
        ("hubbard_ring6_cold", 200, "sampler.global_moves=auto"),
        pytest.param("hubbard_ring6_attractive", 100, "sampler.type=hmc", marks=pytest.mark.long),
        ("report_bond_list", 100, "sampler.global_moves=auto"),
        ("report_frozen_moments", 120, "sampler.global_moves=auto"),
        ("report_two_site_cell", 300, "sampler.global_moves=auto"),
    ],
)
def test_reference_case(dqmc, data, case, sweeps, extra):
    dqmc.run("out.h5", run_setting(dqmc, sweeps, 50), extra, config=data / f"cases/{case}.yaml")
    expected = json.loads((data / f"cases/{case}.json").read_text())["observables"]
    exact = {name: reference["mean"] for name, reference in expected.items()}
    is_noisy = case in ("report_frozen_moments", "hubbard_ring5_twisted") or "hmc" in extra
    shares = (0.045, 0.085) if is_noisy else (0.025, 0.05)
    assert_all_agree(dqmc.analyze("out.h5")["observables"], exact, *shares)
    assert dqmc.serious_warnings("out.h5") == []
    # On two sites a net moment is a rare excitation, which no bridge makes common.
    rare = case == "report_two_site_cell"
    if "hmc" not in extra:
        names = dqmc.heavy_tails("out.h5")
        assert [
            name for name in names if not (rare and re.match("(chi_)?spin_(zz_)?[urq]", name))
        ] == []


@pytest.mark.parametrize(
    "settings",
    [
        [],
        ["measure={time_displaced: true, every: 2}", "sampler.global_moves=0"],
        ["lattice={type: square, size: [9, 8]}", "model.U=4", "model.kinetic=exact"],
        [f"lattice={json.dumps({'type': 'custom', 'size': 2} | CUSTOM)}"],
    ],
    ids=["moves", "displaced", "blocks", "custom"],
)
def test_a_run_stopped_after_every_sweep_equals_a_straight_one(dqmc, settings):
    settings = *settings, "run.warmup=2", "run.sweeps=4"
    dqmc.hubbard(*settings, output="straight.h5")
    for _ in range(5):
        dqmc.hubbard(*settings, "run.walltime=0s", status=75)
    with h5py.File("out.h5") as file:
        pathlib.Path("stored.yaml").write_bytes(file["config"][()])
    dqmc.run("out.h5", config="stored.yaml")
    assert_same_bits("straight.h5", "out.h5")


SIGN_PROBLEM = [
    "lattice={type: triangular, size: 4}",
    "model={type: hubbard, U: 8, mu: 1}",
    "time={beta: 8, dtau: 0.125}",
    "run={walkers: 32, warmup: 10, sweeps: 4}",
    "sampler.global_moves=0",
]


def test_a_sign_of_zero_is_a_warning_and_negative_weights_survive_a_checkpoint(dqmc):
    result = dqmc.hubbard(*SIGN_PROBLEM, output="straight.h5")
    assert "SIGN IS ZERO" in result.stderr
    assert "SIGN IS ZERO" in dqmc.analyze("straight.h5")["warnings"][0]
    for sweeps in (1, 4):
        dqmc.hubbard(*SIGN_PROBLEM, f"run.sweeps={sweeps}")
    assert (datasets("out.h5")["observables/sign/bins"] < 0).sum() > 20
    for name, values in datasets("straight.h5").items():
        np.testing.assert_array_equal(datasets("out.h5")[name], values, err_msg=name)


def test_the_interval_is_tuned_to_the_coupling(dqmc):
    intervals = []
    for u in (1, 14):
        model = f"model={{type: hubbard, U: {u}}}"
        dqmc.hubbard("lattice={type: square, size: 4}", model, "time.beta=5", "run.warmup=20")
        stored = datasets("out.h5")
        intervals.append(stored["diagnostics/stabilization_interval"])
        assert 0 < stored["diagnostics/mean_wrap_error"] < stored["diagnostics/largest_wrap_error"]
        assert stored["diagnostics/largest_wrap_error"] < 1e-5
        assert stored["diagnostics/jacobi_fallbacks"] == 0
        os.remove("out.h5")
    assert intervals[0] == 10
    assert 2 < intervals[1] < 8


def test_auto_falls_back_to_jacobi_walker_by_walker(dqmc):
    """The interval is too long for QR in some fields, and only in some."""
    problem = [
        "lattice={type: square, size: 4}",
        "model={type: hubbard, U: 8}",
        "time={beta: 9.6, dtau: 0.1}",
        "stabilization.interval=16",
        "measure.bridge=false",
        "run={walkers: 32, warmup: 0, sweeps: 1}",
    ]
    runs = {}
    for method in ("auto", "qr", "jacobi_svd"):
        dqmc.hubbard(*problem, f"stabilization.method={method}", output=f"{method}.h5")
        runs[method] = datasets(f"{method}.h5")
    auto, qr, jacobi = (run["observables/green_r/bins"] for run in runs.values())
    took_qr, took_jacobi = ((auto == other).all((1, 2)) for other in (qr, jacobi))
    assert (took_qr != took_jacobi).all()
    assert 0 < took_jacobi.sum() == runs["auto"]["diagnostics/jacobi_fallbacks"] < 32

    dqmc.hubbard(*problem, "run.sweeps=3", output="auto.h5")
    dqmc.hubbard(*problem, "run.sweeps=3", output="straight.h5")
    assert_same_bits("straight.h5", "auto.h5")


def test_a_large_wrap_error_is_a_warning(dqmc):
    message = dqmc.hubbard("time.beta=8", "stabilization.interval=32").stderr
    assert "wrap error reached" in message
    assert "stabilization.interval below 32" in message


def test_global_moves_turn_the_moments_that_single_flips_cannot(dqmc):
    """At t = 0 the two signs of a site's moment have equal weight."""
    atoms = "lattice={type: chain, size: 4}", "model={type: hubbard, t: 0, U: 8}", "time.beta=10"
    moments = {}
    for moves in ("0", "auto"):
        for sweeps in (0, 20):
            run = f"run={{walkers: 32, warmup: 10, sweeps: {sweeps}}}"
            dqmc.hubbard(*atoms, run, f"sampler.global_moves={moves}", output=f"{moves}.h5")
            moments[moves, sweeps] = np.sign(datasets(f"{moves}.h5")["state/field"].sum(1))
    assert (moments["0", 0] != moments["0", 20]).mean() < 0.05
    assert 0.3 < (moments["auto", 0] != moments["auto", 20]).mean() < 0.7


def test_start_from_takes_the_fields_of_an_earlier_run(dqmc):
    dqmc.hubbard(output="earlier.h5")
    settings = "run={walkers: 4, warmup: 0, sweeps: 0, start_from: earlier.h5}", "model.U=2"
    dqmc.hubbard(*settings)
    fields = datasets("earlier.h5")["state/field"]
    np.testing.assert_array_equal(datasets("out.h5")["state/field"], fields[[0, 1, 2, 0]])
    assert "model.type" in dqmc.run("gauge.h5", settings[0], status=2).stderr


@pytest.mark.gpu_only
@pytest.mark.parametrize(("first", "second"), [("gpu", "cpu"), ("cpu", "gpu")])
def test_a_checkpoint_resumes_on_the_other_device(dqmc, first, second):
    dqmc.hubbard("stabilization.interval=4", output="straight.h5", device=first)
    dqmc.hubbard("stabilization.interval=4", "run.sweeps=2", device=first)
    dqmc.hubbard("stabilization.interval=4", device=second)
    straight, moved = datasets("straight.h5"), datasets("out.h5")
    for name in ("state/field", "observables/spin_af/bins", "observables/green_r/bins"):
        np.testing.assert_allclose(moved[name], straight[name], 0, 1e-9)
