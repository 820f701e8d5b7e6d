"""The keys of general models as input, and averages over a scan."""

import json
import pathlib

import numpy as np
import pytest
from conftest import ROOT
from stored import assert_same_bits, datasets
from test_input import refusal

pytestmark = pytest.mark.cpu_only

CONFIG = """\
lattice: {type: chain, size: 4, boundary: open}
operators: {link: [{offset: [1]}], pair: [{pair: [up, down]}]}
model:
  type: hubbard
  V: 1
  potential: [0.5, 0, -1, 2]
  fields: [{operator: link, strength: 0.3, cells: [[0], [2]]}]
  interactions: [{square: link, strength: -0.1}]
time: {beta: 0.5, dtau: 0.1}
run: {walkers: 2, warmup: 1, sweeps: 2}
"""
WIDE = [{"at": [k // 8, k % 8]} for k in range(40)]
LIST = "[0.5, 0, -1, 2]"


@pytest.mark.parametrize(
    ("old", "new", "place", "cause"),
    [
        ("square: link", "square: pair", "8: model.interactions.square", "not Hermitian"),
        ("square: link", "square: lnk", "8: model.interactions.square", "did you mean 'link'"),
        (
            "square: link",
            "square: {phase: 1}",
            "8: model.interactions.square.phase",
            "must be real",
        ),
        ("square: link", "square: {offset: [4]}", "8: model.interactions.square", "open edge"),
        (", strength: -0.1", "", "8: model.interactions.strength", "missing"),
        ("operator: link", "operator: pair", "7: model.fields.operator", "not Hermitian"),
        ("[[0], [2]]", "[[3]]", "7: model.fields.cells", "cross an open edge"),
        ("[[0], [2]]", "[[4]]", "7: model.fields.cells", "from 0 to 3"),
        ("[[0], [2]]", "[[0, 1]]", "7: model.fields.cells", "1 coordinate"),
        ("[[0], [2]]", "[1, 1]", "7: model.fields.cells", "twice"),
        (LIST, "[0,5, 0, -1, 2]", "6: model.potential", "has 5 values, but there are 4 sites"),
        (LIST, "r^2", "6: model.potential", "'r', which is no parameter"),
        (LIST, "1/x", "6: model.potential", "not finite"),
        (LIST, "0,5 * x", "6: model.potential", "not a comma"),
        (LIST, "x^9", "6: model.potential", "on site 4"),
        ("V: 1", "disorder: {seed: 1}", "5: model.disorder.W", "missing"),
        ("V: 1", "density: 2.5", "5: model.density", "out of range"),
        ("V: 1", "flavors: 3", "2: operators.pair.pair", "needs two flavours"),
        ("run:", "sampler: {type: hmc}\nrun:", "10: sampler.type", "use the sampler local"),
        ("run:", "sampler: {decouple_V: bond}\nrun:", "10: sampler.decouple_V", "one flavour"),
        ("size: 4", "size: 70000", "6: model.potential", "70000 sites"),
    ],
)
def test_bad_input_is_named(dqmc, old, new, place, cause):
    assert old in CONFIG
    message = refusal(dqmc, CONFIG.replace(old, new))
    assert f"bad.yaml:{place}: " in message
    assert cause in message


@pytest.mark.parametrize(
    ("config", "settings", "cause"),
    [
        ("t_v_honeycomb", ["model={type: t_v}"], "model.V: is required"),
        ("t_v_honeycomb", ["model.h=1"], "model.h: needs two flavours"),
        ("t_v_honeycomb", ["measure.groups=spin"], "more than one flavour"),
        ("kane_mele_hubbard", ["model.flavors=4"], "lattice.hoppings.spin: needs two flavours"),
        ("kane_mele_hubbard", ["measure.vertex=pair_s"], "symmetry of spin rotations"),
        ("su4_hubbard", ["model.flavors=20", "sampler.decouple_U=spin"], "16 flavours"),
        ("extended_hubbard", ["lattice.size=300"], "the limit is 65536 sites"),
        (
            "su4_hubbard",
            [f"model.interactions={{strength: 1, square: {WIDE}}}"],
            "the limits are 64 and 32",
        ),
    ],
)
def test_what_a_model_cannot_do_is_refused(dqmc, config, settings, cause):
    assert (
        cause
        in dqmc.run("out.h5", *settings, config=ROOT / f"configs/{config}.yaml", status=2).stderr
    )


def test_a_potential_as_a_list_a_file_or_a_formula(dqmc):
    pathlib.Path("own.yaml").write_text(CONFIG)
    pathlib.Path("v.csv").write_bytes(b"\xef\xbb\xbfenergy\r\n0\r\n0.5\r\n2\r\n4.5\r\n")
    ways = "[0, 0.5, 2, 4.5]", "{file: v.csv}", "k * x**2"
    for number, way in enumerate(ways):
        dqmc.run(f"{number}.h5", f"model.potential={way}", "parameters={k: 1/2}", config="own.yaml")
        assert_same_bits("0.h5", f"{number}.h5")
    changed = "model.potential=k * x**2", "parameters={k: 1}"
    assert "model.potential" in dqmc.run("2.h5", *changed, config="own.yaml", status=2).stderr
    pathlib.Path("v.csv").write_text("1,0.5\n2,1\n3,2\n4,0\n")
    assert "counts the rows" in refusal(dqmc, CONFIG, "model.potential={file: v.csv}")


@pytest.mark.parametrize("name", ["hund_two_orbitals", "trap", "disorder", "own_operators"])
def test_an_example_runs(dqmc, name):
    dqmc.run("out", "run={walkers: 2, warmup: 1, sweeps: 2}", config=ROOT / f"configs/{name}.yaml")
    assert "internal_energy" in dqmc("analyze", "out").stdout


def test_scans_through_0_and_of_a_formula_of_position(dqmc):
    pathlib.Path("own.yaml").write_text(CONFIG)
    scan = "scan={model.V: [0, 1], lattice.size: [4, 5]}"
    dqmc.run("scan", scan, "model.potential=x/4", config="own.yaml")
    assert len(dqmc.analyze("scan")["points"]) == 4
    assert pathlib.Path("scan/size=4_V=0.h5").exists()


def averaged(dqmc, keys, **options):
    return dqmc("analyze", "scan", "--average", keys, "--format", "json", **options)


def test_an_average_over_disorder_counts_its_scatter(dqmc):
    scan = "scan={model.U: [0, 1], model.disorder.seed: [1, 2, 3]}"
    dqmc.hubbard(scan, "model.disorder.W=4", output="scan")
    points = dqmc.analyze("scan")["points"]
    means = json.loads(averaged(dqmc, "model.disorder.seed").stdout)["points"]
    assert [mean["parameters"] for mean in means] == [{"model.U": 0}, {"model.U": 1}]
    for mean, own in zip(means, (points[:3], points[3:]), strict=True):
        values = np.array([point["observables"]["density_site"]["mean"] for point in own])
        np.testing.assert_allclose(mean["observables"]["density_site"]["mean"], values.mean(0))
        scatter = values.std(0, ddof=1) / np.sqrt(3)
        assert (np.array(mean["observables"]["density_site"]["error"]) > scatter - 1e-12).all()
        assert any("only 3 points" in text for text in mean["warnings"])
    first, second = (datasets(f"scan/U={u}_disorder.seed=2.h5", "lattice") for u in (0, 1))
    assert (first["lattice/disorder"] == second["lattice/disorder"]).all()
    assert "does not scan 'seed'" in averaged(dqmc, "seed", status=2).stderr
    other = "scan={model.U: [0], model.disorder.seed: [4]}", "model.disorder.W=3"
    assert "model.disorder.W" in dqmc.hubbard(*other, output="scan", status=2).stderr


def test_an_average_over_twists_gives_the_longer_ring(dqmc):
    free = "model={type: t_v, V: 0, mu: 0.3, kinetic: exact}", "lattice={type: chain, size: 3}"
    scan = "scan=[{lattice.boundary: [0, pi/2, pi, 3*pi/2], run.walkers: [1, 2, 3, 4]}]"
    dqmc.hubbard(*free, scan, output="scan")
    assert "advance together" in averaged(dqmc, "lattice.boundary", status=2).stderr
    (mean,) = json.loads(averaged(dqmc, "lattice.boundary,run.walkers").stdout)["points"]
    dqmc.hubbard(*free, "lattice.size=12")
    energy = mean["observables"]["internal_energy"]
    assert energy["mean"] == pytest.approx(dqmc.means("out.h5")["internal_energy"])
    assert energy["error"] < 1e-9
    assert (
        "internal_energy"
        in dqmc("analyze", "scan", "--average", "run.walkers,lattice.boundary").stdout
    )
