"""Users' operators against Fock-space traces, and against the built-in observables."""

import itertools
import json

import h5py
import many_body as mb
import numpy as np
import pytest
from crystals import CUSTOM, Crystal
from fixed_field import LTROT, MEASURED_AT, ONE_SWEEP, WEIGHTS, FixedField, T, assert_measured
from random_operators import Language

LATTICES = [
    ("chain", [5], [0.7], 3, 0.3, "exact"),
    ("chain", [5], ["open"], -2, 0.3, "checkerboard"),
    ("square", [3, 2], ["open", -1.1], 4, 0, "checkerboard"),
    ("square", [2, 3], ["periodic", "antiperiodic"], 3, -0.4, "checkerboard"),
    ("honeycomb", [3, 1], [0.9, "periodic"], 4, 0, "checkerboard"),
    ("kagome", [2, 1], ["open", "periodic"], -3, 0.2, "exact"),
    pytest.param("custom", [2, 2], ["open", 0.6], 3, 0.2, "checkerboard", marks=pytest.mark.long),
]


class Expected(FixedField):
    def __init__(self, file, crystal, model, operators):
        super().__init__(file, crystal, model)
        self.start(operators)

    def start(self, operators):
        self.operators, self.values, self.means = operators, {}, {}
        for name, in_cells in operators.items():
            self.means[name] = self.values[f"{name}_cell"] = np.array([*map(self.mean, in_cells)])
            self.values[f"{name}_mean"] = self.means[name].sum() / sum(map(bool, in_cells))

    def between(self, later, earlier):
        def at(time, start):
            return [
                [self.fock.mean(mb.adjoint(a), b, time, start) for b in self.operators[earlier]]
                for a in self.operators[later]
            ]

        equal = np.mean([at(t, t) for t in MEASURED_AT], 0)
        return self.reweighted(equal), self.reweighted([at(t, 0) for t in range(LTROT + 1)])

    def add(self, stem, both, integral=True):
        self.values[stem], self.values[f"{stem}_tau"] = both
        if integral:
            self.values[f"chi_{stem}"] = np.tensordot(WEIGHTS, both[1], 1)

    def add_correlators(self, stem, later, earlier):
        both = self.between(later, earlier)
        full = [self.by_displacement(matrices) for matrices in both]
        product = np.conj(self.values[f"{later}_mean"]) * self.values[f"{earlier}_mean"]
        self.add(f"{stem}_full_r", full, False)
        self.add(f"{stem}_r", [own - product for own in full], False)
        self.add(f"{stem}_q", [self.transformed(own - product) for own in full])
        cells = len(self.crystal.cells)
        orders = {"uniform": np.ones(cells), "af": self.signs}
        for order, signs in orders.items():
            if len(signs) == cells:
                self.values[f"{stem}_{order}"] = signs @ both[0] @ signs / cells
                self.values[f"chi_{stem}_{order}"] = WEIGHTS @ (both[1] @ signs @ signs) / cells
        return both

    def unwrapped(self, name, matrices):
        size, edges = self.crystal.size, np.array(self.crystal.boundary, str)
        span = np.where(edges == "open", 2 * size - 1, size)
        sums, counts = np.zeros((*matrices.shape[:-2], *span), complex), np.zeros(span)
        having = [k for k, strings in enumerate(self.operators[name]) if strings]
        for a, b in itertools.product(having, repeat=2):
            d = tuple(np.subtract(self.crystal.cells[a], self.crystal.cells[b]) % span)
            sums[(..., *d)] += matrices[..., a, b]
            counts[d] += 1
        return sums / np.maximum(counts, 1)

    def add_resolved(self, name, both):
        connected = [own - np.outer(self.means[name], self.means[name]) for own in both]
        self.add(f"{name}_full_ij", both, False)
        self.add(f"{name}_ij", connected)
        if "open" in self.crystal.boundary:
            self.add(f"{name}_full_d", [self.unwrapped(name, own) for own in both], False)
            self.add(f"{name}_d", [self.unwrapped(name, own) for own in connected])


def random_study(kind, size, boundary, seed):
    """The settings, and each operator in each cell."""
    crystal = Crystal(kind, size, boundary, T, 0.4 * (kind == "custom"))
    names = [own["name"] for own in CUSTOM["orbitals"]] if kind == "custom" else list("ABC")
    language, random = Language(crystal, names[: crystal.orbitals]), np.random.default_rng(seed)
    terms = {name: language.draw(random, name in "pw") for name in "abpw"}
    lattice = {"type": kind, "size": size, "boundary": boundary}
    settings = [
        f"lattice={json.dumps(lattice | (CUSTOM if kind == 'custom' else {}))}",
        f"operators={json.dumps(terms)}",
        "measure={correlators: [[a, b], [w, p]], site_resolved: [a, p]}",
        *["measure.unwrapped=[a, p]"] * ("open" in boundary),
    ]
    return crystal, settings, {name: language.in_cells(own) for name, own in terms.items()}


@pytest.mark.parametrize("seed", [1, 2, *(pytest.param(k, marks=pytest.mark.long) for k in (3, 4))])
@pytest.mark.parametrize(("kind", "size", "boundary", "u", "mu", "kinetic"), LATTICES, ids=str)
def test_random_operators_against_many_body_traces(
    dqmc, kind, size, boundary, u, mu, kinetic, seed
):
    crystal, settings, operators = random_study(kind, size, boundary, seed)
    model = {"type": "hubbard", "t": T, "t2": 0.4 * (kind == "custom"), "U": u, "mu": mu}
    model["kinetic"] = kinetic
    dqmc.hubbard(*settings, f"model={json.dumps(model)}", "measure.groups=[]", *ONE_SWEEP)
    with h5py.File("out.h5") as file:
        expected = Expected(file, crystal, model, operators)
    for name in "ap":
        expected.add_resolved(name, expected.add_correlators(name, name, name))
    for stem in ("b", "w", "a_b", "w_p"):
        expected.add_correlators(stem, stem[0], stem[-1])

    measured = dqmc.means("out.h5")
    own = {name for name in measured if name.removeprefix("chi_")[:2] in ("a_", "b_", "p_", "w_")}
    assert {name.removesuffix("_imag") for name in own} == expected.values.keys()
    assert_measured(measured, expected.values)


def test_an_operator_that_is_typed_gives_the_built_in_one(dqmc, data):
    dqmc.run(
        "out.h5",
        "operators.sz={spin: z, amplitude: 1/2}",
        "measure.operators=[d, sz, [{}]]",
        "measure.site_resolved=[pair_d, d, density, [{}]]",
        "run={walkers: 2, warmup: 2, sweeps: 3}",
        config=data / "cases/general_pairing.yaml",
    )
    means = dqmc.means("out.h5")
    same = {
        "d_full_r_tau": "pair_d_r_tau",
        "chi_d_uniform": "chi_pair_d",
        "d_full_ij": "pair_d_ij",
        "sz_full_r": "spin_zz_r",
        "operator1_mean": "density",
        "operator1_uniform": "number_squared",
        "chi_operator1_ij": "chi_density_ij",
    }
    for typed, built_in in same.items():
        np.testing.assert_allclose(means[typed], means[built_in], 0, 1e-12, err_msg=typed)


def test_each_site_of_a_table_is_a_cell(dqmc):
    settings = "operators={m: {spin: z, amplitude: 0.5}}", "measure.site_resolved=[m, spin_zz]"
    model = "model={type: hubbard, U: 4, mu: 0.3}"
    dqmc.hubbard("lattice={ndim: 4, l_bonds: [1,2, 2,3, 3,4, 1,4]}", model, *settings)
    means = dqmc.means("out.h5")
    np.testing.assert_allclose(means["m_full_ij"], means["spin_zz_ij"], 0, 1e-12)
    assert means["spin_zz_ij"].sum() / 4 == pytest.approx(means["spin_zz_uniform"])
    assert means["m_af"] == pytest.approx(means["spin_zz_af"])


@pytest.mark.parametrize("boundary", ["periodic", "[0.7, antiperiodic]", "[open, 0.4]"])
def test_free_pairs_are_their_bubble(dqmc, boundary):
    dqmc.hubbard(
        f"lattice={{type: square, size: [4, 3], boundary: {boundary}}}",
        "model={type: hubbard, U: 0, mu: 0.4, t2: 0.3, kinetic: exact}",
        "operators={p: [{pair: [up, up], offset: [1, 0]}, {pair: [up, down], amplitude: [0, 1]}]}",
        "measure={time_displaced: true, vertex: [pair_d, pair_s, p], site_resolved: green}",
    )
    means = dqmc.means("out.h5")
    for stem in ("pair_d", "pair_s", "p"):
        assert abs(means[f"{stem}_bubble_r"]).max() > 0.1
        for name in (f"{stem}_vertex_r", f"{stem}_vertex_r_tau", f"chi_{stem}_vertex_q"):
            np.testing.assert_allclose(means[name], 0, 0, 1e-9, err_msg=name)


def test_the_bubble_of_interacting_pairs_is_the_square_of_the_mean_g(dqmc):
    dqmc.hubbard(
        "lattice={type: square, size: 4}",
        "model={type: hubbard, U: -4, mu: 0.5}",
        "measure={time_displaced: true, vertex: pair_s}",
        "run={walkers: 4, warmup: 20, sweeps: 20}",
    )
    means = dqmc.means("out.h5")
    holes = np.roll(means["green_r_tau"][::-1, ::-1, ::-1], 1, (1, 2))
    np.testing.assert_allclose(means["pair_s_bubble_r_tau"], holes**2, 0, 1e-12)
    parts = means["chi_pair_s_bubble_uniform"], means["chi_pair_s_vertex_uniform"]
    assert sum(parts) == pytest.approx(means["chi_pair_s"])
    assert parts[1] > parts[0] > 0


def test_an_error_target_on_a_users_scalar(dqmc):
    own = "operators={link: {from: A, to: B}}", "measure.operators=link", "model.mu=0", "model.t2=0"
    dqmc.hubbard(*own, "run={walkers: 16, warmup: 10, target_error: {link_mean: 0.004}}")
    report = dqmc.analyze("out.h5")
    assert 0.001 < report["observables"]["link_mean"]["error"] <= 0.004


def test_runs_that_give_one_name_to_two_operators_do_not_mix_them(dqmc):
    for seed, spin in enumerate(("z", "up", "up")):
        settings = f"operators={{m: {{spin: {spin}}}}}", "measure.operators=m", f"run.seed={seed}"
        dqmc.hubbard(*settings, output=f"{seed}.h5")
    assert "m_mean" not in dqmc.means("0.h5", "1.h5")
    assert "m_mean" in dqmc.means("1.h5", "2.h5")
    assert (
        "operators.m" in dqmc.hubbard(*settings[:2], "run.seed=0", output="0.h5", status=2).stderr
    )
