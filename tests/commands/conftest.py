"""Tests of the program as users run it: pytest tests/commands --dqmc=build/dqmc --device=cpu"""

import json
import pathlib
import subprocess

import numpy as np
import pytest

ROOT = pathlib.Path(__file__).resolve().parents[2]
SKIPPED = 77

SMALL = """\
lattice: {type: square, size: [4, 2]}
model: {type: u1_gauge, J: 2.5, K: 0.5}
time: {beta: 1.2, dtau: 0.2}
run: {walkers: 3, warmup: 4, sweeps: 7}
"""
# Complex, doped, rectangular and with two orbitals.
HUBBARD = """\
lattice: {type: honeycomb, size: [3, 2], boundary: [0.7, periodic]}
model: {type: hubbard, U: 6, mu: 0.8, t2: 0.2}
time: {beta: 2, dtau: 0.125}
run: {walkers: 3, warmup: 4, sweeps: 7}
"""


def pytest_addoption(parser):
    parser.addoption("--dqmc", default=str(ROOT / "build/dqmc"))
    parser.addoption("--device", default="cpu", choices=["cpu", "gpu"])


def pytest_sessionstart(session):
    """Without a GPU, the whole GPU suite reports skipped."""
    if session.config.getoption("device") == "gpu":
        probe = [session.config.getoption("dqmc"), "bench", "missing.yaml", "--device", "gpu"]
        message = subprocess.run(probe, capture_output=True, text=True, check=False).stderr
        if "no usable GPU" in message:
            pytest.exit(f"skipped: {message}", returncode=SKIPPED)


def pytest_collection_modifyitems(config, items):
    other = "cpu_only" if config.getoption("device") == "gpu" else "gpu_only"
    items[:] = [item for item in items if not item.get_closest_marker(other)]


class Program:
    def __init__(self, path, device):
        self.path = str(pathlib.Path(path).resolve())
        self.device = device

    def command(self, name, *arguments, settings=(), device=None):
        words = [self.path, name, *map(str, arguments)]
        for setting in settings:
            words += ["--set", setting]
        return words if name == "analyze" else [*words, "--device", device or self.device]

    def __call__(self, name, *arguments, status=0, settings=(), device=None, **options):
        words = self.command(name, *arguments, settings=settings, device=device)
        result = subprocess.run(
            words, capture_output=True, text=True, timeout=600, check=False, **options
        )
        assert result.returncode == status, result.stderr
        return result

    def run(self, output, *settings, config="small.yaml", **options):
        return self("run", config, "-o", output, settings=settings, **options)

    def hubbard(self, *settings, output="out.h5", **options):
        return self.run(output, *settings, config="hubbard.yaml", **options)

    def means(self, *files):
        observables = self.analyze(*files)["observables"]
        return {name: np.array(values["mean"], float) for name, values in observables.items()}

    def analyze(self, *files):
        return json.loads(self("analyze", *files, "--format", "json").stdout)


@pytest.fixture
def data():
    return ROOT / "data"


@pytest.fixture
def dqmc(request, tmp_path, monkeypatch):
    """The program, in an empty folder that holds small.yaml and hubbard.yaml."""
    program = Program(request.config.getoption("dqmc"), request.config.getoption("device"))
    monkeypatch.chdir(tmp_path)
    pathlib.Path("small.yaml").write_text(SMALL)
    pathlib.Path("hubbard.yaml").write_text(HUBBARD)
    return program
