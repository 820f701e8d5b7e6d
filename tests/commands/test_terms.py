"""Hamiltonians that are typed as formulas, and the search for their squares."""

import json
import pathlib
import shutil

import h5py
import numpy as np
import pytest
from conftest import ROOT
from references import assert_matches_diagonalization
from stored import assert_same_bits, datasets

SHORT = "run={walkers: 3, warmup: 1, sweeps: 3}", "measure.groups=[]"


def two_orbitals(size, hoppings):
    """A square lattice or a chain, with the amplitudes of a and b along each direction."""
    axes = [[int(k == axis) for k in range(len(size))] for axis in range(len(size))]
    return {
        "type": "custom",
        "size": size,
        "vectors": axes,
        "orbitals": [{"name": name, "position": [0] * len(size)} for name in "ab"],
        "hoppings": [
            {"from": name, "to": name, "offset": offset, "amplitude": amplitude}
            for name, amplitudes in zip("ab", hoppings, strict=True)
            for offset, amplitude in zip(axes, amplitudes, strict=False)
        ],
    }


def written(name, lattice, model, **sections):
    config = {"lattice": lattice, "model": {"type": "hubbard"} | model}
    config |= {"time": {"beta": 2, "dtau": 0.1}} | sections
    pathlib.Path(name).write_text(json.dumps(config))
    return name


def explained(dqmc, config, *settings):
    printed = dqmc("check", config, "--no-timing", settings=settings).stdout
    return [line[2:] for line in printed.splitlines() if line.startswith("# ")]


def is_protected(lines):
    return any(line.startswith("sign: it is 1") for line in lines)


def spin_product(first, second):
    return " + ".join(f"S{axis}{first} * S{axis}{second}" for axis in "xyz")


def assert_same_chain(dqmc, first, second, *settings, constant=0):
    """The same fields, so all that both report agrees to rounding."""
    for config in (first, second):
        dqmc.run(f"{config}.h5", SHORT[0], *settings, config=config)
    one, other = (dqmc.means(f"{config}.h5") for config in (first, second))
    np.testing.assert_array_equal(*(datasets(f"{c}.h5")["state/field"] for c in (first, second)))
    for name in one.keys() & other.keys() - {"temperature_sums", "window_drift"}:
        shift = constant if name in ("internal_energy", "free_energy") else 0
        np.testing.assert_allclose(other[name], one[name] + shift, 1e-7, 1e-7, err_msg=name)
    return other


SQUARE = {"type": "square", "size": [4, 2], "boundary": [0.4, "periodic"]}
ON_SITE = "(n(up) - 1/2) * (n(down) - 1/2)"
KONDO = two_orbitals([4], [[1], []]) | {"alternating": True}
KONDO["orbitals"][1] |= {"U": 8, "sublattice": "B"}
KONDO["orbitals"][0] |= {"sublattice": "A"}
HYBRID = {"interactions": {"square": {"from": "a", "to": "b"}, "strength": -0.4}}
# The lattice, the model by its keys and as terms, and the constant between them.
TYPED_TWICE = {
    "hubbard": (SQUARE, {"U": 4}, {"terms": f"4 * {ON_SITE} + 0.5"}, 0.5),
    "extended": (
        SQUARE,
        {"U": 4, "V": 0.5},
        {"U": 1, "terms": [f"3 * {ON_SITE}", "0.5 * (n - 1) * (n[1, 0] + n[0, 1] - 2)"]},
        0,
    ),
    "t_v": (
        {"type": "honeycomb", "size": 2},
        {"flavors": 1, "V": 1.5},
        {"flavors": 1, "terms": "1.5 * (n(A) - 1/2) * (n(B) + n(B)[-1, 0] + n(B)[0, -1] - 3/2)"},
        0,
    ),
    "su4": (SQUARE, {"flavors": 4, "U": 2}, {"flavors": 4, "terms": "(n - 2)^2 - 1"}, 0),
    "kondo": (
        KONDO,
        HYBRID,
        {"terms": "-0.4 * ({0} + dag({0}))^2".format("cd(a, 1) * c(b, 1) + cd(a, 2) * c(b, 2)")},
        0,
    ),
}


@pytest.mark.parametrize("name", TYPED_TWICE)
def test_a_model_typed_as_terms_gives_the_chain_of_its_keys(dqmc, name):
    lattice, keys, terms, constant = TYPED_TWICE[name]
    configs = written("keys", lattice, keys), written("terms", lattice, terms)
    assert assert_same_chain(dqmc, *configs, constant=constant)["sign"] == pytest.approx(1)


@pytest.mark.parametrize(
    "settings",
    [
        ["measure={thermodynamics: true, groups: []}"],
        ["measure={transport: true, groups: []}", "model.mu=0.3"],
        ["time={theta: 1, dtau: 0.1}"],
        ["model.density=0.8", "run.warmup=20"],
    ],
    ids=["thermodynamics", "transport", "ground_state", "density"],
)
def test_all_that_a_run_does_sees_the_terms(dqmc, settings):
    ring = {"type": "chain", "size": 4}
    keys = written("keys", ring, {"U": 3, "V": 0.5})
    terms = [f"3 * {ON_SITE} - 0.25", "0.5 * (n - 1) * (n[1] - 1)"]
    assert_same_chain(
        dqmc, keys, written("terms", ring, {"terms": terms}), *settings, constant=-0.25
    )


def test_the_hubbard_model_as_terms_has_the_plain_slice(dqmc):
    """Only that has the sampler hmc."""
    keys = written("keys", SQUARE, {"U": 2})
    terms = written("terms", SQUARE, {"terms": "2 * n(up) * n(down) - n"})
    assert_same_chain(dqmc, keys, terms, "sampler.type=hmc", "time.beta=1", constant=-0.5)


def test_typed_hoppings_are_applied_as_those_of_the_lattice(dqmc):
    hops = [f"-cd({s}) * (c({s})[1, 0] + c({s})[0, 1]) + h.c." for s in ("up", "down")]
    lattice = SQUARE | {"size": [4, 3]}
    dqmc.run("keys.h5", *SHORT, config=written("keys", lattice, {"U": 4}))
    dqmc.run("terms.h5", *SHORT, config=written("terms", lattice, {"U": 4, "t": 0, "terms": hops}))
    for name in ("internal_energy", "double_occupancy"):
        assert dqmc.means("terms.h5")[name] == pytest.approx(dqmc.means("keys.h5")[name])


def test_three_ways_to_write_kanamori_s_interaction_get_one_decoupling(dqmc):
    u, j = 4, 0.6
    charge = {"square": "n(a) + n(b)", "shift": 2}
    hop, flow = ({"square": {"from": "a", "to": "b", "amplitude": z}} for z in (1, [0, 1]))
    by_hoppings = [charge | {"strength": (u - 2 * j) / 2}, hop | {"strength": j / 2}]
    by_spins = [{"square": f"S{axis}(a) + S{axis}(b)", "strength": -j} for axis in "xyz"]
    by_spins += [charge | {"strength": (u - 2.5 * j) / 2}]
    by_spins += [hop | {"strength": j / 4}, flow | {"strength": -j / 4}]
    lattice = two_orbitals([2, 2], [[1, 1], [0.5, 0.5]])
    configs = [
        written("hoppings", lattice, {"U": 2 * j, "interactions": by_hoppings}),
        written("spins", lattice, {"U": j, "interactions": by_spins}),
        ROOT / "configs/kanamori.yaml",
    ]
    same = "lattice.size=2", "time={beta: 2, dtau: 0.1}", *SHORT
    for number, config in enumerate(configs):
        dqmc.run(f"{number}.h5", *same, config=config)
        assert dqmc.means(f"{number}.h5")["sign"] == pytest.approx(1)
        assert (datasets(f"{number}.h5")["state/field"] == datasets("0.h5")["state/field"]).all()
    assert not is_protected(explained(dqmc, "spins", "sampler.squares=given"))
    doped = [explained(dqmc, config, *same, "model.mu=-3") for config in configs]
    fields = [[line for line in lines if line.startswith("decoupling")] for lines in doped]
    assert fields[0] == fields[1] == fields[2]


def test_a_doped_model_gets_fields_with_a_good_sign(dqmc):
    """With real fields alone, it is under 0.1."""
    settings = "lattice.size=[3, 2]", "time={beta: 2, dtau: 0.1}", "model.mu=-3"
    run = "run={walkers: 16, warmup: 10, sweeps: 40}", "measure={groups: [], bridge: false}"
    dqmc.run("out.h5", *settings, *run, config=ROOT / "configs/kanamori.yaml")
    sign = dqmc.analyze("out.h5")["observables"]["sign"]
    assert sign["error"] < 0.03
    assert sign["mean"] > 0.35


def three_orbitals():
    pairs = ("a", "b"), ("a", "d"), ("b", "d")
    lattice = {"type": "custom", "size": [4], "vectors": [[1]]}
    lattice["orbitals"] = [{"name": name, "position": [0]} for name in "abd"]
    lattice["hoppings"] = [{"from": name, "to": name, "offset": [1]} for name in "abd"]
    terms = [f"2.5 * (n({a}) - 1) * (n({b}) - 1)" for a, b in pairs]
    terms += [f"-1.2 * ({spin_product(f'({a})', f'({b})')})" for a, b in pairs]
    terms += [f"0.6 * cd({a}, 1) * cd({a}, 2) * c({b}, 2) * c({b}, 1) + h.c." for a, b in pairs]
    return lattice, {"U": 4, "terms": terms}


RING = {"type": "chain", "size": 4}
BANDS = two_orbitals([4], [[1], [-0.5]])
SPIN_HOPS = [f"cd(a, {s}) * c(b, {t})" for s in (1, 2) for t in (1, 2)]
PROTECTED_TERMS = {
    "heisenberg": (RING, {"U": 0.5, "terms": spin_product("", "[1]")}),
    "xy_without_u": (RING, {"terms": "Sx * Sx[1] + Sy * Sy[1]"}),
    "ising": (RING, {"U": 1, "terms": "-Sz * Sz[1]"}),
    "second_neighbours": (RING, {"U": 3, "V": 0.5, "terms": "0.5 * (n - 1) * (n[2] - 1)"}),
    "attraction": (RING, {"U": -3, "mu": 0.7, "terms": "0.5 * n * n[2] - 0.4 * Sz * Sz[1]"}),
    "spinless": (
        {"type": "chain", "size": 6},
        {"flavors": 1, "V": 1, "terms": "-0.5 * (n - 1/2) * (n[2] - 1/2)"},
    ),
    "spin_hoppings": (
        BANDS,
        {
            "mu": 0.4,
            "terms": [
                "-0.3 * ({0} + dag({0}))^2".format(f"({SPIN_HOPS[1]} + {SPIN_HOPS[2]})"),
                "-0.3 * ({0} + dag({0}))^2".format(f"(I * {SPIN_HOPS[1]} - I * {SPIN_HOPS[2]})"),
                "-0.3 * ({0} + dag({0}))^2".format(f"({SPIN_HOPS[0]} - {SPIN_HOPS[3]})"),
            ],
        },
    ),
    "three_orbitals": three_orbitals(),
    "target_density": (RING, {"U": 2, "density": 1, "terms": spin_product("", "[1]") + " + n"}),
}


@pytest.mark.parametrize("name", PROTECTED_TERMS)
def test_the_search_finds_a_protected_sign(dqmc, name):
    config = written("model.yaml", *PROTECTED_TERMS[name])
    assert is_protected(explained(dqmc, config))
    dqmc.run("out.h5", *SHORT, "sampler.symmetry=false", config=config)
    assert dqmc.means("out.h5")["sign"] == pytest.approx(1, abs=1e-9)


def test_a_local_moment_gets_one_square_only_where_it_is_seldom_charged(dqmc):
    keys = written("keys", KONDO, HYBRID)
    terms = written("terms", KONDO, {"terms": f"1.6 * ({spin_product('(a)', '(b)')})"})
    dqmc.run("keys.h5", *SHORT, config=keys)
    assert "in about 0.0003 of the samples" in dqmc.run("terms.h5", *SHORT, config=terms).stderr
    assert (datasets("terms.h5")["state/field"] == datasets("keys.h5")["state/field"]).all()
    for setting in ("time.beta=1", "sampler.decouple_exchange=singlet"):
        assert not is_protected(explained(dqmc, terms, setting))
    assert is_protected(explained(dqmc, ROOT / "configs/kondo_impurity.yaml"))


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("model.mu=0.3", "favour particles or holes"),
        ("lattice.size=5", "not bipartite"),
        ("model.U=-0.6", "U is less than"),
    ],
)
def test_check_says_how_it_wrote_each_term_and_why_the_sign_is_lost(dqmc, setting, cause):
    terms = [ON_SITE, spin_product("", "[1]"), "0.1 * cd(1) * c(1)[1] + h.c.", "2"]
    config = written("model.yaml", RING, {"terms": terms})
    printed = "\n".join(explained(dqmc, config, setting))
    for part in (
        "term 1: an interaction on a site, which joins U",
        "an exchange between two sites, which goes into the squares below",
        "term 3: a hopping, which needs no field",
        "term 4: a constant",
        "-0.125 (cd c[1] + h.c.)^2",
        "sign: no symmetry",
        cause,
        "advice: ",
    ):
        assert part in printed


@pytest.mark.parametrize(
    ("model", "key", "cause"),
    [
        ({"terms": "cd(up) * c(up)[1]"}, "model.terms", "not Hermitian: cd(up) * c(up)[1]"),
        ({"terms": "I * Sz * Sz[1]"}, "model.terms", "not Hermitian"),
        ({"terms": "I"}, "model.terms", "constant is not real"),
        (
            {"terms": ["cd(1) * c(1)[1]", {"term": "cd(1)[1] * c(1)", "cells": [0]}]},
            "model.terms",
            "not Hermitian",
        ),
        ({"flavors": 3, "terms": "n(1) * n(2)"}, "model.terms", "rotation of the flavours"),
        ({"flavors": 3, "terms": "n(3)"}, "model.terms", "rotation of the flavours"),
        ({"flavors": 3, "terms": "n * n[2]"}, "sampler.decouple_exchange", "only singlet"),
    ],
)
def test_a_bad_sum_is_refused(dqmc, model, key, cause):
    config = written("model.yaml", RING, model, sampler={"decouple_exchange": "spins"})
    settings = ["sampler="] if key == "model.terms" else []
    message = dqmc("check", config, settings=settings, status=2).stderr
    assert f"{key}: " in message
    assert cause in message


def test_a_run_keeps_its_squares(dqmc):
    config = ROOT / "data/cases/terms_exchange.yaml"
    dqmc.run("straight.h5", *SHORT, config=config)
    dqmc.run("out.h5", *SHORT, "run.walltime=0s", config=config, status=75)
    with h5py.File("out.h5") as file:
        pathlib.Path("stored.yaml").write_bytes(file["config"][()])
    assert "decouple_products: imaginary_density" in pathlib.Path("stored.yaml").read_text()
    dqmc.run("out.h5", "run.walltime=auto", config="stored.yaml")
    assert_same_bits("straight.h5", "out.h5")


def test_a_run_from_before_the_search_keeps_the_squares_that_were_typed(dqmc, data):
    config = data / "formats/typed_squares.yaml"
    assert is_protected(explained(dqmc, config))
    shutil.copy(config.with_suffix(".h5"), "old.h5")
    for sweeps in (4, 5):
        dqmc.run("old.h5", f"run.sweeps={sweeps}", config=config)
    dqmc.run("given.h5", "run.sweeps=5", "sampler.squares=given", config=config)
    assert (datasets("old.h5")["state/field"] == datasets("given.h5")["state/field"]).all()


@pytest.mark.parametrize(
    ("name", "sweeps", "precision"),
    [
        ("kanamori", 300, 0.03),
        *(
            pytest.param(*case, marks=pytest.mark.long)
            for case in (
                ("exchange", 1000, 0.03),
                ("spinless", 300, 0.03),
                ("general", 400, 0.05),
                ("ground", 400, 0.03),
            )
        ),
    ],
)
def test_against_exact_diagonalization(dqmc, data, name, sweeps, precision):
    assert_matches_diagonalization(dqmc, data / f"cases/terms_{name}.yaml", sweeps, precision)


@pytest.mark.parametrize("axes", ["xyz", "xy", "z"])
def test_time_reversal_with_a_sign_on_each_band_protects_the_sign(dqmc, axes):
    squares = [{"square": [{"from": "a", "to": "b", "spin": a}], "strength": -0.3} for a in axes]
    lattice = two_orbitals([3, 2], [[1, 0.5], [-0.5, -1]])
    model = {"mu": -0.5, "interactions": squares}
    config = written("bands.yaml", lattice, model, sampler={"squares": "given"})
    assert is_protected(explained(dqmc, config))
    dqmc.run("out.h5", *SHORT, config=config)
    assert dqmc.means("out.h5")["sign"] == pytest.approx(1, abs=1e-9)
    mixed = "model.fields={operator: {from: a, to: b}, strength: 0.2}"
    assert not is_protected(explained(dqmc, config, mixed))
