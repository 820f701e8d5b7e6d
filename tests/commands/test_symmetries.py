"""Values that a symmetry of the Hamiltonian relates are averaged, and no others."""

import json
import pathlib

import numpy as np
import pytest
from references import assert_agrees
from test_steering import RING, add_to, exact_values, plan_of, run

BONDS = {
    name: [{"from": "A", "to": "B", "offset": offset}]
    for name, offset in (("first", [0, 0]), ("second", [-1, 0]), ("third", [0, -1]))
}
ON_SQUARES = {
    "along_x": [{"offset": [1, 0]}],
    "along_y": [{"offset": [0, 1]}],
    "flow_x": [{"offset": [1, 0], "phase": np.pi / 2}],
    "flow_y": [{"offset": [0, 1], "phase": np.pi / 2}],
    "lopsided": [{"offset": [1, 1]}, {"offset": [2, 0], "amplitude": 0.5}],
    "chiral": [
        {"pair": ["up", "down"], "offset": offset, "phase": k * np.pi / 2}
        for k, offset in enumerate([[1, 0], [0, 1], [-1, 0], [0, -1]])
    ],
}
FREE = {
    "square": ({"type": "square", "size": 4}, {"t2": 0.3}, ON_SQUARES),
    "oblong": ({"type": "square", "size": [6, 3]}, {}, ON_SQUARES),
    "twisted": ({"type": "square", "size": 4, "boundary": [0.5, "periodic"]}, {}, ON_SQUARES),
    "strained": (
        {"type": "square", "size": 4},
        {"fields": [{"operator": [{"offset": [1, 0]}], "strength": 0.2}]},
        ON_SQUARES,
    ),
    "current": (
        {"type": "square", "size": 4},
        {"fields": [{"operator": [{"offset": [1, 0], "phase": 1}], "strength": 0.2}]},
        ON_SQUARES,
    ),
    "rashba": (
        {"type": "square", "size": 4},
        {
            "fields": [
                {
                    "operator": [{"offset": [1, 0], "phase": np.pi / 2, "spin": "y"}],
                    "strength": 0.3,
                },
                {
                    "operator": [{"offset": [0, 1], "phase": np.pi / 2, "spin": "x"}],
                    "strength": 0.3,
                },
            ]
        },
        ON_SQUARES,
    ),
    "honeycomb": ({"type": "honeycomb", "size": 3}, {"t2": 0.2}, BONDS),
    "boron_nitride": (
        {"type": "honeycomb", "size": 3},
        {"fields": [{"operator": [{"from": "A", "to": "A"}], "strength": 0.4}]},
        BONDS,
    ),
    "kagome": ({"type": "kagome", "size": 3}, {}, {}),
    "triangular": ({"type": "triangular", "size": 4}, {"h": 0.3}, ON_SQUARES),
    "bilayer": ({"type": "bilayer", "size": 3}, {"t_perp": 0.5}, {}),
    "cubic": ({"type": "cubic", "size": [3, 3, 4]}, {}, {}),
}


def free_means(dqmc, lattice, model, operators, *settings):
    """With and without the average."""
    measure = {"time_displaced": True, "operators": list(operators)}
    if operators is ON_SQUARES:
        measure["correlators"] = [["along_x", "along_y"], ["flow_x", "flow_y"]]
    config = {
        "lattice": lattice,
        "model": {"type": "hubbard", "U": 0, "mu": -0.4} | model,
        "time": {"beta": 1.2, "dtau": 0.3},
        "operators": operators,
        "measure": measure,
        "run": {"walkers": 1, "warmup": 0, "sweeps": 1},
    }
    pathlib.Path("free.yaml").write_text(json.dumps(config))
    for flag in ("true", "false"):
        dqmc.run(f"{flag}.h5", f"measure.symmetrize={flag}", *settings, config="free.yaml")
    return dqmc.means("true.h5"), dqmc.means("false.h5")


@pytest.mark.parametrize("name", FREE)
def test_exact_values_stay_as_they_are(dqmc, name):
    averaged, plain = free_means(dqmc, *FREE[name], "model.kinetic=exact")
    assert len(plain) > 40
    for observable, values in plain.items():
        np.testing.assert_allclose(averaged[observable], values, 1e-9, 1e-11, err_msg=observable)


def test_the_checkerboard_leaves_no_nematic_order(dqmc):
    averaged, plain = free_means(dqmc, {"type": "honeycomb", "size": 4}, {}, BONDS)

    def bonds(means):
        green = np.asarray(means["green_r"])[1, 0]
        return np.array([[means[f"{name}_mean"] for name in BONDS], green[[0, -1, 0], [0, 0, -1]]])

    assert np.ptp(bonds(plain), axis=1).min() > 1e-3
    np.testing.assert_allclose(bonds(averaged).T, 3 * [bonds(plain).mean(axis=1)], 1e-12)


def test_the_average_lowers_the_errors_of_correlators(dqmc):
    settings = "lattice={type: square, size: 4}", "model={type: hubbard, U: 4}"
    lengths = "run={walkers: 32, warmup: 10, sweeps: 10}"
    dqmc.hubbard(*settings, lengths)
    dqmc.hubbard(*settings, lengths, "measure.symmetrize=false", output="plain.h5")
    averaged, plain = (dqmc.analyze(name)["observables"] for name in ("out.h5", "plain.h5"))
    assert averaged["spin_af"] == pytest.approx(plain["spin_af"])
    errors = [np.array(own["pair_d_r"]["error"]) for own in (averaged, plain)]
    np.testing.assert_allclose(errors[0], errors[0].T, 1e-9)
    assert errors[0][1, 2] < 0.85 * errors[1][1, 2]
    assert (
        "measure.symmetrize"
        in dqmc.hubbard(*settings, lengths, "measure.symmetrize=false", status=2).stderr
    )


ORDERED = {
    "lattice": {"type": "square", "size": 4},
    "model": {"type": "hubbard", "U": 4},
    "time": {"beta": 12, "dtau": 0.125},
    "measure": {"groups": ["spin"]},
    "run": {"walkers": 64},
}


def printed_until(dqmc, text, count, *settings):
    printed = ""
    while printed.count(text) < count:
        printed += run(dqmc, ORDERED, *settings, "run.walltime=1s", status=75).stderr
    return printed


@pytest.mark.parametrize(
    "settings",
    [
        [],
        ["model.h=0.01"],
        ["operators.sz=[{spin: z}]", "measure.operators=[sz]"],
        ["run.save_fields=8"],
    ],
    ids=["default", "field", "operator", "saved"],
)
def test_the_direction_of_the_moments_is_averaged_over_unless_it_matters(dqmc, settings):
    printed = printed_until(dqmc, "so the warm-up goes on", 1, *settings)
    assert ("spin_zz and spin_xx are averaged" in printed) == (not settings)


def test_the_mean_over_rotations_is_that_of_each_component(dqmc):
    settings = "measure.time_displaced=true", "run={walkers: 16, warmup: 40, sweeps: 600}"
    run(dqmc, RING, *settings, "run.walltime=0s", status=75)
    add_to("out.h5", "state/steering/averages_spins", 1)
    run(dqmc, RING, *settings)
    found = dqmc.analyze("out.h5")["observables"]
    assert_agrees(found["spin_zz_af"], exact_values(RING)["spin_zz_af"](), 0.1)
    for name in ("spin_zz_af", "spin_zz_r", "spin_zz_q_tau", "chi_spin_zz_uniform"):
        for other in (name.replace("zz", "xx"), name.replace("zz_", "")):
            np.testing.assert_allclose(found[name]["mean"], found[other]["mean"], 1e-9, 1e-12)


def test_walkers_that_are_caught_at_another_total_spin_still_count_as_unsettled(dqmc):
    """On a ring of four the triplet lies low, and walkers seldom leave it."""
    ring = "lattice={type: chain, size: 4}", "time.beta=16"
    run(dqmc, ORDERED, *ring, "run.walltime=0s", status=75)
    add_to("out.h5", "state/steering/averages_spins", 1)
    printed_until(dqmc, "spin_zz_uniform has not settled", 3, *ring)
    assert plan_of("out.h5")["warmup"] > 150
