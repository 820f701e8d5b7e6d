"""The default trial state leads to the ground state, whatever the Hamiltonian conserves."""

import json
import pathlib
import re

import h5py
import numpy as np
import pytest
from conftest import ROOT
from random_ground_states import LARGE, SMALL, FixedNumber, random_config
from references import ERRORS, run_setting
from stored import assert_same_bits

CASES = ROOT / "data/cases"
TRIPLET = CASES / "report_trial_spin.yaml"
BRIEF = "time={theta: 1, window: 0.5, dtau: 0.1}", "run={walkers: 4, warmup: 2, sweeps: 6}"
# Its 20 modes are too many to diagonalize, and the lowest state has all spins up.
FERROMAGNET = (
    "lattice={type: chain, size: 10, boundary: open}",
    "model={type: hubbard, U: 4, particles: 10, interactions: "
    "[{square: [{spin: z}, {spin: z, at: [1]}], strength: -0.3}]}",
)


def outcome(dqmc, seed, shapes, sweeps):
    """Whether the run is right, or says why not. It follows advice about θ, as a user would."""
    config = random_config(seed, shapes)
    exact, theta = FixedNumber(config).lowest_energy(), 6
    pathlib.Path("random.yaml").write_text(json.dumps(config | {"measure": {"groups": []}}))
    while True:
        output, time = f"{seed}_{theta}.h5", f"time={{theta: {theta}, window: 2, dtau: 0.05}}"
        dqmc.run(output, time, run_setting(dqmc, sweeps, 10), config="random.yaml")
        report = dqmc.analyze(output)
        warnings = "\n".join(report["warnings"])
        advice = re.search(r"raise time.theta to (\d+)", warnings)
        if not advice or int(advice[1]) > 100:
            break
        theta = int(advice[1])
    mean, error = (report["observables"]["internal_energy"][key] for key in ("mean", "error"))
    print(seed, theta, f"{mean:.4f} +- {error:.4f}, exact {exact:.4f}", warnings)
    # The second term allows for dtau, and the search's own tolerance.
    if error < 0.01 and abs(mean - exact) < ERRORS * error + 0.003:
        return "right"
    if re.search("a sign problem kept|the (mean )?sign is", warnings):
        return "sign problem"
    return "wrong"


@pytest.mark.parametrize("seed", range(8))
def test_a_random_ground_state(dqmc, seed):
    assert outcome(dqmc, seed, SMALL, 30) != "wrong"


@pytest.mark.long
@pytest.mark.parametrize(("shapes", "count"), [(SMALL, 100), (LARGE, 30)], ids=["small", "large"])
def test_many_random_ground_states(dqmc, shapes, count):
    outcomes = [outcome(dqmc, seed, shapes, 60) for seed in range(count)]
    print({kind: outcomes.count(kind) for kind in set(outcomes)})
    assert "wrong" not in outcomes
    assert outcomes.count("right") >= 2 / 3 * count
