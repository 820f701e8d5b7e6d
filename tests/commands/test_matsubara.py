"""Matsubara transforms and self-energies, against diagonalization and closed forms."""

import json

import numpy as np
import pytest
from diagonalization import Ring

from dqmc import BadInput

pytestmark = [pytest.mark.cpu_only, pytest.mark.filterwarnings("ignore::dqmc.Doubt")]
LONG = pytest.mark.long
MOMENTA = np.arange(4) * np.pi / 2
ONCE = {"walkers": 1, "warmup": 0, "sweeps": 2}


def config(lattice, model, time, run=ONCE, groups=("green",)):
    return {
        "lattice": lattice,
        "model": {"type": "hubbard"} | model,
        "time": time,
        "measure": {"time_displaced": True, "groups": list(groups)},
        "run": run,
    }


def chain(size=4, **keys):
    return {"type": "chain", "size": size} | keys


def exact_self_energy(mu, beta, omega):
    """Of a ring of four at U = 4, from the Lehmann sum of G."""
    ring = Ring(4, 4)
    energies, states = np.linalg.eigh(ring.hamiltonian.toarray() - mu * np.diag(ring.counts.sum(1)))
    shares = np.exp(-beta * energies) / np.exp(-beta * energies).sum()
    resolvent = (shares[:, None] + shares) / (
        1j * omega[:, None, None] - energies[:, None] + energies
    )
    green = []
    for k in MOMENTA:
        creator = sum(np.exp(1j * k * j) * own for j, own in enumerate(ring.creators)) / 2
        green.append((resolvent * np.abs(states.T @ creator.toarray() @ states) ** 2).sum((1, 2)))
    return 1j * omega[:, None] + mu + 2 * np.cos(MOMENTA) - 1 / np.transpose(green)


def assert_within_errors(mean, error, exact, errors=4):
    for part in (np.real, np.imag):
        assert (np.abs(part(mean.values - exact)) < errors * part(error.values)).all()


@pytest.mark.parametrize(
    ("time", "sweeps", "largest"),
    [
        ({"beta": 2, "dtau": 0.1}, 400, 0.07),
        pytest.param({"beta": 2}, 2000, 0.05, marks=LONG),
        pytest.param({"beta": 4, "dtau": 0.05}, 2000, 0.06, marks=LONG),
    ],
)
def test_the_self_energy_of_a_doped_ring_is_that_of_diagonalization(package, time, sweeps, largest):
    length = {"walkers": 16, "warmup": 30, "sweeps": sweeps}
    run = package.run(config(chain(), {"U": 4, "mu": -0.8}, time, length), progress=False)
    count = 6 * time["beta"]  # up to ω = 36, where the tail alone is left
    mean, error = run.self_energy(count)
    omega = (2 * np.arange(count) + 1) * np.pi / time["beta"]
    np.testing.assert_allclose(mean["omega"], omega)
    exact = exact_self_energy(-0.8, time["beta"], omega)
    print(
        f"misses by {np.abs(mean - exact).max('kx').values}, errors {abs(error).max('kx').values}"
    )
    assert mean.dims == ("n", "kx")
    assert_within_errors(mean, error, exact)
    assert abs(error).max() < largest
    assert abs(error[-1]).max() < 0.02
    if time["beta"] == 2:  # the colder run's error bar is above 5%
        np.testing.assert_allclose(mean[-1].imag, exact[-1].imag, 0.05)


CELL = {
    "type": "custom",
    "size": [3],
    "boundary": 0.7,
    "vectors": [[1]],
    "orbitals": [{"name": "d", "position": [0]}, {"name": "p", "position": [0.5], "energy": 1.5}],
    "hoppings": [{"from": "d", "to": "p", "phase": 0.3}, {"from": "p", "to": "d", "offset": [1]}],
}
FLOW = {"fields": [{"operator": [{"offset": [1], "amplitude": [0, 1]}], "strength": 0.4}]}


@pytest.mark.parametrize(
    ("lattice", "model", "time", "tolerance"),
    [
        ({"type": "square", "size": 6}, {}, {"dtau": 0.1}, 2e-4),
        (CELL, FLOW | {"flavors": 3, "kinetic": "exact"}, {"dtau": 0.1}, 1e-5),
        pytest.param(CELL, {}, {}, 1e-4, marks=LONG),
    ],
    ids=["checkerboard", "orbitals", "limit"],
)
def test_free_fermions_have_no_self_energy(package, lattice, model, time, tolerance):
    free = config(lattice, {"U": 0, "mu": -0.5} | model, {"beta": 4} | time)
    assert abs(package.run(free, progress=False).self_energy(12)[0]).max() < tolerance


def test_atoms_have_their_closed_form(package):
    """Two orbitals without hopping, of which one is half filled."""
    atoms = [
        {"name": "d", "position": [0], "U": 4},
        {"name": "p", "position": [0.5], "U": -2, "energy": 0.4},
    ]
    length = {"walkers": 16, "warmup": 20, "sweeps": 300}
    settings = config(
        CELL | {"orbitals": atoms}, {"U": 0, "t": 0}, {"beta": 2, "dtau": 0.1}, length
    )
    mean, error = package.run(settings, progress=False).self_energy(12)
    z = 1j * mean["omega"].values[:, None]
    assert mean.dims == ("n", "orbital", "orbital_2", "kx")
    assert_within_errors(mean[:, 0, 0], error[:, 0, 0], 4**2 / (4 * z))
    empty, single, double = np.exp(-2 * np.array([-0.5, 0.5 + 0.4, -0.5 + 0.8]))
    n = (single + double) / (empty + 2 * single + double)
    green = (1 - n) / (z - 0.4 - 1) + n / (z - 0.4 + 1)
    assert_within_errors(mean[:, 1, 1], error[:, 1, 1], z - 0.4 - 1 / green)
    assert abs(error).max() < 0.1 and abs(error[-1]).max() < 0.015


def test_free_transforms_hold_far_beyond_the_slices(package, command):
    """The slices resolve frequencies up to 31, and these reach 300."""
    free = config(chain(boundary=0.9), {"U": 0, "mu": 0.3, "kinetic": "exact"}, {"dtau": 0.1})
    free |= {"scan": {"time.beta": [2, 3]}, "measure": {"time_displaced": True}}
    scan = package.run(free, "scan", progress=False)
    levels = -2 * np.cos(MOMENTA + 0.9 / 4) - 0.3
    green = scan.matsubara("green_k_tau", 100)[0]
    assert green.dims == ("time.beta", "n", "kx")
    inverse = 1j * green["omega"].values[..., None] - levels
    np.testing.assert_allclose(1 / green, inverse, 0, 1e-5)

    run = scan.select({"time.beta": 2})
    neighbours = run.matsubara("green_r_tau", 100)[0].squeeze().sel(rx=1)
    np.testing.assert_allclose(
        neighbours, (np.exp(1j * green["kx"].values) / inverse[0]).mean(1), 1e-4
    )
    filled, later = 1 / (1 + np.exp(2 * levels)), np.roll(np.arange(4), -1)
    nu = np.arange(100)[:, None] * np.pi
    lindhard = ((filled - filled[later]) / (levels[later] - levels - 1j * nu)).mean(1) / 2
    np.testing.assert_allclose(run.matsubara("spin_zz_q_tau", 100)[0][0, :, 1], lindhard, 1e-4)

    printed, axes = command("matsubara", "scan", "green_k_tau", "--at", "X", "--format", "json")
    rows = [row for row in json.loads(printed.out) if row["time.beta"] == 3]
    np.testing.assert_allclose([row["imaginary"] for row in rows], green[1, :12, 2].imag, 1e-6)
    np.testing.assert_allclose(
        axes[0].containers[1].lines[0].get_xydata()[:, 1], green[1, :12, 2].real, 1e-6
    )


@LONG
@pytest.mark.parametrize("time", [{"beta": 2, "dtau": 0.1}, {"beta": 2}], ids=["fixed", "limit"])
def test_merged_runs_at_a_density_take_their_own_mu(package, time):
    for seed in (1, 2):
        length = {"walkers": 16, "warmup": 120, "sweeps": 400, "seed": seed}
        package.run(config(chain(), {"U": 4, "density": 0.8}, time, length), f"{seed}.h5")
    run = package.open("1.h5", "2.h5")
    mean, error = run.self_energy(12)
    exact = exact_self_energy(float(run.mean["mu"]), 2, mean["omega"].values)
    assert_within_errors(mean, error, exact)
    assert abs(error).mean() < abs(package.open("1.h5").self_energy(12)[1]).mean()
    assert abs(error).max() < 0.08


def test_the_command_and_bad_input(package, command):
    time = {"beta": 1, "dtau": 0.25}
    run = package.run(config(chain(), {"U": 2, "V": 0.5}, time), "out.h5", progress=False)
    printed, axes = command("self-energy", "out.h5", "--count", 3, "--format", "json")
    rows = json.loads(printed.out)
    assert [row["observable"] for row in rows[::3]] == [f"self_energy at ({k}) pi" for k in (0, 1)]
    found = [row["real"] + 1j * row["imaginary"] for row in rows]
    np.testing.assert_allclose(found, run.self_energy(3)[0][:, ::2].T.values.ravel())
    assert "wrote out_self_energy.png" in printed.err and len(axes[1].containers) == 2
    with pytest.raises(BadInput, match="count: is 0"):
        run.matsubara("green_k_tau", 0)
    with pytest.raises(BadInput, match="n_k is no function of tau"):
        run.matsubara("n_k", 3)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"lattice.boundary": "open"}, "lattice.boundary breaks"),
        ({"model.h": 0.1}, "model.h gives the flavours different G"),
        *(
            pytest.param(*own, marks=LONG)
            for own in [
                ({"model.potential": "x"}, "model.potential breaks"),
                ({"model.fields": [{"operator": "n(up)", "strength": 1}]}, "names flavours"),
                ({"measure.groups": ["spin"]}, "needs green_k_tau"),
                ({"time": {"theta": 1, "dtau": 0.25}}, "need a temperature"),
            ]
        ),
    ],
)
def test_what_has_no_self_energy(package, change, cause):
    run = package.run(config(chain(), {"U": 2}, {"beta": 1, "dtau": 0.25}), settings=change)
    with pytest.raises(BadInput, match=cause):
        run.self_energy(3)


def test_a_fermion_of_your_own_has_odd_frequencies(package):
    free = config(chain(), {"U": 0, "mu": 0.3, "kinetic": "exact"}, {"beta": 2, "dtau": 0.1})
    run = package.run(free | {"operators": {"f": "cd(up)"}}, settings={"measure.operators": ["f"]})
    found = run.matsubara("f_q_tau", 3)[0]
    omega = np.array([[1], [3], [5]]) * np.pi / 2
    np.testing.assert_allclose(found, -1 / (1j * omega + 0.3 + 2 * np.cos(MOMENTA)), 1e-6)
