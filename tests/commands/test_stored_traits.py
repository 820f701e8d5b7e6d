"""What the package learns of a run's operators from its results file."""

import numpy as np
import pytest

from dqmc import BadInput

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
