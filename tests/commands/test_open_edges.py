"""Along an open direction, a correlator in r is the mean over the pairs that exist."""

import itertools

import numpy as np
import pytest

SIZE = 3, 4
OPEN = f"lattice={{type: square, size: {list(SIZE)}, boundary: [open, periodic]}}"
SHORT = "run={walkers: 2, warmup: 2, sweeps: 2}", "measure.time_displaced=true"
RUNG = "operators.rung={offset: [1, 0]}", "measure.operators=[rung]"
# Each config, its settings, and the operators with the cells along x that have them.
STUDIES = {
    "hubbard": (
        "hubbard.yaml",
        [OPEN, *RUNG],
        {"green": 3, "spin_zz": 3, "pair_s": 3, "density_full": 3, "rung_full": 2},
    ),
    "gauge": (
        "small.yaml",
        [OPEN],
        {"spin": 3, "dimer_full": 2, "bond_full": 2},
    ),
}


def mean_over_pairs(matrices, columns):
    between = matrices.reshape(*matrices.shape[:-2], *SIZE, *SIZE)
    means = np.zeros(between.shape[:-2])
    for dx, dy in itertools.product(range(columns), range(SIZE[1])):
        cells = itertools.product(range(columns - dx), range(SIZE[1]))
        pairs = [between[..., x + dx, (y + dy) % SIZE[1], x, y] for x, y in cells]
        means[..., dx, dy] = np.mean(pairs, 0)
    return means


@pytest.mark.parametrize("study", STUDIES)
def test_r_does_not_wrap_and_all_else_keeps_its_value(dqmc, study):
    config, settings, stems = STUDIES[study]
    resolved = f"measure.site_resolved=[{', '.join(s.removesuffix('_full') for s in stems)}]"
    dqmc.run("out.h5", *settings, *SHORT, resolved, config=config)
    dqmc.run("wrapped.h5", *settings, *SHORT, resolved, "measure.wrap_open=true", config=config)
    means, wrapped = dqmc.means("out.h5"), dqmc.means("wrapped.h5")
    for (stem, columns), tau in itertools.product(stems.items(), ("", "_tau")):
        expected = mean_over_pairs(means[f"{stem}_ij{tau}"], columns)
        np.testing.assert_allclose(means[f"{stem}_r{tau}"], expected, 0, 1e-11, err_msg=stem)
    for name, values in wrapped.items():
        if "r" not in name.split("_"):
            np.testing.assert_allclose(means[name], values, 1e-9, 1e-11, err_msg=name)


def test_the_ends_of_a_free_chain(dqmc):
    """By Wick's theorem, S^z at two sites has the correlation −G²/2."""
    dqmc.hubbard(
        "lattice={type: chain, size: 8, boundary: open}",
        "model={type: hubbard, U: 0, mu: 0.3, kinetic: exact}",
        *SHORT,
    )
    levels, states = np.linalg.eigh(-np.eye(8, k=1) - np.eye(8, k=-1))
    green = states / (1 + np.exp(-2 * (levels - 0.3))) @ states.T
    expected = np.array([np.mean(np.diag(green, r) ** 2) for r in range(1, 8)])
    means = dqmc.means("out.h5")
    np.testing.assert_allclose(means["spin_zz_r"][1:], -expected / 2, 1e-6)
    density = 2 - 2 * green.diagonal()
    products = [np.mean(density[r:] * density[:-r]) for r in range(1, 8)]
    np.testing.assert_allclose(means["density_full_r"][1:], products - 2 * expected, 1e-9)
