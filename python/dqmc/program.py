"""The executable, which does all sampling and forms all means and errors."""

import os
import pathlib
import shutil
import subprocess
from collections.abc import Sequence

from . import __path__ as package_folders
from .errors import BadInput, RunFailed

ERROR = "dqmc: error"
BAD_INPUT = 2
STOPPED_EARLY = 75


def executable() -> str:
    """The one in a wheel, beside the script, or in a checkout, unless DQMC names another."""
    package = pathlib.Path(__file__).resolve().parent
    folders = [pathlib.Path(own, "bin") for own in package_folders]
    folders += [package.parents[1], package.parents[1] / "build"]
    name = os.environ.get("DQMC") or "dqmc"
    found = shutil.which(name, path=os.pathsep.join([*map(str, folders), *os.get_exec_path()]))
    if found is None:
        raise RunFailed(f"the program {name} is not found; set DQMC to its path")
    return os.path.abspath(found)


def failure(status: int, messages: str) -> Exception:
    _, found, cause = messages.partition(ERROR)
    text = cause.lstrip(": ") if found else f"dqmc ended with status {status}\n{messages}"
    return (BadInput if status == BAD_INPUT else RunFailed)(text.strip())


def call(words: Sequence[str], folder: pathlib.Path) -> bytes:
    """What the program prints, when it is called in that folder."""
    # A script that srun has started is a task of its own, and so is what it calls.
    # These calls are small, and must not take memory from a run on the GPU.
    environment = {"DQMC_MPI": "off", **os.environ, "CUDA_VISIBLE_DEVICES": ""}
    ended = subprocess.run(
        [executable(), *words], capture_output=True, cwd=folder, env=environment, check=False
    )
    if ended.returncode != 0:
        raise failure(ended.returncode, ended.stderr.decode(errors="replace"))
    return ended.stdout


def analyze(paths: Sequence[pathlib.Path], options: Sequence[str], folder: pathlib.Path) -> bytes:
    return call(["analyze", *options, "--", *map(str, paths)], folder)
