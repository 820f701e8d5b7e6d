"""Operators that are typed as formulas, against Fock-space traces and against lists of terms."""

import json
import time

import h5py
import numpy as np
import pytest
from crystals import Crystal
from fixed_field import ONE_SWEEP, T, assert_measured
from random_formulas import Formulas
from random_operators import Language
from references import assert_matches_diagonalization
from stored import assert_same_bits
from test_operators import Expected

SMALL_LATTICES = [
    ("chain", [5], [0.7], 3, 0.3),
    ("chain", [4], ["open"], -2, 0.3),
    ("square", [2, 2], ["open", -1.1], 4, 0),
    ("honeycomb", [2, 1], [0.9, "periodic"], 4, 0),
    ("square", [2, 2], ["periodic", "antiperiodic"], 3, 0),
]
SEEDS = [1, *(pytest.param(k, marks=pytest.mark.long) for k in range(2, 8))]
RING = "lattice={type: chain, size: 4, boundary: 0.5}", "model={type: hubbard, U: 3, mu: 0.4}"


def random_formulas(kind, size, boundary, seed):
    crystal = Crystal(kind, size, boundary, T, 0)
    language = Language(crystal, list("ABC")[: crystal.orbitals])
    return crystal, Formulas(language, np.random.default_rng([seed, crystal.sites]))


def run_one_sweep(dqmc, kind, size, boundary, u, mu, *settings):
    model = {"type": "hubbard", "t": T, "U": u, "mu": mu, "kinetic": "checkerboard"}
    lattice = {"type": kind, "size": size, "boundary": boundary}
    both = f"lattice={json.dumps(lattice)}", f"model={json.dumps(model)}"
    dqmc.hubbard(*both, *settings, "measure.groups=[]", *ONE_SWEEP)
    return model


class ExpectedOfFormulas(Expected):
    """A mean may be complex."""

    def start(self, operators):
        super().start(operators)
        for name, in_cells in operators.items():
            turned = [self.mean([(-1j * a, string) for a, string in own]) for own in in_cells]
            self.values[f"{name}_mean"] += 1j * sum(turned) / sum(map(bool, in_cells))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("lattice", SMALL_LATTICES, ids=str)
def test_random_formulas_against_many_body_traces(dqmc, lattice, seed):
    crystal, draw = random_formulas(*lattice[:3], seed)
    shapes = {"a": (6, 0), "b": (4, 0), "f": (5, -1), "g": (3, -1), "p": (4, 2), "m": (6, 0)}
    formulas = {name: draw.general(*shape) for name, shape in shapes.items()}
    texts = json.dumps({name: own.text for name, own in formulas.items()})
    measure = "measure={operators: [p], correlators: [[a, b], [f, g]], means: [m]}"
    model = run_one_sweep(dqmc, *lattice, f"operators={texts}", measure)
    operators = {name: draw.in_cells(own) for name, own in formulas.items()}
    with h5py.File("out.h5") as file:
        expected = ExpectedOfFormulas(file, crystal, model, operators)
    for stem in ("a", "b", "f", "g", "p", "a_b", "f_g"):
        expected.add_correlators(stem, stem[0], stem[-1])
    measured = dqmc.means("out.h5")
    assert "m_full_r" not in measured
    assert_measured(measured, expected.values)


@pytest.mark.long
@pytest.mark.parametrize("case", ["formula_polaron", "formula_composite"])
def test_reference_case(dqmc, data, case):
    assert_matches_diagonalization(dqmc, data / f"cases/{case}.yaml", 1000, 0.3)


@pytest.mark.parametrize(
    ("terms", "formula"),
    [
        ("[{offset: [1], spin: y}]", "I * (cd(2) * c(1)[1] - cd(1) * c(2)[1]) + h.c."),
        ("[{}]", "n(up)^2 + 1 - c(down) * cd(down)"),
        ("[{pair: [up, down], offset: [1], amplitude: 0.5}]", "-c(A, down)[2 - 1] * c(1) / 2"),
    ],
)
def test_a_formula_gives_what_its_list_gives(dqmc, terms, formula):
    named = f"operators={{list: {terms}, typed: '{formula}', again: '2 * list[4] - typed[-4]'}}"
    ring = RING[0].replace("0.5", "periodic")
    dqmc.hubbard(ring, RING[1], named, "measure.operators=[list, typed, again]")
    means = dqmc.means("out.h5")
    for name in ("typed", "again"):
        np.testing.assert_allclose(means[f"{name}_full_r"], means["list_full_r"], 0, 1e-12)


@pytest.mark.parametrize("flavors", [2, 3])
def test_the_terms_of_a_model_may_be_formulas(dqmc, flavors):
    """A constant moves a square's shift, and a field's adds to the energy."""
    hop = "+".join(f"cd({k}) * c({k})[1]" for k in range(1, flavors + 1))
    models = {
        "lists": "interactions: [{square: [{offset: [1]}], strength: -0.2}, "
        "{square: [{}], shift: 1, strength: 0.4}], fields: [{operator: [{}], strength: 0.3}]",
        "typed": f"interactions: [{{square: '{hop} + h.c.', strength: -0.2}}, "
        "{square: n - 1, strength: 0.4}], fields: [{operator: n + 2, strength: 0.3}]",
    }
    for name, terms in models.items():
        model = f"model={{type: hubbard, flavors: {flavors}, {terms}}}"
        measure = "measure={thermodynamics: true, couplings: 4, groups: []}"
        dqmc.hubbard(RING[0], model, "time.beta=0.5", measure, output=f"{name}.h5")
    lists, typed = dqmc.means("lists.h5"), dqmc.means("typed.h5")
    for name, more in (("density", 0), ("internal_energy", 0.6), ("free_energy", 0.6)):
        assert typed[name] == pytest.approx(lists[name] + more, abs=1e-9)


@pytest.mark.parametrize("more", ["", ", fields: [{operator: Sx, strength: 0.4}]"])
def test_the_determinants_of_a_long_correlator_equal_the_pairings_of_a_mean(dqmc, more):
    """These need several batches of determinants, and flavours that mix have one for all."""
    long = "(Sx + Sz[1] + n[2]) * (Sy[1] + n[3]) * (Sz[2] - 1)"
    operators = f"operators={{o: '{long}', both: 'dag(o)[1] * o', m: [{{}}], mixed: 'm[2] * o'}}"
    measure = "measure={correlators: [m, o], means: [both, mixed], groups: [], symmetrize: false}"
    model = f"model={{type: hubbard, U: 3, mu: 0.4{more}}}"
    dqmc.hubbard(RING[0], model, operators, measure, "run={walkers: 1, warmup: 1, sweeps: 1}")
    means = dqmc.means("out.h5")
    assert means["o_full_r"][1] == pytest.approx(means["both_mean"], 1e-9)
    assert means["m_o_full_r"][2] == pytest.approx(means["mixed_mean"], 1e-9)


def test_formulas_that_a_rotation_relates_are_averaged(dqmc):
    operators = {
        "hole": "(1 - n(up)) * (1 - n(down))",
        "corner": "hole * Sz[1, 0] * Sz[0, 1]",
        "turned": "Sz[-1, 0] * hole * Sz[0, 1]",
        "line": "hole * Sz[1, 0] * Sz[-1, 0]",
    }
    settings = "lattice={type: square, size: 4}", "model={type: hubbard, U: 4, mu: -1}"
    settings += f"operators={json.dumps(operators)}", "measure.means=[corner, turned, line]"
    dqmc.hubbard(*settings)
    dqmc.hubbard(*settings, "measure.symmetrize=false", output="plain.h5")
    means, plain = dqmc.means("out.h5"), dqmc.means("plain.h5")
    assert plain["corner_mean"] != pytest.approx(plain["turned_mean"], 1e-6)
    average = (plain["corner_mean"] + plain["turned_mean"]) / 2
    assert [means["corner_mean"], means["turned_mean"]] == pytest.approx([average] * 2, 1e-10)
    assert means["line_mean"] == pytest.approx(plain["line_mean"], 1e-10)


def test_a_stored_run_has_its_formulas_written_out_and_resumes(dqmc):
    settings = (
        *RING,
        "parameters={J: -0.5}",
        "operators={link: [{offset: [1], phase: 0.3}], hole: (1 - n(up)) * (1 - n(down)), "
        "both: 'J * hole[-1] * link'}",
        "measure={operators: [both, Sz], means: ['hole * n[1]'], ratios: {both: [1/2]}}",
    )
    dqmc.hubbard(*settings, output="straight.h5")
    dqmc.hubbard(*settings, "run.sweeps=3")
    with h5py.File("out.h5") as file, open("stored.yaml", "wb") as stored:
        stored.write(file["state/requested_config"][()])
    dqmc.run("out.h5", "run.sweeps=7", config="stored.yaml")
    assert_same_bits("out.h5", "straight.h5")
    means = dqmc.means("out.h5")
    assert means["ratio_both"] == pytest.approx(1 - means["both_q"][3] / means["both_q"][2])
    other = settings[3].replace("1 - n(up)", "n(up)")
    assert "operators.both" in dqmc.hubbard(*settings, other, status=2).stderr


def test_noise_vectors_take_short_formulas_and_refuse_long_ones(dqmc):
    measure = "measure={estimator: stochastic, groups: [], time_displaced: false}"
    settings = "sampler.type=hmc", "operators={d: n(1) * n(2), long: 'd * n[1, 0]'}", measure
    dqmc.run("out.h5", *settings, "measure.operators=d", "measure.means=long")
    means = dqmc.means("out.h5")
    assert means["d_mean"] == pytest.approx(means["double_occupancy"])
    refused = dqmc.run("long.h5", *settings, "measure.operators=long", status=2).stderr
    assert "operators.long: needs the exact G" in refused


SEVEN = " * ".join(f"n(up)[{k}, 0]" for k in range(3)) + " * "


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("n(up) * * Sz", "a bracket here\n  n(up) * * Sz\n          ^"),
        ("2 Sz", "expected + - * / or ^ here\n  2 Sz\n    ^"),
        ("(n - 1", "closing bracket"),
        ("Sz \u2212 1", "ASCII"),
        ("hol * Sz", "no operator or parameter 'hol'; did you mean 'hole'?"),
        ("n(C, up)", "an orbital (A, B) or a flavour"),
        ("n(3)", "a number from 1 to 2"),
        ("c * n", "needs a flavour"),
        ("Sz(up)", "names none"),
        ("Sz[1]", "a step of 2 numbers"),
        ("Sz[1/2, 0]", "whole number"),
        ("n + c(up)", "one adds -1 and another 0"),
        ("c(up)^2", "mere number"),
        ("1 / n", "only a number can divide"),
        ("n / (1 - 1)", "divides by zero"),
        ("sqrt(-1) * n", "not a finite number"),
        ("n^0.5", "whole number"),
        ("n + h.c. + n", "must come last"),
        ("hole * o", "defined by itself: o -> o"),
        ("(" * 100 + "n" + ")" * 100, "too many brackets"),
        ("n + " * 2500 + "n", "at most 8000 characters"),
        (SEVEN + SEVEN.replace("up", "down") + "n(B)", "at most 12 fermion operators"),
        ("(Sx + Sy[1, 0] + Sx[0, 1] + Sy(B) + Sx(B)[1, 0] + Sx(B)[0, 1])^9", "passes the limit"),
        ("(Sx + Sx[1, 0] + Sx[0, 1] + Sx(B) + Sx(B)[1, 0])^5", "the limit for a correlator is 512"),
    ],
    ids=lambda text: text[:24],
)
def test_a_bad_formula_is_refused_at_once_with_its_cause(dqmc, formula, cause):
    operators = json.dumps({"hole": "1 - n", "o": formula})
    start = time.monotonic()
    message = dqmc.hubbard(f"operators={operators}", "measure.operators=o", status=2).stderr
    assert time.monotonic() - start < 10
    assert "operators.o: " in message
    assert cause in message


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (["operators={n: [{}], o: 2 * n}"], "'n' has two meanings here; rename operators.n"),
        (["parameters={I: 2}", "operators={o: I * n}"], "rename parameters.I"),
        (["model.fields=[{operator: cd(up) * c(down), strength: 1}]"], "is not Hermitian"),
        (["model.interactions=[{square: n(1) * n(2), strength: 1}]"], "must be a one-body"),
        (["model.flavors=3", "model.fields=[{operator: n(1), strength: 1}]"], "all alike"),
        (["operators={o: Sz}", "measure.ratios={o: [1/2, 0]}"], "lacks that wave vector"),
    ],
)
def test_a_formula_that_does_not_fit_its_use_is_refused(dqmc, settings, cause):
    assert cause in dqmc.hubbard(*settings, status=2).stderr
