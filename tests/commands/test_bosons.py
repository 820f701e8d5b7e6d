"""Ising spins, scalars and the long-range interaction: exact values, and all that a run can do."""

import json
import pathlib
import re

import h5py
import numpy as np
import pytest
import scipy.linalg
import yaml
from conftest import ROOT
from many_body import annihilators
from references import MAIN, assert_agrees, assert_matches_diagonalization
from test_hamiltonians import CASES, assert_stops_and_ranks_change_nothing
from test_input import refusal

SHORT = "run={walkers: 3, warmup: 2, sweeps: 4}"
SPRINGS, ISING, COULOMB = (
    CASES / f"{name}.yaml" for name in ("boson_springs", "boson_ising", "coulomb_ring")
)
O3 = ROOT / "configs/spin_fermion_o3.yaml"
Z2 = ROOT / "configs/z2_gauge.yaml"
SMALL_O3 = "lattice.size=[2, 2]", "time={beta: 1, dtau: 0.1}"
# Each with its sweeps, and the error bar that they must give.
EXACT = {
    "boson_ising": (700, 0.05),
    "boson_z2": (900, 0.04),
    "boson_springs": (300, 0.06),
    "boson_spin_products": (400, 0.06),
    "boson_mixed": (300, 0.08),
    "boson_ground": (400, 0.05),
    "coulomb_ring": (150, 0.7),
    "coulomb_entropies": (100, 0.1),
    "coulomb_doped": (60, 0.03),
    "coulomb_attractive": (150, 0.06),
}
QUICK = "boson_springs", "boson_mixed", "coulomb_doped", "coulomb_attractive"


def write(text):
    pathlib.Path("own.yaml").write_text(text)
    return "own.yaml"


def run(dqmc, config, sweeps, *settings, output="out.h5", warmup=40):
    length = f"run={{walkers: 16, warmup: {warmup}, sweeps: {sweeps}}}"
    dqmc.run(output, length, *settings, config=config)
    return dqmc.analyze(output)["observables"]


def assert_same(dqmc, path, other, names, share, floor=0.1):
    first, second = (dqmc.analyze(own)["observables"] for own in (path, other))
    for name in names:
        error = np.hypot(first[name]["error"], second[name]["error"])
        assert_agrees(first[name] | {"error": error}, second[name]["mean"], share, name, floor)


@pytest.mark.parametrize("name", QUICK)
def test_against_exact_diagonalization(dqmc, name):
    assert_matches_diagonalization(dqmc, CASES / f"{name}.yaml", *EXACT[name])


@pytest.mark.long
@pytest.mark.parametrize("name", EXACT)
def test_closely_against_exact_diagonalization(dqmc, name):
    sweeps, precision = EXACT[name]
    assert_matches_diagonalization(dqmc, CASES / f"{name}.yaml", 9 * sweeps, precision / 2.5)


@pytest.mark.long
@pytest.mark.parametrize("name", ["coulomb_ring", "coulomb_attractive"])
def test_pseudofermions_against_exact_diagonalization(dqmc, name):
    config = CASES / f"{name}.yaml"
    assert_matches_diagonalization(dqmc, config, 400, 0.7, "sampler.type=hmc")


def test_free_spins_are_the_transverse_field_ising_ring(dqmc):
    """Their transfer matrix has the run's Trotter error."""
    sites, field, dtau, slices = 5, 1.1, 0.25, 12
    config = write(f"""
lattice: {{type: chain, size: {sites}}}
bosons: {{s: {{type: ising, field: {field}}}}}
model: {{type: t_v, terms: ["-s * s[1] - 0.1 * s"]}}
time: {{ltrot: {slices}, dtau: {dtau}}}
measure:
  groups: []
  totals: {{m: {{operator: s, angles: [0.3], distribution: true}}}}
""")
    found = run(dqmc, config, 1500)
    spins = 1 - 2 * (np.arange(2**sites)[:, None] >> np.arange(sites) & 1)
    total, bonds = spins.sum(1), (spins * np.roll(spins, 1, 1)).sum(1)

    def weights(h):
        flips = np.cosh(dtau * h) ** sites * np.tanh(dtau * h) ** ((sites - spins @ spins.T) // 2)
        return np.linalg.matrix_power(
            flips * np.exp(dtau * (bonds + 0.1 * total)), slices
        ).diagonal()

    chance = weights(field) / weights(field).sum()
    slope = np.log(weights(field + 1e-5).sum() / weights(field - 1e-5).sum()) / 2e-5
    assert_agrees(found["s_transverse"], slope / (sites * slices * dtau), 0.03)
    assert_agrees(found["m_moments"], [chance @ total**k for k in (1, 2, 3, 4)], 0.06)
    assert_agrees(found["m_phase"], [chance @ np.cos(0.3 * total)], 0.04)
    assert found["m_values"]["mean"] == list(range(-sites, sites + 1, 2))
    assert_agrees(
        found["m_distribution"], np.bincount((total + sites) // 2, chance), 0.1, floor=0.2
    )


@pytest.mark.parametrize(
    ("sweeps", "share"), [(1000, 0.06), pytest.param(60000, 0.01, marks=pytest.mark.long)]
)
def test_coupled_spins_against_their_transfer_matrix(dqmc, sweeps, share):
    """Half of the transverse field acts on either side of the fermions' slice."""
    sites, field, dtau, slices = 3, 1.5, 0.25, 8
    config = write(f"""
lattice: {{type: chain, size: {sites}}}
bosons: {{s: {{type: ising, field: {field}}}}}
operators: {{order: s, locked: s * (n - 1)}}
model: {{type: hubbard, mu: -0.5, kinetic: exact, terms: ["-s * s[1] - locked"]}}
time: {{ltrot: {slices}, dtau: {dtau}}}
measure: {{groups: [], operators: [order], means: [locked]}}
""")
    found = run(dqmc, config, sweeps)
    c = [own.toarray() for own in annihilators(2 * sites)]
    hops = sum(c[a + i].T @ c[a + (i + 1) % sites] for a in (0, sites) for i in range(sites))
    spins = 1 - 2 * (np.arange(2**sites)[:, None] >> np.arange(sites) & 1)
    excess = np.array(
        [np.diag(c[i].T @ c[i] + c[sites + i].T @ c[sites + i]) - 1 for i in range(sites)]
    )
    locked, bonds = (
        (spins @ excess).ravel(),
        np.repeat((spins * np.roll(spins, 1, 1)).sum(1), 4**sites),
    )
    number = np.tile(excess.sum(0) + sites, 2**sites)
    flips = scipy.linalg.expm(dtau / 2 * field * (spins @ spins.T == sites - 2))
    half = np.kron(flips, scipy.linalg.expm(dtau / 2 * (hops + hops.T)))
    step = half * np.exp(dtau * (locked - 0.5 * number)) @ half * np.exp(dtau * bonds)
    chance = np.linalg.matrix_power(step, slices).diagonal()
    chance = chance / (sites * chance.sum())
    assert_agrees(found["density"], chance @ number, share)
    assert_agrees(found["order_full_r"], [1, *[chance @ bonds] * 2], share)
    assert_agrees(found["locked_mean"], chance @ locked, share)


def test_acoustic_phonons_keep_their_centre_of_mass(dqmc):
    sites, mass, dtau, slices = 6, 1.7, 0.25, 12
    config = write(f"""
lattice: {{type: chain, size: {sites}}}
bosons: {{X: {{type: scalar, mass: {mass}}}}}
model: {{type: t_v, terms: ["(X[1] - X)^2"]}}
time: {{ltrot: {slices}, dtau: {dtau}}}
measure: {{groups: [], totals: {{centre: {{operator: X}}}}}}
""")
    found = run(dqmc, config, 300)
    springs = 8 * np.sin(np.pi * np.arange(1, sites) / sites) ** 2
    in_tau = 4 * mass * np.sin(np.pi * np.arange(slices) / slices) ** 2 / dtau
    squares = (1 / np.add.outer(dtau * springs, in_tau)).mean(1)
    assert_agrees(found["X_square"], squares.sum() / sites, 0.04)
    energy = found["kinetic_energy"]["mean"] + springs @ squares / sites
    assert_agrees(found["internal_energy"], energy, 0.05, floor=0.5)
    assert found["hmc_acceptance"]["mean"] > 0.999
    assert "equilibrium" not in dqmc.warnings("out.h5")
    assert found["centre_moments"]["mean"][1] < 1e-14


def dimer_with(boson, terms, rest):
    return write(f"""
lattice: {{type: chain, size: 2, boundary: open}}
bosons: {{X: {{{boson}}}}}
operators: {{x: X, d: n - 1}}
model: {{type: hubbard, terms: ["{terms}"]}}
{rest}
""")


def test_two_wells_are_found_wherever_they_lie(dqmc):
    rest = "time: {beta: 4, dtau: 0.1}\nmeasure: {groups: [], means: [x]}"
    wells = "6 * X^2 * (X - 2)^2 + 0.2 * (X - 1) * d"
    assert_agrees(
        run(dqmc, dimer_with("type: scalar, mass: 4", wells, rest), 100)["x_mean"], 1, 0.15
    )


def test_a_correlator_of_a_scalar_with_fermions_is_even_in_tau(dqmc):
    rest = "time: {beta: 2, dtau: 0.25}\n"
    rest += "measure: {groups: [], time_displaced: true, correlators: [x, d]}"
    found = run(dqmc, dimer_with("type: scalar", "X^2 + 1.5 * X * d", rest), 1000)["x_d_full_r_tau"]
    mean, error = (np.array(found[key])[:, 0] for key in ("mean", "error"))
    assert error.max() < 0.01 * abs(mean).max()
    assert abs(mean - mean[::-1]).max() < 0.03 * abs(mean).max()


def test_a_run_waits_for_the_rare_flips_of_a_weak_field(dqmc):
    config = dimer_with("type: ising, field: 0.05", "0", "time: {beta: 2, dtau: 0.25}")
    dqmc.run("out.h5", "measure.groups=[]", config=config)
    assert_agrees(dqmc.analyze("out.h5")["observables"]["X_transverse"], np.tanh(0.1), 0.5)
    run(dqmc, config, 20, output="short.h5")
    assert "turned over along tau" in dqmc.warnings("short.h5")


def test_a_strong_attraction_fills_the_lattice_from_any_start(dqmc):
    model = "model={type: hubbard, U: -2, mu: 0.2, long_range: -2 / r}"
    found = run(dqmc, CASES / "coulomb_attractive.yaml", 100, model, "time.beta=4", warmup=100)
    assert_agrees(found["density"], 1.9967, 0.03)


def test_spins_do_not_start_from_scalars(dqmc):
    rest = "time: {beta: 1, dtau: 0.25}"
    run(dqmc, dimer_with("type: scalar", "X^2", rest), 4, output="scalar.h5")
    spins = dimer_with("type: ising, field: 1", "X", rest)
    message = dqmc.run("out.h5", "run.start_from=scalar.h5", config=spins, status=2).stderr
    assert "bosons.X.type" in message


def test_couplings_that_cancel_for_a_uniform_shift_are_bounded(dqmc):
    terms = "(X[1] - X)^2 + (X[1] - X) * n + (X[1] - X[-1]) * Sz"
    config = dimer_with("type: scalar", terms, "time: {beta: 1, dtau: 0.1}")
    dqmc("check", config, "--no-timing", settings=["lattice={type: chain, size: 4}"])


def test_a_harmonic_scalar_is_a_phonon(dqmc):
    """With b + b+ = sqrt(2 omega) X, beside a phonon that is typed as one."""
    common = (
        "lattice: {type: chain, size: 3}\ntime: {beta: 1.5, dtau: 0.05}\nmeasure: {groups: []}\n"
    )
    ssh = "type: ssh, omega: 2, g: 0.4, mu: -0.4"
    phonon = "phonons: [{operator: n, shift: 1, omega: 2, g: 1}]"
    run(dqmc, write(f"{common}model: {{{ssh}, {phonon}}}"), 150)
    scalar = "bosons: {X: {type: scalar}}\n"
    terms = 'terms: ["2 * X^2 + 2 * X * (n - 1) - 1"]'
    run(dqmc, write(f"{common}{scalar}model: {{{ssh}, {terms}}}"), 150, output="scalar.h5")
    assert_same(dqmc, "scalar.h5", "out.h5", MAIN[:4], 0.15, floor=1)


@pytest.mark.parametrize(
    ("sweeps", "share"), [(12, 0.15), pytest.param(200, 0.04, marks=pytest.mark.long)]
)
def test_a_root_of_pseudofermions_gives_the_results_of_exact_forces(dqmc, sweeps, share):
    settings = *SMALL_O3, "parameters.lambda=1.5", "measure={groups: [], operators: [length]}"
    exact = run(dqmc, O3, 5 * sweeps, *settings, warmup=20)
    solved = run(dqmc, O3, sweeps, *settings, "sampler.type=hmc", output="solved.h5", warmup=8)
    assert exact["sign"]["mean"] == pytest.approx(1, abs=1e-9)
    assert solved["hmc_acceptance"]["mean"] > 0.6
    assert_same(dqmc, "solved.h5", "out.h5", ["length_mean", "kinetic_energy"], share)


@pytest.mark.parametrize(
    ("config", "settings"),
    [
        *((CASES / f"{name}.yaml", ()) for name in EXACT if name != "coulomb_attractive"),
        (O3, (*SMALL_O3, "sampler.type=hmc", "measure.estimator=stochastic", "time.beta=0.3")),
    ],
    ids=lambda own: getattr(own, "stem", ""),
)
def test_stopping_and_ranks_change_nothing(dqmc, config, settings):
    assert_stops_and_ranks_change_nothing(dqmc, config, (SHORT, *settings), 1e-6)


@pytest.mark.parametrize(
    "name", ["boson_z2", "boson_spin_products", "boson_mixed", "coulomb_doped"]
)
def test_updated_green_functions_equal_recomputed_ones(dqmc, name):
    run(dqmc, CASES / f"{name}.yaml", 6, "stabilization.interval=5", warmup=2)
    with h5py.File("out.h5") as file:
        assert 0 < file["diagnostics/largest_wrap_error"][()] < 1e-9


GAUGE = "-sx * along_x - sy * along_y"


@pytest.mark.parametrize(
    ("terms", "settings"),
    [
        (f"{GAUGE} - plaquette", ["lattice.size=[8, 6]", "parameters.g=5"]),
        (GAUGE, ["lattice={type: square, size: [5, 3], boundary: open}", "model.mu=0.4"]),
        (GAUGE, ["lattice.boundary=[0.3, periodic]", "stabilization.interval=12"]),
        (
            GAUGE,
            [
                "time={theta: 0.5, dtau: 0.1}",
                "lattice.boundary=[0.3, 0.5]",
                "model.trial=[hoppings]",
            ],
        ),
        ("-sx * sy * along_x - sy[0, 1] * along_y + 0.3 * Sz + 0.2 * sy", []),
    ],
    ids=["many_flips", "odd", "complex", "ground", "two_matrices"],
)
def test_spins_flip_alike_with_and_without_the_delayed_updates(dqmc, terms, settings):
    """The field of a negligible U on one site brings those back."""
    common = [
        "lattice.size=4",
        "parameters.g=2",
        "model.t=0.3",
        "time={beta: 2.4, dtau: 0.1}",
        "sampler.global_moves=0",
        "measure.bridge=false",
        "run={walkers: 2, warmup: 1, sweeps: 4}",
        *settings,
    ]
    means = []
    for u in ("", ', {term: "-1e-11 * (n(up) - 1/2) * (n(down) - 1/2)", cells: [[1, 1]]}'):
        own = [*common, f'model.terms=["{terms}"{u}]']
        timed = dqmc("bench", Z2, "--only", "run", "--warmup", 0, "--sweeps", 1, settings=own)
        assert ("delayed updates" in timed.stdout) == bool(u)
        dqmc.run(f"{len(means)}.h5", *own, config=Z2)
        means.append(dqmc.means(f"{len(means)}.h5"))
    assert means[0]["spin_acceptance"] > 0.02
    for name in ("spin_acceptance", "sx_transverse", "plaquette_mean", "internal_energy"):
        assert means[0][name] == pytest.approx(means[1][name], abs=1e-5), name


@pytest.mark.parametrize(
    ("settings", "sweeps_with_moves"),
    [([], 2), (["parameters.g=0.05"], 16), (['model.terms=["-sx * along_x - sx * sy"]'], 16)],
)
def test_clusters_are_rare_where_single_flips_do_their_work(dqmc, settings, sweeps_with_moves):
    length = "run={walkers: 1, warmup: 0, sweeps: 16}"
    dqmc.run("out.h5", length, "lattice.size=4", "parameters.g=3", *settings, config=Z2)
    tries = re.findall(r"moves: \d+ of (\d+) accepted", dqmc("analyze", "out.h5").stdout)
    assert sum(map(int, tries)) == 4 * sweeps_with_moves


@pytest.mark.parametrize(
    "name", ["ising_nematic", "spin_fermion_o3", "z2_gauge", "acoustic_ssh", "graphene_coulomb"]
)
def test_the_examples_have_no_sign_problem(dqmc, name):
    config = ROOT / f"configs/{name}.yaml"
    assert "sign: it is 1" in dqmc("check", config, "--no-timing").stdout
    small = "lattice.size=[4, 2]", "time={beta: 1, dtau: 0.1}", "sampler.symmetry=false"
    assert run(dqmc, config, 2, *small, warmup=2)["sign"]["mean"] == pytest.approx(1, abs=1e-8)


@pytest.mark.long
@pytest.mark.parametrize(
    "name", ["ising_nematic", "spin_fermion_o3", "z2_gauge", "graphene_coulomb"]
)
def test_large_and_cold_examples_have_no_sign_problem(dqmc, name):
    size = "[6, 6]" if name in ("spin_fermion_o3", "graphene_coulomb") else "8"
    large = f"lattice.size={size}", "time.beta=8", "sampler.symmetry=false", "measure={groups: []}"
    dqmc.run(
        "out.h5",
        "run={walkers: 2, warmup: 5, sweeps: 5}",
        *large,
        config=ROOT / f"configs/{name}.yaml",
    )
    assert dqmc.means("out.h5")["sign"] == pytest.approx(1, abs=1e-6)


@pytest.mark.long
def test_the_critical_field_of_the_square_lattice(dqmc):
    fields = [3.02, 3.07]
    config = write(f"""
parameters: {{L: 6}}
lattice: {{type: square, size: L}}
bosons: {{s: {{type: ising, field: 3}}}}
model: {{type: t_v, terms: ["-s * s[1, 0] - s * s[0, 1]"]}}
time: {{beta: L / 4, dtau: 0.05}}
measure: {{groups: [], totals: {{m: {{operator: s}}}}}}
sampler: {{global_moves: 16}}
run: {{walkers: 16, warmup: 20, sweeps: 120}}
scan: {{parameters.L: [6, 12], bosons.s.field: {fields}}}
""")
    dqmc.run("scan", config=config)
    found = [
        [dqmc.analyze(f"scan/s.field={h}_L={L}.h5")["observables"]["m_binder"] for h in fields]
        for L in (6, 12)
    ]
    small, large = np.array([[own["mean"] for own in row] for row in found])
    error = np.sqrt(sum(own["error"] ** 2 for row in found for own in row)) / 2
    below, above = large - small
    crossing, error = 3.02 + 0.05 * below / (below - above), 0.05 * error / (below - above)
    print(f"the Binder ratios cross at {crossing:.4f} +- {error:.4f}")
    assert 0 < error < 0.01
    assert crossing == pytest.approx(3.044, rel=0.01)


def test_a_target_density_is_reached(dqmc):
    model = yaml.safe_load(ISING.read_text())["model"] | {"density": 0.8}
    del model["mu"]
    found = run(dqmc, ISING, 100, f"model={json.dumps(model)}", "measure={groups: []}", warmup=200)
    assert found["density"]["mean"] == pytest.approx(0.8, abs=1e-9)
    assert -0.5 < found["mu"]["mean"] < 0


def test_a_boson_can_be_scanned_and_tempered(dqmc):
    common = "run={walkers: 16, warmup: 40, sweeps: 300}", "measure={groups: []}"
    dqmc.run("ladder", *common, "tempering={bosons.s.field: [1.5, 1.3]}", config=ISING)
    dqmc.run("alone.h5", *common, config=ISING)
    assert_same(dqmc, "ladder/s.field=1.5.h5", "alone.h5", ["s_transverse", "density"], 0.1)
    dqmc.run("scan", SHORT, "scan={bosons.s.field: [0, 2]}", config=ISING)
    assert dqmc.means("scan/s.field=0.h5")["s_transverse"] == 0


@pytest.mark.parametrize(
    ("config", "old", "new", "key", "cause"),
    [
        (ISING, "type: ising", "type: potts", "bosons.s.type", "ising, scalar"),
        (ISING, ", field: 1.5", "", "bosons.s", "field"),
        (SPRINGS, "mass: 0.8", "mass: 0", "bosons.X.mass", "0"),
        (
            ISING,
            "bosons: {s:",
            "parameters: {s: 1}\nbosons: {s:",
            "operators.order",
            "two meanings",
        ),
        (ISING, "-s * (n - 1)", "s * cd(up) * c(up)[1]", "model.terms", "not Hermitian"),
        (ISING, "-s * (n - 1)", "s * n * n[1]", "model.terms", "two beside bosons"),
        (ISING, "-s * (n - 1)", "s * c(up) * c(down)", "model.terms", "number of fermions"),
        (ISING, "{operator: s}", "{operator: s * n}", "measure.totals", "no fermions"),
        (
            ISING,
            "  terms:",
            "  fields: {operator: s, strength: 1}\n  terms:",
            "model.fields",
            "fermions alone",
        ),
        (SPRINGS, "+ 0.2 * X^4", "- 0.2 * X^4", "model.terms", "not bounded below"),
        (SPRINGS, "+ 0.2 * X^4", "+ 0.2 * X^3", "model.terms", "not bounded below"),
        (SPRINGS, "0.5 * X^2 + 0.2 * X^4", "0.05 * X^2", "model.terms", "not bounded below"),
        (SPRINGS, "(X[1] - X) * link", "X^5 * link", "model.terms", "not bounded below"),
        (SPRINGS, "+ 0.2 * X^4", "+ 2 * X^2 * Sz", "model.terms", "not bounded below"),
        (SPRINGS, "bosons: {", "bosons: {Y: {type: scalar}, ", "bosons.Y", "no potential"),
        (COULOMB, "2 / r", "2 / (r - 1)", "model.long_range", "finite"),
        (COULOMB, "2 / r", "2 / d", "model.long_range", "'d'"),
        (ISING, "time:", "sampler: {type: hmc}\ntime:", "sampler.type", "Ising spins"),
        (SPRINGS, "time:", "sampler: {type: hmc}\ntime:", "sampler.type", "positive weight"),
        (
            ISING,
            "measure: {",
            "measure: {thermodynamics: true, ",
            "measure.thermodynamics",
            "bosons",
        ),
        (
            COULOMB,
            "measure: {",
            "measure: {regions: {a: [1, 2, 3, 4]}, ",
            "measure.regions",
            "long_range",
        ),
    ],
)
def test_bad_input_is_refused(dqmc, config, old, new, key, cause):
    assert old in config.read_text()
    message = refusal(dqmc, config.read_text().replace(old, new))
    assert key in message
    assert cause in message
