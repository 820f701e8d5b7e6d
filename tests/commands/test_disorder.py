"""Disorder in the hoppings and in U."""

import h5py
import numpy as np
import pytest
from magnetic import connected, occupations
from references import assert_agrees, run_setting

SQUARE = "lattice={type: square, size: [4, 3]}"
ONCE = "run={walkers: 1, warmup: 0, sweeps: 1}"


def stored(path="out.h5"):
    with h5py.File(path) as file:
        return {name: own[()] for name, own in file["lattice"].items()}


@pytest.mark.cpu_only
def test_each_width_draws_numbers_of_its_own(dqmc):
    def drawn(name, disorder):
        model = f"model={{type: hubbard, U: 3, t: 2, disorder: {disorder}}}"
        settings = "lattice={type: square, size: 10}", "time={beta: 0.2, dtau: 0.1}"
        dqmc.hubbard(*settings, model, ONCE, "measure.groups=[]", output=name)
        found = stored(name)
        return np.array([found["energy"], found["U"] - 3, found["hopping"][:100].real / 2 - 1])

    together = drawn("all.h5", "{W: 1, U: 2, t: 0.5}")
    for row, alone in enumerate(("{W: 1}", "{U: 2}", "{t: 0.5}")):
        np.testing.assert_array_equal(drawn(f"{row}.h5", alone), together * np.eye(3)[row, :, None])
    shares = together / [[1], [2], [0.5]]
    assert abs(shares).max() < 0.5
    np.testing.assert_allclose(np.cov(shares) * 12, np.eye(3), 0, 0.35)
    assert (drawn("other.h5", "{W: 1, U: 2, t: 0.5, seed: 2}") != together).all()


@pytest.mark.parametrize("flux", [0, 2])
def test_energies_and_currents_are_those_of_the_drawn_hoppings(dqmc, flux):
    model = f"model={{type: hubbard, U: 0, mu: 0.3, t2: 0.2, kinetic: exact, flux: {flux}}}"
    dqmc.hubbard(SQUARE, model, "model.disorder.t=1", ONCE, "measure.transport=charge")
    lattice, means = stored(), dqmc.means("out.h5")
    h = np.zeros((12, 12), complex)
    h[tuple(lattice["l_bonds"].T - 1)] = -lattice["hopping"]
    h += h.conj().T
    steps = (lattice["positions"] - lattice["positions"][:, None] + 1) % [4, 3] - 1
    jx, jy = np.moveaxis(1j * steps * h[..., None], 2, 0)
    filled = occupations(h, 2, 0.3)

    def mean(operator):
        return np.trace(operator @ filled).real / 6

    assert means["internal_energy"] == pytest.approx(mean(h), abs=1e-11)
    assert means["diamagnetic_xx"] == pytest.approx(-mean(steps[..., 0] ** 2 * h), abs=1e-11)
    assert means["diamagnetic_xy"] == pytest.approx(-mean(steps.prod(2) * h), abs=1e-11)
    assert means["transport_jy"] == pytest.approx(mean(jy), abs=1e-11)
    found = means["transport_jx_jy_tau"] + 1j * means.get("transport_jx_jy_tau_imag", 0)
    exact = connected(filled, jx, jy) / 6 + 12 * mean(jx) * mean(jy)
    assert found[0] == pytest.approx(exact, abs=1e-11)
    np.testing.assert_allclose(means["transport_jx_jx_tau"], means["current_q_tau"][:, 0, 0], 1e-9)


def test_atoms_have_the_energy_and_the_free_energy_of_their_own_u(dqmc):
    model = "model={type: hubbard, t: 0, U: 0, disorder: {U: 6}}"
    measure = "measure={thermodynamics: true, groups: []}"
    settings = "lattice={type: chain, size: 6}", "time={beta: 1, dtau: 0.25}", measure
    dqmc.hubbard(model, *settings, run_setting(dqmc, 100))
    u, found = stored()["U"], dqmc.analyze("out.h5")["observables"]
    assert u.min() < 0 < u.max()
    assert_agrees(found["internal_energy"], np.mean(-u / 4 * np.tanh(u / 4)), 0.05)
    assert_agrees(found["free_energy"], -np.log(4 * np.cosh(u / 4)).mean(), 0.003)


def test_random_hoppings_keep_the_sign_and_are_averaged_over_seeds(dqmc):
    model = "model={type: hubbard, U: 4, disorder: {t: 1, U: 2}}"
    settings = "lattice={type: lieb, size: 2}", model, "sampler.symmetry=false"
    dqmc.hubbard(*settings, "scan={model.disorder.seed: [1, 2, 3]}", output="scan")
    points = [own["observables"] for own in dqmc.analyze("scan")["points"]]
    for name in ("sign", "density"):
        np.testing.assert_allclose([own[name]["mean"] for own in points], 1, 0, 1e-9)
    (average,) = dqmc.analyze("scan", "--average", "model.disorder.seed")["points"]
    energies = [own["internal_energy"]["mean"] for own in points]
    assert average["observables"]["internal_energy"]["mean"] == pytest.approx(np.mean(energies))
