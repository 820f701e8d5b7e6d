"""The terms of one point's H, in the conventions of docs/physics.md and docs/models.md."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..point import Point
from .markup import Html, code, folded, join, listed, math, number, table, tag, text
from .operators import ARROWS, complex_number, of_operator, steps

MOST_CELLS = 12


@dataclass
class Term:
    key: str  # the same at all points of a scan
    sign: str
    formula: Html
    values: Mapping[str, object] = field(default_factory=dict)  # by their symbols
    note: str = ""
    is_present: bool = True


def _flavoured(point: Point, template: str) -> str:
    return template if point.flavours > 1 else template.replace(",σ", "").replace("σ", "")


def _half(point: Point) -> str:
    return "½" if point.flavours == 1 else number(point.flavours / 2)


def has_phases(config: Mapping[str, Any]) -> bool:
    """From a twist or a magnetic field."""
    boundary = config["lattice"].get("boundary", [])
    return bool(config["model"].get("flux")) or bool(set(boundary) - {"periodic", "open", 0})


def _bond_factors(config: Mapping[str, Any]) -> str:
    model = config["model"]
    factors = ["ρ_{ij} "] * bool(model.get("disorder", {}).get("t"))
    is_split = isinstance(model.get("flux"), list)
    return "".join(factors + ["z_{ijσ} " if is_split else "z_{ij} "] * has_phases(config))


def _unit_cell_hoppings(point: Point, factors: str) -> Term:
    config = point.files[0].config
    hoppings = config["lattice"].get("hoppings", [])
    has_spin = any("spin" in own for own in hoppings)
    rows = [
        [
            own["from"],
            own["to"],
            steps(own["offset"]),
            math("t_{2}" if own["scale"] == "t2" else "t"),
            complex_number(own["amplitude"]),
            *[_spin_matrix(own.get("spin", ""))] * has_spin,
        ]
        for own in hoppings
    ]
    head = ["from", "to", "offset", math("t_{ℓ}"), math("a_{ℓ}"), *[math("S_{ℓ}")] * has_spin]
    formula = "Σ_{R,ℓ,σ}(t_{ℓ} a_{ℓ} " + factors + "c^{†}_{iσ} c_{jσ} + h.c.)"
    if has_spin:
        formula = "Σ_{R,ℓ,σσ′}(t_{ℓ} a_{ℓ} " + factors + "c^{†}_{iσ} S^{σσ′}_{ℓ} c_{jσ′} + h.c.)"
    note = text(
        "hopping $ℓ$ joins the orbital “from” of cell $R$, which is site $i$, and the orbital “to” "
        "of cell $R$ + offset, which is site $j$@",
        folded(f"Table of the hoppings ({len(rows)})", table(head, rows)),
    )
    scales = {own["scale"] for own in hoppings}
    values = {{"t2": "t_{2}"}.get(key, key): config["model"][key] for key in sorted(scales)}
    shown = math(_flavoured(point, formula))
    return Term("hoppings", "−", shown, values, note, any(values.values()))


def _spin_matrix(spin: str) -> Html:
    if spin in ARROWS:
        return text("projector on @", ARROWS[spin])
    return math("σ^{@}", spin) if spin else text("1")


def _hoppings(point: Point) -> Iterator[Term]:
    config = point.files[0].config
    lattice, model, factors = config["lattice"], config["model"], _bond_factors(config)
    if lattice.get("type") == "custom":
        yield _unit_cell_hoppings(point, factors)
        return
    within = " within a layer" * (lattice.get("type") == "bilayer")
    kinds = [
        ("t", "t", "⟨ij⟩", f"nearest neighbours{within}"),
        ("t2", "t_{2}", "⟨⟨ij⟩⟩", f"second neighbours{within}"),
    ]
    if within:
        kinds.append(("t_perp", "t_{⊥}", "⟨ij⟩⊥", "between the layers"))
    if "l_bonds" in lattice:
        kinds = [("t", "t", "⟨ij⟩", "the bonds of the table")]
        if "amplitudes" in lattice:
            kinds = [("t", "t", "⟨ij⟩", "the bonds of the table, with their amplitudes $a_{ij}$")]
            factors = "a_{ij} " + factors
    for key, symbol, bonds, note in kinds:
        formula = f"{symbol} Σ_{{{bonds},σ}}({factors}c^{{†}}_{{iσ}} c_{{jσ}} + h.c.)"
        value = model.get(key, model["t"] if key == "t_perp" else 0)
        shown = math(_flavoured(point, formula))
        yield Term(key, "−", shown, {symbol: value}, text(note), bool(value))


def _by_orbital(orbitals: Sequence[Mapping[str, Any]], values: Sequence[object]) -> Html:
    pairs = zip(values, orbitals, strict=True)
    return listed(text("@ on @", value, str(orbital["name"])) for value, orbital in pairs)


def _hubbard(point: Point) -> Term:
    config = point.files[0].config
    model, orbitals = config["model"], config["lattice"].get("orbitals", [])
    each = [orbital.get("U", model["U"]) for orbital in orbitals] or [model["U"]]
    width, is_uniform = model.get("disorder", {}).get("U", 0), len(set(each)) == 1
    symbol = "U" if is_uniform else "U_{i}"
    sites, product = "Σ_{i}", "(n_{i↑} − ½)(n_{i↓} − ½)"
    if point.flavours > 2:
        sites, product = "Σ_{i,σ<σ′}", "(n_{iσ} − ½)(n_{iσ′} − ½)"
    front = f"U {sites}" if is_uniform else f"{sites}U_{{i}} "
    note = text("$u_{i}$ is random, and uniform between ±@", width / 2) if width else ""
    if width:
        front = f"{sites}({symbol} + u_{{i}})"
    values = {symbol: each[0] if is_uniform else _by_orbital(orbitals, each)}
    is_present = point.flavours > 1 and bool(any(each) or width)
    return Term("U", "+", math(front + product), values, note, is_present)


def _neighbours(lattice: Mapping[str, Any]) -> Html:
    """The bonds of V, and of the phonons of `ssh`."""
    if lattice.get("fitted"):
        return text("pairs of nearest neighbours")
    return text("the bonds whose hopping $t$ scales")


def _interactions(point: Point) -> Iterator[Term]:
    config = point.files[0].config
    model, half = config["model"], _half(point)
    yield _hubbard(point)
    pair = f"(n_{{i}} − {half})(n_{{j}} − {half})"
    v, note = model.get("V", 0), _neighbours(config["lattice"])
    yield Term("V", "+", math("V Σ_{⟨ij⟩}" + pair), {"V": v}, note, bool(v))
    if "long_range" in model:
        note = text("$r_{ij}$ is the distance to the nearest periodic image")
        values = {"v(r)": code(str(model["long_range"]))}
        yield Term("long_range", "+", math("Σ_{i<j}v(r_{ij}) " + pair), values, note)


def _site_energies(point: Point) -> Iterator[Term]:
    config = point.files[0].config
    model, orbitals = config["model"], config["lattice"].get("orbitals", [])
    if any(energies := [orbital.get("energy", 0) for orbital in orbitals]):
        values = {"ε_{i}": _by_orbital(orbitals, energies)}
        yield Term("energy", "+", math("Σ_{i}ε_{i} n_{i}"), values)
    if any("splitting" in orbital for orbital in orbitals):
        vectors = [steps(list(map(number, own.get("splitting", [0] * 3)))) for own in orbitals]
        values = {"B_{i}": _by_orbital(orbitals, vectors)}
        yield Term("splitting", "+", math("2 Σ_{i}B_{i} · S_{i}"), values)
    if "potential" in model:
        formula, potential = math("Σ_{i}v_{i} n_{i}"), model["potential"]
        if isinstance(potential, list):
            each = folded("The values, site by site", code(str(potential)))
            yield Term("potential", "+", formula, {}, text("$v_{i}$ is a list@", each))
        else:
            note = text("$x$, $y$ and $z$ are the site's position")
            yield Term("potential", "+", formula, {"v_{i}": code(str(potential))}, note)
    width, h = model.get("disorder", {}).get("W", 0), model.get("h", 0)
    note = text("$w_{i}$ is random, and uniform between $±W/2$")
    yield Term("W", "+", math("Σ_{i}w_{i} n_{i}"), {"W": width}, note, bool(width))
    yield Term("h", "−", math("h Σ_{i}S^{z}_{i}"), {"h": h}, is_present=bool(h))
    if "density" in model:
        note = text("$μ$ is set by the density")
        yield Term("density", "−", math("μ Σ_{i}n_{i}"), {"⟨n⟩": model["density"]}, note)
    elif "beta" in config["time"] and not point.is_canonical:
        yield Term("mu", "−", math("μ Σ_{i}n_{i}"), {"μ": model.get("mu", 0)})


def _phonons(point: Point) -> Iterator[Term]:
    """Those of the model's type."""
    config = point.files[0].config
    model, lattice = config["model"], config["lattice"]
    if model["type"] == "holstein":
        yield Term("omega", "+", math("ω Σ_{i}b^{†}_{i} b_{i}"), {"ω": model["omega"]})
        coupling = math("g Σ_{i}(b_{i} + b^{†}_{i})(n_{i} − @)", _half(point))
        yield Term("g", "+", coupling, {"g": model["g"]}, "a phonon on each site")
    if model["type"] == "ssh":
        bonds = text("phonons on @", _neighbours(lattice))
        if lattice.get("fitted"):
            bonds = text("@, unless their hopping is below 1% of the largest", bonds)
        oscillators = math("ω Σ_{⟨ij⟩}b^{†}_{ij} b_{ij}")
        yield Term("bond omega", "+", oscillators, {"ω": model["omega"]}, bonds)
        is_plain = not (has_phases(config) or {"hoppings", "amplitudes"} & set(lattice))
        phase = "" if is_plain and model["t"] > 0 else "p_{ij} "
        hop = f"({phase}c^{{†}}_{{iσ}} c_{{jσ}} + h.c.)"
        coupling = math(_flavoured(point, "g Σ_{⟨ij⟩,σ}(b_{ij} + b^{†}_{ij})" + hop))
        note = text("$p_{ij}$ is the phase of the bond's hopping") if phase else ""
        yield Term("bond g", "+", coupling, {"g": model["g"]}, note)


def _cells(entry: Mapping[str, Any]) -> str:
    if "cells" not in entry:
        return ""
    cells = [steps(own if isinstance(own, list) else [own]) for own in entry["cells"]]
    if not 0 < len(cells) <= MOST_CELLS:
        return text("only in the @ cells that the config lists", len(cells))
    return text("only for $R$ = @", listed(cells))


def _shifted(point: Point, operator: Any, shift: float) -> Html:
    less = f" {'−' if shift > 0 else '+'} {number(abs(shift))}" if shift else ""
    shown = of_operator(point, operator)
    # A formula may end in h.c., which would take the shift along.
    is_closed = not shift or not isinstance(operator, str) or "h.c." not in operator
    return math("[@@]" if is_closed else "[(@)@]", shown, less)


def _own_terms(point: Point) -> Iterator[Term]:
    model = point.files[0].config["model"]
    for k, own in enumerate(model.get("fields", []), 1):
        formula = math(f"f_{{{k}}} Σ_{{R}}@", _shifted(point, own["operator"], 0))
        yield Term(f"field {k}", "+", formula, {f"f_{{{k}}}": own["strength"]}, _cells(own))
    for k, own in enumerate(model.get("interactions", []), 1):
        square = _shifted(point, own["square"], own.get("shift", 0))
        formula = math(f"λ_{{{k}}} Σ_{{R}}@^{{2}}", square)
        yield Term(f"square {k}", "+", formula, {f"λ_{{{k}}}": own["strength"]}, _cells(own))
    for k, own in enumerate(model.get("phonons", []), 1):
        omega, g, b, dagger = f"ω_{{{k}}}", f"g_{{{k}}}", f"b_{{{k}R}}", f"b^{{†}}_{{{k}R}}"
        yield Term(f"mode {k}", "+", math(f"{omega} Σ_{{R}}{dagger} {b}"), {omega: own["omega"]})
        coupled = _shifted(point, own["operator"], own.get("shift", 0))
        formula = math(f"{g} Σ_{{R}}({b} + {dagger})@", coupled)
        yield Term(f"coupling {k}", "+", formula, {g: own["g"]})
    for k, own in enumerate(model.get("terms", []), 1):
        entry = own if isinstance(own, dict) else {"term": own}
        formula = math("Σ_{R}@", _shifted(point, entry["term"], 0))
        yield Term(f"term {k}", "+", formula, note=_cells(entry))


def _bosons(point: Point) -> Iterator[Term]:
    for k, (name, own) in enumerate(point.files[0].config.get("bosons", {}).items(), 1):
        symbol = tag("i", name)
        if own["type"] == "ising":
            formula = math(f"h_{{{k}}} Σ_{{R}}σ^{{x}}_{{{k}R}}")
            note = text(f"an Ising spin in each cell, with $@_{{R}} = σ^{{z}}_{{{k}R}}$", symbol)
            yield Term(f"spin {name}", "−", formula, {f"h_{{{k}}}": own.get("field", 0)}, note)
        else:
            formula = math(f"Σ_{{R}}P^{{2}}_{{{k}R}} / (2m_{{{k}}})")
            note = text(f"$P_{{{k}R}}$ is the momentum of the scalar $@_{{R}}$", symbol)
            yield Term(f"scalar {name}", "+", formula, {f"m_{{{k}}}": own.get("mass", 1)}, note)


def _gauge(point: Point) -> Iterator[Term]:
    """The Hamiltonian whose path integral has the action of docs/physics.md."""
    model = point.files[0].config["model"]
    hopping = join([math("t Σ_{⟨ij⟩,σ}("), math("e"), tag("sup", math("iφ_{ij}"))])
    formula = join([hopping, math(" c^{†}_{iσ} c_{jσ} + h.c.)")])
    kind = "an angle" if model.get("compact", True) else "a real number (non-compact)"
    note = text("$φ_{ij}$ on each bond is @", kind)
    yield Term("gauge t", "−", formula, {"t": model["t"], "N_{f}": point.flavours}, note)
    note = text("$L_{ij}$ is conjugate to $φ_{ij}$; Gauss's law is not imposed")
    yield Term("J", "+", math("(J N_{f} / 8) Σ_{⟨ij⟩}L^{2}_{ij}"), {"J": model["J"]}, note)
    magnetic = math("(K N_{f} / 2) Σ_{□}cos(curl φ)")
    yield Term("K", "+", magnetic, {"K": model["K"]}, "a sum over the plaquettes", bool(model["K"]))


def terms_of(point: Point) -> list[Term]:
    if point.files[0].config["model"]["type"] == "u1_gauge":
        return list(_gauge(point))
    kinds = _hoppings, _interactions, _site_energies, _phonons, _bosons, _own_terms
    return [term for kind in kinds for term in kind(point)]
