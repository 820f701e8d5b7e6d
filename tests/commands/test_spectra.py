"""Analytic continuation, against spectra that are known."""

import csv
import json
import subprocess

import numpy as np
import pytest
from diagonalization import Ring
from synthetic_spectra import (
    KINDS,
    correlated_noise,
    distance,
    fermion_green,
    measured,
    peaks,
    random_case,
)

from dqmc import BadInput, Doubt, maxent, spectrum
from dqmc.covariance import covariance_of

pytestmark = pytest.mark.cpu_only
EVEN = np.linspace(-8, 8, 321)
GRIDS = {
    "even": EVEN,
    "wide": np.linspace(-30, 30, 601),
    "stretched": np.sinh(np.linspace(-3, 3, 301)),
}
FREE = "time={beta: 10, dtau: 0.1}", "run={walkers: 1, warmup: 0, sweeps: 2}"
SHORT = "lattice={type: chain, size: 4}", "measure.time_displaced=true", "model.t2=0"
CLUSTER = {
    "lattice": {"type": "chain", "size": 6},
    "model": {"type": "hubbard", "U": 4},
    "time": {"theta": 2, "window": 3, "dtau": 0.125},
    "measure": {"time_displaced": True, "groups": ["green", "spin"]},
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize("cases", [12, pytest.param(200, marks=pytest.mark.long)])
def test_two_and_three_peaks(grid, cases):
    omega, misses = GRIDS[grid], []
    for seed in range(cases):
        tau, green, covariance, beta, true = random_case(seed)
        misses.append(distance(omega, spectrum(tau, green, covariance, beta, omega), true(omega)))
    print(f"{grid}: median {np.median(misses):.3f}, largest {max(misses):.3f}")
    assert max(misses) < 0.25


@pytest.mark.parametrize("share", [0.3, 1.05])
def test_a_covariance_of_few_bins_is_regularized(share):
    for seed in range(4):
        tau, _, _, beta, true = random_case(seed)
        count = round(share * len(tau))
        noise = correlated_noise(tau, np.random.default_rng(seed), 1e-4 * count**0.5, 1, (count,))[
            1
        ]
        bins = fermion_green(tau, beta, true) + noise
        with pytest.warns(Doubt, match="regularized"):
            found = spectrum(tau, bins.mean(0), np.cov(bins.T) / count, beta, EVEN)
        assert distance(EVEN, found, true(EVEN)) < 0.25


@pytest.mark.filterwarnings("error")
def test_the_sum_rule_may_make_the_covariance_singular():
    tau, true = np.linspace(0, 10, 101), random_case(1)[-1]
    covariance, noise = correlated_noise(tau[:-1], np.random.default_rng(1))
    both_ends = np.vstack([np.eye(100), -np.eye(100)[0]])
    green = fermion_green(tau, 10, true) + both_ends @ noise
    found = spectrum(tau, green, both_ends @ covariance @ both_ends.T, 10, EVEN)
    assert distance(EVEN, found, true(EVEN)) < 0.25


def test_a_narrow_grid_shows_its_part_of_the_spectrum():
    tau, green, covariance, beta, true = random_case(3)
    omega = np.linspace(-1, 2.5, 71)
    with pytest.warns(Doubt, match="lies outside"):
        assert distance(omega, spectrum(tau, green, covariance, beta, omega), true(omega)) < 0.1


@pytest.mark.filterwarnings("error")
def test_few_bins_suffice_for_many_times():
    for seed in range(3):
        tau, true = np.linspace(0, 32, 321), random_case(seed)[-1]
        green, covariance = measured(tau, fermion_green(tau, 32, true), 1e-4, seed, 64)
        found = maxent(tau, green, covariance, 32, EVEN, bins=64, resamples=0)
        assert distance(EVEN, found["spectrum"].values, true(EVEN)) < 0.2
        assert found["chi_squared"] < 2


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("kernel", "beta", "last"),
    [("boson", 10, 10), ("boson", 10, 5), ("boson", 2, 1), ("ground_state", None, 8)],
)
def test_the_other_kernels(kernel, beta, last):
    def true(omega):
        emitted = np.exp(beta * np.minimum(omega, 0)) if beta else omega >= 0
        widths = [0.25, 0.7] if last > 1 else [0.8, 1.2]
        return 3 * peaks(np.abs(omega), [0.8, 3], widths, [1, 1]) * emitted

    tau, fine = np.linspace(0, last, 81), np.linspace(-10, 10, 4001)
    covariance, noise = correlated_noise(tau, np.random.default_rng(1))
    green = np.exp(-np.outer(tau, fine)) @ true(fine) * 0.005 + noise
    found = spectrum(tau, green, covariance, beta, EVEN, kernel=kernel)
    assert distance(EVEN, found, true(EVEN)) < 3 * 0.25
    assert found.sum() == pytest.approx(true(EVEN).sum(), rel=0.02)


@pytest.mark.parametrize(
    ("kernel", "kept", "cause"),
    [
        ("fermion", np.r_[:51], "only the range 0 to 5, .* from 0 to beta = 10"),
        ("fermion", np.r_[:95], "only the range 0 to 9.4"),
        ("fermion", np.r_[50:101], "only the range 5 to 10"),
        ("fermion", np.r_[:51, 100], "leaves out the range 5 to 10"),
        ("boson", np.r_[5:101], "only the range 0.5 to 10"),
        ("ground_state", np.r_[5:101], "only the range 0.5 to 10"),
        ("ground_state", np.r_[0, 40:101], "leaves out the range 0 to 4"),
    ],
)
def test_times_that_miss_a_part_of_the_spectrum_are_refused(kernel, kept, cause):
    tau = 0.1 * kept
    with pytest.raises(BadInput, match=cause):
        spectrum(tau, np.exp(-tau), 1e-8 * np.eye(len(tau)), 10, EVEN, kernel=kernel)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kept", [np.r_[1:100], np.r_[:26, 75:101]])
def test_times_may_leave_out_the_ends_or_the_middle(kept):
    tau, true = 0.1 * kept, random_case(2)[-1]
    covariance, noise = correlated_noise(tau, np.random.default_rng(1))
    found = spectrum(tau, fermion_green(tau, 10, true) + noise, covariance, 10, EVEN)
    assert distance(EVEN, found, true(EVEN)) < 0.15


@pytest.mark.filterwarnings("error")
def test_a_symmetric_half_may_be_mirrored():
    def true(omega):
        return peaks(omega, [-1.5, 1.5], [0.5, 0.5], [1, 1])

    tau, mirrored = np.linspace(0, 10, 101), np.r_[:51, 49:-1:-1]
    covariance, noise = correlated_noise(tau[:51], np.random.default_rng(1))
    half = fermion_green(tau[:51], 10, true) + noise
    found = spectrum(tau, half[mirrored], covariance[np.ix_(mirrored, mirrored)], 10, EVEN)
    assert distance(EVEN, found, true(EVEN)) < 0.15


@pytest.mark.parametrize("kind", KINDS)
def test_noise_is_refused(kind):
    kernel, tau, beta, green, error = KINDS[kind]()
    for seed in range(5):
        with pytest.raises(BadInput, match="zero within its errors"):
            spectrum(tau, *measured(tau, 0 * green, error, seed), beta, EVEN, kernel=kernel)


def test_rounding_stays_rounding_in_a_covariance():
    bins = 1e-16 * np.random.default_rng(1).normal(size=(20, 6)) * [1, 0, 1, 0, 0, 1]
    blocks = 1e-16 * np.random.default_rng(2).normal(size=(5, 6))
    assert np.abs(covariance_of(blocks, bins)).max() < 1e-29


def misses_at_the_peak(results):
    """How far each result lies from their mean, in half-widths of its own band."""
    found, low, high = (
        np.array([result[name].squeeze() for result in results])
        for name in ("spectrum", "low", "high")
    )
    peak = found.mean(0).argmax()
    return np.abs(found - found.mean(0))[:, peak] / ((high - low)[:, peak] / 2)


def assert_bands_cover(name, results):
    misses = misses_at_the_peak(results)
    once, twice = np.mean(misses < 1), np.mean(misses < 2)
    print(f"{name}: one band covers {once:.1%}, and two {twice:.1%}")
    assert 0.6 <= once <= 0.8
    assert twice >= 0.9


def repeated_measurements(kind, seeds, **options):
    kernel, tau, beta, green, error = KINDS[kind]()
    omega = np.linspace(-6 if beta else 0, 10, 161)
    return [
        maxent(
            tau, *measured(tau, green, error, seed), beta, omega, kernel=kernel, bins=100, **options
        )
        for seed in range(seeds)
    ]


def test_the_band_is_the_scatter_of_repeated_measurements():
    results = repeated_measurements("cluster", 40, resamples=12)
    assert 0.75 < np.sqrt(np.mean(misses_at_the_peak(results) ** 2)) < 1.4
    assert 0.6 < np.mean([result["chi_squared"] for result in results]) < 1.2
    first = results[0]
    np.testing.assert_allclose(first["fit"] + first["error"] * first["residuals"], first["green"])


@pytest.mark.long
@pytest.mark.parametrize("kind", KINDS)
def test_the_band_covers_on_known_spectra(kind):
    assert_bands_cover(kind, repeated_measurements(kind, 200))


@pytest.mark.long
@pytest.mark.filterwarnings("ignore::dqmc.Doubt")
def test_the_band_covers_on_runs(package):
    omega, results = np.linspace(0, 20, 201), {}
    for seed in range(1, 201):
        config = CLUSTER | {"run": {"walkers": 16, "warmup": 20, "sweeps": 60, "seed": seed}}
        run = package.run(config, output=f"{seed}.h5", progress=False)
        for name, path in ("spin_zz_q_tau", ["X"]), ("green_k_tau", ["G", "X"]):
            found = package.spectra(run, name, path, omega=omega)
            for k, label in enumerate(found["label"].values):
                results.setdefault(label, []).append(found.isel(path=k))
    for label, found in results.items():
        assert_bands_cover(label, found)


def test_bad_arrays():
    tau, green, covariance, beta, _ = random_case(0)
    good = {"tau": tau, "green": green, "covariance": covariance, "beta": beta, "omega": EVEN}
    for change, cause in (
        ({"green": -green}, "negative"),
        ({"green": green[1:]}, "shapes"),
        ({"green": green * np.nan}, "green: must be real and finite"),
        ({"covariance": -covariance}, "negative eigenvalue"),
        ({"covariance": np.diag(covariance)}, "covariance: must have 2 axes"),
        ({"beta": beta / 2}, "beta: is"),
        ({"omega": EVEN[::-1]}, "omega: must rise"),
        ({"kernel": "bosonic"}, "did you mean 'boson'"),
    ):
        with pytest.raises(BadInput, match=cause):
            spectrum(**good | change)
    with pytest.warns(Doubt) as said:
        spectrum(**good | {"green": green + 0.01 * np.sin(3 * tau)})
    assert "no spectrum fits" in str(said[-1].message)


def test_free_peaks_follow_the_band(dqmc, command):
    dqmc.hubbard(
        "lattice={type: square, size: [8, 4], boundary: [0.4, periodic]}",
        "model={type: hubbard, U: 0, mu: 0.3, t2: -0.2, kinetic: exact}",
        "measure={time_displaced: true, groups: [green]}",
        *FREE,
    )
    printed, axes = command("spectrum", "out.h5", "green_k_tau", "--resamples", 2)
    assert "no spectrum fits" not in printed.err
    steps = [(0, 0), (1, 0), (2, 0), (3, 0), (4, 0), (4, 1), (4, 2), (2, 1), (0, 0)]
    x, y = np.cos((2 * np.pi * np.array(steps) + [0.4, 0]) / [8, 4]).T
    band = -2 * (x + y) + 0.8 * x * y - 0.3
    rows = np.array([line.split()[-4:-2] for line in printed.out.splitlines()[1:]], float)
    mesh = axes[2].collections[0]
    spacing = np.diff(mesh.get_coordinates()[:2, 0, 1])[0]
    assert spacing < 0.04
    np.testing.assert_allclose(rows[:, 0], band, 0, spacing)
    np.testing.assert_allclose(rows[:, 1], 1, 0.003)
    brightest = mesh.get_array().reshape(-1, len(band)).argmax(0)
    np.testing.assert_allclose(mesh.get_coordinates()[brightest, 0, 1], band, 0, 2 * spacing)


@pytest.mark.filterwarnings("error")
def test_a_long_free_run_is_exact(dqmc, package):
    dqmc.hubbard(
        "lattice={type: chain, size: 6}",
        "model={type: hubbard, U: 0, mu: 0.3, kinetic: exact}",
        "time={beta: 8, dtau: 0.125}",
        "measure={time_displaced: true, groups: [green]}",
        "run={walkers: 1, warmup: 0, sweeps: 1000}",
    )
    found = package.spectra(package.open("out.h5"), "green_k_tau", ["G", "X"])
    step = float(found["omega"][1] - found["omega"][0])
    near = abs(found["omega"] - (-2 * np.cos(found["momentum"].isel(direction=0)) - 0.3)) <= step
    np.testing.assert_allclose(found["spectrum"].where(near).sum("omega") * step, 1, 0.01)
    assert found["error"].max() <= 1e-6
    assert (found["low"] == found["high"]).all()


@pytest.mark.filterwarnings("ignore::dqmc.Doubt")
def test_a_conserved_spin_has_only_noise(package):
    """S^x of the whole singlet vanishes, but not in each sample of the field."""
    config = CLUSTER | {"run": {"walkers": 4, "warmup": 30, "sweeps": 200}}
    run = package.run(config, output="out.h5", progress=False)
    with pytest.raises(BadInput, match=r"spin_xx_q_tau at \(0\) pi is zero within its errors"):
        package.spectra(run, "spin_xx_q_tau", "G")
    with pytest.warns(Doubt, match="given as 0"):
        found = package.spectra(run, "spin_xx_q_tau", ["G", "X"], resamples=0)
    assert found["spectrum"].any("omega").values.tolist() == [False, True, True, True]


def test_the_default_bins_suffice_for_a_cold_run(package, command):
    config = {
        "lattice": {"type": "chain", "size": 4},
        "model": {"type": "hubbard", "U": 4},
        "time": {"beta": 16, "dtau": 0.1},
        "measure": {"time_displaced": True, "groups": ["green"]},
    }
    run = package.run(config, output="out.h5", progress=False)
    printed, _ = command("spectrum", "out.h5", "green_local_tau", "--resamples", 0)
    assert "regularized" not in printed.err
    found = package.spectra(run, "green_local_tau", resamples=0)["spectrum"]
    assert found.integrate("omega") == pytest.approx(1, abs=0.01)
    # Diagonalization has no weight below |ω| = 1.35.
    assert found.sel(omega=slice(-0.7, 0.7)).integrate("omega") < 0.02


@pytest.mark.filterwarnings("ignore::dqmc.Doubt")
def test_a_free_operator_has_its_particle_hole_spectrum(dqmc, package):
    dqmc.hubbard(
        "lattice={type: chain, size: 4, boundary: 0.9}",
        "model={type: hubbard, U: 0, kinetic: exact}",
        "operators={sz: [{spin: z, amplitude: 0.5}]}",
        "measure={time_displaced: true, groups: [green], operators: [sz], site_resolved: [green]}",
        *FREE,
    )
    run, omega = package.open("out.h5"), np.linspace(-6, 6, 601)
    levels = -2 * np.cos((2 * np.pi * np.arange(4) + 0.9) / 4)
    filled = 1 / (1 + np.exp(10 * levels))
    found = package.spectra(run, "sz_q_tau", ["X"], omega=omega, resamples=0)["spectrum"][0]
    for pole, weight in zip(
        np.roll(levels, 2) - levels, filled * np.roll(1 - filled, 2), strict=True
    ):
        near = found.sel(omega=slice(pole - 0.9, pole + 0.9))
        assert near.integrate("omega") == pytest.approx(weight / 8, rel=0.03, abs=1e-4)
    for name, at in (("green_local_tau", []), ("green_ij_tau", [2]), ("green_r_tau", [])):
        local = package.spectra(run, name, at, omega=omega, resamples=0)["spectrum"].squeeze()
        between = np.convolve(np.sort(levels), [0.5, 0.5], "valid")
        below = local.cumulative_integrate("omega").interp(omega=between)
        np.testing.assert_allclose(below, [0.25, 0.5, 0.75], 0, 0.01)


@pytest.mark.filterwarnings("ignore::dqmc.Doubt")
def test_a_doped_ground_state_may_gain_energy_from_a_particle(dqmc, package):
    dqmc.hubbard(
        "lattice={type: chain, size: 6}",
        "model={type: hubbard, U: 0, kinetic: exact, particles: 2}",
        "time={theta: 1, window: 3, dtau: 0.1}",
        "measure={time_displaced: true, groups: [green]}",
        FREE[1],
    )
    found = package.spectra(package.open("out.h5"), "green_k_tau", resamples=0)["spectrum"]
    np.testing.assert_allclose(found.integrate("omega"), 1, 0, 0.01)
    np.testing.assert_allclose(found.idxmax("omega"), [-2, -1, 1, 2], 0, 0.03)


@pytest.mark.filterwarnings("ignore::dqmc.Doubt")
def test_a_ground_state_has_both_sides_of_its_gap(package, command):
    """At half filling, removing a particle at k costs what adding one at k + π does."""
    length = {"walkers": 16, "warmup": 20, "sweeps": 40}
    measure = {"time_displaced": True, "groups": ["green"]}
    run = package.run(CLUSTER | {"measure": measure, "run": length}, "out.h5", progress=False)
    found = package.spectra(run, "green_k_tau", ["1/6"], resamples=0)["spectrum"][0]
    exact = Ring(6, 4)
    energies, weights = exact.poles(exact.creators, 4 * np.pi / 3, added=1)
    assert found.idxmax("omega") == pytest.approx(-energies[0], abs=0.15)
    assert found.sel(omega=slice(None, 0)).integrate("omega") == pytest.approx(weights.sum(), 0.03)
    assert found.integrate("omega") == pytest.approx(1, abs=0.02)
    removal = package.gap(run, "green_k_tau", "1/6", removal=True)
    assert abs(removal.gap - energies[0]) < 3 * removal.error < 3 * 0.25
    printed, axes = command("spectrum", "out.h5", "green_local_tau", "--resamples", 2)
    assert "removal_chi_squared" in printed.out and axes[1].lines[1].get_xdata().min() == -3


@pytest.mark.filterwarnings("ignore::dqmc.Doubt")
def test_orbitals_are_summed_or_chosen(dqmc, package):
    dqmc.hubbard("measure={time_displaced: true, groups: [green]}", "run.derived_bins=false")
    run = package.open("out.h5")
    green = run.mean["green_k_tau"].isel(kx=1, ky=1)
    for orbital, expected in ((None, green[:, 0, 0] + green[:, 1, 1]), (1, green[:, 1, 1])):
        found = package.spectra(run, "green_k_tau", [(1 / 3, 0.5)], orbital=orbital, resamples=0)
        np.testing.assert_allclose(found["green"][0], expected)


def test_the_command_prints_bands_and_warns_of_few_bins(dqmc, command):
    dqmc.hubbard(*SHORT, "run={walkers: 2, warmup: 4, sweeps: 3}", output="few.h5")
    assert "is regularized" in command("spectrum", "few.h5", "green_local_tau")[0].err
    dqmc.hubbard(*SHORT, "run.sweeps=40")
    words = "spectrum", "out.h5", "spin_q_tau", "--at", "X", "--omega", -4, 12, "--resamples", 10
    printed, axes = command(*words, "--format", "csv")
    rows = list(csv.DictReader(printed.out.splitlines()))
    omega, found, low, high = np.array([list(row.values())[1:] for row in rows], float).T
    np.testing.assert_allclose(axes[0].lines[0].get_xydata().T, [omega, found])
    assert (low < high).all()
    as_user = subprocess.check_output([dqmc.path, *map(str, words), "--format", "json"])
    assert [row["spectrum"] for row in json.loads(as_user)] == pytest.approx(found)


def test_what_has_no_spectrum(dqmc, command):
    dqmc.hubbard(output="static.h5")
    dqmc.hubbard(*SHORT, "lattice.boundary=0.5")
    dqmc.hubbard(*SHORT, "scan={model.U: [1, 2]}", output="scan")
    for words, cause in (
        ("static.h5 green_k_tau", "measure.time_displaced: true"),
        ("out.h5 spin_q", "is no function of tau"),
        ("out.h5 green_q_tau", "did you mean"),
        ("out.h5 green_r_tau_imag", "imaginary part"),
        ("out.h5 green_k_tau --at 1/3", "has no momentum at 1/3"),
        ("out.h5 green_k_tau --orbital 1", "0 to 0"),
        ("out.h5 green_local_tau --at X", "no single axis"),
        ("out.h5 green_local_tau --omega 1 -1", "LOW"),
        ("scan green_local_tau", "is a scan"),
    ):
        printed, _ = command("spectrum", *words.split(), status=2)
        assert cause in printed.err
        assert not printed.out
