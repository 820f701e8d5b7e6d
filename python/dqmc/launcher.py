"""A wheel's command `dqmc`. The process becomes the program, so that signals and MPI reach it."""

import os
import signal
import sys

from . import __path__ as package_folders

PYTHON_COMMANDS = (
    "plot",
    "spectrum",
    "matsubara",
    "self-energy",
    "conductivity",
    "hall",
    "report",
    "snapshots",
    "fields",
    "gap",
    "extrapolate",
    "crossing",
    "collapse",
)


def main() -> None:
    if sys.argv[1:] and sys.argv[1] in PYTHON_COMMANDS:
        from .commands import dqmc_python

        dqmc_python()
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    # An editable install has the sources in one of these, and the program in another.
    programs = [os.path.join(folder, "bin", "dqmc") for folder in package_folders]
    os.execv(max(programs, key=os.path.exists), sys.argv)
