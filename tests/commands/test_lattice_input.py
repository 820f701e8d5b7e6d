"""Thin lattices, long hoppings, bond lists, amplitude files and sublattices."""

import json
import pathlib

import h5py
import numpy as np
import pytest
from crystals import Crystal
from stored import assert_same_bits

FREE = (
    "model={type: hubbard, U: 0, mu: 0.3, kinetic: exact}",
    "run={walkers: 1, warmup: 0, sweeps: 1}",
)


def free_energy_per_site(hopping):
    energies = np.linalg.eigvalsh(-hopping)
    return 2 * np.mean(energies / (1 + np.exp(2 * (energies - 0.3))))


@pytest.mark.parametrize(("kind", "size"), [("honeycomb", [3, 1]), ("kagome", [1, 1])], ids=str)
def test_bonds_between_orbitals_go_round_a_thin_direction_with_its_twist(dqmc, kind, size):
    twists = [0.4, 1.1]
    lattice = json.dumps({"type": kind, "size": size, "boundary": twists})
    assert "left out" not in dqmc.hubbard(f"lattice={lattice}", *FREE).stderr
    crystal = Crystal(kind, size, twists, 1, 0)
    with h5py.File("out.h5") as file:
        momenta = file["lattice/fermion_momenta"][()].reshape(-1, 2)
    np.testing.assert_allclose(momenta[0] @ crystal.vectors.T * size, twists)
    bloch = np.zeros((len(momenta), crystal.orbitals, crystal.orbitals), complex)
    for a, b, offset, t in crystal.cell_hoppings:
        bloch[:, a, b] += t * np.exp(1j * momenta @ (offset @ crystal.vectors))
    assert dqmc.means("out.h5")["energy"] == pytest.approx(free_energy_per_site(bloch), abs=1e-12)


@pytest.mark.parametrize("case", ["report_long_range", "report_thin_honeycomb"])
def test_free_fermions_give_all_eight_decimals_of_the_reference(dqmc, data, case):
    dqmc.run("out.h5", FREE[1], config=data / f"cases/{case}.yaml")
    found = dqmc.means("out.h5")
    expected = json.loads((data / f"cases/{case}.json").read_text())["observables"]
    for name, reference in expected.items():
        assert round(float(found[name]), 8) == reference["mean"], name


@pytest.mark.cpu_only
def test_bonds_between_equal_orbitals_are_left_out_with_a_notice(dqmc):
    thin = ["lattice={type: square, size: [6, 1]}"]
    assert "are left out" in dqmc.hubbard(*thin).stderr
    assert "are left out" in dqmc("check", "hubbard.yaml", "--no-timing", settings=thin).stderr


@pytest.mark.parametrize("sampler", ["local", "hmc"])
def test_a_bond_list_with_many_neighbours_is_coloured(dqmc, sampler):
    """A complete graph of 70 sites has over 64 families."""
    rng, sites = np.random.default_rng(1), 70
    bonds = rng.permutation(np.argwhere(np.triu(np.ones((sites, sites)), 1)))
    amplitudes = rng.normal(0, 0.03, len(bonds))
    np.savetxt("bonds.txt", bonds + 1, "%d")
    np.savetxt("t.txt", amplitudes)
    hopping = np.zeros((sites, sites))
    hopping[tuple(bonds.T)] = amplitudes
    exact = free_energy_per_site(hopping + hopping.T)
    table = "lattice={ndim: 70, l_bonds: {file: bonds.txt}, amplitudes: {file: t.txt}}"
    settings = table, *FREE, f"sampler.type={sampler}"
    dqmc.hubbard(*settings)
    dqmc.hubbard(*settings, "run.sweeps=2")
    assert dqmc.means("out.h5")["energy"] == pytest.approx(exact, abs=1e-10)
    dqmc.hubbard(*settings, "model.kinetic=checkerboard", output="split.h5")
    assert dqmc.means("split.h5")["energy"] == pytest.approx(exact, rel=1e-3)
    with h5py.File("out.h5") as file:
        assert file["lattice/nfam"][()] > 64


@pytest.mark.cpu_only
@pytest.mark.parametrize(
    ("bonds", "status", "cause"),
    [
        ("1 1 2\n2 2 3\n", 2, "bonds.txt:1: lattice.l_bonds: this row has 3 numbers"),
        ("1 2\n3 3\n", 2, "bonds.txt:2: lattice.l_bonds: joins site 3 to itself"),
        ("1,2\n2,\n,3\n", 2, "bonds.txt:2: lattice.l_bonds: this row has 1 number"),
        ("1\n2\n3\n", 2, "has 3 numbers"),
        ("1 2\n2 1\n2 3\n3 2\n", 0, "2 of the bonds join sites that another joins too"),
    ],
)
def test_a_doubtful_bond_list(dqmc, bonds, status, cause):
    pathlib.Path("bonds.txt").write_text(bonds)
    table = "lattice={ndim: 3, l_bonds: {file: bonds.txt}}"
    assert cause in dqmc.hubbard(table, *FREE, status=status).stderr


@pytest.mark.cpu_only
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1\n0,5\n1\n", "t.txt:2: lattice.amplitudes: '0,5' may have a decimal comma"),
        ("hopping,eV\n0,5\n1\n1\n", "decimal comma"),
        ("1.5\n-0,5\n1\n", "decimal comma"),
        ('"0,5"\n"1"\n"1"\n', "decimal comma"),
        ("0,5;0,25\n1;0\n1;0\n", "decimal comma"),
        ("1 0.5\n2 0.7\n3 1\n", "t.txt:1: lattice.amplitudes: the first column counts the rows"),
        ("bond,t\n0,0.5\n1,0.7\n2,1\n", "counts the rows"),
        ("1\n0 5\n1\n", [1, 5j, 1]),
        ("1,0\n0, 5\n1,0\n", [1, 5j, 1]),
        ("re,im\r\n1,0\r\n0,5\r\n1,0\r\n", [1, 5j, 1]),
        ("0.5,1\n0,5\n1,-1\n", [0.5 + 1j, 5j, 1 - 1j]),
    ],
    ids=range(11),
)
def test_an_amplitude_file_is_read_only_where_it_is_clear(dqmc, text, expected):
    pathlib.Path("t.txt").write_text(text)
    table = "lattice={ndim: 3, l_bonds: [1,2, 2,3, 3,1], amplitudes: {file: t.txt}}"
    if isinstance(expected, str):
        assert expected in dqmc.hubbard(table, *FREE, status=2).stderr
        return
    dqmc.hubbard(table, *FREE)
    with h5py.File("out.h5") as file:
        assert file["lattice/hopping"][()].tolist() == expected


def frustrated_square(scale, orbital="", more=""):
    amplitude = 0.25 if scale == "t" else 1
    hoppings = [f"{{from: s, to: s, offset: {offset}}}" for offset in ([1, 0], [0, 1])]
    hoppings.append(f"{{from: s, to: s, offset: [1, 1], amplitude: {amplitude}, scale: {scale}}}")
    return [
        f"lattice={{type: custom, size: 4, vectors: [[1, 0], [0, 1]], {more}"
        f"orbitals: [{{name: s, position: [0, 0]{orbital}}}], hoppings: [{', '.join(hoppings)}]}}",
        f"model={{type: hubbard, U: 4, t2: {0 if scale == 't' else 0.25}}}",
    ]


def test_given_sublattices_make_spin_af_the_same_however_the_model_is_written(dqmc):
    given = frustrated_square("t", ", sublattice: A", "alternating: true, ")
    dqmc.hubbard(*given, "run.sweeps=3")
    dqmc.hubbard(*given)
    dqmc.hubbard(*frustrated_square("t2"), output="by_scale.h5")
    assert_same_bits("by_scale.h5", "out.h5")
    summary = dqmc("check", "hubbard.yaml", "--no-timing", settings=given).stdout
    assert "key sublattice:\n#   +-+-\n#   -+-+\n#   +-+-\n#   -+-+\n" in summary
    none = dqmc("check", "hubbard.yaml", "--no-timing", settings=frustrated_square("t")).stdout
    assert "sublattices: none" in none


@pytest.mark.parametrize("sampler", ["sampler.type=local", "sampler.type=hmc"])
def test_the_pattern_of_spin_af_leaves_the_particle_hole_symmetry_alone(dqmc, sampler):
    stripes = frustrated_square("t2", ", sublattice: -1", "alternating: [true, false], ")
    # The stripes single out an axis, so fewer rotations would be averaged over.
    settings = "model.t2=0", "measure.symmetrize=false", sampler
    if "hmc" in sampler:
        settings += ("measure.estimator=stochastic",)
    dqmc.hubbard(*stripes, *settings)
    dqmc.hubbard(*frustrated_square("t2"), *settings, output="neel.h5")
    striped, neel = dqmc.means("out.h5"), dqmc.means("neel.h5")
    np.testing.assert_allclose(striped["spin_q"], neel["spin_q"], 0, 1e-12)
    assert striped["spin_af"] == pytest.approx(neel["spin_q"][2, 0], abs=1e-10)
    assert neel["spin_af"] == pytest.approx(neel["spin_q"][2, 2], abs=1e-10)


@pytest.mark.cpu_only
@pytest.mark.parametrize(
    ("orbital", "more", "setting", "cause"),
    [
        (", sublattice: 0", "", "lattice.size=4", "expected A or B"),
        (", sublattice: A", "", "lattice.size=4", "add lattice.alternating"),
        ("", "alternating: true, ", "lattice.size=4", "needs a sublattice"),
        (", sublattice: B", "alternating: true, ", "lattice.size=5", "periodic side of 5"),
    ],
)
def test_bad_sublattices(dqmc, orbital, more, setting, cause):
    assert cause in dqmc.hubbard(*frustrated_square("t", orbital, more), setting, status=2).stderr
