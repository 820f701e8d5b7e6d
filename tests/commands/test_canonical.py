"""A fixed number of particles at a temperature."""

import pathlib

import numpy as np
import pytest
from diagonalization import Ring
from references import assert_agrees
from test_hamiltonians import assert_stops_and_ranks_change_nothing
from test_input import refusal

RING = """\
lattice: {type: chain, size: 4}
model: {type: hubbard, U: 4, particles: [2, 2]}
time: {beta: 2, dtau: 0.05}
measure: {groups: [density]}
"""


def exact_means(U, particles, beta=2):
    ring = Ring(4, U)
    counts = ring.counts if isinstance(particles, list) else ring.counts.sum(1, keepdims=True)
    states = np.flatnonzero((counts == particles).all(1))
    energies, vectors = np.linalg.eigh(ring.hamiltonian[states][:, states].toarray())
    chances = np.exp(-beta * energies) / np.exp(-beta * energies).sum()
    hopping = Ring(4, 0).hamiltonian[states][:, states]
    return {
        "density": np.sum(particles) / 4,
        "internal_energy": chances @ energies / 4,
        "kinetic_energy": chances @ np.sum(vectors * (hopping @ vectors), 0) / 4,
    }


def run(dqmc, sweeps, *settings):
    pathlib.Path("ring.yaml").write_text(RING)
    dqmc.run(
        "out.h5",
        f"run={{walkers: 16, warmup: 30, sweeps: {sweeps}}}",
        *settings,
        config="ring.yaml",
    )
    return dqmc.analyze("out.h5")["observables"]


@pytest.mark.parametrize(
    ("U", "particles"),
    [
        (4, 4),
        (4, [2, 1]),
        (0, 3),
        *(pytest.param(*own, marks=pytest.mark.long) for own in [(4, [2, 2]), (-3, 2)]),
    ],
)
def test_against_exact_diagonalization(dqmc, U, particles):
    found = run(dqmc, 500, f"model.U={U}", f"model.particles={particles}")
    for name, value in exact_means(U, particles).items():
        assert_agrees(found[name], value, 0.08, name, floor=0.5)
    assert found["sign"]["mean"] > (1 - 1e-9 if particles == 4 else 0.2)


@pytest.mark.long
def test_the_energy_of_the_ring_of_four(dqmc):
    found = run(dqmc, 40000, "time={beta: 2}")
    assert_agrees(found["energy"], -1.8100613 / 4, 0.015)


def test_stopping_and_ranks_change_nothing(dqmc):
    pathlib.Path("ring.yaml").write_text(RING)
    assert_stops_and_ranks_change_nothing(
        dqmc, "ring.yaml", ["run={walkers: 3, warmup: 2, sweeps: 4}"]
    )


@pytest.mark.parametrize(
    ("old", "new", "key", "cause"),
    [
        ("U: 4", "U: 4, mu: 1", "model.mu", "fixes the number"),
        ("U: 4", "U: 4, trial: hoppings", "model.trial", "needs time.theta"),
        ("[2, 2]", "9", "model.particles", "8"),
        ("U: 4", "U: 4, fields: {operator: Sx, strength: 1}", "model.particles", "turns spins"),
        ("groups: [density]", "time_displaced: true", "measure.time_displaced", "green"),
        ("time:", "sampler: {type: hmc}\ntime:", "sampler.type", "canonical"),
    ],
)
def test_bad_input_is_refused(dqmc, old, new, key, cause):
    message = refusal(dqmc, RING.replace(old, new))
    assert key in message
    assert cause in message
