"""Sentences that stay true where the points of a scan, or merged files, differ."""

import itertools
from collections.abc import Callable, Iterable, Sequence

from ..point import Point
from .markup import Html, join, listed, text

MOST_LISTED = 6
# A template for `text`, and its values.
Statement = tuple[object, ...]


class Kind(str):
    """A value that tells sentences apart, where "a or b" would garble them."""


def span(values: Iterable[object]) -> Html:
    """Those that one quantity takes."""
    distinct = list(dict.fromkeys(values))
    numbers = sorted(own for own in distinct if isinstance(own, int | float))
    if len(numbers) < len(distinct):
        return listed([*distinct[:MOST_LISTED], *["others"] * (len(distinct) > MOST_LISTED)], "or")
    if len(numbers) > MOST_LISTED:
        return text("@ to @", numbers[0], numbers[-1])
    return listed(numbers, "or")


def which(some: Sequence[Point], points: Sequence[Point]) -> Html:
    """By the values of one key, if those tell them from the rest."""
    chosen = set(some)
    for key in some[0].parameters:
        values = {repr(own.parameters.get(key)): own.parameters.get(key) for own in some}
        if all((repr(own.parameters.get(key)) in values) == (own in chosen) for own in points):
            shown = (str(own) if isinstance(own, list | dict) else own for own in values.values())
            return text("@ = @", key, span(shown))
    if len(some) > 3:
        return text("@ of the @ runs", len(some), len(points))
    return join((point.label() or point.name for point in some), "; ")


def combined(points: Sequence[Point], describe: Callable[[Point], Iterable[Statement]]) -> Html:
    """Like sentences become one, with all their values. One that holds for some points says so."""
    order: list[tuple[str, ...]] = []
    found: dict[tuple[str, ...], dict[Point, Sequence[object]]] = {}
    for point in points:
        place = 0
        for template, *values in describe(point):
            key = str(template), *(own for own in values if isinstance(own, Kind))
            if key not in found:
                order.insert(place, key)
            place = order.index(key) + 1
            found.setdefault(key, {})[point] = values
    parts = []
    for some, keys in itertools.groupby(order, lambda key: list(found[key])):
        filled = (text(key[0], *map(span, zip(*found[key].values(), strict=True))) for key in keys)
        part = join(filled, " ")
        parts.append(
            text("[For @: @]", which(some, points), part) if some != list(points) else part
        )
    return join(parts, " ")
