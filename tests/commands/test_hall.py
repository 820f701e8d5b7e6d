"""The Hall response, against Kubo's sum over the levels of free fermions."""

import json

import numpy as np
import pytest
from conftest import ROOT
from magnetic import Magnetic

from dqmc import BadInput, Doubt

pytestmark = [pytest.mark.cpu_only, pytest.mark.filterwarnings("ignore::dqmc.Doubt")]
TORUS = ["periodic", "periodic"]


def free(kind, size, flux, mu, beta, dtau=0.1, **sections):
    return {
        "lattice": {"type": kind, "size": size},
        "model": {"type": "hubbard", "U": 0, "mu": mu, "flux": flux, "kinetic": "exact"},
        "time": {"beta": beta, "dtau": dtau},
        "measure": {"transport": "charge", "groups": []},
        "run": {"walkers": 1, "warmup": 0, "sweeps": 2},
    } | sections


def kubo(crystal, mu, beta, omega):
    """σ(iω) of two spins as [ω, a, b], without the stiffness."""
    levels, states = np.linalg.eigh(crystal.kinetic())
    currents = np.array([states.conj().T @ crystal.current(axis) @ states for axis in range(2)])
    filled, gaps = 1 / (1 + np.exp(beta * (levels - mu))), levels - levels[:, None]
    slopes = np.where(
        abs(gaps) > 1e-8,
        (filled[:, None] - filled) / np.where(gaps == 0, 1, gaps),
        beta * filled * (1 - filled),
    )
    weights = slopes / (omega[:, None, None] + 1j * gaps)
    area = len(crystal.cells) * np.linalg.det(crystal.vectors)
    return 2 * np.einsum("wmn,amn,bnm->wab", weights, currents, currents).real / area


@pytest.mark.parametrize(("kind", "flux"), [("square", 2), ("honeycomb", -1), ("lieb", [3, 1])])
def test_the_conductivities_at_each_frequency(package, kind, flux):
    found = package.run(free(kind, [4, 3], flux, -1.2, 2)).hall(5)
    omega = np.arange(1, 6) * np.pi
    np.testing.assert_allclose(found["omega"], omega)
    crystals = [Magnetic(kind, [4, 3], TORUS, own) for own in np.ravel(flux)]
    exact = np.mean([kubo(own, -1.2, 2, omega) for own in crystals], 0)
    hall = (exact[:, 0, 1] - exact[:, 1, 0]) / 2
    wanted = {"sigma_xx": exact[:, 0, 0], "sigma_yy": exact[:, 1, 1], "sigma_xy": hall}
    if len(crystals) == 1:
        field = crystals[0].field / np.linalg.det(crystals[0].vectors)
        assert found["field"] == pytest.approx(field)
        wanted["hall_coefficient"] = hall / np.linalg.det(exact) / field
    assert ("hall_coefficient" in found) == (len(crystals) == 1)
    for name, values in wanted.items():
        np.testing.assert_allclose(found[name], values, 1e-4, err_msg=name)


@pytest.mark.parametrize(("flux", "mu", "chern"), [(10, -2.9, 1), (-10, -2.9, -1), (10, 2.9, -1)])
def test_a_filled_band_has_its_chern_number(package, flux, mu, chern):
    """The lowest of ten bands has 1 for each spin. On this torus, Kubo's sum gives 0.997 of it."""
    run = package.run(free("square", 10, flux, mu, 20, 0.25))
    assert run.mean["density"] == pytest.approx(1 + 0.8 * np.sign(mu), abs=1e-4)
    found = float(run.hall(1)["static_sigma_xy"])
    exact = kubo(Magnetic("square", [10, 10], TORUS, flux), mu, 20, np.array([1e-3]))[0, 0, 1]
    print(found * np.pi, exact * np.pi)
    assert found == pytest.approx(exact, 2e-3)
    assert found * np.pi == pytest.approx(chern, abs=0.01)


def test_the_anomalous_hall_effect_needs_no_field(package):
    settings = free("", 0, 0, 0, 12, 0.2)
    settings = {key: settings[key] for key in ("time", "measure", "run")}
    settings |= {"model.U": 0, "model.kinetic": "exact"}
    found = package.run(ROOT / "configs/haldane_hubbard.yaml", settings=settings).hall(1)
    assert abs(found["static_sigma_xy"]) * np.pi == pytest.approx(1, abs=0.01)
    assert "hall_coefficient" not in found


def test_a_dilute_gas_has_the_classical_hall_coefficient(package):
    """The lattice's correction is of the order of the temperature."""
    run = package.run(free("square", 8, 1, -4.3, 8, 0.2))
    found, density = run.hall(1), float(run.mean["density"])
    for name in ("hall_coefficient", "high_frequency_coefficient"):
        assert found[name] * density == pytest.approx(1, abs=0.02)


def test_the_command_takes_a_scan_in_the_limit(package, command):
    config = free("square", 4, 0, -1, 1, scan={"model.flux": [0, 1, -1]}, time={"temperature": 1})
    config["model"]["U"] = 1
    config["run"] = {"walkers": 4, "warmup": 5, "sweeps": 8}
    found = package.run(config, "scan").hall(2)
    assert found["sigma_xy"].sel({"model.flux": 0}).isnull().all()
    both = found.sel({"model.flux": [1, -1], "n": 1})
    mean, error = both["hall_coefficient"].values, both["hall_coefficient_error"].values
    assert (error < 0.1 * abs(mean)).all()
    assert abs(mean[0] - mean[1]) < 4.5 * np.hypot(*error)
    printed, axes = command("hall", "scan", "--count", 2, "--format", "json")
    rows = [row for row in json.loads(printed.out) if row["quantity"] == "hall_coefficient"]
    assert {row["mean"] for row in rows if row["n"] == 1} == set(mean)
    assert [len(own.containers) for own in axes] == [4, 2]


def test_what_a_field_leaves_no_answer_to(package):
    config = free("square", 3, 1, -1, 1, 0.25)
    config["measure"]["groups"] = ["green"]
    run = package.run(config)
    with pytest.raises(BadInput, match="model.flux leaves no G"):
        run.self_energy(2)
    with pytest.warns(Doubt, match="leaves out the Hall conductivity"):
        run.conductivity(resamples=0, omega=[0, 1, 2])
    for change, cause in (
        ({"model.flux": 0}, "Hamiltonian is real"),
        ({"measure": {"time_displaced": True}}, "measure.transport"),
    ):
        with pytest.raises(BadInput, match=cause):
            package.run(config, settings=change, overwrite=True).hall()
