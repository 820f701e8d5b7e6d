"""Tests of the program as users run it: pytest tests/commands --dqmc=build/dqmc --device=cpu"""

import importlib
import json
import os
import pathlib
import re
import runpy
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
from matplotlib.figure import Figure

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


# Open MPI's permissions for a container, and for more ranks than cores.
os.environ |= {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
}


def pytest_configure(config):
    """Workers inherit this before they load NumPy, whose threads would spin beside each other."""
    if config.getoption("numprocesses", None):
        os.environ["OMP_NUM_THREADS"] = "1"


def pytest_addoption(parser):
    parser.addoption("--dqmc", default=str(ROOT / "build/dqmc"))
    parser.addoption("--kills", type=int, default=25, help="of each test of kill -9")
    parser.addoption("--device", default="cpu", choices=["cpu", "gpu"])


def pytest_sessionstart(session):
    """Without a GPU, the whole GPU suite reports skipped."""
    if session.config.getoption("device") == "gpu":
        probe = [session.config.getoption("dqmc"), "bench", "missing.yaml", "--device", "gpu"]
        message = subprocess.run(probe, capture_output=True, text=True, check=False).stderr
        if "no usable GPU" in message:
            pytest.exit(f"skipped: {message}", returncode=SKIPPED)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    slow = pathlib.Path(__file__).with_name("slow_cases.txt").read_text().splitlines()
    for item in items:
        if f"{item.path.name}::{item.name}" in slow:
            item.add_marker(pytest.mark.long)
    other = "cpu_only" if config.getoption("device") == "gpu" else "gpu_only"
    items[:] = [item for item in items if not item.get_closest_marker(other)]


class Program:
    def __init__(self, path, device):
        self.path = str(pathlib.Path(path).resolve())
        self.device = device

    def command(self, name, *arguments, settings=(), device=None, ranks=1):
        words = [self.path, name, *map(str, arguments)]
        if ranks > 1:
            if not shutil.which("mpirun") or "mpi: not built" in self.version():
                pytest.skip("there is no MPI")
            words = ["mpirun", "--bind-to", "none", "-n", str(ranks), *words]
        for setting in settings:
            words += ["--set", setting]
        return words if name == "analyze" else [*words, "--device", device or self.device]

    def version(self):
        return subprocess.check_output([self.path, "--version"], text=True)

    def start(self, output, *settings, config="small.yaml", ranks=1):
        words = self.command("run", config, "-o", output, settings=settings, ranks=ranks)
        return subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def peak_bytes(self, output, *settings, config="small.yaml"):
        return self.peak_bytes_of(self.command("run", config, "-o", output, settings=settings))

    def peak_bytes_of(self, words):
        """Not from wait4(), which counts this process's memory too."""
        process, peak = subprocess.Popen(words, stdout=subprocess.DEVNULL), 0
        while process.poll() is None:
            status = pathlib.Path(f"/proc/{process.pid}/status").read_text()
            peak = int(status.split("VmHWM:")[1].split()[0]) if "VmHWM:" in status else peak
            time.sleep(0.002)
        assert process.returncode == 0
        return 1024 * peak

    def __call__(self, name, *arguments, status=0, settings=(), device=None, ranks=1, **options):
        words = self.command(name, *arguments, settings=settings, device=device, ranks=ranks)
        result = subprocess.run(
            words, capture_output=True, text=True, timeout=600, check=False, **options
        )
        assert status in (None, result.returncode), result.stderr
        return result

    def run(self, output, *settings, config="small.yaml", **options):
        return self("run", config, "-o", output, settings=settings, **options)

    def hubbard(self, *settings, output="out.h5", **options):
        return self.run(output, *settings, config="hubbard.yaml", **options)

    def means(self, *files):
        observables = self.analyze(*files)["observables"]
        return {name: np.array(values["mean"], float) for name, values in observables.items()}

    def warnings(self, *files):
        return "\n".join(self.analyze(*files)["warnings"])

    def serious_warnings(self, file):
        """Heavy tails come with the model, however long the run."""
        return [text for text in self.analyze(file)["warnings"] if not text.startswith("heavy")]

    def heavy_tails(self, file):
        lists = re.findall("heavy tails in (.*?):", self.warnings(file))
        return [name for own in lists for name in own.split(", ")]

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


@pytest.fixture
def package(dqmc, monkeypatch):
    """The Python package, with the program and the folder of the fixture dqmc."""
    monkeypatch.setenv("DQMC", dqmc.path)
    return importlib.import_module("dqmc")


@pytest.fixture
def command(package, dqmc, monkeypatch, capsys):
    """Runs a Python command in this process, and gives what it printed and the axes it drew."""
    drawn, save = [], Figure.savefig
    monkeypatch.setattr(
        Figure, "savefig", lambda own, to, **how: drawn.append(own) or save(own, to, **how)
    )

    def run(*words, status=0, script="python"):
        monkeypatch.setattr(sys, "argv", [f"dqmc-{script}", *map(str, words)])
        with pytest.raises(SystemExit) as end:
            runpy.run_path(f"{dqmc.path}-{script}", run_name="__main__")
        printed = capsys.readouterr()
        assert status in (None, end.value.code), printed.err
        return printed, drawn[-1].axes if end.value.code == 0 else None

    return run
