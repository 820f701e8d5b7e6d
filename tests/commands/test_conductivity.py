"""Conductivities, against known spectra, free fermions and the sum rule."""

import importlib
import json

import numpy as np
import pytest
from synthetic_spectra import correlated_noise

from dqmc import BadInput, Doubt
from dqmc.currents import Currents
from dqmc.resampling import Jackknife, Pool

pytestmark = [pytest.mark.cpu_only, pytest.mark.filterwarnings("ignore::dqmc.Doubt")]
LONG = pytest.mark.long
FREE = {
    "lattice": {"type": "chain", "size": 4},
    "model": {"type": "hubbard", "U": 0, "kinetic": "exact"},
    "time": {"beta": 1, "dtau": 0.125},
    "measure": {"time_displaced": True, "groups": ["current"]},
    "run": {"walkers": 1, "warmup": 0, "sweeps": 2},
}
OMEGA = np.arange(0.005, 40, 0.01)


def bumps(omega, drude, upper):
    """A Drude peak, and transitions into an upper Hubbard band."""
    return drude / np.cosh(omega / 1.5) + upper * sum(
        np.exp(-((omega - at) ** 2) / 8) for at in (-6, 6)
    )


def pools_of(samples):
    count = len(samples)
    without = (samples.sum(0) - samples) / (count - 1)
    parts = Jackknife(samples.mean(0), without, np.full(count, 1 - 1 / count))
    return [Pool(parts, parts)]


def noisy_correlator(tau, sigma, random, noise=3e-4, bins=128):
    beta = tau[-1]
    kernel = OMEGA * np.cosh((beta / 2 - tau[:, None]) * OMEGA) / np.sinh(beta * OMEGA / 2) / np.pi
    exact = kernel @ sigma * 0.01
    scatter = correlated_noise(tau, random, noise * exact[0] * bins**0.5, 0.5, (bins,))[1]
    return exact + (scatter + scatter[:, ::-1]) / 2


def known_currents(beta):
    """J has one known spectrum, and Q = 1.5 J + R, where R has another and is independent of J."""
    tau, random = np.linspace(0, beta, 26), np.random.default_rng(1)
    charge, rest = (
        noisy_correlator(tau, bumps(OMEGA, *own), random, 2e-5) for own in ((0.5, 0.1), (0.8, 0.4))
    )
    diamagnetic = np.full(len(charge), 2 / np.pi * bumps(OMEGA, 0.5, 0.1).sum() * 0.01)
    return Currents(tau, *map(pools_of, (charge, diamagnetic, 1.5 * charge, 2.25 * charge + rest)))


@pytest.fixture
def conductivity_of(package, monkeypatch):
    """Of a run whose currents are replaced by these."""
    run = package.run(FREE, progress=False)

    def found(measured, **options):
        module = importlib.import_module("dqmc.conductivity")
        monkeypatch.setattr(module, "currents", lambda *_: measured)
        return run.conductivity(**options)

    return found


def test_known_spectra_of_charge_and_heat_are_found(conductivity_of):
    beta = 4
    found = conductivity_of(known_currents(beta), resamples=8)
    omega = found["omega"].values
    for name, true in ("sigma", bumps(omega, 0.5, 0.1)), ("kappa", beta * bumps(omega, 0.8, 0.4)):
        assert abs(found[name] - true).sum() < 0.2 * true.sum()
        assert (found[f"{name}_low"] < found[name]).sel(omega=slice(0, 6)).all()
    assert found["sum_rule"] == pytest.approx(1, abs=0.005)
    assert abs(found["paramagnetic_share"] - 1) < 4 * found["paramagnetic_share_error"] < 0.005
    np.testing.assert_allclose(found["thermopower"], 1.5 * beta, 0.02)
    assert (found["resistivity_error"] < 0.1 * found["resistivity"]).all()

    # The usual estimates are integrals of the spectrum. The long test judges the continuation's.
    window = OMEGA / np.sinh(beta * OMEGA / 2) * 0.01 / np.pi
    for name, own in ("resistivity", (0.5, 0.1)), ("thermal_conductivity", (0.8, 0.4)):
        middle, curvature = (window * OMEGA**power @ bumps(OMEGA, *own) for power in (0, 2))
        sigma = np.array([middle * beta**2 / np.pi, 2 * np.pi * middle**2 / curvature])
        usual = 1 / sigma if name == "resistivity" else beta * sigma
        assert (abs(found[name][1:] - usual) < 4 * found[f"{name}_error"][1:]).all()
        assert (found[f"{name}_error"][1:] < 0.01 * usual).all()
    assert found["resistivity"][0] == pytest.approx(1 / found["sigma"][0])
    assert found["thermal_conductivity"][0] == found["kappa"][0]


@LONG
@pytest.mark.parametrize(
    ("method", "count", "most"), [("maxent", 48, 0.3), ("stochastic", 24, 0.6)]
)
def test_how_well_a_continuation_finds_the_resistivity(conductivity_of, method, count, most):
    """Drude peaks of three shapes and of half-widths from 0.5 to 2, at T from 0.2 to 2."""
    shapes = lambda x: 1 / np.cosh(x), lambda x: 1 / (1 + x**2), lambda x: np.exp(-(x**2) / 2)
    logs = []
    for seed in range(count):
        random = np.random.default_rng(seed)
        beta, width = random.choice([0.5, 1, 2, 3, 5]), random.uniform(0.5, 2)
        sigma = shapes[seed % 3](OMEGA / width) * np.exp(-((OMEGA / 7) ** 4))
        sigma += bumps(OMEGA, 0, random.uniform(0, 0.3))
        tau = np.linspace(0, beta, max(16, int(10 * beta)) + 1)
        charge = noisy_correlator(tau, sigma, random, [3e-4, 2e-3][seed % 2])
        diamagnetic = np.full(len(charge), 2 / np.pi * sigma.sum() * 0.01)
        measured = Currents(tau, pools_of(charge), pools_of(diamagnetic))
        found = conductivity_of(measured, resamples=0, method=method)
        assert found["sum_rule"] == pytest.approx(1, abs=0.02)
        logs.append(np.log(found["resistivity"].values * sigma[0]))
    scatter = np.sqrt(np.mean(np.square(logs), 0))
    print(f"{method}: ln of each estimate over the truth: mean {np.mean(logs, 0)}, rms {scatter}")
    assert scatter[0] < most


@pytest.mark.parametrize(
    ("lattice", "time", "sweeps"),
    [
        ({"type": "chain", "size": 4, "boundary": "open"}, {"beta": 2, "dtau": 0.1}, 600),
        pytest.param({"type": "square", "size": 6}, {"beta": 0.5}, 100, marks=LONG),
    ],
)
def test_the_sum_rule_holds_without_a_stiffness(package, lattice, time, sweeps):
    """No flux threads an open chain, and a hot lattice hardly feels one."""
    config = {"lattice": lattice, "time": time, "model": {"type": "hubbard", "U": 4, "mu": -0.8}}
    length = {"walkers": 16, "warmup": 30, "sweeps": sweeps}
    run = package.run(FREE | config | {"run": length}, progress=False)
    found = run.conductivity(resamples=8)
    print(float(found["sum_rule"]), float(found["sum_rule_error"]))
    kinetic = -np.pi / 2 * float(run.mean["kinetic_energy_x"])
    assert found["sigma"].integrate("omega") == pytest.approx(kinetic, rel=0.02)
    for name in ("sum_rule", "paramagnetic_share"):
        assert found[name] == pytest.approx(1, abs=0.02)
        assert found[f"{name}_error"] < 0.01


def test_a_free_ring_has_its_drude_weight_in_a_unit_length(package, command):
    """The current is conserved, and a small ring has a stiffness too."""
    wide = {"type": "custom", "size": [4], "vectors": [[2]]}
    wide |= {"orbitals": [{"name": "s", "position": [0]}]}
    wide |= {"hoppings": [{"from": "s", "to": "s", "offset": [1]}]}
    scan = package.run(FREE | {"lattice": wide, "scan": {"time.beta": [0.625, 2]}}, "scan")
    with pytest.warns(Doubt, match=r"beta=2.h5: the current's correlator has \d+.\d% of the sum"):
        found = scan.conductivity(omega=np.linspace(0, 5, 101))
    beta, k = np.array([[0.625], [2]]), np.arange(4) * np.pi / 2
    filled = 1 / (1 + np.exp(-2 * beta * np.cos(k)))
    correlator = 2 * ((4 * np.sin(k)) ** 2 * filled * (1 - filled)).mean(1) / 2
    beta, diamagnetic = beta[:, 0], 2 * (8 * np.cos(k) * filled).mean(1) / 2
    assert found["sigma"].dims == ("time.beta", "omega")
    np.testing.assert_allclose(found["diamagnetic"], diamagnetic, 1e-9)
    np.testing.assert_allclose(found["paramagnetic_share"], beta * correlator / diamagnetic, 1e-4)
    np.testing.assert_allclose(found["weight"], np.pi / 2 * beta * correlator, 1e-3)
    midpoint = found["resistivity"].sel(estimate="midpoint")
    np.testing.assert_allclose(midpoint, np.pi / beta**2 / correlator, 1e-4)

    printed, axes = command("conductivity", "scan", "--omega", 5, "--format", "json")
    rows = [row for row in json.loads(printed.out) if row["estimate"] == "midpoint"]
    np.testing.assert_allclose([row["mean"] for row in rows], midpoint)
    assert [row["time.beta"] for row in rows] == [0.625, 2]
    assert axes[0].lines[0].get_xdata()[-1] == 5
    assert "is y, and not x" in command("conductivity", "scan", "--direction", "y", status=2)[0].err


def test_free_heat_flows_as_the_band_says(package, command):
    """Both currents are conserved, and the twist drives persistent ones."""
    config = {
        "lattice": {"type": "triangular", "size": [3, 4], "boundary": [0.4, 0.9]},
        "model": FREE["model"] | {"mu": -0.7},
        "measure": {"time_displaced": True, "transport": True, "groups": ["green"]},
    }
    run = package.run(FREE | config, "out.h5", progress=False)
    bonds = np.array([[1, 0], [0.5, 0.75**0.5], [-0.5, 0.75**0.5]])
    phases = run.lattice["fermion_momenta"].reshape(-1, 2) @ bonds.T
    heat, speed = -2 * np.cos(phases).sum(1) + 0.7, 2 * np.sin(phases) @ bonds[:, 1]
    window = 2 * speed**2 / (2 * np.cosh(heat / 2)) ** 2 / 0.75**0.5
    jj, jq, qq = (np.mean(window * heat**power) / np.pi for power in range(3))
    assert abs(run.mean["transport_jy"]) > 0.005
    found = run.conductivity("y").sel(estimate="midpoint")
    names = "resistivity", "thermal_conductivity", "thermopower"
    np.testing.assert_allclose(
        [found[name] for name in names], [1 / jj, qq - jq**2 / jj, jq / jj], 1e-4
    )
    printed, axes = command(
        "conductivity", "out.h5", "--direction", "y", "--curves", "--format", "json"
    )
    kappa = [row["kappa"] for row in json.loads(printed.out)]
    np.testing.assert_allclose(axes[2].lines[0].get_ydata(), kappa)


@LONG
def test_both_kinds_of_current_give_one_conductivity(package):
    config = {
        "lattice": {"type": "honeycomb", "size": [2, 2]},
        "model": {"type": "hubbard", "U": 4, "density": 0.8},
        "run": {"walkers": 16, "warmup": 120, "sweeps": 100},
    }
    total, bonds = (
        package.run(
            FREE | config, settings={"measure.transport": own}, overwrite=True
        ).conductivity()
        for own in (True, False)
    )
    assert "kappa" in total and "kappa" not in bonds
    for name in ("resistivity", "diamagnetic", "paramagnetic_share"):
        error = np.hypot(total[f"{name}_error"], bonds[f"{name}_error"])
        assert (abs(total[name] - bonds[name]) < 3 * error).all() and (
            error < 0.3 * total[name]
        ).all()


@LONG
def test_what_has_no_conductivity(package):
    moving = [{"square": [{"offset": [1]}], "strength": -0.1}]
    for change, options, cause in (
        ({}, {"direction": "y"}, "direction: is y, and not x"),
        ({}, {"omega": [1, 2, 3]}, "must start at 0"),
        ({"model.interactions": moving}, {}, "model.interactions carries a current too"),
        ({"lattice.boundary": 0.3}, {}, "persistent current"),
        ({"measure.groups": ["spin"]}, {}, "measure.transport: true"),
        ({"time": {"theta": 1, "dtau": 0.25}}, {}, "needs a temperature"),
    ):
        run = package.run(FREE, settings=change, overwrite=True, progress=False)
        with pytest.raises(BadInput, match=cause):
            run.conductivity(**options)
