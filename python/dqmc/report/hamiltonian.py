"""The section on the model: H term by term, what its symbols mean, the lattice and the ensemble."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..point import Point
from .markup import Html, folded, join, listed, math, number, table, tag, text
from .statements import Statement, combined, span, which
from .terms import Term, has_phases, terms_of

NAMES = {"holstein": "Holstein", "ssh": "Su–Schrieffer–Heeger", "u1_gauge": "U(1) gauge"}
FURTHER_TERMS = "fields", "interactions", "phonons", "terms"


def _row(terms: Mapping[Point, Term], points: Sequence[Point], is_first: bool) -> Html:
    """One term, with the values that it has in a scan."""
    shown = next(term for term in terms.values() if term.is_present)
    remarks: list[object] = [
        math(f"{symbol} = @", span(own.values.get(symbol, "") for own in terms.values()))
        for symbol in shown.values
    ]
    remarks += [shown.note] * bool(shown.note)
    forms: dict[tuple[str, str], list[Point]] = {(shown.formula, shown.note): []}
    for point, own in terms.items():
        forms.setdefault((own.formula, own.note), []).append(point)
    (_, alike), *others = forms.items()
    if len(alike) < len(points):
        remarks.append(tag("strong", "for ", which(alike, points)))
    formula = shown.formula
    if others:
        rows = [(which(some, points), *form) for form, some in others]
        formula = join([formula, folded("At the other points", table(["for", "term", ""], rows))])
    sign = "" if is_first and shown.sign == "+" else shown.sign
    front = tag("td", math("H = " * is_first + sign))
    return tag("tr", front, tag("td", formula), tag("td", *(tag("div", k) for k in remarks)))


def _sum(points: Sequence[Point]) -> Html:
    by_key: dict[str, dict[Point, Term]] = {}
    for point in points:
        for term in terms_of(point):
            by_key.setdefault(term.key, {})[point] = term
    present = [own for own in by_key.values() if any(term.is_present for term in own.values())]
    rows = [_row(own, points, k == 0) for k, own in enumerate(present)]
    return tag("table", *rows, class_="hamiltonian") if rows else tag("p", math("H = 0"))


def _symbols(point: Point) -> Iterator[Statement]:
    config = point.files[0].config
    model, lattice = config["model"], config["lattice"]
    if point.flavours == 1:
        yield ("The fermions are spinless.",)
    elif model["type"] == "u1_gauge":
        yield ("The flavour $σ$ takes $N_{f}$ values.",)
    elif point.flavours == 2:
        yield ("The spin $σ$ is ↑ or ↓, and $n_{i} = n_{i↑} + n_{i↓}$.",)
    else:
        yield "The flavour $σ$ takes @ values, and $n_{i}$ counts them all.", point.flavours
    if lattice.get("type") != "custom" or model.get("V"):
        yield ("A sum over bonds has each bond once.",)
    has_own_terms = any(model.get(key) for key in FURTHER_TERMS)
    has_splitting = any("splitting" in own for own in lattice.get("orbitals", []))
    if point.flavours == 2 and (has_own_terms or has_splitting or model.get("h")):
        yield ("The spin operator is $S = ½ c^{†}σc$, with Pauli's matrices.",)
    if has_own_terms:
        yield ("$R$ runs over the cells in which its term crosses no open edge.",)
        if len(orbitals := point.orbital_names()) > 1:
            yield "An operator that names no orbital is on @.", orbitals[0]
    if has_phases(config):
        yield from _phases(model, lattice, has_own_terms)
    disorder = model.get("disorder", {})
    if width := disorder.get("t"):
        yield "The factor $ρ_{ij}$ is random, and uniform between 1 ± @.", width / 2
    if disorder:
        yield "The disorder is the one realization of seed @.", str(disorder.get("seed", 1))
    if any(own["type"] == "scalar" for own in config.get("bosons", {}).values()):
        yield ("A mode of the scalars that no term depends on is held at 0.",)


def _phases(
    model: Mapping[str, Any], lattice: Mapping[str, Any], has_own_terms: bool
) -> Iterator[Statement]:
    if set(lattice["boundary"]) - {"periodic", "open", 0}:
        yield ("The phase $z$ holds the twist where a bond crosses the boundary.",)
        if has_own_terms:
            yield ("In a sum over $R$, a $c$ beyond that boundary carries the twist too.",)
    if flux := model.get("flux"):
        quanta = text("@ (for ↑) and @ (for ↓)", *flux) if isinstance(flux, list) else flux
        yield (
            "The Peierls phase of a uniform magnetic field, with a flux of @ quanta through the "
            "lattice, is in $z$.",
            quanta,
        )
        if has_own_terms:
            yield ("Hops in a sum over $R$ carry their Peierls phases too.",)


def _boundary(sides: Sequence[object]) -> Html:
    words = [own if isinstance(own, str) else text("twisted by @ rad", own) for own in sides]
    if len(set(words)) == 1:
        return join(words[:1])
    return listed(text("@ along $a_{@}$", own, k) for k, own in enumerate(words, 1))


def lattice_of(point: Point) -> Iterator[Statement]:
    file = point.files[0]
    lattice, sites = file.config["lattice"], int(file.lattice["ndim"])
    if "size" not in lattice:
        yield "The lattice is a graph of @ sites and @ bonds.", sites, len(file.lattice["l_bonds"])
        return
    size = " × ".join(map(str, lattice["size"]))
    kind = {"chain": "a chain", "lieb": "a Lieb lattice", "bilayer": "a square bilayer"}.get(
        lattice["type"], f"a {lattice['type']} lattice"
    )
    if lattice["type"] == "custom":
        orbitals = point.orbital_names()
        kind = text(f"a crystal with the orbital{'s' * (len(orbitals) > 1)} @,", listed(orbitals))
    yield "The lattice is @ of @ cells (@ sites).", kind, size, sites
    yield "Its boundary is @.", _boundary(lattice["boundary"])
    sides = zip(lattice["size"], lattice["boundary"], strict=True)
    if any(side == 1 and end != "open" for side, end in sides):
        if file.attributes["format_version"] == 1:
            yield ("All bonds round a direction that is one cell wide are left out.",)
        elif not lattice.get("fitted"):
            yield ("Round a direction one cell wide, bonds between equal orbitals are left out.",)


def ensemble_of(point: Point) -> Iterator[Statement]:
    config = point.files[0].config
    model, beta = config["model"], config["time"].get("beta")
    particles = model.get("particles")
    count = " + ".join(map(number, particles)) if isinstance(particles, list) else particles
    if beta is None and particles is None:
        yield ("The state is the ground state at half filling.",)
    elif beta is None:
        yield "The state is the ground state of @ particles.", count
    elif point.is_canonical:
        yield "The ensemble is canonical, with @ particles at $β$ = @.", count, beta
    elif "density" in model:
        yield (
            "The ensemble is grand canonical, with a mean of @ particles on a site, at $β$ = @.",
            model["density"],
            beta,
        )
    elif model["type"] == "u1_gauge":
        yield "The ensemble is grand canonical, at $μ$ = 0 and $β$ = @.", beta
    else:
        yield "The ensemble is grand canonical, at $β$ = @.", beta


def name_of(point: Point) -> str:
    """A config may build any model on the type `hubbard`."""
    config = point.files[0].config
    model = config["model"]
    if config.get("bosons") or any(model.get(key) for key in (*FURTHER_TERMS, "long_range")):
        return "Lattice fermions"
    if model["type"] in NAMES:
        return f"{NAMES[model['type']]} model"
    if point.flavours == 1:
        return "Spinless fermions"
    return "Extended Hubbard model" if model.get("V") else "Hubbard model"


def section(points: Sequence[Point]) -> Html:
    setting = join([combined(points, lattice_of), combined(points, ensemble_of)], " ")
    return join([_sum(points), tag("p", combined(points, _symbols)), tag("p", setting)])
