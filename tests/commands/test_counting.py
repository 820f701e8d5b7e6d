"""Totals, snapshots and the pair density matrix, against Fock-space traces."""

import functools
import itertools
import json

import h5py
import many_body as mb
import numpy as np
import pytest
import scipy.sparse
from fixed_field import LTROT, MEASURED_AT, FixedField, assert_measured
from references import DIMER, TRIANGLE, assert_agrees, chain, run_chain
from stored import datasets
from test_bridge import CLUSTERS, RING, tail_indices
from test_operator_formulas import SEEDS, SMALL_LATTICES, random_formulas, run_one_sweep
from transfer_matrix import TransferMatrix, adjoint

ANGLES = [0.4, np.pi]


def expected_total(field, strings):
    """From the eigenvalues of Q, and the probability of each of its eigenvectors."""
    c = mb.annihilators(2 * field.n)
    total = 0
    for value, string in strings:
        factors = (c[f * field.n + i].T if d else c[f * field.n + i] for f, i, d in string)
        start = value * scipy.sparse.identity(4**field.n, format="csr")
        total += functools.reduce(scipy.sparse.csr_matrix.dot, factors, start)
    levels, vectors = np.linalg.eigh(total.toarray())
    spins = field.fock.flavours
    state = sum(
        np.kron(*(own.evolve(t, t + LTROT) / own.partition for own in spins)) for t in MEASURED_AT
    )
    chances = field.reweighted((vectors.conj() * (state @ vectors)).sum(0) / len(MEASURED_AT))
    return levels, chances


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("lattice", [("chain", [3], [0.7], 3, 0.3), *SMALL_LATTICES[1:]], ids=str)
def test_random_totals_against_many_body_traces(dqmc, lattice, seed):
    crystal, draw = random_formulas(*lattice[:3], seed)
    size, cells = crystal.size, [list(cell) for cell in crystal.cells]
    formulas = {"any": draw.hermitian_one_body()}
    formulas |= {name: draw.that_fits(draw.density) for name in ("alternating", "part")}
    totals = {
        "any": {"wave": draw.random.uniform(size=len(size)).tolist()},
        "alternating": {"wave": [0.5] * len(size), "distribution": True},
        "part": {"cells": cells[1:] + cells[:1] * (len(cells) < 5), "distribution": True},
    }
    for name, total in totals.items():
        total |= {"operator": formulas[name].text, "angles": ANGLES}
    model = run_one_sweep(dqmc, *lattice, f"measure.totals={json.dumps(totals)}")
    measured = dqmc.means("out.h5")
    with h5py.File("out.h5") as file:
        field = FixedField(file, crystal, model)
    for name, total in totals.items():
        strings = [
            (np.cos(2 * np.pi * np.dot(total.get("wave", 0 * size), cell)) * value, string)
            for cell in total.get("cells", cells)
            for value, string in formulas[name].at(cell) or []
        ]
        levels, chances = expected_total(field, strings)
        moments = np.real([chances @ levels**k for k in (1, 2, 3, 4)])
        np.testing.assert_allclose(measured[f"{name}_moments"], moments, 1e-10, 1e-10)
        expected = {"binder": 1 - moments[3] / (3 * moments[1] ** 2)}
        expected["phase"] = np.exp(1j * np.outer(ANGLES, levels)) @ chances
        if "distribution" in total:
            is_value = np.isclose(measured[f"{name}_values"][:, None], levels)
            assert is_value.any(0).all()
            expected["distribution"] = is_value @ chances
        assert_measured(measured, {f"{name}_{key}": own for key, own in expected.items()})


@pytest.mark.parametrize(
    "model",
    [
        "{type: hubbard, U: 4}",
        "{type: hubbard, U: 4, flavors: 4}",
        "{type: hubbard, U: -3, mu: 0.3, fields: [{operator: Sx, strength: 0.4}]}",
        "{type: u1_gauge, J: 2, K: 1}",
    ],
)
def test_the_second_moment_is_the_structure_factor(dqmc, model):
    """Its matrices are larger than one strip of the kernel, and mirrored, alike or mixed."""
    total = "{operator: o, wave: [1/2, 1/2]}"
    measure = f"measure={{groups: [], time_displaced: false, operators: o, totals: {{q: {total}}}}}"
    settings = "lattice={type: square, size: 6}", "time.beta=1", "run.sweeps=2"
    dqmc.hubbard(*settings, f"model={model}", "operators={o: 2 * n(1) - n(2)}", measure)
    means = dqmc.means("out.h5")
    assert means["q_moments"][1] == pytest.approx(36 * means["o_af"], 1e-10)


def snapshot_mean(path, function):
    """Over the snapshots, with the scatter of the walkers."""
    with h5py.File(path) as file:
        own = {name: values[()] for name, values in file["snapshots"].items()}
    values = function(own["occupations"].astype(float))
    counts = (own["weights"] * own["signs"]).real * (own["walkers"] % 32 == np.arange(32)[:, None])
    sums, norms = counts @ values, counts.sum(1)
    others = (sums.sum(0) - sums) / (norms.sum() - norms)[:, None]
    return {"mean": sums.sum(0) / norms.sum(), "error": np.sqrt(31) * others.std(0)}


def densities_and_spins(n):
    """The correlators of a ring, or those of a square lattice along y."""
    spin, charge = (n[:, 0] - n[:, 1]) / 2, n.sum(1)
    pairs = [(own * np.roll(own, r, 1)).mean(1) for own in (spin, charge) for r in (0, 1)]
    return np.transpose(pairs)


@pytest.mark.parametrize(
    "config",
    [
        chain(TRIANGLE, "type: hubbard, U: 4, mu: -1", "beta: 2, dtau: 0.25"),
        chain("size: 4", "type: hubbard, U: 4", "beta: 2, dtau: 0.25"),
        chain("size: 4", "type: hubbard, U: -4, particles: [1, 1]", "theta: 1, dtau: 0.25"),
        chain(
            "size: 18",
            "type: hubbard, U: 1, mu: 0.5, fields: [{operator: Sy, strength: 2}]",
            "beta: 1, dtau: 0.25",
        ),
    ],
    ids=["doped", "mirrored", "ground", "mixed_in_two_blocks"],
)
def test_means_over_snapshots_agree_with_the_correlators(dqmc, config):
    sweeps = 12 if config["lattice"]["size"] > 4 else 250
    found = run_chain(dqmc, config, sweeps, "measure={snapshots: 8, groups: [spin, density]}")
    exact = [found[name]["mean"][r] for name in ("spin_zz_r", "density_full_r") for r in (0, 1)]
    assert_agrees(snapshot_mean("chain.h5", densities_and_spins), exact, 0.08)


def test_snapshots_are_the_same_after_a_stop_and_on_two_ranks(dqmc):
    dqmc.hubbard("measure.snapshots=true", output="straight.h5")
    dqmc.hubbard("measure.snapshots=true", "run.sweeps=3", ranks=2)
    dqmc.hubbard("measure.snapshots=1")
    straight, resumed = (datasets(name, "snapshots") for name in ("straight.h5", "out.h5"))
    assert straight["snapshots/occupations"].shape == (21, 2, 12)
    for name, values in straight.items():
        np.testing.assert_array_equal(resumed[name], values)


def test_the_pair_density_matrix_against_many_body_traces(dqmc):
    lattice = "honeycomb", [3, 1], [0.9, "periodic"], -3, 0.2
    crystal, _ = random_formulas(*lattice[:3], 1)
    model = run_one_sweep(dqmc, *lattice, "measure.condensate=true")
    with h5py.File("out.h5") as file:
        field = FixedField(file, crystal, model)

    def wave(spin, m, orbital):
        phases = np.exp(-1j * (2 * np.pi * m + 0.9) / 3 * np.arange(3)) / np.sqrt(3)
        return [(phase, ((spin, 2 * x + orbital, False),)) for x, phase in enumerate(phases)]

    def mean(later, earlier):
        both = [field.fock.mean(mb.adjoint(later), earlier, t, t) for t in MEASURED_AT]
        return field.reweighted(np.mean(both))

    ends = [(wave(0, m, a), wave(1, -m, b)) for m, a, b in np.ndindex(3, 2, 2)]
    matrix, free = np.zeros((2, 12, 12), complex)
    for p, q in itertools.product(range(12), repeat=2):
        matrix[p, q] = mean(mb.times(*ends[p]), mb.times(*ends[q]))
        if p // 4 == q // 4:
            free[p, q] = mean(ends[p][0], ends[q][0]) * mean(ends[p][1], ends[q][1])
    measured = dqmc.means("out.h5")
    largest = np.linalg.eigvalsh((matrix - free + adjoint(matrix - free)) / 2)[-1]
    fraction = largest / (3 * measured["density"])
    assert_measured(measured, {"pair_matrix": matrix, "condensate_fraction": fraction})


def test_the_distribution_of_a_site_against_the_transfer_matrix(dqmc):
    config = chain(DIMER, "type: hubbard, U: 3, mu: 1", "beta: 2, dtau: 0.25")
    total = "{operator: n, cells: {from: [0], to: [0]}, distribution: true}"
    found = run_chain(dqmc, config, 1000, f"measure.totals.left={total}")
    matrix = TransferMatrix(config)
    exact = [matrix.mean(1.0 * (matrix.hamiltonian.n[0] == k) * np.eye(16)) for k in range(3)]
    assert found["left_values"]["mean"] == [0, 1, 2]
    assert_agrees(found["left_distribution"], exact, 0.04)


@pytest.mark.long
@pytest.mark.cpu_only
@pytest.mark.parametrize("cluster", ["half_filled", "attractive"])
def test_the_variances_of_long_products_are_finite(dqmc, cluster):
    """The tails are kept for scalars alone, so the powers of a total are typed as formulas."""
    neel = "(" + " + ".join(f"{(-1) ** k} * Sz[{k}]" for k in range(6)) + ")"
    operators = {
        "polaron": "(1 - n(up)) * (1 - n(down)) * Sz[1] * Sz[-1]",
        "dimer": "Sx * Sx[1] + Sy * Sy[1] + Sz * Sz[1]",
        "composite": "c(up) * n(down)",
        "fourth": f"{neel}^4",
        "parity": " * ".join(f"(1 - 2 * n({spin})[{k}])" for spin in (1, 2) for k in range(3)),
    }
    measure = "measure={operators: [dimer, composite], means: [polaron, fourth, parity]}"
    run = "run={walkers: 32, warmup: 50, sweeps: 6000}", f"operators={json.dumps(operators)}"
    dqmc.run("out.h5", *CLUSTERS[cluster], *run, measure, "measure.snapshots=1", config=RING)
    indices = {k: own for k, own in tail_indices("out.h5").items() if k.split("_")[0] in operators}
    largest = np.sort(datasets("out.h5", "snapshots")["snapshots/weights"])[-256:]
    indices["snapshots"] = 1 / np.log(largest[1:] / largest[0]).mean()
    print(indices)
    assert len(indices) > 7
    assert min(indices.values()) > 2.5


@pytest.mark.parametrize(
    ("total", "cause"),
    [
        ("{operator: cd(up) * c(down)}", "q.operator: is not Hermitian"),
        ("{operator: n(up) * n(down)}", "q.operator: must be a one-body operator"),
        ("{operator: c(up)}", "q.operator: changes the number of fermions"),
        ("{operator: n, wave: [1/2]}", "q.wave: expected a number for each of the 2 directions"),
        ("{operator: n, cells: [[3, 0]]}", "q.cells: 3 is out of range"),
        ("{operator: n, cells: []}", "q: is a mere number"),
        (
            "{operator: n, wave: [0.1, 0], distribution: true}",
            "q.distribution: needs a total whose",
        ),
        ("{wave: [0, 0]}", "operator"),
    ],
)
def test_a_bad_total_is_refused(dqmc, total, cause):
    assert cause in dqmc.hubbard(f"measure.totals.q={total}", status=2).stderr


def test_what_needs_a_symmetry_or_the_exact_green_function_is_refused(dqmc):
    open_edge = dqmc.hubbard("lattice.boundary=open", "measure.condensate=true", status=2)
    assert "measure.condensate: needs a periodic lattice" in open_edge.stderr
    noisy = dqmc.run("out.h5", "measure={estimator: stochastic, snapshots: 1}", status=2)
    assert "measure.snapshots: needs the exact G" in noisy.stderr
