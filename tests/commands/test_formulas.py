"""Parameters, formulas and operators as input."""

import math
import pathlib
import time

import h5py
import numpy as np
import pytest
import yaml
from stored import assert_same_bits, datasets
from test_input import refusal

pytestmark = pytest.mark.cpu_only

CONFIG = """\
parameters:
  J: 1.5
  U: 2 * J + 1
lattice: {type: honeycomb, size: [2, 2], boundary: [pi/4, open]}
operators:
  link:
    - {from: A, to: B, amplitude: J/3}
  n: [{from: B}]
model: {type: hubbard, U: U}
time: {beta: 2^0, dtau: 1/8}
measure:
  operators: [link, n]
run: {walkers: 2, warmup: 1, sweeps: 3}
"""


@pytest.fixture
def config():
    def write(text=CONFIG):
        pathlib.Path("own.yaml").write_text(text)
        return "own.yaml"

    return write


def test_formulas_give_the_run_of_their_values(dqmc, config):
    dqmc.run("formulas.h5", config=config())
    numbers = f"lattice.boundary=[{math.pi / 4}, open]", "model.U=4", "time={beta: 1, ltrot: 8}"
    link = "operators.link=[{from: A, to: B, amplitude: 0.5}]"
    dqmc.run("numbers.h5", *numbers, link, "parameters=", config=config())
    assert_same_bits("formulas.h5", "numbers.h5")
    dqmc.run("numbers.h5", "run.sweeps=4", config=config())


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("-J/4", -0.375),
        ("-2^2", -4),
        ("2**-1", 0.5),
        ("2^3^0", 2),
        ("sqrt (3)/2", 3**0.5 / 2),
        ("log(e) + 1e-1*J", 1.15),
        ("J > 1 ? 2 : 3", 2),
    ],
)
def test_the_value_of_a_formula(dqmc, config, formula, value):
    printed = dqmc("check", config(), "--no-timing", settings=[f'model.mu="{formula}"']).stdout
    assert yaml.safe_load(printed)["model"]["mu"] == pytest.approx(value, abs=1e-15)


@pytest.mark.parametrize(
    ("old", "new", "place", "cause"),
    [
        ("U: U}", "U: V}", "9: model.U", "'V', which is no parameter"),
        ("U: U}", "U: 2 U}", "9: model.U", "cannot be read"),
        ("U: U}", "U: 1/(J - 1.5)}", "9: model.U", "not finite"),
        ("U: U}", "U: sqrt(-J)}", "9: model.U", "not finite"),
        ("U: U}", "U: 1000 * J}", "9: model.U", "= 1500 is out of range"),
        ("U: U}", "U: J = 2}", "9: model.U", "write =="),
        ("U: U}", f"U: {'1+' * 500}1}}", "9: model.U", "limit of 1000 characters"),
        ("J: 1.5", "J: 1,5", "2: parameters.J", "point, not a comma"),
        ("J: 1.5", "J: U / 2", "2: parameters.J", "defined by itself: J -> U -> J"),
        ("J: 1.5", "J: 1.5\n  pi: 3", "3: parameters.pi", "has a meaning"),
        ("J: 1.5", "J: 1.5\n  t-perp: 3", "3: parameters.t-perp", "a name is a letter"),
        ("[2, 2]", "[J, 2]", "4: lattice.size", "whole number"),
        ("to: B", "to: C", "7: operators.link.to", "The orbitals are A, B"),
        ("to: B", "to: B, offset: [1]", "7: operators.link.offset", "2 directions"),
        ("to: B", "to: B, offset: [0, 2]", "6: operators.link", "open edge in every cell"),
        ("to: B", "to: B, spin: w", "7: operators.link.spin", "x, y, z, up, down"),
        ("to: B", "to: B, pair: up", "7: operators.link.pair", "two spins"),
        ("to: B", "spin: x, pair: [up, up]", "7: operators.link.spin", "not both"),
        ("{from: B}", "{amplitude: [1, 1]}", "8: operators.n.amplitude", "must be real"),
        ("{from: B}", "{phase: 1}", "8: operators.n.phase", "must be real"),
        ("{from: B}", ", ".join(["{}"] * 129), "8: operators.n", "1 to 128 terms"),
        ("[link, n]", "[lnk]", "12: measure.operators", "did you mean 'link'"),
        ("[link, n]", "[n]\n  correlators: [[n]]", "13: measure.correlators", "two operators"),
        ("[link, n]", "[n]\n  vertex: [n]", "13: measure.vertex", "only a pair operator"),
        ("[link, n]", "[n]\n  vertex: pair_s", "13: measure.vertex", "measure.site_resolved"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_input_is_named(dqmc, old, new, place, cause):
    assert old in CONFIG
    message = refusal(dqmc, CONFIG.replace(old, new))
    assert f"bad.yaml:{place}: " in message
    assert cause in message


@pytest.mark.parametrize("name", ["density", "spin", "green", "pair_s", "current", "energy"])
def test_the_name_of_a_built_in_observable_is_refused_whatever_is_measured(dqmc, name):
    text = CONFIG.replace("link", name).replace("measure:", "measure:\n  groups: []")
    assert f"bad.yaml:6: operators.{name}: " in refusal(dqmc, text)


def test_an_operator_must_be_gauge_invariant(dqmc):
    settings = "operators={n: [{}], hop: {offset: [1, 0]}}", "measure.operators=[n, hop]"
    assert "hop is not gauge invariant" in dqmc.run("out.h5", *settings, status=2).stderr
    dqmc.run("out.h5", settings[0], "measure.operators=n")
    assert dqmc.means("out.h5")["n_mean"] == pytest.approx(1)


def test_input_past_a_limit_is_refused_quickly(dqmc):
    start = time.monotonic()
    many = "".join(f"  o{k}: [{{}}]\n" for k in range(256))
    assert "at most 256" in refusal(dqmc, CONFIG.replace("  n: [", many + "  n: ["))
    chain = "".join(f"  p{k}: p{k + 1}\n" for k in range(1000))
    assert "at most 1000" in refusal(dqmc, CONFIG.replace("  J:", chain + "  J:"))
    large = "lattice.size=100", "measure.site_resolved=green"
    assert "the limit is 1e+08" in refusal(dqmc, CONFIG, *large)
    assert time.monotonic() - start < 30


def test_a_scan_of_a_parameter_moves_all_that_it_reaches(dqmc, config):
    dqmc.run("scan", "scan={parameters.J: [1.5, 1/2]}", config=config())
    points = dqmc.analyze("scan")["points"]
    assert [point["parameters"] for point in points] == [{"parameters.J": J} for J in (0.5, 1.5)]
    for point, u in zip(points, (2, 4), strict=True):
        means = {name: own["mean"] for name, own in point["observables"].items()}
        interaction = means["energy"] - means["kinetic_energy"]
        assert interaction == pytest.approx(u * means["double_occupancy"])

    dqmc.run("scan", "scan={parameters.J: [1, 1.5]}", config=config())
    assert len(dqmc.analyze("scan")["points"]) == 3
    other = "scan={parameters.J: [2]}", "parameters.U=J"
    assert "parameters.U" in dqmc.run("scan", *other, config=config(), status=2).stderr


def test_a_parameter_that_nothing_uses(dqmc, config):
    warned = dqmc.run("out.h5", "parameters.V=1", config=config())
    assert "parameters.V has no effect" in warned.stderr
    assert "no formula uses" in refusal(dqmc, CONFIG, "scan={parameters.V: [1, 2]}")


@pytest.mark.parametrize(
    ("potential", "advice"),
    [
        ('"x=2 ? 1 : 0"', "write =="),
        ('"(y=0)*x"', "write =="),
        ('"x=>2"', ">="),
        ('"1<x<4 ? 1 : 0"', "a < x && x < b"),
        ('"y > 0 ? 4 >= abs(x) + 1 > 2 : 0"', "a < x && x < b"),
        ('"x == y == 0"', "a < x && x < b"),
        ('"(x > 1) & (x < 4)"', "write &&"),
        ('"x > 1 and x < 4"', "write &&"),
        ("x * z", "rename parameters.z"),
        ("x < 2 ? 1 : 0", "in quotes"),
        ("x<2?1:0", "in quotes"),
    ],
)
def test_a_potential_that_would_mean_something_else_is_refused(dqmc, config, potential, advice):
    text = CONFIG.replace("J: 1.5", "J: 1.5\n  z: 1")
    text = text.replace("U: U}", f"U: U, potential: {potential}}}")
    assert advice in dqmc.run("out.h5", config=config(text), status=2).stderr


def test_other_slips_get_their_hints(dqmc, config):
    assert "in quotes" in dqmc.hubbard("model.potential=x < 2 ? 1 : 0", status=2).stderr
    assert "a < x && x < b" in dqmc.hubbard('model.U="1 < 5 < 3 ? 1 : 2"', status=2).stderr
    for model, hint in (("\n  U: J < 2 ? 1 : 0", "in quotes"), ("\n  <<: {U: 4}", "merge key")):
        text = CONFIG.replace(" {type: hubbard, U: U}", f"\n  type: hubbard{model}")
        assert hint in dqmc.run("out.h5", config=config(text), status=2).stderr


def test_the_advised_comparisons_give_the_potential(dqmc):
    formula = "(1 < x && x <= 3 ? 1 : x == 0 || x >= 5 ? 2 : 0) + (x != 4) * (x < 1)"
    dqmc.hubbard("lattice={type: chain, size: 6}", f'model.potential="{formula}"')
    assert datasets("out.h5", "lattice")["lattice/energy"].tolist() == [3, 0, 1, 1, 0, 2]


def test_a_stored_run_with_such_a_slip_opens_with_a_warning_and_resumes(dqmc):
    chain = "lattice={type: chain, size: 6}"
    dqmc.hubbard(chain, 'model.potential="(1<x)<4"', "run.sweeps=3")
    with h5py.File("out.h5", "r+") as file:
        for path in ("config", "state/requested_config"):
            file[path] = np.bytes_(file.pop(path)[()].replace(b"(1<x)", b"1<x"))
    assert "'1<x<4', is probably not what was meant" in dqmc.warnings("out.h5")
    for output in ("out.h5", "straight.h5"):
        dqmc.hubbard(chain, "model.potential=[1, 1, 1, 1, 1, 1]", output=output)
    assert_same_bits("straight.h5", "out.h5")
    assert "probably not what was meant" in dqmc.warnings("out.h5")


@pytest.mark.parametrize(
    ("shape", "fits"),
    [((3, 2, 2), 1), ((6, 2), 1), ((3, 4), 1), ((12, 1), 1), ((2, 3, 2), 0), ((2, 6), 0)],
)
def test_a_potential_has_the_shape_of_the_lattice(dqmc, shape, fits):
    values = np.arange(12).reshape(shape) / 8
    givens = [values.tolist()]
    if values.ndim == 2:
        np.savetxt("v.txt", values)
        givens.append("{file: v.txt}")
    for given in givens:
        result = dqmc.hubbard(f"model.potential={given}", status=0 if fits else 2)
        if fits:
            assert (datasets("out.h5", "lattice")["lattice/energy"] == values.ravel()).all()
        else:
            assert f"shape {list(shape)}, but the lattice has the shape [3, 2, 2]" in result.stderr
