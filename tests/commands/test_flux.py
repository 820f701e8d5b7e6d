"""A magnetic field, against free fermions and small many-body matrices."""

import json
import pathlib

import h5py
import numpy as np
import pytest
from conftest import ROOT
from crystals import CUSTOM
from magnetic import Magnetic, connected, occupations
from many_body import annihilators
from references import assert_agrees, run_setting
from stored import assert_same_bits

BETA, MU = 2, 0.3
ONCE = {"walkers": 1, "warmup": 0, "sweeps": 1}
TORUS = ["periodic", "periodic"]
FLOW = [{"offset": [1, 0], "phase": np.pi / 2}]
# It starts outside its own cell, and crosses both seams.
KNIGHT = [{"at": [1, 1], "offset": [-1, 2], "phase": 0.4}, {"offset": [1, 1]}]


def run(dqmc, lattice, model, *settings, status=0, **sections):
    config = {
        "lattice": lattice,
        "model": {"type": "hubbard", "U": 0, "mu": MU, "kinetic": "exact"} | model,
        "time": {"beta": BETA, "dtau": 0.25},
        "run": ONCE,
    } | sections
    if "theta" in config["time"]:
        del config["model"]["mu"]
    pathlib.Path("flux.yaml").write_text(json.dumps(config))
    ended = dqmc.run("flux.h5", *settings, config="flux.yaml", status=status)
    return ended.stderr if status else dqmc.means("flux.h5")


def square(size=(4, 3), boundary=TORUS):
    return {"type": "square", "size": size, "boundary": boundary}


def complex_mean(means, name):
    return means[name] + 1j * means.get(f"{name}_imag", 0)


@pytest.mark.parametrize(
    ("kind", "size", "boundary", "flux"),
    [
        ("square", [4, 3], [0.4, -1.1], 5),
        ("square", [4, 4], TORUS, 8),
        ("square", [3, 4], ["open", "open"], 1.37),
        ("triangular", [4, 4], ["open", 0.3], -0.6),
        ("honeycomb", [3, 3], ["antiperiodic", "open"], 2.5),
        ("kagome", [2, 3], TORUS, 1),
        ("lieb", [3, 2], TORUS, -2),
        ("lieb", [3, 3], TORUS, 0),
        ("bilayer", [3, 3], TORUS, 2),
        ("custom", [3, 3], [0.2, "periodic"], 4),
    ],
    ids=str,
)
def test_free_fermions_have_the_green_function_of_the_gauge(dqmc, kind, size, boundary, flux):
    lattice = {"type": kind, "size": size, "boundary": boundary}
    if kind == "custom":
        plain = [{key: own[key] for key in ("name", "position")} for own in CUSTOM["orbitals"]]
        lattice |= CUSTOM | {"orbitals": plain}
    means = run(dqmc, lattice, {"flux": flux, "t2": 0.3}, measure={"site_resolved": ["green"]})
    h = Magnetic(kind, size, boundary, flux, 0.3).kinetic()
    filled = occupations(h, BETA, MU)
    np.testing.assert_allclose(complex_mean(means, "green_ij"), np.eye(len(h)) - filled, 0, 1e-11)
    assert means["energy"] == pytest.approx(2 * np.trace(h @ filled).real / len(h), abs=1e-11)


def test_every_square_of_the_torus_holds_the_same_flux(dqmc):
    run(dqmc, square([5, 4]), {"flux": 3})
    with h5py.File("flux.h5") as file:
        (i, j), hopping = file["lattice/l_bonds"][()].T - 1, file["lattice/hopping"][()]
    z = np.zeros((20, 20), complex)
    z[i, j], z[j, i] = hopping, hopping.conj()
    sites = np.arange(20).reshape(5, 4)
    corners = [np.roll(sites, shift, (0, 1)) for shift in ((0, 0), (-1, 0), (-1, -1), (0, -1))]
    # c†_j c_i takes a particle from i to j.
    loops = np.prod([z[corners[k], corners[k - 1]] for k in range(4)], 0)
    np.testing.assert_allclose(loops, np.exp(2j * np.pi * 3 / 20), 0, 1e-13)


@pytest.mark.parametrize("flux", [[2, 2], [2, -2], [0, 3]], ids=str)
def test_lists_of_terms_carry_the_phase(dqmc, flux):
    boundary = [0.4, "periodic"]
    means = run(
        dqmc,
        square(boundary=boundary),
        {"flux": flux, "fields": [{"operator": "knight", "strength": 0.3}]},
        operators={"knight": KNIGHT, "flow": FLOW, "hole": "(1 - n(up)) * (1 - n(down))[1, 0]"},
        measure={
            "operators": ["flow"],
            "means": ["knight", "hole"],
            "totals": {"all": {"operator": "flow", "wave": [0, 1 / 3]}},
        },
    )
    crystals = [Magnetic("square", [4, 3], boundary, own) for own in flux]
    cells = crystals[0].cells
    knights, flows = (
        np.array([[own.in_cell(cell, terms) for cell in cells] for own in crystals])
        for terms in (KNIGHT, FLOW)
    )
    h = np.array([own.kinetic() for own in crystals]) + 0.3 * knights.sum(1)
    filled = np.array([occupations(own, BETA, MU) for own in h])

    def mean(operators):
        return np.einsum("f...ij,fji->...", operators, filled).real

    def product(later, earlier):
        return sum(map(connected, filled, later, earlier)) + mean(later) * mean(earlier)

    np.testing.assert_allclose(means["knight_cell"].ravel(), mean(knights), 0, 1e-11)
    np.testing.assert_allclose(means["flow_cell"].ravel(), mean(flows), 0, 1e-11)
    assert means["internal_energy"] == pytest.approx(mean(h) / 12, abs=1e-11)
    holes = 1 - np.diagonal(filled, 0, 1, 2).real.reshape(2, 4, 3)
    np.testing.assert_allclose(means["hole_cell"], holes[0] * np.roll(holes[1], -1, 0), 0, 1e-11)
    for r in cells:
        later = [crystals[0].site(np.add(cell, r), 0) for cell in cells]
        exact = np.mean([product(flows[:, i], flows[:, j]) for j, i in enumerate(later)])
        assert complex_mean(means, "flow_full_r")[r] == pytest.approx(exact, abs=1e-11)
    total = np.einsum("c,fcij->fij", np.cos(2 * np.pi / 3 * np.array(cells)[:, 1]), flows)
    moments = mean(total), product(total, total).real
    np.testing.assert_allclose(means["all_moments"][:2], moments, 0, 1e-11)


@pytest.mark.parametrize("flux", [[2, 2], [2, -1]], ids=str)
def test_a_formula_takes_its_phases_from_lists_and_from_peierls(dqmc, flux):
    """The two hops meet on a site, so their product has a hop along a bent path."""
    operators = {
        "flow": FLOW,
        "rung": "peierls(cd(up) * c(up)[0, 1] + cd(down) * c(down)[0, 1]) + h.c.",
        "bend": "flow[2, 2] * rung[3, 2]",
    }
    sections = {"operators": operators, "measure": {"means": ["bend"]}}
    means = run(dqmc, square(), {"flux": flux}, **sections)
    crystals = [Magnetic("square", [4, 3], TORUS, own) for own in flux]
    filled = np.array([occupations(own.kinetic(), BETA, MU) for own in crystals])
    for cell in crystals[0].cells:
        first, second = (
            np.array([own.in_cell(np.add(cell, step), terms) for own in crystals])
            for step, terms in (([2, 2], FLOW), ([3, 2], [{"offset": [0, 1]}]))
        )
        exact = sum(map(connected, filled, first, second))
        exact += np.einsum("fij,fji", first, filled) * np.einsum("fij,fji", second, filled)
        assert means["bend_cell"][cell] == pytest.approx(exact.real, abs=1e-11)
    with h5py.File("flux.h5") as file:
        pathlib.Path("stored.yaml").write_bytes(file["config"][()])
    dqmc.run("again.h5", config="stored.yaml")
    assert_same_bits("flux.h5", "again.h5")


def test_currents_that_a_mirror_would_reverse_are_kept(dqmc):
    sections = {"operators": {"flow": FLOW}, "measure": {"operators": ["flow"]}}
    both = dqmc, square([4, 4]), {"flux": 1}, "measure.time_displaced=true"
    found = run(*both, **sections)
    pathlib.Path("flux.h5").unlink()
    means = run(*both, "measure.symmetrize=false", **sections)
    assert abs(means["flow_cell"]).max() > 1e-3
    for name, values in means.items():
        np.testing.assert_array_equal(found[name], values, name)


@pytest.mark.cpu_only
@pytest.mark.parametrize(
    ("flux", "kept", "left_out"),
    [
        (2, {"spin_xx_r", "spin_af", "ratio_spin_af"}, {"pair_s", "pair_s_r", "chi_pair_s"}),
        ([2, -2], {"pair_s", "pair_s_q_tau"}, {"spin_xx_af", "spin_xx_r", "spin_af", "spin_r"}),
    ],
    ids=["alike", "opposed"],
)
def test_sums_that_depend_on_the_gauge_are_left_out(dqmc, flux, kept, left_out):
    names = run(dqmc, square([4, 4]), {"flux": flux}, measure={"time_displaced": True}).keys()
    assert kept | {"green_local_tau", "spin_zz_q", "density_r", "current_q_tau"} <= names
    assert not (left_out | {"green_r", "green_k_tau", "n_k", "pair_d", "pair_extended_s"}) & names


class ManyBody:
    """Thermal means of operators that are given as matrices between modes."""

    def __init__(self, modes):
        self.c = annihilators(modes)

    def of(self, matrix):
        pairs = np.argwhere(matrix)
        return sum(matrix[i, j] * self.c[i].T @ self.c[j] for i, j in pairs).toarray()

    def diagonalize(self, hamiltonian, beta):
        levels, self.states = np.linalg.eigh(hamiltonian - MU * self.of(np.eye(len(self.c))))
        self.levels, self.beta = levels - levels[0], beta

    def in_tau(self, later, earlier, tau):
        a, b = (self.states.conj().T @ own @ self.states for own in (later, earlier))
        left, right = (np.exp(-np.outer(own, self.levels)) for own in (self.beta - tau, tau))
        return ((left @ (a * b.T)) * right).sum(1) / np.exp(-self.beta * self.levels).sum()

    def mean(self, operator):
        return self.in_tau(operator, np.eye(len(operator)), np.zeros(1))[0].real


@pytest.mark.long
def test_a_square_of_hops_and_its_currents_against_diagonalization(dqmc):
    """The square moves pairs of particles, so it adds to the current."""
    terms = [{"at": [0, 1], "offset": [1, 0]}, {"at": [0, -1], "offset": [1, 1]}]
    model = {"flavors": 1, "flux": 2, "V": 0.3}
    model["interactions"] = [{"square": terms, "strength": -0.1}]
    sections = {"time": {"beta": 1, "dtau": 0.05}, "measure": {"transport": "charge", "groups": []}}
    run(dqmc, square([3, 3]), model, run_setting(dqmc, 20, 5), **sections)
    crystal, space = Magnetic("square", [3, 3], TORUS, 2), ManyBody(9)
    excess = [space.of(np.diag(own)) - np.eye(512) / 2 for own in np.eye(9)]
    hamiltonian = space.of(crystal.kinetic())
    hamiltonian += 0.15 * sum(excess[i] * excess[j] for i, j in np.argwhere(crystal.kinetic()))
    currents = [space.of(crystal.current(axis)) for axis in range(2)]
    for cell in crystal.cells:
        hops = space.of(crystal.in_cell(cell, terms))
        hamiltonian -= 0.1 * hops @ hops
        for axis in range(2):
            moving = [own | {"phase": np.pi / 2} for own in terms if own["offset"][axis]]
            flow = space.of(crystal.in_cell(cell, moving))
            currents[axis] -= 0.1 * (hops @ flow + flow @ hops)
    space.diagonalize(hamiltonian, 1)
    found, (jx, jy) = dqmc.analyze("flux.h5")["observables"], currents
    assert_agrees(found["internal_energy"], space.mean(hamiltonian) / 9, 0.03, "energy")
    tau = np.linspace(0, 1, 21)
    assert_agrees(found["transport_jx_jx_tau"], space.in_tau(jx, jx, tau).real / 9, 0.1, "xx")
    assert_agrees(found["transport_jx_jy_tau_imag"], space.in_tau(jx, jy, tau).imag / 9, 0.2, "xy")


@pytest.mark.parametrize(
    ("model", "sampler"),
    [
        ({"U": 3, "mu": 0, "flux": 1}, "local"),
        pytest.param({"U": 3, "mu": 0, "flux": 1}, "hmc", marks=pytest.mark.long),
        ({"U": -3, "flux": [1, -1]}, "local"),
    ],
    ids=str,
)
def test_the_hubbard_model_keeps_its_sign_and_agrees_with_diagonalization(dqmc, model, sampler):
    sections = {"time": {"beta": 1, "dtau": 0.05}, "sampler": {"type": sampler}}
    run(dqmc, square([2, 2], [0.5, 0.9]), model, run_setting(dqmc, 100), **sections)
    space, fluxes = ManyBody(8), np.broadcast_to(model["flux"], 2)
    kinetic = sum(
        space.of(np.kron(np.diag(spin), Magnetic("square", [2, 2], [0.5, 0.9], flux).kinetic()))
        for spin, flux in zip(np.eye(2), fluxes, strict=True)
    )
    excess = [space.of(np.diag(own)) - np.eye(256) / 2 for own in np.eye(8)]
    hamiltonian = kinetic + model["U"] * sum(excess[i] @ excess[4 + i] for i in range(4))
    space.diagonalize(hamiltonian + (MU - model.get("mu", MU)) * sum(excess), 1)
    found = dqmc.analyze("flux.h5")["observables"]
    assert found["sign"]["mean"] == pytest.approx(1, abs=1e-10)
    for name, operator in (("kinetic_energy", kinetic), ("internal_energy", hamiltonian)):
        assert_agrees(found[name], space.mean(operator) / 4, 0.03, name)


def test_a_field_of_hops_carries_the_current_of_a_hopping(dqmc):
    diagonals = [{"at": [0, 2], "offset": own} for own in ([1, 1], [1, -1])]
    found = []
    for model in ({"t2": 0.3}, {"fields": [{"operator": diagonals, "strength": -0.3}]}):
        found.append(run(dqmc, square(), model | {"flux": [2, -1]}, "measure.transport=charge"))
        pathlib.Path("flux.h5").unlink()
    for name in ("transport_jx", "diamagnetic_yy", "transport_jx_jy_tau_imag"):
        np.testing.assert_allclose(found[0][name], found[1][name], 0, 1e-11, err_msg=name)


def test_a_ground_state_fills_the_lowest_band(dqmc):
    """Its trial state is a list of terms with the same band."""
    trial = [{"offset": own, "amplitude": -1} for own in ([1, 0], [0, 1])]
    time = {"theta": 0.25, "dtau": 0.25}
    means = run(dqmc, square([4, 4]), {"flux": 4, "particles": 8, "trial": trial}, time=time)
    levels = np.linalg.eigvalsh(Magnetic("square", [4, 4], TORUS, 4).kinetic())
    assert means["energy"] == pytest.approx(2 * levels[:4].sum() / 16, abs=1e-11)


def test_the_phonons_of_ssh_are_those_of_a_list_with_its_phase(dqmc):
    bonds = [{"operator": [{"offset": own}], "g": 0.4, "omega": 1} for own in ([1, 0], [0, 1])]
    found = []
    for model in ({"type": "ssh", "g": 0.4, "omega": 1}, {"phonons": bonds}):
        model |= {"flux": 1, "mu": 0, "kinetic": "checkerboard"}
        run(dqmc, square([2, 2]), model, run_setting(dqmc, 40), time={"beta": 1, "dtau": 0.125})
        found.append(dqmc.analyze("flux.h5")["observables"]["internal_energy"])
        pathlib.Path("flux.h5").unlink()
    both = {"mean": found[0]["mean"], "error": np.hypot(found[0]["error"], found[1]["error"])}
    assert_agrees(both, found[1]["mean"], 0.15, floor=1)


def test_the_hubbard_model_as_terms_is_the_same_in_a_field(dqmc):
    """With t = 0, the hoppings are terms too."""
    operators = {"link": [{"offset": own} for own in ([1, 0], [0, 1])]}
    terms = ["-link[1, 1]", "3 * (n(up) - 1/2) * (n(down) - 1/2)"]
    found = []
    for model in ({"U": 3}, {"t": 0, "terms": terms}):
        run(dqmc, square([4, 4]), model | {"flux": 3, "mu": 0}, "run.sweeps=3", operators=operators)
        found.append(dqmc.means("flux.h5"))
        pathlib.Path("flux.h5").unlink()
    for name in ("sign", "internal_energy", "spin_zz_r"):
        np.testing.assert_allclose(found[0][name], found[1][name], 0, 1e-9, err_msg=name)


def test_a_run_in_a_field_resumes_bit_for_bit_and_only_in_that_field(dqmc):
    field = "model.flux=[2, -2]", "model.U=-4"
    dqmc.hubbard(*field, output="whole.h5")
    dqmc.hubbard(*field, "run.sweeps=3")
    dqmc.hubbard(*field)
    assert_same_bits("whole.h5", "out.h5")
    assert "model.flux" in dqmc.hubbard("model.flux=[1, -1]", "model.U=-4", status=2).stderr


@pytest.mark.cpu_only
def test_the_example_is_protected(dqmc):
    printed = dqmc("check", ROOT / "configs/hofstadter_hubbard.yaml", "--no-timing")
    assert "sign: it is 1" in printed.stdout
    assert "warning" not in printed.stderr


@pytest.mark.long
def test_the_example_has_a_sign_of_1_with_both_spins_computed(dqmc):
    settings = (
        "time.dtau=0.125",
        "sampler.symmetry=false",
        "run={walkers: 2, warmup: 5, sweeps: 20}",
    )
    dqmc.run("out.h5", *settings, config=ROOT / "configs/hofstadter_hubbard.yaml")
    means = dqmc.means("out.h5")
    np.testing.assert_allclose([means["sign"], means["density"]], 1, 0, 1e-6)


HOP = "cd(up) * c(up)[1, 0] + h.c."
TURNING = {"from": "a", "to": "a", "offset": [1, 0], "spin": "x"}
RASHBA = {
    "type": "custom",
    "size": 3,
    "vectors": [[1, 0], [0, 1]],
    "orbitals": [{"name": "a", "position": [0, 0]}],
    "hoppings": [TURNING],
}


@pytest.mark.cpu_only
@pytest.mark.parametrize(
    ("change", "key", "cause"),
    [
        ({"model.flux": 1.5}, "model.flux", "whole number"),
        ({"model.flux": [1, 2, 3]}, "model.flux", "one number for each flavour"),
        ({"model.flux": [1, 2, 3], "model.flavors": 3}, "model.flux", "only two flavours"),
        ({"lattice": {"type": "cubic", "size": 3}}, "model.flux", "two dimensions"),
        ({"lattice": {"ndim": 2, "l_bonds": [1, 2]}}, "model.flux", "bond table"),
        ({"lattice": RASHBA, "model.flux": [1, -1]}, "model.flux", "turns them"),
        (
            {"model": {"type": "ssh", "g": 1, "omega": 1, "flux": [1, -1]}},
            "model.flux",
            "model.phonons",
        ),
        ({"model.fields": {"operator": HOP, "strength": 1}}, "model.fields", "needs its phase"),
        ({"model.terms": [HOP]}, "model.terms", "needs its phase"),
        ({"model.terms": ["Sx * Sx[1, 0]"], "model.flux": [1, -1]}, "model.terms", "gauge"),
        ({"measure.operators": [HOP]}, "measure.operators", "needs its phase"),
        ({"measure.means": [f"peierls(n) + {HOP}"]}, "measure.means", "one side has Peierls"),
        ({"measure.means": ["peierls(n * n[1, 0])"]}, "measure.means", "takes a one-body"),
        ({"measure.means": [f"peierls({HOP}) * n[4, 0] * peierls({HOP})[3, 0]"]}, "means", "meet"),
        ({"measure.operators": ["c(up)"]}, "measure.operators", "net flux"),
        ({"measure.operators": [[{"pair": ["up", "down"]}]]}, "measure.operators", "net flux"),
        (
            {"measure.means": [{"pair": ["up", "down"], "offset": [1, 0]}], "model.flux": [1, -1]},
            "measure.means",
            "on one site",
        ),
        ({"measure.means": [{"offset": [0, 3]}]}, "offset", "its own site"),
        ({"measure.groups": ["pair"]}, "measure.groups", "not gauge invariant"),
        ({"measure.vertex": ["pair_s"]}, "measure.vertex", "not gauge invariant"),
        ({"measure.unwrapped": ["green"], "lattice.boundary": "open"}, "unwrapped", "not gauge"),
        ({"measure.condensate": True}, "measure.condensate", "alike"),
        (
            {"measure.transport": True},
            "measure.transport",
            "no energy current here with model.flux",
        ),
    ],
    ids=lambda own: "" if isinstance(own, dict) else own,
)
def test_what_a_field_forbids_is_refused(dqmc, change, key, cause):
    settings = [f"{name}={json.dumps(value)}" for name, value in change.items()]
    message = run(dqmc, square(), {"flux": 1}, *settings, status=2).rpartition("}: ")[2]
    assert key in message
    assert cause in message
