"""Draws some of a run's snapshots, and says what all of them are worth."""

import argparse

import numpy as np
from matplotlib.figure import Figure

from ..errors import BadInput
from ..figures import samples
from ..results import Run
from ..snapshots import Snapshots
from .printing import Row, print_rows

FILES = "results files, which are merged"
OBSERVABLES = ["density"]
MOST_SHOWN = 64


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--count", type=int, default=4, help="how many to draw")
    parser.add_argument("--all", action="store_true", help="print every snapshot")


def _summary(found: Snapshots) -> Row:
    density, error = found.mean(lambda n: n.sum("flavour").values.reshape(len(n), -1).mean(1))
    return {
        "snapshots": len(found),
        "effective_count": found.effective_count,
        "sign": float(np.average(found.signs.real, weights=found.weights)),
        "density": float(density),
        "error": float(error),
    }


def _each(found: Snapshots) -> list[Row]:
    """The occupations are a string of digits for each flavour, in the order of the sites."""
    digits = (found.occupations.values + ord("0")).astype(np.uint8)
    return [
        {"walker": int(walker), "weight": float(weight)}
        | {"sign_real": float(sign.real), "sign_imaginary": float(sign.imag)}
        | {"occupations": " ".join(flavour.tobytes().decode() for flavour in own)}
        for walker, weight, sign, own in zip(
            found.walkers, found.weights, found.signs, digits, strict=True
        )
    ]


def perform(run: Run, arguments: argparse.Namespace, figure: Figure) -> None:
    if not 0 < arguments.count <= MOST_SHOWN:
        raise BadInput(f"--count: must be from 1 to {MOST_SHOWN}")
    found = run.snapshots()
    # By their weights, so that those shown are typical.
    count, shares = min(arguments.count, len(found)), found.weights / found.weights.sum()
    shown = np.sort(np.random.default_rng(1).choice(len(found), count, False, shares))
    in_a_row = np.arange(run.lattice["ndim"].item(), dtype=float)[:, None]
    samples.snapshots(figure, found, shown.tolist(), run.lattice.get("positions", in_a_row))
    print_rows(_each(found) if arguments.all else [_summary(found)], arguments.format)
