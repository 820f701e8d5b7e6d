"""Plots one observable of a results file or of a scan's folder. Its axes choose the figure."""

import argparse

from matplotlib.figure import Figure

from ..errors import BadInput
from ..figures import observables, profiles, scans
from ..results import Run

FILES = "a results file, or a scan's folder"
EXAMPLES = "spin_r, spin_q, n_k, green_local_tau or energy"


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--orbitals", nargs=2, default=[0, 0], metavar=("A", "B"), help="names, or numbers from 0"
    )
    kinds = parser.add_mutually_exclusive_group()
    kinds.add_argument(
        "--against",
        metavar="KEY",
        help="a scanned key, a measured scalar, T or mu; by default the last key",
    )
    kinds.add_argument(
        "--path", nargs="*", metavar="K", help="along these momenta, such as G X M G, or the usual"
    )
    kinds.add_argument(
        "--at",
        nargs="+",
        default=[],
        metavar="K",
        help="a function of tau at these momenta or places",
    )
    kinds.add_argument("--site", type=int, help="a site-resolved correlator round this site")
    kinds.add_argument("--steps", action="store_true", help="a scalar at each dtau and theta")


def perform(run: Run, arguments: argparse.Namespace, figure: Figure) -> None:
    name, path, at = arguments.observable, arguments.path, arguments.at
    if arguments.steps:
        return scans.steps(figure, run, name)
    points = run.points_with(name)
    axes = points[0].entry(name).axes
    if run.is_scan and not axes and path is None and arguments.site is None and not at:
        return scans.scan(figure, run, name, arguments.against)
    if axes and arguments.against == "mu":
        return profiles.against_local_mu(figure, points, name)
    if arguments.against and not run.is_scan:
        raise BadInput(f"--against needs a scan's folder, and {run.name} is none")
    if arguments.against:
        raise BadInput(f"{run.name}: --against needs a scalar, and {name} is an array")
    if at or (len(points) > 1 and axes[:1] == ("tau",) and path is None):
        return profiles.in_tau(figure, points, name, at, arguments.orbitals)
    each = [observables.of_orbitals(point, name, arguments.orbitals) for point in points]
    if arguments.site is not None:
        run.only_point()
        observables.round_site(figure, each[0], arguments.site)
    elif path is not None:
        profiles.along_path(figure, each, path)
    elif len(each) > 1 or profiles.is_list(each[0]):
        profiles.draw(figure, each)
    else:
        observables.draw(figure, each[0])
