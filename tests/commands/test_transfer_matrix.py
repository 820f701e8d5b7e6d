"""The tests' own transfer matrix, against the separate programs that made data/cases."""

import json

import numpy as np
import pytest
import yaml
from conftest import ROOT
from transfer_matrix import TransferMatrix, thermodynamics

pytestmark = pytest.mark.cpu_only


def read_case(name):
    path = ROOT / f"data/cases/{name}.yaml"
    config = yaml.safe_load(path.read_text())
    for key in config["lattice"].keys() & {"size", "boundary"}:
        (config["lattice"][key],) = config["lattice"][key]
    stored = json.loads(path.with_suffix(".json").read_text())["observables"]
    return config, {key: entry["mean"] for key, entry in stored.items()}


def test_at_the_same_dtau():
    config, stored = read_case("hubbard_ring4")
    known = TransferMatrix(config).observables()
    for name in ("kinetic_energy", "double_occupancy", "pair_s", "chi_pair_s", "green_local_tau"):
        np.testing.assert_allclose(known[name](), stored[name], 0, 1e-9, err_msg=name)


@pytest.mark.parametrize("case", ["entropy_doped", "entropy_t_v", "phonon_holstein"])
def test_at_a_tiny_dtau(case):
    config, stored = read_case(case)
    config["time"]["dtau"] = 1e-3
    matrix = TransferMatrix(config)
    known = matrix.observables()
    found = {name: known[name]() for name in stored.keys() & known.keys() - {"green_local_tau"}}
    for name, sites in config["measure"].get("regions", {}).items():
        found[f"renyi_{name}"] = matrix.renyi(sites)
    if "entropy" in stored:
        found |= thermodynamics(config)
    assert len(found) > 4
    # The oscillators are cut off.
    tolerance = 1e-3 if "phonon" in case else 1e-5
    assert found == pytest.approx({name: stored[name] for name in found}, abs=tolerance)
