"""The constrained path: exact where no constraint acts, its release, its steering, and input."""

import json
import pathlib
import re

import h5py
import numpy as np
import pytest
from conftest import ROOT
from references import DIMER, TRIANGLE, TRIMER, assert_agrees, chain
from test_hamiltonians import assert_stops_and_ranks_change_nothing
from test_input import refusal
from transfer_matrix import Hamiltonian, TransferMatrix, adjoint, evolution

CASES = ROOT / "data/cases"
DOPED = """\
lattice: {type: square, size: [4, 2]}
model: {type: hubbard, U: 6, t2: -0.2, particles: [3, 3]}
time: {theta: 0.6, window: 0.5, dtau: 0.1}
sampler: {type: constrained_path, populations: 3}
run: {walkers: 48, warmup: 2, sweeps: 4}
"""
CHAIN_OF_FOUR = "size: 4, boundary: open"
COULOMB = "long_range: 1.5 / r, trial: hoppings"
# With 2 + 1 particles at U = 8 its gap is 1.3, so a release of 2 removes the constraint's bias.
NEXT_NEAREST = "fields: [{operator: [{offset: [2]}], strength: -0.9}]"
FRUSTRATED = f"trial: hoppings, kinetic: exact, {NEXT_NEAREST}"


def doped():
    pathlib.Path("doped.yaml").write_text(DOPED)
    return "doped.yaml"


class EndlessWalk(TransferMatrix):
    """The walkers have come from infinitely far, and meet the trial state so many slices later."""

    def between(self, operator, slices):
        sector = max(self.trial, key=lambda own: own.factors[-1])
        bra = self.ket(sector, slices).conj()
        elements = sector.elements(operator, sector)
        return 0 if elements is None else np.real(bra @ elements[:, -1] / bra[-1])

    def mean(self, operator):
        return np.mean([self.between(operator, self.projection + k) for k in (0, self.window)])

    def mixed_energy(self):
        return self.between(self.hamiltonian.internal_energy(), 0) / self.hamiltonian.sites


def walk(dqmc, lattice, model, sweeps, release=0):
    time, sampler = "theta: 0.5, window: 0.5, dtau: 0.125", "type: constrained_path"
    config = chain(lattice, model, time, sampler=f"{sampler}, release: {release}, populations: 16")
    pathlib.Path("chain.yaml").write_text(json.dumps(config))
    dqmc.run("out.h5", f"run={{walkers: 256, warmup: 6, sweeps: {sweeps}}}", config="chain.yaml")
    return dqmc.analyze("out.h5")["observables"], EndlessWalk(config)


@pytest.mark.parametrize(
    ("lattice", "model"),
    [
        (TRIMER, "type: hubbard, U: 6, particles: [2, 1], trial: hoppings, potential: [1, 0, 0]"),
        (CHAIN_OF_FOUR, "type: hubbard, U: -3, particles: [2, 2]"),
        (TRIANGLE, "type: hubbard, U: -2, particles: [1, 1]"),
        ("size: 6, boundary: open", "type: t_v, V: 2, particles: [3]"),
        (TRIMER, "type: hubbard, U: 3, V: 1, particles: [1, 1], trial: hoppings, kinetic: exact"),
        (DIMER, "type: hubbard, U: 2, flavors: 3, particles: [1, 1, 1], trial: hoppings"),
        (CHAIN_OF_FOUR, "type: hubbard, U: 4, long_range: 1.5 / r, particles: [2, 2]"),
        (CHAIN_OF_FOUR, "type: hubbard, U: -2, long_range: -1 / r, particles: [1, 1]"),
    ],
    ids=["polarized", "attractive", "twisted", "t_v", "extended", "su3", "coulomb", "well"],
)
def test_without_a_constraint_it_is_the_projection(dqmc, lattice, model):
    found, exact = walk(dqmc, lattice, model, 100)
    assert_agrees(found["internal_energy"], exact.mixed_energy(), 0.03, "the mixed energy")
    known = exact.observables()
    for name in known.keys() & found.keys() - {"internal_energy"}:
        assert_agrees(found[name], known[name](), 0.1, name, floor=0.3)


@pytest.mark.parametrize(
    ("lattice", "model"),
    [
        (CHAIN_OF_FOUR, f"type: hubbard, U: 8, particles: [2, 1], {FRUSTRATED}"),
        ("size: 4, boundary: 2.4", "type: hubbard, U: 6, particles: [2, 1], trial: hoppings"),
        (CHAIN_OF_FOUR, f"type: hubbard, U: 4, particles: [2, 1], {COULOMB}"),
        ("size: 5, boundary: 0.4", f"type: t_v, V: 1, particles: [3], {COULOMB}"),
    ],
    ids=["real", "phaseless", "coulomb", "spinless"],
)
def test_a_release_ends_at_the_exact_energy(dqmc, lattice, model):
    found, exact = walk(dqmc, lattice, model, 300, release=2)
    assert_agrees(found["internal_energy_released"], exact.mixed_energy(), 0.03)
    assert found["internal_energy"]["mean"] == pytest.approx(exact.mixed_energy(), rel=0.02)
    assert found["release_time"]["mean"] == pytest.approx(np.linspace(0, 2, 9))
    assert found["internal_energy_in_release"]["mean"][-1] == pytest.approx(
        found["internal_energy_released"]["mean"]
    )
    assert found["sign_in_release"]["mean"][0] == pytest.approx(1)
    assert found["sign_in_release"]["mean"][-1] < 0.99


def test_free_fermions_have_no_error(dqmc):
    dqmc.run(
        "out.h5",
        "model={type: hubbard, U: 0, particles: [1, 3]}",
        "lattice={type: chain, size: 6}",
        "model.kinetic=exact",
        config=doped(),
    )
    means = dqmc.means("out.h5")
    for name in ("energy", "energy_released", "kinetic_energy"):
        assert means[name] == pytest.approx(-1, abs=1e-10)
    assert means["spin_z_site"] == pytest.approx([-1 / 6] * 6, abs=1e-10)


@pytest.mark.parametrize(
    ("case", "settings", "sweeps", "share"),
    [
        ("path_released", ["time.dtau=0.05"], 60, 0.009),
        *(
            pytest.param(*own, marks=pytest.mark.long)
            for own in [("path_released", [], 1000, 0.003), ("path_square4", [], 300, 0.001)]
        ),
    ],
)
def test_against_published_energies(dqmc, case, settings, sweeps, share):
    dqmc.run("out.h5", f"run.sweeps={sweeps}", *settings, config=CASES / f"{case}.yaml")
    found = dqmc.analyze("out.h5")["observables"]
    for name, own in json.loads((CASES / f"{case}.json").read_text())["observables"].items():
        assert_agrees(found[name], own["mean"], share, name)


@pytest.mark.parametrize(
    "settings",
    [
        [],
        ["model.U=-4", "model.trial=", "measure.snapshots=2"],
        ["lattice.boundary=[0.4, open]", "model.trial=hoppings", "time={temperature: 0}"],
        ["model.long_range=1/r", "lattice.size=[3, 2]", "model.particles=[2, 2]"],
    ],
    ids=["self_consistent", "protected", "phaseless_limit", "long_range"],
)
def test_stopping_and_ranks_change_nothing(dqmc, settings):
    assert_stops_and_ranks_change_nothing(dqmc, doped(), settings, 1e-7)


@pytest.mark.parametrize(
    ("lattice", "model", "particles", "exact"),
    [
        ("size: 8, boundary: open", "U: 8, h: 1, particles: 6", "6 + 0", -1.801434),
        ("size: 6", "U: 6, particles: 4", "3 + 1", -1.233167),
    ],
    ids=["field", "open_shell"],
)
def test_a_total_of_particles_finds_its_spin(dqmc, lattice, model, particles, exact):
    """The energies are from diagonalization. Walkers with equal spins lie 10% and 1.6% higher."""
    time, sampler = "theta: 0.5, window: 1, dtau: 0.05", "type: constrained_path, release: 0"
    config = chain(lattice, f"type: hubbard, {model}", time, sampler=sampler)
    pathlib.Path("chain.yaml").write_text(json.dumps(config))
    settings = "run={warmup: 4, sweeps: 12}", "measure={groups: []}"
    assert f"has {particles} particles" in dqmc.run("out.h5", *settings, config="chain.yaml").stderr
    assert dqmc.means("out.h5")["internal_energy"] == pytest.approx(exact, rel=0.005)


def in_plane(model, time, sweeps):
    """A chain of four with a staggered trial state along x. Returns its config and settings."""
    model = f"type: hubbard, kinetic: exact, {model}"
    config = chain(CHAIN_OF_FOUR, model, time, sampler="type: constrained_path, release: 0")
    pathlib.Path("chain.yaml").write_text(json.dumps(config))
    fields = (
        f"{{operator: Sx, strength: {strength}, cells: {cells}}}"
        for strength, cells in [(2, [[0], [2]]), (-1, [[1], [3]])]
    )
    return config, (
        f"model.trial=[hoppings, {', '.join(fields)}]",
        f"run={{walkers: 512, warmup: 6, sweeps: {sweeps}}}",
        "sampler.populations=16",
    )


@pytest.mark.parametrize("particles", [4, 3])
def test_walkers_start_with_the_least_spin(dqmc, particles):
    """The walk is too short to project the other values of Sz out of them."""
    model, time = f"U: 0, particles: {particles}", "theta: 0.1, window: 0.1, dtau: 0.1"
    dqmc.run("out.h5", *in_plane(model, time, 2)[1], config="chain.yaml")
    means, spin = dqmc.means("out.h5"), particles % 2 / 2
    assert sum(means["spin_z_site"]) == pytest.approx(spin, abs=1e-9)
    assert 4 * means["spin_zz_uniform"] == pytest.approx(spin**2, abs=1e-9)


@pytest.mark.parametrize(("tilt", "spin"), [(0.1, 0), (-2.5, 1)])
def test_in_a_field_walkers_take_the_spin_of_their_trial_state(dqmc, tilt, spin):
    model, time = "U: 2, h: 0.3, particles: 4", "theta: 0.1, window: 0.1, dtau: 0.1"
    trial, *settings = in_plane(model, time, 2)[1]
    tilted = f"{trial[:-1]}, {{operator: Sz, strength: {tilt}}}]"
    dqmc.run("out.h5", tilted, *settings, config="chain.yaml")
    means = dqmc.means("out.h5")
    assert sum(means["spin_z_site"]) == pytest.approx(spin, abs=1e-9)
    assert 4 * means["spin_zz_uniform"] == pytest.approx(spin**2, abs=1e-9)


@pytest.mark.parametrize(("coupling", "sweeps"), [(0, 2), (3, 150)])
def test_an_order_in_the_plane_counts_as_its_part_with_that_spin(dqmc, coupling, sweeps):
    """At half filling the constraint never acts, so the many-body transfer matrix is exact."""
    time = "theta: 0.5, window: 2, dtau: 0.125"
    config, settings = in_plane(f"U: {coupling}, particles: 4", time, sweeps)
    formulas = "operators={x: Sx, three: 'Sx * Sx[1] * Sx[2]'}", "measure.operators=[x, three]"
    dqmc.run("out.h5", *settings, *formulas, config="chain.yaml")
    found = dqmc.analyze("out.h5")["observables"]

    terms = Hamiltonian(config)
    x, z = ([own / 2 for own in terms.in_cells([{"spin": axis}]).values()] for axis in "xz")
    staggered_x, staggered_z = (own[0] - own[1] + own[2] - own[3] for own in (x, z))
    others = 100 * np.linalg.matrix_power(sum(terms.n) - 4 * terms.one, 2)
    trial = np.linalg.eigh(terms.kinetic() + 2 * (x[0] + x[2]) - x[1] - x[3] + others)[1][0, :, 0]
    trial = np.where(np.diag(sum(z)[0]) == 0, trial, 0)
    half = evolution(terms.kinetic(), 0.125 / 2)
    step = (half @ evolution(terms.internal_energy() - terms.kinetic(), 0.125) @ half)[0]
    ket = np.linalg.matrix_power(step / np.linalg.norm(step, 2), 400) @ trial

    def mean(operator, slices=(4, 20)):
        bras = [np.linalg.matrix_power(step, count) @ trial for count in slices]
        return np.mean([bra @ operator[0] @ ket / (bra @ ket) for bra in bras]).real

    threes = [x[0] @ x[1] @ x[2], x[1] @ x[2] @ x[3]]
    exact = {
        "internal_energy": mean(terms.internal_energy(), [0]) / 4,
        "spin_zz_af": mean(staggered_z @ staggered_z) / 4,
        "spin_xx_af": mean(staggered_x @ staggered_x) / 4,
        "x_cell": np.zeros(4),
    }
    for name, value in exact.items():
        assert_agrees(found[name], value, 0.1, name)
    # A correlator of twelve fermion operators is summed as determinants.
    neighbours = {key: found["three_full_r"][key][1] for key in ("mean", "error")}
    assert_agrees(neighbours, mean(adjoint(threes[1]) @ threes[0]), 0.2, floor=0.01)


@pytest.mark.parametrize(
    ("settings", "is_turned"),
    [
        ([], True),
        (["sampler.trial_axis=z"], False),
        (["model.fields=[{operator: Sz, strength: 0.2, cells: [[0, 0]]}]"], False),
        (["measure.condensate=true"], False),
    ],
    ids=["default", "asked", "pinned", "condensate"],
)
def test_the_order_that_it_finds_is_turned_where_that_is_possible(dqmc, settings, is_turned):
    model = "model={type: hubbard, U: 8, t2: -0.2, particles: [4, 4]}"
    result = dqmc.run("out.h5", model, *settings, config=doped())
    assert ("its order is not along z" in result.stderr) == is_turned
    with h5py.File("out.h5") as file:
        modes, values = (file["state/chosen_trial"][key][()] for key in ("modes", "values"))
    assert (modes[:, 0] // 8 != modes[:, 1] // 8).any() == is_turned
    if settings != ["sampler.trial_axis=z"]:
        return
    # The noise of the search has left the state its symmetry.
    levels = values[modes[:, 0] == modes[:, 1]]
    assert len(set(np.round(levels, 9))) <= len(levels) / 2


def test_a_turned_state_keeps_a_list_of_particles(dqmc):
    model = "model={type: hubbard, U: 8, particles: [3, 4]}"
    assert "its order is not along z" in dqmc.run("out.h5", model, config=doped()).stderr
    assert sum(dqmc.means("out.h5")["spin_z_site"]) == pytest.approx(-0.5, abs=1e-9)


def test_a_spiral_in_a_field_gets_one_spin(dqmc):
    """Diagonalization gives Sz = 5/2. Its neighbours are closer to it than the bias is large."""
    lattice, model = "{type: triangular, size: 3}", "{type: hubbard, U: 12, h: 0.5, particles: 9}"
    result = dqmc.run("out.h5", f"lattice={lattice}", f"model={model}", config=doped())
    assert "its order is not along z" in result.stderr
    means = dqmc.means("out.h5")
    spin = sum(means["spin_z_site"])
    assert round(spin, 6) in {1.5, 2.5, 3.5}
    assert 9 * means["spin_zz_uniform"] == pytest.approx(spin**2, abs=1e-6)


def test_populations_of_any_size_give_the_same_energy(dqmc):
    found = []
    for populations in (256, 16):
        run = "run={walkers: 2048, warmup: 6, sweeps: 60}", f"sampler.populations={populations}"
        settings = *run, "measure.groups=[]", "sampler.release=0", "model.trial=hoppings"
        dqmc.run(f"{populations}.h5", *settings, config=doped())
        found.append(dqmc.analyze(f"{populations}.h5")["observables"]["energy"])
    error = np.hypot(found[0]["error"], found[1]["error"])
    assert abs(found[0]["mean"] - found[1]["mean"]) < 3.5 * error < 0.005


def test_results_say_that_they_are_constrained(dqmc, package, command):
    result = dqmc.run("out.h5", config=doped())
    assert "3 populations of 16 walkers" in result.stderr
    assert "these results are constrained" in result.stdout
    assert "constrained" in dqmc("analyze", "out.h5", "--format", "csv").stderr
    assert dqmc.analyze("out.h5")["constrained"]
    with pytest.warns(package.Doubt):
        run = package.open("out.h5")
    assert run.is_constrained
    assert "constrained" in repr(run)
    assert "constrained" in run.mean["pair_d_r"].attrs["approximation"]
    for name in ("energy", "energy_in_release", "spin_z_site"):
        _, axes = command("plot", "out.h5", name)
        assert "constrained" in axes[0].figure.texts[0].get_text()
    assert "constrained" not in dqmc.run("exact.h5", "model.U=-4", config=doped()).stdout


def test_a_twist_average_and_merged_seeds(dqmc):
    twists = "scan={lattice.boundary: [[0, periodic], [3.141592653589793, periodic]]}"
    dqmc.run("twists", twists, config=doped())
    assert dqmc.analyze("twists", "--average", "lattice.boundary")["points"][0]["constrained"]
    for seed in (1, 2):
        dqmc.run(f"{seed}.h5", f"run.seed={seed}", config=doped())
    assert dqmc.analyze("1.h5", "2.h5")["samples"] == 24
    dqmc.run("3.h5", "run.seed=3", "sampler={type: local}", config=doped())
    assert "differ in sampler.type" in dqmc("analyze", "1.h5", "3.h5", status=2).stderr


def test_check_prints_a_config_that_runs(dqmc):
    printed = dqmc("check", doped(), settings=["run={sweeps: 2, warmup: 0}"]).stdout
    assert "# constrained path: walkers keep a positive overlap" in printed
    assert re.search(r"walkers: auto\n.*# time:", printed, re.DOTALL)
    pathlib.Path("printed.yaml").write_text(printed)
    dqmc.run("out.h5", config="printed.yaml")


def test_more_walkers_begin_again(dqmc):
    dqmc.run("out.h5", config=doped())
    assert "begins again" in dqmc.run("out.h5", "run.walkers=96", config=doped()).stderr
    assert dqmc.analyze("out.h5")["samples"] == 12


def test_a_projection_with_a_poor_sign_names_it(dqmc):
    settings = "sampler={type: local}", "time.theta=6", "lattice.size=[4, 3]", "model.U=10"
    settings += (
        "model.particles=[5, 5]",
        "run={walkers: 8, warmup: 4, sweeps: 8}",
        "model.trial=[hoppings, {offset: [1, 0], amplitude: -0.1}]",
    )
    assert (
        "constrained_path"
        in dqmc.run("out.h5", *settings, "lattice.boundary=[0.3, 0.5]", config=doped()).stderr
    )


def test_a_collapse_gives_no_number(dqmc):
    lattice = "lattice={type: square, size: 10, boundary: [0.3, open]}"
    model = "model={type: hubbard, U: 40, particles: [45, 45], trial: hoppings}"
    settings = lattice, model, "time={theta: 1, dtau: 0.25}", "sampler.release=0", "run.walkers=24"
    result = dqmc.run("out.h5", *settings, config=doped(), status=1)
    assert re.search("collapsed|died", result.stderr)
    assert result.stdout == ""
    with h5py.File("out.h5") as file:
        assert file["state/sweeps_done"][()] == 0
    assert dqmc.analyze("out.h5")["observables"] == {}


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (["time={beta: 2, dtau: 0.1}"], "time.beta: .* has no temperature"),
        (["time={temperature: 0.5}"], "time.temperature: .* has no temperature"),
        (["time.window=0"], "time.window: must be positive"),
        (
            ["bosons={s: {type: ising, field: 1}}", 'model.terms=["s * n"]'],
            "bosons: .* fermions alone",
        ),
        (["model={type: holstein, omega: 1, g: 1}"], "model.type: .* fermions alone"),
        (["measure.time_displaced=true"], "measure.time_displaced: .* no functions of tau"),
        (["measure.regions={left: [1, 2]}"], "measure.regions: .* no entropies"),
        (["run.save_fields=1"], "run.save_fields: .* no fields"),
        (["tempering={model.U: [4, 5]}"], "tempering.*no weights"),
        (["run.walkers=20"], "run.walkers: must be at least 24"),
        (["sampler.global_moves=2"], "sampler.global_moves: .* no use"),
        (["sampler.type=local"], "sampler.populations: needs sampler.type: constrained_path"),
    ],
)
def test_what_it_refuses(dqmc, settings, words):
    assert re.search(words, refusal(dqmc, DOPED, *settings))


@pytest.mark.long
def test_with_defaults_it_is_within_one_percent_of_the_exact_energy(dqmc):
    model = "model={type: hubbard, U: 8, particles: [7, 7]}"
    settings = (
        "lattice.size=[4, 4]",
        model,
        "time={temperature: 0}",
        "run=",
        "sampler.populations=auto",
    )
    assert "warning" not in dqmc.run("out.h5", *settings, config=doped()).stderr
    assert 16 * dqmc.means("out.h5")["energy"] == pytest.approx(-11.8688, rel=0.01)


def in_plane_stripe():
    """Settings for 7 + 7 particles on 4 x 4 sites, with a trial state like the default one."""
    fields = [
        {"operator": "Sx", "strength": size * (-1) ** (x + y), "cells": [[x, y]]}
        for x in range(4)
        for y, size in enumerate([1.7, 1.7, 0.4, 1.7])
    ]
    return ["model.particles=14", f"model.trial={json.dumps(['hoppings', *fields])}"]


@pytest.mark.long
@pytest.mark.parametrize(
    ("model", "sweeps"), [([], 500), (in_plane_stripe(), 200)], ids=["free", "in_plane"]
)
def test_error_bars_cover(dqmc, model, sweeps):
    settings = "time={theta: 1, dtau: 0.1}", "sampler.release=0", "measure.groups=[spin]", *model
    config = CASES / "path_square4.yaml"
    length = f"run={{walkers: 4096, sweeps: {sweeps}, seed: 999}}"
    dqmc.run("long.h5", *settings, length, config=config)
    truth, misses = dqmc.means("long.h5"), []
    for seed in range(200):
        dqmc.run(f"{seed}.h5", *settings, f"run={{seed: {seed}, walkers: 256}}", config=config)
        found = dqmc.analyze(f"{seed}.h5")["observables"]
        misses.append(
            [
                (found[name]["mean"] - truth[name]) / found[name]["error"]
                for name in ("energy", "spin_af")
            ]
        )
    covered = (np.abs(misses) < 1).mean(0)
    print(covered, np.mean(misses, 0))
    assert (abs(covered - 0.68) <= 0.1).all()
