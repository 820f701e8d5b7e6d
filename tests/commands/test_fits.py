"""Gaps, crossings and collapses, against answers that are known."""

import json
import os
import zlib

import h5py
import numpy as np
import pytest
import xarray as xr
from diagonalization import Ring
from synthetic_scans import NU, POINT, decay, scan, tempered_scan

from dqmc import BadInput, Doubt, collapse, crossing, extrapolate
from dqmc.curves import curves_of
from dqmc.gaps import fit_gap
from dqmc.resampling import deviations

pytestmark = [pytest.mark.cpu_only, pytest.mark.filterwarnings("ignore::dqmc.Doubt")]
LONG = pytest.mark.long


def store_estimate(path, name, mean, error):
    with h5py.File(path, "r+") as file:
        for part, value in (("mean", mean), ("error", error)):
            stored = file["observables"][name][part]
            stored[()] = value
            stored.attrs.modify("crc32", zlib.crc32(np.float64(value).tobytes()))


@pytest.mark.parametrize(
    ("name", "sweeps"),
    [("green_k_tau", 150), pytest.param("spin_zz_q_tau", 1500, marks=LONG)],
)
def test_the_gap_of_a_ring_is_that_of_diagonalization(dqmc, command, name, sweeps):
    dqmc.hubbard(
        "lattice={type: chain, size: 6}",
        "model={type: hubbard, U: 4, kinetic: exact}",
        "time={theta: 2.5, window: 4, dtau: 0.05}",
        "measure={time_displaced: true, groups: [green, spin]}",
        f"run={{walkers: 32, warmup: 20, sweeps: {sweeps}}}",
    )
    ring = Ring(6, 4)
    at, (energies, _) = {
        "spin_zz_q_tau": ("X", ring.poles(ring.spins, np.pi)),
        "green_k_tau": ("1/3", ring.poles(ring.creators, 2 * np.pi / 3, added=1)),
    }[name]
    printed, axes = command("gap", "out.h5", name, "--at", at, "--format", "json")
    (found,) = json.loads(printed.out)
    assert abs(found["gap"] - energies[0]) < 3 * found["error"] < 3 * 0.15
    tau, fit = axes[0].lines[-1].get_data()
    expected = found["weight"] * np.exp(-found["gap"] * tau)
    np.testing.assert_allclose(fit[np.isfinite(fit)], expected[np.isfinite(fit)], 1e-4)


def test_free_gaps_at_a_temperature(dqmc, package, command):
    dqmc.hubbard(
        "lattice={type: chain, size: 6}",
        "model={type: hubbard, U: 0, mu: 0.3, kinetic: exact}",
        "time={beta: 24, dtau: 0.25}",
        "measure={time_displaced: true, groups: [green, spin]}",
        "run={walkers: 1, warmup: 0, sweeps: 2}",
    )
    run = package.open("out.h5")
    assert package.gap(run, "green_k_tau", "X").gap == pytest.approx(1.7, abs=1e-5)
    assert package.gap(run, "green_k_tau", "G", removal=True).gap == pytest.approx(2.3, abs=1e-5)
    local = package.gap(run, "green_local_tau", window=(8, 12))
    assert [local.gap, local.weight] == pytest.approx([0.7, 1 / 3], abs=0.003)
    with pytest.warns(Doubt, match="does not fit"):
        package.gap(run, "green_local_tau", window=(0, 6))
    for words, cause in (
        ("green_k_tau", "needs a momentum"),
        ("green_k_tau --at G", "does not decay"),
        ("spin_q_tau --at G", "does not decay"),
        ("green_local_tau --window 3 3.1", "does not decay"),
        ("energy", "no function of tau"),
    ):
        assert cause in command("gap", "out.h5", *words.split(), status=2)[0].err
    assert os.path.exists("out_spin_q_tau_gap.png") and not os.path.exists("out_energy_gap.png")


def test_a_gap_names_its_orbitals(dqmc, command):
    dqmc.hubbard(
        "lattice={type: custom, size: [2], vectors: [[1]],"
        " hoppings: [{from: c, to: c, offset: [1]}],"
        " orbitals: [{name: c, position: [0], energy: 4}, {name: f, position: [0.5], energy: 1}]}",
        "model={type: hubbard, U: 0, kinetic: exact}",
        "time={beta: 24, dtau: 0.25}",
        "measure={time_displaced: true, groups: [green]}",
        "run={walkers: 1, warmup: 0, sweeps: 2}",
    )
    words = "gap", "out.h5", "green_k_tau", "--at", "X", "--format", "json"
    for options, label, gap in (
        ((), "sum of orbitals c, f", 1),
        (("--orbital", "f"), "orbital f", 1),
        (("--orbital", 0), "orbital c", 6),
    ):
        printed, axes = command(*words, *options, "--window", *((3, 8) if gap == 1 else (0, 2)))
        (row,) = json.loads(printed.out)
        assert row["observable"] == axes[0].get_ylabel() == f"green_k_tau at (1) pi, {label}"
        assert row["gap"] == pytest.approx(gap, abs=1e-4)
    assert "are c, f, or 0 to 1, not d" in command(*words, "--orbital", "d", status=2)[0].err


def test_curves_that_do_not_cross_once_give_no_number():
    mean, error = scan(0)
    beyond = {"model.U": slice(3.9, None)}
    for fit in (crossing, collapse):
        with pytest.raises(BadInput, match="do not cross"):
            fit(mean.sel(beyond), error.sel(beyond))
        with pytest.raises(BadInput, match="no error bar"):
            fit(mean, 0 * error)
        with pytest.raises(BadInput, match="sizes"):
            fit(mean[:1], error[:1])
    together = 0.5 + error * np.random.default_rng(1).normal(size=error.shape)
    with pytest.raises(BadInput, match="do not cross"):
        crossing(together, error)
    with pytest.raises(BadInput, match="more than once"):
        crossing(0.1 * np.sin(12 * mean["model.U"]) * mean["lattice.size"] + 0 * mean, error)


def test_fits_of_the_wrong_form_warn():
    with pytest.warns(Doubt, match="not linear in 1/L"):
        crossing(*scan(0, 1e-4, drift=3), power=3)
    mean, error = scan(0, 1e-4, sizes=(6, 9, 12, 15, 18))
    mean[2] += 0.005  # one size is out of line, as if its shell were open
    with pytest.warns(Doubt, match="follow no power"):
        crossing(mean, error)
    with pytest.warns(Doubt, match="collapse is poor"):
        collapse(mean, error)


def test_too_few_sizes_give_no_number():
    mean, error = scan(0)
    assert crossing(mean[:2], error[:2]).limit is None
    with pytest.raises(BadInput, match="needs 3 sizes"):
        collapse(mean[:2], error[:2])
    with pytest.raises(BadInput, match="needs 4 sizes.*or give kappa"):
        collapse(mean[:3], error[:3], kappa=None)


def test_small_sizes_that_cross_beyond_the_scan_are_left_out():
    with pytest.warns(Doubt, match="sizes below 9 are left out"):
        found = crossing(*scan(0, 2e-4, sizes=(4, 6, 9, 12, 18), offset=0.15, omega=2))
    assert [each.sizes for each in found.crossings] == [(9, 12), (12, 18)]
    assert abs(found.limit - POINT) < 3 * found.error < 0.6


def test_sizes_may_have_different_couplings():
    mean, error = scan(0, 2e-4, sizes=(9, 12), count=21)
    mean[0, ::2], mean[1, 1::2] = np.nan, np.nan
    (found,) = crossing(mean, error).crossings
    assert abs(found.x - POINT) < 3 * found.error < 0.006


def test_a_flat_plateau_is_fitted_however_slow_its_decay():
    for seed in range(10):
        found = fit_gap(decay(seed, [0.07, 2], [0.7, 0.3], 0.002))
        assert abs(found.gap - 0.07) < 3 * found.error < 0.04
        assert abs(found.weight - 0.7) < 3 * found.weight_error < 0.15


def test_a_continuum_that_reaches_down_to_zero_shows_no_gap():
    energies, refused = np.linspace(0.001, 3, 1500), 0
    for seed in range(10):
        try:
            found = fit_gap(decay(seed, energies, np.full(1500, 1 / 3000), 0.001))
            assert found.gap < 3 * found.error
        except BadInput:
            refused += 1
    assert refused >= 5


def test_the_commands_on_a_scan(dqmc, command):
    """The scan is real, but its stored means are replaced by some of a known critical point."""
    means, errors = scan(0, sizes=(4, 6, 8), count=6)
    couplings = means["model.U"].values.round(1).tolist()
    dqmc.hubbard(
        "lattice={type: chain}",
        "time={beta: 0.2, dtau: 0.1}",
        "model.t2=0",
        f"scan={{lattice.size: [4, 6, 8], model.U: {couplings}, model.mu: [0, 1]}}",
        output="scan",
    )
    for (row, column), mean in np.ndenumerate(means):
        path = f"scan/size={4 + 2 * row}_U={couplings[column]:g}_mu=0.h5"
        store_estimate(path, "ratio_spin_af", mean, errors.values[row, column])

    def ask(name, *options, status=0):
        words = name, "scan", "ratio_spin_af", "--against", "model.U", "--format", "json", *options
        printed, axes = command(*words, status=status)
        return (json.loads(printed.out), axes) if status == 0 else printed.err

    assert "scan: ratio_spin_af: also varies with model.mu" in ask("crossing", status=2)
    where = "--where", "model.mu=0"
    rows, axes = ask("crossing", *where)
    assert [row["sizes"] for row in rows] == ["4 and 6", "6 and 8", "limit"]
    for row in rows:
        assert abs(row["crossing"] - POINT) < 3 * row["error"] < 1
    assert axes[1].containers[1].lines[0].get_xydata().tolist() == [[0, rows[2]["crossing"]]]
    assert len(ask("crossing", *where, "--sizes", 4, 8)[0]) == 1
    assert "do not cross" in ask("crossing", *where, "--within", 3.9, 5, "-o", "no.png", status=2)
    assert os.path.getsize("no.png") > 1000
    (row,), _ = ask("crossing", *where, "--line", 0.5 / POINT, "--sizes", 8)
    assert abs(row["crossing"] - POINT) < 3 * row["error"] < 0.1
    (row,), axes = ask("collapse", *where)
    assert abs(row["point"] - POINT) < 3 * row["point_error"] < 0.5
    assert abs(row["nu"] - NU) < 3 * row["nu_error"] < 1
    arguments = axes[1].containers[2].lines[0].get_xdata()
    np.testing.assert_allclose(
        arguments, (np.array(couplings) - row["point"]) * 8 ** (1 / row["nu"])
    )
    assert (
        "no scan's folder"
        in command("collapse", "scan/size=4_U=4_mu=0.h5", "sign", status=2)[0].err
    )


def test_the_line_of_a_stiffness_counts_the_sites_in_a_unit_area(dqmc, command):
    """The honeycomb lattice has two sites in a cell of area √3/2."""
    dqmc.hubbard(
        "lattice={type: honeycomb, size: [2, 2]}",
        "model={type: hubbard, U: 0}",
        "measure={time_displaced: true, groups: [current]}",
        "run={walkers: 1, warmup: 0, sweeps: 2}",
        "scan={time.beta: [2, 4, 5, 8]}",
        output="scan",
    )
    slope, words = 2 / np.pi * np.sqrt(3) / 4, ("scan", "superfluid_stiffness")
    (axes,) = command("plot", *words, "--against", "T")[1]
    assert "2.309 sites" in axes.lines[-1].get_label()
    ends = axes.transData.inverted().transform(
        axes.lines[-1].get_transform().transform([[0, 0], [1, 1]])
    )
    np.testing.assert_allclose(ends[:, 1], slope * ends[:, 0], atol=1e-9)

    def store(level):
        for beta in (2, 4, 5, 8):
            store_estimate(f"scan/beta={beta}.h5", "superfluid_stiffness", level, 0.001)

    store(0.06)
    (row,) = json.loads(command("crossing", *words, "--line", "jump", "--format", "json")[0].out)
    assert row["crossing"] == pytest.approx(0.06 / slope)
    store(1)
    refusal = command("crossing", *words, "--line", "jump", "-o", "no.png", status=2)[0].err
    assert "the line and the curve do not cross" in refusal and os.path.getsize("no.png") > 1000


def test_fits_see_the_correlations_of_tempered_points(dqmc, package):
    """Couplings so close swap nearly every field, and slow fields visit them all."""
    dqmc.hubbard(
        "lattice={type: chain, size: 4}",
        "model={type: hubbard, U: 8, t: 0.3}",
        "sampler.global_moves=0",
        "run={walkers: 32, warmup: 10, sweeps: 20}",
        "measure={groups: [spin]}",
        "tempering={model.U: [8, 8.01, 8.02, 8.03]}",
        output="scan",
    )
    run = package.open("scan")
    blocks = [deviations([point.pools("spin_af")["spin_af"][0].blocks]) for point in run.points]
    covariance = np.array(blocks) @ np.transpose(blocks)
    assert np.diag(covariance, 1).min() > 0.2 * covariance.max()
    doubled = run.mean["spin_af"] * 2, run.error["spin_af"] * 2
    for both in (doubled, run.jackknife(lambda o: 2 * o["spin_af"])):
        (curve,) = curves_of(*(array[1:] for array in both), None, None).by_size
        np.testing.assert_allclose(curve.noise @ curve.noise.T, 4 * covariance[1:, 1:], 0.01)
    at_pi = [array["spin_q"].isel(qx=2) for array in (run.mean, run.error)]
    (curve,) = curves_of(*at_pi, None, None).by_size
    np.testing.assert_allclose(curve.noise @ curve.noise.T, covariance, 0.01)


def test_a_fraction_skips_a_share(dqmc, package):
    dqmc.hubbard("run.sweeps=20")
    energies = [
        float(package.open("out.h5", skip=skip).mean["energy"]) for skip in (0.25, "25%", 1)
    ]
    assert (
        energies[0] == energies[1] == dqmc.means("out.h5", "--skip", "25%")["energy"] != energies[2]
    )


def test_the_limit_in_one_over_the_size_covers():
    sizes = xr.DataArray([4, 6, 8, 12], {"lattice.size": [4, 6, 8, 12]})
    error = (0.01 / sizes).expand_dims(seed=np.arange(400))
    exact = 0.3 + 0.8 / sizes - 0.5 / sizes**2
    mean = exact + error * np.random.default_rng(1).normal(size=error.shape)
    found = extrapolate(mean, error, degree=2)
    assert 0.68 < np.mean(abs(found.mean - 0.3) < found.error) < 0.82
    assert found.chi_squared.mean() == pytest.approx(1, abs=0.2)
    np.testing.assert_allclose(found.coefficients.mean("seed"), [0.3, 0.8, -0.5], 0.1)
    with pytest.warns(Doubt, match="is no polynomial of degree 1 in lattice.size\\^-1"):
        extrapolate(exact, error[0] / 10)
    with pytest.raises(BadInput, match="needs 5 values of lattice.size"):
        extrapolate(mean, error, degree=4)


def test_a_limit_in_dtau_feeds_a_crossing():
    """The steps shift the curves of different sizes differently."""
    mean, error = scan(0, 1e-4)
    dtau = xr.DataArray([0.05, 0.1, 0.2], {"time.dtau": [0.05, 0.1, 0.2]})
    shifted = mean + 0.02 * mean["lattice.size"] * dtau**2
    limit = extrapolate(shifted, error.broadcast_like(shifted), "time.dtau")
    assert limit.mean.dims == mean.dims
    found, true = (
        crossing(*own).crossings[0].x for own in ((limit.mean, limit.error), (mean, error))
    )
    assert found == pytest.approx(true, abs=1e-3)
    assert abs(crossing(shifted[..., 2], error).crossings[0].x - true) > 5e-3


def test_a_limit_keeps_the_correlations_of_tempered_points():
    """The line through dτ = 0.1 and 0.2 has the weights 4/3 and −1/3 at 0."""
    ladders = [tempered_scan(seed) for seed in (1, 2)]
    dtau = xr.DataArray([0.1, 0.2], dims="time.dtau", name="time.dtau")
    limit = extrapolate(
        *(xr.concat(own, dtau, coords="all") for own in zip(*ladders, strict=True)), "time.dtau"
    )
    found, fine, coarse = (
        curves_of(*own, None, None).by_size[0].noise
        for own in ((limit.mean, limit.error), *ladders)
    )
    np.testing.assert_allclose(
        found @ found.T, (16 * fine @ fine.T + coarse @ coarse.T) / 9, 0.01, 1e-8
    )


def test_the_gaps_of_a_scan_and_their_limit(dqmc, package, command):
    """The twist moves X off the top of the band, by less on a larger ring."""
    dqmc.hubbard(
        "lattice={type: chain, boundary: 0.5}",
        "model={type: hubbard, U: 0, mu: 0.3, kinetic: exact}",
        "time={beta: 16, dtau: 0.25}",
        "measure={time_displaced: true, groups: [green]}",
        "run={walkers: 1, warmup: 0, sweeps: 2}",
        "scan={lattice.size: [4, 5, 6, 8]}",
    )
    with pytest.warns(Doubt, match="size=5.h5: .* no momentum at X; this point is left out"):
        found = package.gap(package.open("out"), "green_k_tau", "X")
    sizes = np.array([4, np.nan, 6, 8])
    np.testing.assert_allclose(found.gap, 2 * np.cos(0.5 / sizes) - 0.3, 0, 1e-5)
    assert extrapolate(found.gap, found.error, power=-2).mean == pytest.approx(1.7, abs=3e-5)
    printed, axes = command("gap", "out", "green_k_tau", "--at", "X", "--format", "json")
    assert [row["lattice.size"] for row in json.loads(printed.out)] == [4, 6, 8]
    np.testing.assert_allclose(
        axes[0].lines[0].get_xydata()[:, 1], found.gap.dropna("lattice.size")
    )

    printed, axes = command("extrapolate", "out", "density", "--within", 5, 8, "--format", "json")
    density = package.open("out").mean["density"][1:]
    line = np.polyfit(1 / density["lattice.size"], density, 1)
    assert json.loads(printed.out)[0]["limit"] == pytest.approx(line[1])
    assert axes[0].get_xlabel() == "1 / lattice.size"
