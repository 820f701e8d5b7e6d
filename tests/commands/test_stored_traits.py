"""What the package learns of a run's operators from its results file."""

import numpy as np
import pytest

from dqmc import BadInput, Doubt

pytestmark = [pytest.mark.cpu_only, pytest.mark.filterwarnings("ignore::dqmc.Doubt")]
CONFIG = {
    "lattice": {"type": "square", "size": 2},
    "model": {"type": "hubbard", "U": 1},
    "time": {"beta": 1, "dtau": 0.25},
    "measure": {"time_displaced": True},
    "run": {"walkers": 2, "warmup": 0, "sweeps": 2},
}


def test_the_fermionic_functions_of_tau(package):
    """A density that is named c has the definition that a fermion would have."""
    measure = {"operators": ["c", "f"], "vertex": ["pair_s"], "site_resolved": ["green"]}
    run = package.run(
        CONFIG | {"operators": {"c": [{}], "f": "cd(up) * n(down)"}},
        settings={f"measure.{key}": own for key, own in measure.items()},
    )
    entries = run.only_point().catalogue
    in_tau = {name for name, own in entries.items() if own.axes[:1] == ("tau",)}
    assert {"c_r_tau", "f_q_tau", "pair_s_bubble_q_tau", "green_ij_tau"} <= in_tau
    for name in in_tau:
        assert entries[name].is_fermionic == name.startswith(("green_", "f_")), name
    np.testing.assert_allclose(run.matsubara("c_r_tau", 2)[0]["omega"], [0, 2 * np.pi])


@pytest.mark.parametrize(
    ("key", "operator", "carries_current", "tells_apart"),
    [
        ("fields", "n(up) + n(down)", False, False),
        ("fields", "Sx", False, True),
        ("fields", "cd(up) * c(up)[1, 0] + cd(down) * c(down)[1, 0] + h.c.", True, False),
        ("interactions", "cd(up) * c(down) + h.c.", False, False),
        ("interactions", "Sx + Sz", False, True),
        ("interactions", [{"offset": [0, 1], "spin": "up"}], True, True),
    ],
)
def test_the_traits_of_a_term(package, key, operator, carries_current, tells_apart):
    entry = {"operator" if key == "fields" else "square": operator, "strength": -0.1}
    file = package.run(CONFIG, settings={f"model.{key}": [entry]}).only_point().files[0]
    assert file.keys_whose_terms("carry_current") == [f"model.{key}"] * carries_current
    assert file.keys_whose_terms("tell_flavors_apart") == [f"model.{key}"] * tells_apart


@pytest.mark.parametrize("width", ["t", "U"])
def test_disorder_leaves_no_self_energy(package, width):
    with pytest.raises(BadInput, match="model.disorder breaks"):
        package.run(CONFIG, settings={f"model.disorder.{width}": 1}).self_energy(2)


BOSONS = {"s": {"type": "ising", "field": 1}, "X": {"type": "scalar"}}


@pytest.mark.parametrize(
    ("terms", "cause"),
    [
        (["s * Sz + X * Sx", "X^2 - s * s[1, 0]"], None),
        (["s * Sz", "X^2 + s"], "model.terms names flavours"),
        (["X^2", "(1 + X) * n"], "move them to model.fields"),
        (["X^2", {"term": "n * n[1, 0]", "cells": [[0, 0]]}], "model.terms breaks"),
    ],
    ids=str,
)
def test_terms_with_bosons_have_a_self_energy_or_say_why_not(package, command, terms, cause):
    run = package.run(CONFIG | {"bosons": BOSONS}, settings={"model.terms": terms})
    if cause:
        with pytest.raises(BadInput, match=cause):
            run.self_energy(2)
        return
    assert np.isfinite(run.self_energy(2)[0]).all()
    assert command("plot", "results.h5", "s_transverse")[1]


@pytest.mark.parametrize(
    "model",
    [
        pytest.param({"terms": ["2 * (n(up) - 1/2) * (n(down) - 1/2)"]}, id="terms"),
        pytest.param({"U": 2, "long_range": "1e-4/r"}, id="long_range", marks=pytest.mark.long),
    ],
)
def test_terms_and_long_range_are_all_in_the_self_energy(package, model):
    """That of a half-filled atom is U²/(4iω)."""
    atoms = CONFIG | {"model": {"type": "hubbard", "t": 0} | model}
    run = package.run(atoms, settings={"run.walkers": 16, "run.sweeps": 1000, "time.dtau": 0.1})
    mean, error = (own.values[0, 0, 0] for own in run.self_energy(1))
    assert abs(mean - 1 / (1j * np.pi)) < 4.5 * abs(error) < 0.1 / np.pi


def test_a_fixed_number_of_particles_leaves_no_heat_current(package):
    settings = {"model.particles": 4, "measure": {"transport": True, "groups": []}}
    run = package.run(CONFIG | {"lattice": {"type": "chain", "size": 4}}, settings=settings)
    with pytest.warns(Doubt, match="no thermopower"):
        assert "thermopower" not in run.conductivity(resamples=0, omega=[0, 1, 2])
