"""The average over all spectra, against spectra that are known and a plain sampler."""

import json

import numpy as np
import pytest
from synthetic_spectra import KINDS, distance, measured, random_case

from dqmc import BadInput, average_spectrum, maxent, spectrum

pytestmark = pytest.mark.cpu_only
EVEN = np.linspace(-8, 8, 321)
STOCHASTIC = {"method": "stochastic"}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("count", [1, pytest.param(40, marks=pytest.mark.long)])
def test_known_peaks_are_found(count):
    misses = []
    for seed in range(count):
        *data, true = random_case(seed)
        misses.append(distance(EVEN, spectrum(*data, EVEN, **STOCHASTIC), true(EVEN)))
    print(f"the median distance is {np.median(misses):.3f}, and the largest {max(misses):.3f}")
    assert np.median(misses) < 0.2 and max(misses) < 0.3


def test_the_chains_draw_from_the_weight_of_chi_squared():
    """With one datum, the total weight s has the density s^(cells − 1) e^{−(s − datum)²/2}."""
    cells, chains, datum = average_spectrum.CELLS, 100, 3.0
    kernels, start = np.ones((chains, 1, cells)), np.full((chains, cells), 0.15)
    sampler = average_spectrum._Chains(kernels, np.full((chains, 1), datum), start)
    random = np.random.default_rng(1)
    for number in range(42):
        sampler.sweep(number, 1.0, random)
    s, totals = np.linspace(1, 20, 1000), sampler.weights.sum(0)
    exact = np.average(s, weights=np.exp((cells - 1) * np.log(s) - (s - datum) ** 2 / 2))
    assert abs(totals.mean() - exact) < 3 * totals.std() / chains**0.5 < 0.3
    np.testing.assert_allclose(sampler.misses[0], datum - totals, 1e-9)
    # The shares of the cells are then flat on their simplex.
    shares = sampler.weights / totals
    assert shares.var() == pytest.approx((cells - 1) / (cells**2 * (cells + 1)), rel=0.15)


@pytest.mark.long
def test_a_seed_repeats_and_another_differs_little():
    *data, _ = random_case(3)
    first, again, other = (spectrum(*data, EVEN, **STOCHASTIC, seed=seed) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert 0 < distance(EVEN, first, other) < 0.1


@pytest.mark.long
def test_the_band_is_about_the_scatter_of_repeated_measurements():
    kernel, tau, beta, green, error = KINDS["cluster"]()
    omega, options = np.linspace(0, 10, 161), {"kernel": kernel, "bins": 100, "resamples": 20}
    results = [
        maxent(tau, *measured(tau, green, error, seed), beta, omega, **options, **STOCHASTIC)
        for seed in range(20)
    ]
    scatter = np.std([own["spectrum"] for own in results], 0).sum()
    band = np.mean([(own["high"] - own["low"]).sum() / 2 for own in results])
    print(f"the band is {band / scatter:.2f} of the scatter")
    assert 0.6 < band / scatter < 1.6


@pytest.mark.long
def test_the_command_gives_a_second_opinion(dqmc, command):
    dqmc.hubbard(
        "lattice={type: chain, size: 4}",
        "model={type: hubbard, U: 4}",
        "measure={time_displaced: true, groups: [green]}",
        "run={walkers: 16, warmup: 10, sweeps: 30}",
    )
    words = "spectrum", "out.h5", "green_local_tau", "--resamples", 3, "--format", "json"
    first, second = (
        np.array([list(row.values())[1:] for row in json.loads(command(*words, *more)[0].out)]).T
        for more in ((), ("--method", "stochastic"))
    )
    assert 0.01 < distance(first[0], first[1], second[1]) < 0.5
    assert distance(second[0], second[1], 0) == pytest.approx(1, abs=0.02)
    assert (second[2] <= second[1]).all() and (second[1] < second[3]).all()


def test_bad_options():
    *data, _ = random_case(0)
    with pytest.raises(BadInput, match="did you mean 'stochastic'"):
        spectrum(*data, EVEN, method="stochastik")
    with pytest.raises(BadInput, match="seed: is -1"):
        spectrum(*data, EVEN, **STOCHASTIC, seed=-1)
