"""A wheel's command `dqmc`. The process becomes the program, so that signals and MPI reach it."""

import os
import signal
import sys

PACKAGED_PROGRAM = os.path.join(os.path.dirname(__file__), "bin", "dqmc")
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
    os.execv(PACKAGED_PROGRAM, sys.argv)
