"""Writes one HTML page about a run, merged runs or a scan, with its figures in it."""

import argparse
import pathlib

from matplotlib.figure import Figure

from ..errors import BadInput, warn
from ..figures import scans
from ..report.page import BEGINNING, page
from ..results import read

FILES = "a results file, several to merge, or a scan's folder"


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=pathlib.Path, help="an .html file")
    parser.add_argument(
        "--against", metavar="KEY", help="for a scan: a scanned key, a measured scalar, T or mu"
    )


def _require_free(output: pathlib.Path) -> None:
    """The content decides, since a link or any name may stand for results."""
    if output.suffix.lower() not in (".html", ".htm"):
        raise BadInput(f"{output}: the report must be an .html file")
    if not output.parent.is_dir():
        raise BadInput(f"{output}: there is no folder {output.parent}")
    if output.is_file():
        with output.open("rb") as stream:
            if stream.read(len(BEGINNING)) in (b"", BEGINNING.encode()):
                return
    if output.exists():
        raise BadInput(f"{output}: exists and is no report; give another name with -o")


def write(arguments: argparse.Namespace, stem: str) -> None:
    output = (arguments.output or pathlib.Path(f"{stem}_report.html")).expanduser()
    run = read(arguments.paths)
    if arguments.against and not run.is_scan:
        raise BadInput(f"--against needs a scan's folder, and {run.name} is none")
    if arguments.against:  # the page would only leave its figures out
        scans.scan(Figure(), run, "sign", arguments.against)
    for text in run.warnings:
        warn(text)
    try:
        _require_free(output)
        output.write_text(page(run, arguments.against), "utf-8", errors="replace")
    except (PermissionError, FileNotFoundError) as error:
        raise BadInput(f"{output}: {error.strerror}") from error
    print(output)
