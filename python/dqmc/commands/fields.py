"""Lists a run's saved fields with their weights and signs, and draws one with its G."""

import argparse

from matplotlib.figure import Figure

from ..errors import BadInput
from ..field_green import obstacle_to_green
from ..figures import samples
from ..results import Run
from .printing import Row, print_rows

FILES = "results files, which are merged"
OBSERVABLES = ["sign"]


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--index", type=int, help="of the field to draw; by default the last")


def perform(run: Run, arguments: argparse.Namespace, figure: Figure) -> None:
    fields = run.fields()
    index = len(fields) - 1 if arguments.index is None else arguments.index
    if not 0 <= index < len(fields):
        raise BadInput(f"{run.name}: --index: the fields are 0 to {len(fields) - 1}")
    shown = fields[index]
    green = None if obstacle_to_green(run.only_point().files[0]) else shown.green
    samples.field(figure, shown.values, green, shown.weight, shown.sign)
    rows: list[Row] = [
        {"index": k, "sweep": own.sweep, "walker": own.walker, "weight": own.weight}
        | {"sign_real": own.sign.real, "sign_imaginary": own.sign.imag}
        for k, own in enumerate(fields)
    ]
    print_rows(rows, arguments.format)
