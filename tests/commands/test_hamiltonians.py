"""Models beyond Hubbard's: exact limits, references, the sign, and all that a run can do."""

import json

import h5py
import many_body as mb
import numpy as np
import pytest
import scipy.linalg
import scipy.special
import yaml
from conftest import ROOT
from crystals import Crystal
from fixed_field import DTAU, LTROT, ONE_SWEEP, assert_measured
from random_operators import SPINS, Language
from references import (
    DIMER,
    TRIANGLE,
    TRIMER,
    assert_agrees,
    assert_matches_diagonalization,
    assert_matches_transfer_matrix,
    chain,
)
from stored import assert_same_bits, assert_same_to_rounding, datasets
from test_operators import Expected

CASES = ROOT / "data/cases"
SHORT = "run={walkers: 3, warmup: 2, sweeps: 4}", "measure.time_displaced=true"
# Each has another kind of slice.
KINDS = ["extended", "hund", "kondo", "spin_orbit", "su3"]


def case(name):
    return CASES / f"general_{name}.yaml"


COARSE = "beta: 1.5, dtau: 0.25"
IN_TAU = "time_displaced: true, groups: [green, spin, density, pair]"
# Each has the sweeps that its bounds need.
CHAINS = {
    "t_v": (
        chain(
            "size: 5, boundary: 0.7",
            "type: t_v, V: 2, mu: 0.5",
            COARSE,
            measure="time_displaced: true, groups: [green, density]",
        ),
        400,
    ),
    "extended_doped": (
        chain(TRIANGLE, "type: hubbard, U: 3, V: 0.8, mu: 0.6", COARSE, measure=IN_TAU),
        600,
    ),
    "extended_imaginary": (
        chain("size: 4", "type: hubbard, U: 4, V: 1.5", COARSE, measure=IN_TAU),
        600,
    ),
    "squared_hoppings": (
        chain(
            TRIMER,
            "type: hubbard, U: 2, mu: 0.4, potential: [0.3, 0, -0.5], "
            "interactions: [{square: [{offset: [1]}], strength: -0.2}]",
            COARSE,
            measure=IN_TAU,
        ),
        500,
    ),
    "spin_orbit": (
        chain(
            TRIANGLE,
            "type: hubbard, U: 3, mu: -0.5, h: 0.7, kinetic: exact, "
            "fields: [{operator: [{offset: [1], spin: y, phase: 1.2}], strength: 0.5}]",
            COARSE,
            measure=IN_TAU,
        ),
        500,
    ),
    "exchange": (
        chain(
            DIMER,
            "type: hubbard, U: 1.5, mu: 0.5, interactions: ["
            "{square: [{spin: z}, {at: [1], spin: z}], strength: -0.12}, "
            "{square: [{spin: x}, {at: [1], spin: x}], strength: -0.12}, "
            "{square: [{}, {at: [1]}], shift: 1.5, strength: 0.2}]",
            COARSE,
            measure=IN_TAU,
        ),
        3600,
    ),
    "su3": (
        chain(
            DIMER,
            "type: hubbard, flavors: 3, U: 1.5, mu: -0.4, potential: [0.4, 0]",
            COARSE,
            measure=IN_TAU,
        ),
        800,
    ),
    "su4_imaginary": (
        chain(
            DIMER,
            "type: hubbard, flavors: 4, U: 1.2, mu: 0.9",
            "beta: 1, dtau: 0.25",
            measure=IN_TAU,
            sampler="decouple_U: density",
        ),
        2500,
    ),
}


@pytest.mark.parametrize("name", CHAINS)
def test_against_the_transfer_matrix(dqmc, name):
    assert_matches_transfer_matrix(dqmc, *CHAINS[name])


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "sweeps", "precision"),
    [
        ("t_v", 800, 0.06),
        ("kondo", 250, 0.05),
        ("trap", 300, 0.03),
        ("su3", 3000, 0.03),
        *((name, 4000, 0.02) for name in ("extended", "hund", "spin_orbit", "pairing")),
    ],
)
def test_against_exact_diagonalization(dqmc, name, sweeps, precision):
    assert_matches_diagonalization(dqmc, case(name), sweeps, precision)


def assert_stops_and_ranks_change_nothing(dqmc, config, settings, tolerance=1e-10):
    dqmc.run("straight.h5", *settings, config=config)
    for _ in range(3):
        dqmc.run("out.h5", *settings, "run.walltime=0s", config=config, status=75)
    with h5py.File("out.h5") as file, open("stored.yaml", "wb") as stored:
        stored.write(file["config"][()])
    dqmc.run("out.h5", "run.walltime=auto", config="stored.yaml")
    assert_same_bits("straight.h5", "out.h5")
    dqmc.run("ranks.h5", *settings, config=config, ranks=2)
    assert_same_to_rounding("straight.h5", "ranks.h5", tolerance)


@pytest.mark.parametrize("name", KINDS)
def test_stopping_and_ranks_change_nothing(dqmc, name):
    assert_stops_and_ranks_change_nothing(dqmc, case(name), (*SHORT, "sampler.global_moves=1"))


@pytest.mark.parametrize("name", [*KINDS, "t_v"])
def test_neither_the_interval_nor_the_use_of_symmetry_changes_a_result(dqmc, name):
    other = "stabilization={interval: 7, method: jacobi_svd}", "sampler.symmetry=false"
    for output, settings in (("a.h5", ["stabilization.interval=3"]), ("b.h5", other)):
        dqmc.run(output, *SHORT, *settings, "measure.bridge=false", config=case(name))
    first, second = dqmc.means("a.h5"), dqmc.means("b.h5")
    # Equal-time means are taken where G is recomputed, so only the others can agree.
    for key in first:
        if key == "sign" or (
            key.endswith("_tau")
            and key.startswith(("green", "spin_zz", "spin_xx", "pair", "current"))
        ):
            np.testing.assert_allclose(first[key], second[key], 1e-7, 1e-7, err_msg=key)


@pytest.mark.parametrize("name", [*KINDS, "t_v"])
def test_at_tau_0_a_correlator_is_the_equal_time_one(dqmc, name):
    slices = "time={dtau: 0.1, ltrot: 5}", "stabilization.interval=5"
    dqmc.run("out.h5", *SHORT, *slices, config=case(name))
    means = dqmc.means("out.h5")
    pairs = [key for key in means if f"{key}_tau" in means]
    assert len(pairs) > 4
    for key in pairs:
        np.testing.assert_allclose(means[f"{key}_tau"][0], means[key], 0, 1e-10, err_msg=key)


RING = {
    "type": "custom",
    "size": [4],
    "vectors": [[1]],
    "orbitals": [{"name": "A", "position": [0]}],
}
SPIN_HOPS = [
    {"from": "A", "to": "A", "offset": [1], "amplitude": [0.8, 0.2]},
    {"from": "A", "to": "A", "offset": [1], "amplitude": [0.1, 0.4], "spin": "y"},
    {"from": "A", "to": "A", "offset": [-1], "amplitude": [0.3, 0.2], "spin": "up"},
]


def free_ring(twist, mu):
    """The settings, and K − μ N between modes as a function of a vector potential."""
    lattice = RING | {"hoppings": SPIN_HOPS, "boundary": [twist]}
    model = {"type": "hubbard", "U": 0, "mu": mu, "kinetic": "exact"}
    step = np.roll(np.eye(4, dtype=complex), 1, 1)
    step[3, 0] = np.exp(1j * twist)

    def hamiltonian(potential=0):
        hops = sum(
            complex(*hop["amplitude"])
            * np.kron(
                SPINS[hop.get("spin")],
                np.linalg.matrix_power(np.exp(1j * potential) * step, hop["offset"][0]),
            )
            for hop in SPIN_HOPS
        )
        return -hops - hops.conj().T - mu * np.eye(8)

    return (f"lattice={json.dumps(lattice)}", f"model={json.dumps(model)}"), hamiltonian


class FreeMixedSpins(Expected):
    def __init__(self, matrix, crystal, operators):
        c = mb.annihilators(8)
        many = sum(value * c[i].T @ c[j] for (i, j), value in np.ndenumerate(matrix))
        both = mb.Flavour(c, [scipy.linalg.expm(-DTAU * many.toarray())] * LTROT)
        self.crystal, self.signs, self.phase = crystal, np.array([1, -1, 1, -1]), 1
        self.fock = mb.FockSpace([both])
        self.start(
            {
                name: [
                    [(a, tuple((0, 4 * s + i, d) for s, i, d in own)) for a, own in op]
                    for op in ops
                ]
                for name, ops in operators.items()
            }
        )


def test_random_operators_where_spins_mix(dqmc):
    settings, hamiltonian = free_ring(0.7, 0.3)
    crystal = Crystal("chain", [4], [0.7], 1, 0)
    language, random = Language(crystal, ["A"]), np.random.default_rng(1)
    terms = {name: language.draw(random, name == "p") for name in "abp"}
    own = f"operators={json.dumps(terms)}", "measure={operators: p, correlators: [a, b]}"
    dqmc.hubbard(*settings, *own, *ONE_SWEEP)
    in_cells = {name: language.in_cells(value) for name, value in terms.items()}
    expected = FreeMixedSpins(hamiltonian(), crystal, in_cells)
    for stem in ("a", "b", "p", "a_b"):
        expected.add_correlators(stem, stem[0], stem[-1])
    assert_measured(dqmc.means("out.h5"), expected.values)


def test_currents_and_momenta_of_hoppings_with_spin(dqmc):
    settings, hamiltonian = free_ring(0.7, 0.3)
    dqmc.hubbard(*settings, *ONE_SWEEP, "time={beta: 2, dtau: 0.005}")
    means = dqmc.means("out.h5")
    energies, states = np.linalg.eigh(hamiltonian())
    fillings = 1 / (1 + np.exp(2 * energies))
    assert means["internal_energy"] == pytest.approx((energies + 0.3) @ fillings / 4)
    waves = np.exp(-1j * np.outer(datasets("out.h5", "axes")["axes/kx"], range(4))) / 2
    shares = abs(np.kron(np.eye(2), waves) @ states) ** 2
    np.testing.assert_allclose(means["n_k"], (shares @ fillings).reshape(2, 4).mean(0))

    free = [
        -np.log1p(np.exp(-2 * np.linalg.eigvalsh(hamiltonian(a)))).sum() / 8
        for a in (-1e-3, 0, 1e-3)
    ]
    flow = (free[2] - free[0]) / 2e-3
    curvature = -means["kinetic_energy_x"] - means["chi_current_q"][0] + 2 * 4 * flow**2
    assert curvature == pytest.approx((free[0] - 2 * free[1] + free[2]) / 1e-6, abs=1e-4)
    assert "spin_af" not in means


def test_a_very_cold_run_is_right(dqmc):
    """With one flavour on two sites, V leaves the energy −t − V/4."""
    lattice = "lattice={type: chain, size: 2, boundary: open}"
    run = "run={walkers: 16, warmup: 3, sweeps: 10}"
    dqmc.hubbard(lattice, "model={type: t_v, V: 1}", "time={beta: 200, dtau: 0.1}", run)
    energy = dqmc.analyze("out.h5")["observables"]["internal_energy"]
    assert abs(energy["mean"] + 1.25 / 2) < 4 * energy["error"] + 1e-9 < 0.01


@pytest.mark.parametrize("flavors", [2, 3, 8])
def test_the_atomic_limit_on_every_site(dqmc, flavors):
    model = f"{{type: hubbard, t: 0, flavors: {flavors}, U: 1, mu: 0.2, potential: 0.6 * x - y}}"
    dqmc.hubbard(
        "lattice={type: honeycomb, size: [2, 1]}",
        f"model={model}",
        "model.disorder={W: 1, seed: 5}",
        "time={beta: 1, dtau: 0.05}",
        "run={walkers: 32, warmup: 10, sweeps: 150}",
    )
    lattice = datasets("out.h5", "lattice")
    random = lattice["lattice/disorder"]
    assert len(set(random)) == 4 and abs(random).max() < 0.5
    levels = lattice["lattice/positions"] @ [0.6, -1] + random - 0.2
    n = np.arange(flavors + 1)
    weights = scipy.special.comb(flavors, n) * np.exp(
        -((n - flavors / 2) ** 2) / 2 - np.outer(levels, n)
    )
    density = dqmc.analyze("out.h5")["observables"]["density_site"]
    assert max(density["error"]) < 0.01
    assert_agrees(density, weights @ n / weights.sum(1), 0.022)


@pytest.mark.parametrize(
    ("model", "aim"), [("type: t_v, V: 1", 0.3), ("type: hubbard, flavors: 4, U: -1, V: 0.1", 2.7)]
)
def test_a_density_is_reached(dqmc, model, aim):
    run = "run={walkers: 16, sweeps: 100}"
    dqmc.hubbard("lattice={type: chain, size: 6}", f"model={{{model}, density: {aim}}}", run)
    assert_agrees(dqmc.analyze("out.h5")["observables"]["density"], aim, 0.035)


def test_half_filling_by_symmetry_needs_no_tuning(dqmc):
    dqmc.run("out.h5", *SHORT, "model.density=1", config=case("kondo"))
    means = dqmc.means("out.h5")
    assert (means["mu"], means["sign"], means["density"]) == pytest.approx((0, 1, 1))


def test_a_sign_problem_is_a_warning_with_advice(dqmc):
    settings = "sampler.decouple_U=density", "model.U=8", "time.beta=6", "model.mu=-3"
    message = dqmc.run("out.h5", *settings, "run.sweeps=100", "run.walkers=4", config=case("su3"))
    assert "sampler.decouple_U" in message.stderr
    assert "sign" in message.stderr.lower()


RASHBA = RING | {
    "vectors": [[1, 0], [0, 1]],
    "orbitals": [{"name": "A", "position": [0, 0]}],
    "hoppings": [
        {"from": "A", "to": "A", "offset": offset} | rest
        for offset, spin in (([1, 0], "y"), ([0, 1], "x"))
        for rest in ({}, {"spin": spin, "amplitude": [0, 0.3]})
    ],
}
PROTECTED = {
    "attractive": ("su4_hubbard", "model.U=-2", "model.mu=0.4"),
    "attractive_spin_orbit": ("kane_mele_hubbard", "model.U=-3", "model.mu=0.4"),
    "attractive_rashba": (
        "extended_hubbard",
        f"lattice={json.dumps(RASHBA)}",
        "model.U=-3",
        "model.mu=1",
    ),
    "two_flavours": ("hubbard_16x16", "model.h=0.3"),
    "four_flavours": ("su4_hubbard",),
    "extended": ("extended_hubbard", "model.V=1"),
    "extended_four_flavours": ("extended_hubbard", "model.flavors=4"),
    "t_v": ("t_v_honeycomb",),
    "kondo": ("kondo_lattice",),
    "kane_mele": ("kane_mele_hubbard",),
    "heisenberg": ("su_n_heisenberg",),
}


@pytest.mark.parametrize(("side", "beta"), [(4, 2), pytest.param(8, 8, marks=pytest.mark.long)])
@pytest.mark.parametrize("model", PROTECTED)
def test_the_sign_is_1_with_every_flavour_computed(dqmc, model, side, beta):
    name, *settings = PROTECTED[model]
    config = ROOT / f"configs/{name}.yaml"
    settings += f"lattice.size={side}", f"time.beta={beta}"
    assert "# sign: it is 1" in dqmc("check", config, "--no-timing", settings=settings).stdout
    run = "run={walkers: 4, warmup: 1, sweeps: 3}", "measure.groups=[]", "sampler.symmetry=false"
    dqmc.run("out.h5", *settings, *run, config=config)
    assert dqmc.means("out.h5")["sign"] == pytest.approx(1, abs=1e-9)


@pytest.mark.cpu_only
@pytest.mark.parametrize(
    ("name", "setting"),
    [
        ("t_v_honeycomb", "model.mu=0.01"),
        ("t_v_honeycomb", "model.V=-1"),
        ("t_v_honeycomb", "lattice.boundary=0.3"),
        ("su4_hubbard", "model.flavors=3"),
        ("su4_hubbard", "model.t2=0.1"),
        ("extended_hubbard", "model.V=1.01"),
        ("kondo_lattice", "model.mu=0.1"),
        ("kane_mele_hubbard", "model.fields={operator: {}, strength: 0.1, cells: [[1, 2]]}"),
        ("su4_hubbard", "model.density=1.9"),
    ],
)
def test_check_sees_a_broken_symmetry(dqmc, name, setting):
    printed = dqmc("check", ROOT / f"configs/{name}.yaml", "--no-timing", settings=[setting]).stdout
    assert "# sign: no symmetry" in printed
    assert yaml.safe_load(printed)["model"]


@pytest.mark.parametrize(
    ("name", "settings", "present", "absent"),
    [
        ("t_v", [], {"ratio_density_af"}, {"double_occupancy", "energy", "pair_s", "spin_zz_af"}),
        ("su3", [], {"double_occupancy", "spin_uniform"}, {"energy"}),
        ("hund", [], {"spin_uniform"}, {"energy"}),
        (
            "hund",
            ["model.interactions={square: [{spin: z}, {from: b, spin: z}], strength: -1}"],
            {"spin_zz_uniform"},
            {"spin_uniform"},
        ),
        ("trap", [], {"spin_xx_af"}, {"spin_af", "ratio_spin_af", "energy"}),
        ("pairing", ["model.V=1"], {"superfluid_stiffness"}, {"energy"}),
        (
            "pairing",
            ["model.fields={operator: {offset: [1, 0]}, strength: 1}"],
            {"chi_current_q"},
            {"superfluid_stiffness"},
        ),
    ],
)
def test_an_observable_is_left_out_where_its_definition_fails(
    dqmc, name, settings, present, absent
):
    dqmc.run("out.h5", *SHORT, *settings, config=case(name))
    names = dqmc.means("out.h5").keys()
    assert present <= names
    assert not absent & names


def test_a_connected_correlator_leaves_out_the_profile_of_a_potential(dqmc):
    model = "model={type: t_v, V: 0, t: 0, potential: [3, -1, 0, 2]}"
    dqmc.hubbard("lattice={type: chain, size: 4}", model)
    np.testing.assert_allclose(dqmc.means("out.h5")["density_r"][1:], 0, 0, 1e-12)


def test_global_moves_turn_moments_that_single_flips_leave_frozen(dqmc):
    """Two free orbitals, which a strong Ising coupling locks together."""
    square = "{square: [{spin: z}, {from: B, spin: z}], strength: -1.5}"
    settings = [
        "lattice={type: honeycomb, size: [2, 1]}",
        f"model={{type: hubbard, t: 0, h: 0.3, interactions: {square}}}",
        "time={beta: 4, dtau: 0.05}",
        "operators={m: [{spin: z}, {from: B, spin: z}]}",
        "measure={operators: m, groups: []}",
        "run={walkers: 16, warmup: 20, sweeps: 100}",
    ]
    dqmc.hubbard(*settings, "run.sweeps=450")
    assert_agrees(dqmc.analyze("out.h5")["observables"]["m_mean"], 2 * np.tanh(4 * 0.3), 0.05)
    assert "frozen" in dqmc.hubbard(*settings, "sampler.global_moves=0", output="stuck.h5").stderr


def test_fields_can_be_measured_later_and_start_another_run(dqmc):
    settings = *SHORT, "stabilization.interval=4"
    dqmc.run("kept.h5", *settings, "run.save_fields=1", config=case("hund"))
    dqmc("measure", case("hund"), "--from", "kept.h5", "-o", "later.h5", settings=settings)
    for name in ("sign", "internal_energy"):
        assert dqmc.means("later.h5")[name] == pytest.approx(dqmc.means("kept.h5")[name])
    start = "run={walkers: 3, warmup: 0, sweeps: 0, start_from: kept.h5}"
    dqmc.run("next.h5", start, "model.U=2", "model.h=0.1", config=case("hund"))
    assert (datasets("next.h5")["state/field"] == datasets("kept.h5")["state/field"]).all()
    other = dqmc.run("other.h5", start, "model.V=1", config=case("hund"), status=2)
    assert "the number of fields on a slice" in other.stderr


@pytest.mark.long
def test_the_scatter_over_seeds_matches_the_error_with_a_complex_weight(dqmc):
    seeds = f"scan={{run.seed: {list(range(100))}}}"
    dqmc.run("scan", seeds, "run={walkers: 16, warmup: 20, sweeps: 30}", config=case("hund"))
    for name in ("sign", "density"):
        points = [point["observables"][name] for point in dqmc.analyze("scan")["points"]]
        errors = np.array([point["error"] for point in points])
        assert (
            0.75 < np.std([point["mean"] for point in points]) / np.sqrt(np.mean(errors**2)) < 1.25
        )
