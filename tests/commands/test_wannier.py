"""Wannier90's files, against Bloch Hamiltonians and against the same model typed as a list."""

import collections
import itertools
import json
import os
import pathlib
import shutil

import h5py
import numpy as np
import pytest
from scipy.linalg import expm
from stored import assert_same_to_rounding, datasets, sweeps_done

pytestmark = pytest.mark.cpu_only

STOPPED_EARLY = 75
ORIGIN = (0, 0, 0)
POSITIONS = [[0, 0], [0.3, 0.2]]
BETA, DTAU, MU = 1, 0.1, 0.3


def opposite(r):
    return tuple(-k for k in r)


def random_blocks(functions, reach=2):
    """Complex and Hermitian, with a full matrix on each site. Two decimals keep the file exact."""
    random = np.random.default_rng(3)
    vectors = [(x, y, 0) for x, y in itertools.product(range(-reach, reach + 1), repeat=2)]
    raw = {r: random.normal(size=(functions, functions, 2)).round(2) @ [0.1, 0.1j] for r in vectors}
    return {r: raw[r] + raw[opposite(r)].conj().T for r in vectors}


def with_time_reversal(blocks):
    turn = np.kron(np.eye(len(blocks[ORIGIN]) // 2), [[0, 1], [-1, 0]])
    return {r: block + turn @ block.conj() @ turn.T for r, block in blocks.items()}


def all_up_first(blocks):
    order = np.argsort(np.arange(len(blocks[ORIGIN])) % 2, kind="stable")
    return {r: block[np.ix_(order, order)] for r, block in blocks.items()}


def write_hr(blocks):
    """In the layout of Wannier90's user guide, where m runs fastest."""
    degeneracies = {r: 1 + abs(r[0]) // 2 + abs(r[1]) for r in blocks}
    lines = [" written on  1Jan2026 at 12:00:00", f"{len(blocks[ORIGIN]):12}", f"{len(blocks):12}"]
    counts = [f"{degeneracies[r]:5}" for r in blocks]
    lines += ["".join(counts[k : k + 15]) for k in range(0, len(counts), 15)]
    for r, block in blocks.items():
        for n, m in np.ndindex(block.shape):
            value = block[m, n] * degeneracies[r]
            whole = "".join(f"{k:5}" for k in (*r, m + 1, n + 1))
            lines.append(f"{whole}{value.real:12.6f}{value.imag:12.6f}")
    write_lines("fit_hr.dat", lines)
    return lines


def write_lines(name, lines):
    pathlib.Path(name).write_text("".join(f"{line}\r\n" for line in lines))


def write_wsvec(blocks, positions, mesh=4):
    """Moves each element to its nearest images. Returns the lines, and the blocks that result."""
    lines = ["## written on  1Jan2026 at 12:00:00  with use_ws_distance=.true."]
    moved = collections.defaultdict(lambda: np.zeros_like(blocks[ORIGIN]))
    shifts = mesh * np.array([(x, y, 0) for x, y in itertools.product((-1, 0, 1), repeat=2)])
    for r, block in blocks.items():
        for m, n in np.ndindex(block.shape):
            lengths = np.linalg.norm((r + shifts)[:, :2] + positions[n] - positions[m], axis=1)
            nearest = shifts[lengths < lengths.min() + 1e-9]
            lines += [" ".join(map(str, (*r, m + 1, n + 1))), str(len(nearest))]
            for shift in nearest:
                lines.append(" ".join(map(str, shift)))
                moved[tuple(r + shift)][m, n] += block[m, n] / len(nearest)
    write_lines("fit_wsvec.dat", lines)
    return lines, dict(moved)


def write_config(positions=POSITIONS, size=(5, 3), twists=(0.4, 1.1), model=(), **hoppings):
    orbitals = [{"name": f"w{k}", "position": place} for k, place in enumerate(positions)]
    lattice = {"type": "custom", "size": size, "boundary": twists, "vectors": [[1, 0], [0, 1]]}
    config = {
        "lattice": lattice | {"orbitals": orbitals, "hoppings": {"file": "fit_hr.dat"} | hoppings},
        "model": {"type": "hubbard", "U": 0, "mu": MU, "kinetic": "exact"} | dict(model),
        "time": {"beta": BETA, "dtau": DTAU},
        "run": {"walkers": 1, "warmup": 0, "sweeps": 1},
    }
    pathlib.Path("fit.yaml").write_text(json.dumps(config))
    return config


def run(dqmc, *settings, output="out.h5", **options):
    return dqmc.run(output, *settings, config="fit.yaml", **options)


def assert_bands(dqmc, blocks, spins=1, size=(5, 3), twists=(0.4, 1.1)):
    """A slice applies each orbital's own levels between two halves of the rest."""
    functions = len(blocks[ORIGIN])
    orbitals = functions // spins
    indices = list(np.ndindex(*size))
    momenta = (2 * np.pi * np.array(indices) + twists) / size
    bloch = sum(np.exp(1j * momenta @ r[:2])[:, None, None] * h for r, h in blocks.items())
    levels = np.diag(bloch.mean(0).diagonal().real)
    means, energy = dqmc.means("out.h5"), 0
    n_k = (means["n_k"] + 1j * means.get("n_k_imag", 0)).reshape(orbitals, orbitals, *size)
    for index, h in zip(indices, bloch, strict=True):
        half = expm(-DTAU / 2 * (h - levels))
        step = half @ expm(-DTAU * (levels - MU * np.eye(functions))) @ half
        product = np.linalg.matrix_power(step, round(BETA / DTAU))
        fillings = product @ np.linalg.inv(np.eye(functions) + product)
        expected = np.einsum("asbs->ab", fillings.reshape(orbitals, spins, orbitals, spins)) / spins
        np.testing.assert_allclose(n_k[(..., *index)], expected, 0, 1e-10)
        energy += 2 / spins * np.trace(h @ fillings).real / (orbitals * len(indices))
    assert means["internal_energy"] == pytest.approx(energy, abs=1e-10)
    assert means.get("energy", energy) == pytest.approx(energy, abs=1e-10)


@pytest.mark.parametrize("cutoff", [0, 0.1005])
def test_a_file_gives_its_bands_and_is_not_needed_afterwards(dqmc, cutoff):
    blocks = random_blocks(2)
    blocks[ORIGIN] += np.diag([0.5, -0.7])
    write_hr(blocks)
    write_config(cutoff=cutoff)
    run(dqmc)
    pathlib.Path("fit_hr.dat").unlink()
    assert_bands(dqmc, {r: block * (abs(block) >= cutoff) for r, block in blocks.items()})


@pytest.mark.parametrize("case", ["report_wannier_comments", "report_wannier_own_image"])
def test_free_fermions_give_all_eight_decimals_of_the_reference(dqmc, data, case):
    dqmc.run("out.h5", "run={walkers: 1, warmup: 0, sweeps: 1}", config=data / f"cases/{case}.yaml")
    found = dqmc.means("out.h5")
    expected = json.loads((data / f"cases/{case}.json").read_text())["observables"]
    for name, reference in expected.items():
        assert round(float(found[name]), 8) == reference["mean"], name


@pytest.mark.parametrize("spins", [1, 2])
def test_the_shifts_beside_a_file_are_used(dqmc, spins):
    blocks = random_blocks(2 * spins)
    write_hr(blocks)
    _, moved = write_wsvec(blocks, np.repeat(POSITIONS, spins, 0))
    write_config(**({"spinors": True, "spin_order": "interleaved"} if spins == 2 else {}))
    run(dqmc)
    assert_bands(dqmc, moved, spins)


def test_shifts_that_the_file_holds_already_are_not_used_again(dqmc):
    blocks = random_blocks(2)
    lines, moved = write_wsvec(blocks, np.array(POSITIONS))
    write_lines("fit_wsvec.dat", [lines[0] + " and write_ndegen_applied=.true.", *lines[1:]])
    moved = {r: block.round(6) for r, block in moved.items()}
    write_hr(moved)
    write_config()
    run(dqmc)
    assert_bands(dqmc, moved)


@pytest.mark.parametrize("size", [(2, 3), (3, 1), (1, 1)], ids=str)
@pytest.mark.parametrize("spins", [1, 2])
def test_a_lattice_shorter_than_the_hoppings_has_the_same_bands(dqmc, spins, size):
    blocks = random_blocks(2 * spins)
    write_hr(blocks)
    keys = {"spinors": True, "spin_order": "interleaved"} if spins == 2 else {}
    write_config(size=size, **keys)
    assert "left out" not in run(dqmc).stderr
    assert_bands(dqmc, blocks, spins, size)


def test_there_is_no_stiffness_where_a_hopping_along_x_became_an_energy(dqmc):
    write_hr(random_blocks(1))
    write_config(POSITIONS[:1])
    for side in 2, 3:
        currents = "measure={groups: [current], time_displaced: true}"
        run(dqmc, f"lattice.size=[{side}, 2]", currents, output=f"{side}.h5")
        assert ("superfluid_stiffness" in dqmc.means(f"{side}.h5")) == (side == 3)


@pytest.mark.parametrize("listed", [dict, all_up_first])
def test_time_reversal_gives_the_order_of_the_spins(dqmc, listed):
    noise = random_blocks(6, 1)
    blocks = {r: h + (0.02 * noise[r]).round(3) for r, h in with_time_reversal(noise).items()}
    write_hr(listed(blocks))
    write_config([*POSITIONS, [0.5, 0.5]], spinors=True)
    run(dqmc)
    assert_bands(dqmc, blocks, 2)


def ferromagnetic_layers():
    """Two like orbitals, hardly coupled, which look like a Kramers pair in the other order."""
    exchange = np.kron(np.eye(2), np.diag([1, -1])) + np.kron([[0, 0.01], [0.01, 0]], np.eye(2))
    return {r: -np.eye(4) for r in [(1, 0, 0), (-1, 0, 0)]} | {ORIGIN: exchange}


@pytest.mark.parametrize("blocks", [random_blocks(4, 1), ferromagnetic_layers()], ids=[1, 2])
@pytest.mark.parametrize(("order", "listed"), [("interleaved", dict), ("blocks", all_up_first)])
def test_a_magnet_needs_the_order_and_keeps_its_splitting(dqmc, blocks, order, listed):
    write_hr(listed(blocks))
    write_config(spinors=True)
    assert "lattice.hoppings.spin_order: is needed" in run(dqmc, status=2).stderr
    run(dqmc, f"lattice.hoppings.spin_order={order}")
    assert_bands(dqmc, blocks, 2)


def test_one_orbital_needs_no_order_and_t_scales_all_of_the_file(dqmc):
    blocks = random_blocks(2)
    write_hr(blocks)
    write_config(POSITIONS[:1], model={"t": -1.5}, spinors=True)
    run(dqmc, "lattice.orbitals=[{name: s, position: [0, 0], energy: 0.4, splitting: [0, 0.2, 0]}]")
    scaled = {r: -1.5 * block for r, block in blocks.items()}
    scaled[ORIGIN] += [[0.4, -0.2j], [0.2j, 0.4]]
    assert_bands(dqmc, scaled, 2)


def test_a_splitting_is_the_field_of_the_same_size_when_fermions_interact(dqmc):
    hop = -np.eye(2)
    write_hr({(-1, 0, 0): hop, ORIGIN: np.array([[0.3, 0.1], [0.1, -0.3]]), (1, 0, 0): hop})
    write_config(POSITIONS[:1], (4, 2), model={"U": 3}, spinors=True)
    run(dqmc, "run.sweeps=2")
    run(dqmc, "run.sweeps=5")
    fields = "[{operator: {spin: z}, strength: 0.3}, {operator: {spin: x}, strength: 0.1}]"
    typed = "lattice.hoppings=[{from: w0, to: w0, offset: [1, 0]}]", f"model.fields={fields}"
    run(dqmc, "run.sweeps=5", *typed, output="typed.h5")
    assert_same_to_rounding("typed.h5", "out.h5", 1e-9)


def square_with_tails(orbitals):
    """Each orbital hops to its like, and only noise joins it to the others."""
    blocks = {r: np.full((orbitals, orbitals), 1e-6) for r in random_blocks(1, 1)}
    np.fill_diagonal(blocks[ORIGIN], 0)
    for r in (1, 0, 0), (0, 1, 0):
        blocks[r] = blocks[opposite(r)] = 1e-6 - np.eye(orbitals)
    return blocks


@pytest.mark.parametrize(
    "model",
    [{"V": 0.8}, {"type": "ssh", "g": 0.5, "omega": 1}],
    ids=["V", "ssh"],
)
def test_v_and_ssh_leave_the_tails_alone(dqmc, model):
    blocks = square_with_tails(1)
    blocks[1, 1, 0] = blocks[-1, -1, 0] = np.array([[0.3]])
    write_hr(blocks)
    write_config(POSITIONS[:1], (3, 4), model=model)
    run(dqmc, "run.sweeps=2")
    run(dqmc, "run.sweeps=4")
    typed = [
        {"from": "w0", "to": "w0", "offset": r[:2], "amplitude": -h.round(6).item()}
        | {"scale": "t" if np.abs(r).sum() == 1 else "t2"}
        for r, h in blocks.items()
        if r > ORIGIN
    ]
    settings = f"lattice.hoppings={json.dumps(typed)}", "model.t2=1", "run.sweeps=4"
    run(dqmc, *settings, output="typed.h5")
    assert_same_to_rounding("typed.h5", "out.h5", 1e-8)


@pytest.mark.parametrize(
    ("positions", "settings", "pairs"),
    [
        ([[0, 0], [0.004, 0]], [], 8),  # one atom, with 4 pairs of orbitals along x and 4 along y
        ([[0, 0], [0, 0]], ["lattice.vectors=[[1, 0], [0, 1.02]]"], 8),
        ([[0, 0], [0, 0]], ["lattice.vectors=[[1, 0], [0, 1.2]]"], 4),
        ([[0, 0], [0.5, 0.5]], [], 4),
        ([[0, 0], [7.5, 0]], [], 2),
        ([[0, 0], [0, 0]], ["lattice.size=[9, 1]"], 4),
        ([[0, 0], [0, 0]], ["lattice.fitted=false"], 17),
    ],
    ids=range(7),
)
def test_v_joins_the_orbitals_of_the_nearest_atoms(dqmc, positions, settings, pairs):
    write_hr(square_with_tails(2))
    write_config(positions, (3, 3), model={"V": 0.1})
    checked = dqmc("check", "fit.yaml", "--no-timing", settings=settings)
    assert f"decoupling of V: {9 * pairs} " in checked.stdout


def test_ssh_skips_neighbours_whose_hopping_is_noise(dqmc):
    write_hr(square_with_tails(2))
    write_config([[0, 0], [0, 0]], (3, 3), model={"type": "ssh", "g": 0.5, "omega": 1})
    assert "phonons: 36 modes" in dqmc("check", "fit.yaml", "--no-timing").stdout


def test_a_scan_may_change_what_is_stored_of_the_cell(dqmc):
    write_hr(random_blocks(1, 1))
    write_config(POSITIONS[:1])
    run(dqmc, "scan={model.t: [1, 2], model.V: [0, 0.1]}", output="couplings")
    run(dqmc, "scan={lattice.size: [[3, 1], [3, 3]]}", output="sizes")
    assert [len(dqmc.analyze(name)["points"]) for name in ("couplings", "sizes")] == [4, 2]


def test_a_stored_run_keeps_its_model(dqmc, data):
    """It has V and ssh on every bond, t = 1.5 on the hoppings alone, and a thin direction."""
    stored = data / "formats/version2_wannier.h5"
    shutil.copy(stored, "out.h5")
    with h5py.File(stored) as file:
        pathlib.Path("stored.yaml").write_bytes(file["config"][()])
    dqmc.run("out.h5", "run.sweeps=3", config="stored.yaml")
    dqmc.run("fresh.h5", config="stored.yaml")
    before, after = datasets(stored, "lattice"), datasets("out.h5", "lattice")
    for name, values in before.items():
        np.testing.assert_array_equal(after[name], values, name)
    assert datasets("fresh.h5", "lattice").keys() == before.keys()
    for name in ("state/field", "observables/phonon_mode/mean"):
        assert datasets("fresh.h5")[name].shape == datasets(stored)[name].shape


def test_a_plain_model_is_stored_as_its_list_of_hoppings_is(dqmc):
    """So a run from that list, or a stored one, resumes with the file."""
    write_hr({(-1, 0, 0): -np.eye(1), ORIGIN: np.array([[0.25]]), (1, 0, 0): -np.eye(1)})
    write_config(POSITIONS[:1], model={"U": 2})
    orbitals = "lattice.orbitals=[{name: w0, position: [0, 0], energy: 0.25}]"
    run(dqmc, orbitals, "lattice.hoppings=[{from: w0, to: w0, offset: [1, 0]}]")
    assert "resuming" in run(dqmc, "run.sweeps=2").stderr


def as_typed(lines):
    counts = [f"{lines[1]}!functions", f"{lines[2]} lattice vectors"]
    degeneracies = " ".join(lines[3:5]).split()
    rows = [",".join(line.split()) + "D0 # a note" for line in lines[5:]]
    repeated = [f"{len(list(same))}*{value}" for value, same in itertools.groupby(degeneracies)]
    return ["", *counts, repeated[0], "", " ".join(repeated[1:]) + " 1 1", *rows, "The end"]


def test_a_file_is_read_as_fortran_reads_it(dqmc):
    blocks = random_blocks(2)
    write_lines("fit_hr.dat", as_typed(write_hr(blocks)))
    write_config()
    run(dqmc)
    assert_bands(dqmc, blocks)


@pytest.mark.parametrize(
    ("damage", "place", "cause"),
    [
        (lambda lines: lines[:-1], "fit_hr.dat:104", "the file ends"),
        (lambda lines: lines[:4], "fit_hr.dat:4", "a degeneracy"),
        (lambda lines: [], "fit_hr.dat:1", "the number of Wannier functions"),
        (lambda lines: lines + lines[-1:], "fit_hr.dat:106", "goes on after"),
        (lambda lines: lines[:7] + lines[8:], "fit_hr.dat:9", "only 3 of its 4"),
        (lambda lines: [*lines[:7], *lines[6:]], "fit_hr.dat:8", "given twice"),
        (lambda lines: [lines[0], "3", *lines[2:]], "fit_hr.dat:2", "3 Wannier functions"),
        (lambda lines: [*lines[:3], "0" + lines[3], *lines[4:]], "fit_hr.dat:4", "out of range"),
        (lambda lines: [*lines[:-1], lines[-1][:-12]], "fit_hr.dat:105", "found 6 words"),
        (lambda lines: [*lines[:-1], lines[-1][:-9] + "NaN"], "fit_hr.dat:105", "finite"),
        (lambda lines: [*lines[:-1], lines[-1][:-9] + "7.0"], "fit.yaml:1", "not Hermitian"),
        (lambda lines: [row.replace(".", ",") for row in lines], "fit_hr.dat:6", "not a comma"),
    ],
)
def test_a_damaged_file(dqmc, damage, place, cause):
    write_lines("fit_hr.dat", damage(write_hr(random_blocks(2))))
    write_config()
    message = run(dqmc, status=2).stderr
    assert f"{place}: lattice.hoppings" in message
    assert cause in message


@pytest.mark.parametrize(
    ("damage", "place", "cause"),
    [
        (lambda lines: lines[:1], "fit_wsvec.dat:1", "only 0 of the 100 elements"),
        (lambda lines: lines[:3], "fit_wsvec.dat:3", "the file ends"),
        (lambda lines: [lines[0], "9 0 0 1 1", *lines[2:]], "fit_wsvec.dat:2", "one run"),
        (lambda lines: [lines[0], "0 0 0 3 1", *lines[2:]], "fit_wsvec.dat:2", "one run"),
        (lambda lines: [*lines[:3], "8 0 0", *lines[4:]], "fit.yaml:1", "shifts of fit_wsvec.dat"),
    ],
)
def test_damaged_shifts(dqmc, damage, place, cause):
    blocks = random_blocks(2)
    write_hr(blocks)
    write_lines("fit_wsvec.dat", damage(write_wsvec(blocks, np.array(POSITIONS))[0]))
    write_config()
    message = run(dqmc, status=2).stderr
    assert f"{place}: lattice.hoppings" in message
    assert cause in message


def test_far_hoppings_do_not_slow_the_start(dqmc):
    def seconds(reach):
        write_hr({r: 0.1 * h for r, h in random_blocks(1, reach).items()})
        write_config(POSITIONS[:1], (16, 16))
        before = os.times().children_user
        run(dqmc, "measure.groups=[]", output=f"{reach}.h5")
        return os.times().children_user - before

    assert seconds(7) < 3 * seconds(1)


def test_a_signal_during_the_start_does_not_wait_for_a_sweep(dqmc):
    lines = write_hr(random_blocks(2))
    write_config(file="pipe")
    os.mkfifo("pipe")
    process = dqmc.start("out.h5", config="fit.yaml")
    with pathlib.Path("pipe").open("w") as pipe:
        process.terminate()
        pipe.write("\n".join(lines))
        # For any later reading.
        os.replace(shutil.copy("fit_hr.dat", "copy"), "pipe")
    assert process.wait(60) == STOPPED_EARLY
    assert sweeps_done("out.h5") == 0
    run(dqmc, "lattice.hoppings.file=fit_hr.dat")
    assert sweeps_done("out.h5") == 1
