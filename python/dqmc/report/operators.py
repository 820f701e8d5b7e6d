"""The operators of a stored config, typeset. docs/operators.md defines both of their forms."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ..point import Point
from .markup import MINUS, Html, escaped, join, math, number, tag

ARROWS = {"up": "↑", "down": "↓"}
SYMBOLS = {
    "c": "c_{@}",
    "cd": "c^{†}_{@}",
    "n": "n_{@}",
    "Sx": "S^{x}_{@}",
    "Sy": "S^{y}_{@}",
    "Sz": "S^{z}_{@}",
}
SIGNS = {"-": MINUS, "I": "i", "pi": "π"}
NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
# How a list of terms is stored where a formula has used its name.
COEFFICIENT = re.compile(rf"(\(0)? \+ \((-?{NUMBER}) \+ (-?{NUMBER}) \* I\) \* (?=cd?\()")
SHIFT = r"\s*\[(?P<{}>[^][]*)\]"


def complex_number(value: float | Sequence[float]) -> str:
    """Of a number, or of [re, im]."""
    real, imaginary = (value, 0) if isinstance(value, int | float) else value
    if not imaginary:
        return number(real)
    size = "i" if abs(imaginary) == 1 else f"{number(abs(imaginary))}i"
    if not real:
        return MINUS * (imaginary < 0) + size
    return f"({number(real)} {MINUS if imaginary < 0 else '+'} {size})"


def steps(offset: Sequence[object]) -> str:
    return f"({','.join(map(str, offset))})".replace("-", MINUS).replace(" ", "")


def _place(offset: Sequence[object], *labels: str) -> Html:
    is_moved = any(str(step).strip() != "0" for step in offset)
    cell = join([tag("i", "R"), f"+{steps(offset)}" * is_moved])
    return join([cell, *filter(None, labels)], ",")


def _tidy_coefficient(found: re.Match[str]) -> str:
    real, imaginary = float(found[2]), float(found[3])
    if real and imaginary:
        return found[0]
    size = f"{abs(real + imaginary):.6g} * " * (abs(real + imaginary) != 1) + "I * " * (not real)
    is_negative = real + imaginary < 0
    return ("(" + "-" * is_negative if found[1] else " - " if is_negative else " + ") + size


def of_formula(formula: str, bosons: Sequence[str] = ()) -> Html:
    """Word by word, so that its brackets and its order stay as they were typed."""
    names = "|".join([*SYMBOLS, *map(re.escape, bosons)])
    words = re.compile(
        rf"(?P<plain>h\.c\.|{NUMBER})"
        rf"|(?P<name>{names})\b(?:\s*\((?P<labels>[^()]*)\))?(?:{SHIFT.format('offset')})?"
        rf"|{SHIFT.format('moved')}"
        r"|\s*(?:\^|\*\*)\s*(?P<power>\d+)(?![\d.eE]|\s*(?:\^|\*\*))"
        rf"|(?P<times>\s*\*\s*(?=(?:{names})\b))|\*\*|\w+|.",
        re.DOTALL,
    )
    whole = COEFFICIENT.sub(_tidy_coefficient, formula)

    def typeset(word: re.Match[str]) -> Html:
        if name := word["name"]:
            labels = [own.strip() for own in (word["labels"] or "").split(",")]
            place = _place((word["offset"] or "0").split(","), *(ARROWS.get(k, k) for k in labels))
            if name in SYMBOLS:
                return math(SYMBOLS[name], place)
            return math("@_{@}", tag("i", name), place)
        if word["moved"]:
            return math("|_{R→@}", _place(word["moved"].split(",")))
        if word["power"]:
            return tag("sup", word["power"])
        # Without its dot, 1/2 n would read as 1/(2n).
        if word["times"] and not re.search(r"/|\^|\*\*", whole):
            return escaped("\N{THIN SPACE}")
        if word["times"] or word[0] == "*":
            return escaped(word[0].replace("*", "·"))
        return escaped(SIGNS.get(word[0], word[0]))

    return tag("span", *map(typeset, words.finditer(whole)), class_="math")


def _is_on_one_site(point: Point, offset: Sequence[int]) -> bool:
    """A step may reach round the lattice to its own cell."""
    sides = point.files[0].config["lattice"].get("size", [])
    return not any(step % side for step, side in zip(offset, sides, strict=False))


def _of_term(point: Point, term: Mapping[str, Any]) -> Html:
    orbitals = point.orbital_names()
    first = str(term.get("from", orbitals[0]))
    second = str(term.get("to", first))
    dimensions = len(point.files[0].config["lattice"].get("size", []))
    at, offset = (term.get(key, [0] * dimensions) for key in ("at", "offset"))
    end = [a + b for a, b in zip(at, offset, strict=True)]
    spin = term.get("spin", "")
    is_summed = not spin and point.flavours > 1

    def places(*flavours: str) -> list[Html]:
        sites = zip((at, end), (first, second), flavours, strict=False)
        return [_place(cell, own * (len(orbitals) > 1), label) for cell, own, label in sites]

    label = ARROWS.get(spin, "σ" * is_summed)
    if spin in ("x", "y", "z"):
        left, right = places("σ", "σ′")
        product = math("Σ_{σσ′}c^{†}_{@} σ^{@}_{σσ′} c_{@}", left, spin, right)
    elif first == second and not any(offset):
        product = math("n_{@}", *places(ARROWS.get(spin, "")))
    else:
        product = math("Σ_{σ}" * is_summed + "c^{†}_{@} c_{@}", *places(label, label))
    amplitude = complex_number(term.get("amplitude", 1))
    scaled = join([{"1": "", f"{MINUS}1": MINUS}.get(amplitude, f"{amplitude} "), product])
    if first == second and _is_on_one_site(point, offset):
        return scaled
    return math("(@ + h.c.)", scaled)


def of_operator(point: Point, operator: str | Sequence[Mapping[str, Any]]) -> Html:
    """A formula, or a list of one-body terms."""
    if not isinstance(operator, Sequence) or isinstance(operator, str):
        return of_formula(str(operator), list(point.files[0].config.get("bosons", {})))
    terms = join((_of_term(point, term) for term in operator), " + ")
    return Html(terms.replace(f" + {MINUS}", f" {MINUS} "))
