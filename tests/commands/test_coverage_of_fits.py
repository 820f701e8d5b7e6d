"""How often the errors of fits cover an answer that is known. docs/fits.md quotes `pytest -s`."""

import contextlib

import numpy as np
import pytest
import xarray as xr
from synthetic_scans import KAPPA, NU, POINT, band, decay, scan, tempered_scan

from dqmc import BadInput, collapse, crossing
from dqmc.gaps import fit_gap

pytestmark = [pytest.mark.cpu_only, pytest.mark.filterwarnings("ignore::dqmc.Doubt")]
SEEDS = 200
GAP = 0.67


def cases(table, few):
    """Each with all seeds in the long suite, and with a few in the default one."""
    return [
        pytest.param(case, seeds, id=f"{name}-{seeds}", marks=marks)
        for name, case in table.items()
        for seeds, marks in ((few, []), (SEEDS, [pytest.mark.long]))
    ]


def answers(fit, seeds):
    results = []
    for seed in range(seeds):
        with contextlib.suppress(BadInput):
            results.append(fit(seed))
    assert len(results) >= 0.9 * seeds
    return results


def assert_covers(found, true, largest_error, most=0.8):
    """With all seeds, one error covers 60–80% and two 90%. A few get three deviations of room."""
    values, errors = np.transpose(found)
    one, two = (np.mean(np.abs(values - true) < bars * errors) for bars in (1, 2))
    print(f"{true:.3g}: errors of {np.median(errors):.2g} cover {one:.1%} and {two:.1%}")
    assert np.median(errors) < largest_error
    room = 0 if len(values) >= 0.9 * SEEDS else 3 / np.sqrt(len(values))
    assert 0.6 - 0.35 * room <= one <= most + 0.35 * room
    assert two >= 0.9 - 0.2 * room


EVEN = {"noise": 1e-4, "power": 0}
FALLING = {"noise": 0.003}
FLAT_BAND = GAP + np.linspace(0.001, 3, 1500), np.full(1500, 1 / 3000)
CLOSE, CLOSER, FAR = ([GAP, 1], [0.2, 0.3]), ([GAP, 0.85], [0.25, 0.25]), ([GAP, 2], [0.45, 0.1])
# The states, the noise, and the largest error.
DECAYS = {
    "band": (band(12, GAP), EVEN, 0.14),
    "dense_band": (band(48, GAP), FALLING, 0.14),
    "flat_band": (FLAT_BAND, FALLING, 0.2),
    "close": (CLOSE, EVEN, 0.1),
    "closer": (CLOSER, FALLING, 0.07),
    "far": (FAR, FALLING, 0.07),
    "alone": (([GAP], [0.5]), EVEN, 0.02),
    "thermal_band": (band(12, GAP), EVEN | {"beta": 14}, 0.14),
    "thermal_close": (CLOSE, FALLING | {"beta": 14}, 0.1),
    "thermal_far": (FAR, FALLING | {"beta": 14}, 0.07),
    "thermal_alone": (([GAP], [0.5]), EVEN | {"beta": 14}, 0.02),
    "doped_band": (band(12, GAP), EVEN | {"beta": 14, "back": 0.5}, 0.2),
}


@pytest.mark.parametrize(("case", "seeds"), cases(DECAYS, 12))
def test_the_error_of_a_gap_covers(case, seeds):
    states, noise, largest_error = case
    results = answers(lambda seed: fit_gap(decay(seed, *states, **noise)), seeds)
    assert_covers([(result.gap, result.error) for result in results], GAP, largest_error)


FIVE_SIZES = {"sizes": (6, 8, 12, 16, 24)}
SCANS = {
    "none": {},
    "slow_offset": {"offset": -0.1, "omega": 0.5},
    "offset": {"offset": 0.05, "omega": 0.8},
    "fast_offset": {"offset": 0.1, "omega": 2},
    "scale": {"scale": 0.2},
    "shift": {"shift": 0.3, "omega": 0.5} | FIVE_SIZES,
    "stretch": {"shift": 0.15, "stretch": 0.15, "omega": 1.5} | FIVE_SIZES,
    "drift": {"drift": 1.5},
}


@pytest.mark.parametrize(("case", "seeds"), cases(SCANS, 12))
def test_the_error_of_the_limit_of_crossings_covers(case, seeds):
    results = answers(lambda seed: crossing(*scan(seed, **case)), seeds)
    assert_covers([(result.limit, result.error) for result in results], POINT, 0.16)


@pytest.mark.parametrize("seeds", [20, pytest.param(SEEDS, marks=pytest.mark.long)])
def test_the_errors_of_a_crossing_and_of_a_limit_with_a_known_power_cover(seeds):
    results = answers(lambda seed: crossing(*scan(seed, drift=1.5), power=1), seeds)
    last = [(result.crossings[-1].x, result.crossings[-1].error) for result in results]
    assert_covers(last, POINT + 1.5 / np.sqrt(12 * 18), 0.015)
    assert_covers([(result.limit, result.error) for result in results], POINT, 0.04)


@pytest.mark.parametrize("seeds", [60, pytest.param(SEEDS, marks=pytest.mark.long)])
def test_lines_that_barely_cross_give_no_wild_number(seeds):
    """They are 3.4 errors apart at the ends."""
    axes = {"lattice.size": [6, 8], "model.U": np.linspace(3, 5, 9)}
    lines = xr.DataArray(np.outer([0.2, 0.224], axes["model.U"] - 4), axes, list(axes))

    def fit(seed):
        noise = 0.005 * np.random.default_rng(seed).normal(size=lines.shape)
        (found,) = crossing(lines + noise, 0.005 + 0 * lines).crossings
        return found.x, found.error

    found = answers(fit, seeds)
    assert_covers(found, 4, 0.2)
    assert all(3 < x < 5 and abs(x - 4) < 4 * error for x, error in found)


WITH_KAPPA = {
    f"kappa_{name}": SCANS[name] | {"kappa": KAPPA} for name in ("none", "scale", "shift")
}


@pytest.mark.parametrize(("case", "seeds"), cases(SCANS | WITH_KAPPA, 6))
def test_the_errors_of_a_collapse_cover(case, seeds):
    kappa = None if "kappa" in case else 0
    results = answers(lambda seed: collapse(*scan(seed, **case), kappa=kappa), seeds)
    assert_covers([(result.point, result.point_error) for result in results], POINT, 0.08)
    assert_covers([(result.nu, result.nu_error) for result in results], NU, 0.15)
    if kappa is None:
        # An error that allows for corrections is generous to data that have none.
        most = 0.85 if case.keys() == {"kappa"} else 0.8
        assert_covers([(result.kappa, result.kappa_error) for result in results], KAPPA, 0.15, most)


@pytest.mark.parametrize("seeds", [20, pytest.param(SEEDS, marks=pytest.mark.long)])
def test_the_errors_of_tempered_points_cover(seeds):
    scans = [tempered_scan(seed) for seed in range(seeds)]
    crossings = answers(lambda seed: crossing(*scans[seed]), seeds)
    last = [(result.crossings[-1].x, result.crossings[-1].error) for result in crossings]
    assert_covers(last, POINT, 0.025)
    assert_covers([(result.limit, result.error) for result in crossings], POINT, 0.08)
    collapses = answers(lambda seed: collapse(*scans[seed]), seeds)
    assert_covers([(result.point, result.point_error) for result in collapses], POINT, 0.08)
