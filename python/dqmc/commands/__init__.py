"""The commands that are written in Python. Each writes a figure, or a page of them."""

import argparse
import pathlib
import sys
import warnings
from collections.abc import Sequence
from types import ModuleType
from typing import NoReturn

from matplotlib.figure import Figure

from ..doubts import bearing_on
from ..errors import BadInput, Doubt, RunFailed, warn
from ..figures.style import plain
from ..results import read
from . import (
    collapse,
    conductivity,
    crossing,
    extrapolate,
    fields,
    gap,
    hall,
    matsubara,
    plot,
    report,
    self_energy,
    snapshots,
    spectrum,
)

COMMANDS = {
    "plot": plot,
    "spectrum": spectrum,
    "matsubara": matsubara,
    "self-energy": self_energy,
    "conductivity": conductivity,
    "hall": hall,
    "report": report,
    "snapshots": snapshots,
    "fields": fields,
    "gap": gap,
    "extrapolate": extrapolate,
    "crossing": crossing,
    "collapse": collapse,
}


def _parse(program: str, command: ModuleType, words: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(program, description=command.__doc__)
    parser.add_argument(
        "paths",
        nargs=1 if command is plot else "+",
        type=pathlib.Path,
        metavar="FILE",
        help=command.FILES,
    )
    if hasattr(command, "EXAMPLES"):
        parser.add_argument("observable", metavar="NAME", help=f"such as {command.EXAMPLES}")
    if command is not report:
        parser.add_argument("-o", "--output", type=pathlib.Path, help="a .png, .pdf or .svg file")
    if command not in (plot, report):
        parser.add_argument("--skip", help="sweeps to leave out, or a share such as 25%%")
        parser.add_argument("--format", choices=["table", "json", "csv"], default="table")
    parser.set_defaults(skip=None)
    command.add_options(parser)
    return parser.parse_args(words)


def _perform(name: str, arguments: argparse.Namespace) -> None:
    stem = arguments.paths[0].resolve().name.removesuffix(".h5")
    if name == "report":
        return report.write(arguments, stem)
    # A command that takes no NAME lists the observables that it reads.
    named = [arguments.observable] if "observable" in arguments else []
    words = [stem, *named]
    words += [name.replace("-", "_")] * (name != "plot")
    output = arguments.output or pathlib.Path(f"{'_'.join(words)}.png")
    if output.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise BadInput(f"{output}: the figure must be a .png, .pdf or .svg file")
    figure = Figure(figsize=(6, 4.5), dpi=120, layout="constrained")
    run = read(arguments.paths, arguments.skip)
    figure.suptitle(plain(stem) + " (constrained path)" * run.is_constrained)
    read_here = named or COMMANDS[name].OBSERVABLES
    for text in dict.fromkeys(text for own in read_here for text in bearing_on(own, run.warnings)):
        warn(text)
    try:
        COMMANDS[name].perform(run, arguments, figure)
    except BadInput:
        if any(axes.has_data() for axes in figure.axes):  # a fit has drawn what it refuses
            figure.savefig(output)
            print(f"wrote {output}", file=sys.stderr)
        raise
    figure.savefig(output)
    if name == "plot":
        print(output)
    else:
        print(f"wrote {output}", file=sys.stderr)


def _main(program: str, name: str, words: Sequence[str]) -> NoReturn:
    arguments = _parse(program, COMMANDS[name], words)
    with warnings.catch_warnings():
        warnings.simplefilter("always", Doubt)
        warnings.showwarning = lambda text, *_, **__: print(f"warning: {text}", file=sys.stderr)
        try:
            _perform(name, arguments)
        except (BadInput, RunFailed, OSError) as error:
            print(f"{program}: error: {error}", file=sys.stderr)
            sys.exit(2 if isinstance(error, BadInput) else 1)
    sys.exit(0)


def dqmc_plot() -> NoReturn:
    _main("dqmc-plot", "plot", sys.argv[1:])


def dqmc_python() -> NoReturn:
    """What `dqmc` hands these commands to."""
    name = sys.argv[1] if sys.argv[1:] else ""
    if name not in COMMANDS:
        print(f"usage: dqmc {{{','.join(COMMANDS)}}} ...", file=sys.stderr)
        sys.exit(2)
    _main(f"dqmc {name}", name, sys.argv[2:])
