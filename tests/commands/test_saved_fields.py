"""Fields that a run keeps, what `dqmc measure` makes of them, and the number of bins."""

import os
import pathlib
import shutil

import h5py
import numpy as np
import pytest
from stored import datasets, wait_for_sweep

OWN = "operators={m: {spin: z}, n: [{}]}", "measure.correlators=[[m, n]]"
IN_TAU = "measure.time_displaced=true"
KEPT = "run.save_fields=2", "run.sweeps=8"
CHAINS = {
    "local": ("hubbard.yaml",),
    "tuned": ("hubbard.yaml", "model={type: hubbard, U: -3, density: 0.8}", "run.warmup=20"),
    "gauge": ("small.yaml",),
    "stochastic": ("small.yaml", "measure.estimator=stochastic"),
}


def measure(dqmc, *settings, config="hubbard.yaml", source="kept.h5", to="later.h5", **options):
    return dqmc("measure", config, "--from", source, "-o", to, settings=settings, **options)


def saved(path):
    """By the sweeps done."""
    fields = {}
    for name in pathlib.Path(f"{path}.dqmc-fields").glob("*.h5"):
        with h5py.File(name) as file:
            fields |= zip(file["sweeps"][()].tolist(), file["fields"][()].tolist(), strict=True)
    return fields


@pytest.mark.parametrize("chain", CHAINS)
def test_measuring_later_gives_what_measuring_at_once_does(dqmc, chain):
    config, *settings = CHAINS[chain]
    settings.append("stabilization.interval=3")
    dqmc.run("kept.h5", *settings, *KEPT, IN_TAU, "measure.every=2", config=config)
    dqmc.run("at_once.h5", *settings, *KEPT, *OWN, IN_TAU, "measure.every=2", config=config)
    measure(dqmc, *settings, *OWN, IN_TAU, config=config)
    at_once, later = dqmc.means("at_once.h5"), dqmc.means("later.h5")
    assert {"m_n_r_tau", "n_mean", "spin_af"} < later.keys() < at_once.keys()
    for name, values in later.items():
        np.testing.assert_allclose(values, at_once[name], 1e-8, 1e-8, err_msg=name)
    assert saved("kept.h5")[max(saved("kept.h5"))] == datasets("kept.h5")["state/field"].tolist()


def test_a_killed_run_keeps_the_fields_of_a_straight_one(dqmc):
    settings = "run.save_fields=3", "run.sweeps=60"
    dqmc.hubbard(*settings, output="straight.h5")
    for sweep in (10, 30):
        process = dqmc.start("kept.h5", *settings, "run.checkpoint_every=0s", config="hubbard.yaml")
        wait_for_sweep(process, "kept.h5", sweep)
        process.kill()
        process.wait()
    dqmc.hubbard(*settings, output="kept.h5")
    assert sorted(saved("kept.h5")) == list(range(7, 65, 3))
    assert saved("kept.h5") == saved("straight.h5")


def test_a_measurement_goes_on_when_its_run_does_and_on_any_ranks(dqmc):
    dqmc.hubbard(*KEPT, output="kept.h5")
    measure(dqmc, *OWN)
    dqmc.hubbard(*KEPT, "run.sweeps=13", output="kept.h5", ranks=2)
    measure(dqmc, *OWN, ranks=2)
    measure(dqmc, *OWN, to="straight.h5")
    assert dqmc.analyze("later.h5")["samples"] == 3 * 6
    straight = dqmc.means("straight.h5")
    for name, values in dqmc.means("later.h5").items():
        np.testing.assert_allclose(values, straight[name], 1e-9, 1e-9, err_msg=name)


def test_each_point_of_a_scan_is_measured(dqmc):
    scan = "scan={model.U: [1, 2]}"
    dqmc.hubbard(scan, *KEPT, output="kept")
    measure(dqmc, scan, *OWN, source="kept", to="later")
    points = dqmc.analyze("later")["points"]
    assert [point["parameters"] for point in points] == [{"model.U": 1}, {"model.U": 2}]
    assert all("m_n_q" in point["observables"] for point in points)


@pytest.mark.cpu_only
def test_what_cannot_be_measured_is_refused(dqmc):
    dqmc.hubbard(output="plain.h5")
    assert "kept no fields" in measure(dqmc, source="plain.h5", status=2).stderr
    dqmc.hubbard(*KEPT, output="kept.h5")
    before = pathlib.Path("kept.h5").read_bytes()
    assert "model.U (6, now 5)" in measure(dqmc, "model.U=5", status=2).stderr
    measure(dqmc, to="kept.h5", status=2)
    assert pathlib.Path("kept.h5").read_bytes() == before

    shutil.move("kept.h5.dqmc-fields", "new.h5.dqmc-fields")
    assert "lacks the field after sweep 6" in measure(dqmc, status=2).stderr
    assert "new.h5.dqmc-fields" in dqmc.hubbard(*KEPT, output="new.h5", status=2).stderr
    assert not os.path.exists("later.h5")


@pytest.mark.parametrize(("walkers", "bins"), [(1, 10), (3, 500), (40, 40)])
def test_the_number_of_bins_changes_no_mean(dqmc, walkers, bins):
    small = "lattice.size=[2, 1]", "time.beta=0.5", f"run.sweeps={2200 // walkers}"
    dqmc.hubbard(*small, f"run.walkers={walkers}", output="usual.h5")
    dqmc.hubbard(*small, f"run.walkers={walkers}", f"run.bins={bins}")
    assert bins <= len(datasets("out.h5")["bins/samples"]) <= 2 * (bins + walkers)
    assert dqmc.means("out.h5")["energy"] == pytest.approx(dqmc.means("usual.h5")["energy"])


@pytest.mark.cpu_only
def test_measure_says_what_saved_fields_cannot_give(dqmc):
    settings = "lattice={type: chain, size: 4}", "measure={regions: {a: [1]}, thermodynamics: true}"
    dqmc.hubbard(*settings, *KEPT, output="kept.h5")
    said = measure(dqmc, *settings).stderr
    assert "warning: later.h5: leaves out measure.regions, measure.thermodynamics" in said


def test_weights_and_signs_give_the_mean_of_a_function_of_the_fields(dqmc):
    """They give back the run's own sign, which the plain mean of the fields' signs does not."""
    run = "run={walkers: 4, warmup: 10, sweeps: 12, save_fields: 1}"
    dqmc.hubbard(run, "time.beta=5", "measure.time_displaced=true")
    (name,) = pathlib.Path("out.h5.dqmc-fields").glob("*.h5")
    with h5py.File(name) as file:
        weights, signs = file["weights"][()], file["signs"][()]
    assert weights.shape == signs.shape == (12, 4)
    np.testing.assert_allclose(abs(signs), 1)
    sign = dqmc.means("out.h5")["sign"]
    assert np.average(signs.real, weights=weights) == pytest.approx(sign, 1e-8)
    assert signs.real.mean() != pytest.approx(sign, 1e-4)


def test_an_operator_may_be_called_null(dqmc):
    named = 'operators={"null": [{spin: z}], "true": [{}]}', 'measure.operators=["null", "true"]'
    dqmc.hubbard(*named, "run.sweeps=3")
    dqmc.hubbard(*named)
    means = dqmc.means("out.h5")
    assert means["true_mean"] == pytest.approx(means["density_site"][::2].mean())
    assert "null_r" in means
