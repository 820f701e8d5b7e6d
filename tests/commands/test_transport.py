"""The total currents, against operators that are built from many-body matrices."""

import itertools

import numpy as np
import pytest
from references import assert_agrees, chain, run_chain
from transfer_matrix import TransferMatrix

FREE = "run={walkers: 1, warmup: 0, sweeps: 1}", "measure={transport: true, groups: []}"


def currents_of_a_ring(hamiltonian):
    """The charge's is the slope of K in the twist. The energy's is that which enters each term."""
    sites = hamiltonian.sites
    charge = sum(hamiltonian.in_cells([{"offset": [1], "amplitude": -1j}]).values())
    on_sites, on_bonds = (
        [term for term, width in hamiltonian.squares if width == own] for own in (1, 2)
    )
    terms = list(enumerate(on_sites))
    terms += [(i + 0.5, hamiltonian.hoppings[i] + own) for i, own in enumerate(on_bonds)]
    energy = sum(
        0.5j * ((x - y + sites / 2) % sites - sites / 2) * (b @ a - a @ b)
        for (x, a), (y, b) in itertools.product(terms, repeat=2)
    )
    return charge, energy


@pytest.mark.long
def test_the_correlators_of_both_currents_against_the_transfer_matrix(dqmc):
    model = "type: hubbard, U: 2, V: 0.4, mu: -0.8"
    config = chain("size: 4, boundary: 0.7", model, "beta: 1, dtau: 0.125")
    found = run_chain(dqmc, config, 1000, "measure={transport: true, groups: []}")
    matrix = TransferMatrix(config)
    charge, energy = currents_of_a_ring(matrix.hamiltonian)
    each = {"jx_jx": matrix.in_tau(charge), "ex_ex": matrix.in_tau(energy)}
    each["jx_ex"] = (matrix.in_tau(charge + energy) - sum(each.values())) / 2
    for name, exact in each.items():
        assert_agrees(found[f"transport_{name}_tau"], exact / 4, 0.05, name, 0.5)
    for name, operator in (("jx", charge), ("ex", energy)):
        assert_agrees(found[f"transport_{name}"], matrix.mean(operator) / 4, 0.1, name)
    assert found["diamagnetic_xx"]["mean"] == pytest.approx(-found["kinetic_energy"]["mean"])


def test_free_currents_are_the_velocity_and_that_times_the_energy(dqmc):
    lattice = "lattice={type: triangular, size: [4, 5], boundary: [0.7, -0.4]}"
    dqmc.hubbard(lattice, "model={type: hubbard, U: 0, mu: 0.3, kinetic: exact}", *FREE)
    means = dqmc.means("out.h5")
    steps = np.array([[1, 0], [0, 1], [1, -1]])
    hops = steps @ [[1, 0], [0.5, np.sqrt(3) / 2]]
    angles = (2 * np.pi * np.array([*np.ndindex(4, 5)]) + [0.7, -0.4]) / [4, 5] @ steps.T
    levels, velocities = -2 * np.cos(angles).sum(1), 2 * np.sin(angles) @ hops
    filled = 1 / (np.exp(2 * (levels - 0.3)) + 1)
    each = dict(zip(["jx", "jy", "ex", "ey"], [*velocities.T, *levels * velocities.T], strict=True))
    for (a, first), (b, second) in itertools.combinations_with_replacement(each.items(), 2):
        exact = 2 * (first * second) @ (filled * (1 - filled))
        exact += 4 * (first @ filled) * (second @ filled)
        np.testing.assert_allclose(means[f"transport_{a}_{b}_tau"], exact / 20, 0, 1e-10)
        assert means[f"transport_{a}"] == pytest.approx(first @ filled / 10, abs=1e-11)
    curvature = 2 * np.cos(angles) @ (hops[:, 0] * hops[:, 1])
    assert means["diamagnetic_xy"] == pytest.approx(curvature @ filled / 10, abs=1e-11)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (["lattice.boundary=open"], "no open edge"),
        (["model.disorder.W=1"], "`charge` gives the other one"),
        (["model={type: ssh, omega: 1, g: 0.2}"], "phonons that change a hopping"),
        (["model={type: u1_gauge, J: 1, K: 1}", "lattice={type: square, size: 2}"], "model.type"),
        (["measure.time_displaced=false"], "needs measure.time_displaced"),
    ],
)
def test_a_model_without_these_currents_is_refused(dqmc, settings, cause):
    message = dqmc.hubbard(*settings, "measure.transport=true", status=2).stderr
    assert "measure.transport: " in message
    assert cause in message


def test_the_charge_current_of_a_model_with_disorder_is_the_built_in_one(dqmc):
    dqmc.hubbard("model.disorder.W=1", "measure={transport: charge, groups: [current]}")
    means = dqmc.means("out.h5")
    assert "transport_ex" not in means
    np.testing.assert_allclose(means["transport_jx_jx_tau"], means["current_q_tau"][:, 0, 0], 1e-9)
    assert means["diamagnetic_xx"] == pytest.approx(-means["kinetic_energy_x"])
