"""Gives the self-energy at Matsubara frequencies."""

import argparse

from matplotlib.figure import Figure

from ..results import Run
from ..self_energy import GREEN, self_energy
from .matsubara import FILES as FILES
from .matsubara import add_options as add_options
from .matsubara import show

OBSERVABLES = [GREEN]


def perform(run: Run, arguments: argparse.Namespace, figure: Figure) -> None:
    show(
        run.points_with("sign"),
        GREEN,
        lambda own: self_energy(own, arguments.count),
        arguments,
        figure,
    )
