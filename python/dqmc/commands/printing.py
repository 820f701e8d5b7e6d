"""Rows of numbers on standard output."""

import csv
import json
import math
import sys
from collections.abc import Mapping, Sequence

from ..point import Point, text_of

Row = Mapping[str, str | float | None]


def scanned_cells(point: Point) -> dict[str, str | float | None]:
    """The first cells of a point's rows."""
    return {
        key: value if isinstance(value, int | float) else text_of(value)
        for key, value in point.parameters.items()
    }


def _is_missing(value: str | float | None) -> bool:
    return value is None or (isinstance(value, float) and not math.isfinite(value))


def print_rows(rows: Sequence[Row], form: str) -> None:
    """Their text starts with a letter or a digit, so no spreadsheet takes it for a formula."""
    rows = [{key: None if _is_missing(own) else own for key, own in row.items()} for row in rows]
    if form == "json":
        print(json.dumps(rows))
    elif form == "csv":
        writer = csv.DictWriter(sys.stdout, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    else:
        cells = [list(rows[0]), *([_cell(value) for value in row.values()] for row in rows)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        for line in cells:
            print("  ".join(map(str.ljust, line, widths)).rstrip())


def _cell(value: str | float | None) -> str:
    return value if isinstance(value, str) else "" if value is None else f"{value:.6g}"
