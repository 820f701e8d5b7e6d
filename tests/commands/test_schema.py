"""The table of keys: its JSON Schema, and the manual's tables."""

import json
import runpy
import subprocess

import h5py
import jsonschema
import pytest
import yaml
from conftest import HUBBARD, ROOT

pytestmark = pytest.mark.cpu_only


@pytest.fixture
def validator(dqmc):
    schema = json.loads(subprocess.check_output([dqmc.path, "schema"]))
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(schema)


def test_the_examples_and_stored_configs_are_valid(dqmc, validator):
    paths = [*ROOT.glob("configs/*.yaml"), *ROOT.glob("data/cases/*.yaml")]
    assert len(paths) > 50
    for path in paths:
        assert [e.message for e in validator.iter_errors(yaml.safe_load(path.read_text()))] == []
    for config, sampler in ("hubbard.yaml", "local"), ("small.yaml", "hmc"):
        dqmc.run(f"{sampler}.h5", f"sampler.type={sampler}", config=config)
        with h5py.File(f"{sampler}.h5") as file:
            validator.validate(yaml.safe_load(file["config"][()]))


@pytest.mark.parametrize(
    "mistake",
    [
        "runs: {}",
        "run: {sweep: 5}",
        "run: {walkers: 0}",
        "run: {parity: sometimes}",
        "solver: {tolerance: 0.5}",
        "stabilization: {method: svd}",
        "model: {type: hubard, U: 4}",
    ],
)
def test_the_schema_and_the_program_refuse_the_same_mistake(dqmc, validator, mistake, tmp_path):
    config = yaml.safe_load(HUBBARD) | yaml.safe_load(mistake)
    assert not validator.is_valid(config)
    (tmp_path / "bad.yaml").write_text(json.dumps(config))
    dqmc("check", "bad.yaml", "--no-timing", status=2)


def test_the_manual_has_the_tables_of_the_program(dqmc):
    script = runpy.run_path(ROOT / "docs/write_key_tables.py")
    assert script["page_for"](dqmc.path) == script["PAGE"].read_text()
