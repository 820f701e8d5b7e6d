"""Random chains whose terms conserve spins, bands or momenta, and their exact lowest energies."""

import itertools

import numpy as np
import scipy.sparse
import scipy.sparse.linalg
from random_operators import SPINS

# Flavours, orbitals and cells. Beyond 16 modes, the program's search makes short projections.
SMALL = [(2, 1, 3), (2, 1, 4), (2, 1, 5), (2, 1, 6), (2, 2, 2), (2, 2, 3), (1, 2, 4), (3, 1, 4)]
LARGE = [(2, 1, 9), (2, 1, 10), (2, 2, 5), (1, 2, 9), (3, 1, 6), (2, 3, 3)]


def random_config(seed, shapes):
    rng = np.random.default_rng(seed)

    def between(low, high):
        return round(rng.uniform(low, high), 2)

    def one_of(choices):
        return choices[rng.integers(len(choices))]

    flavors, count, cells = one_of(shapes)
    names = "abc"[:count]
    hoppings = [{"from": a, "to": a, "offset": [1], "amplitude": between(0.5, 1)} for a in names]
    if count > 1 and rng.random() < 0.25:
        hoppings.append({"from": "a", "to": "b", "amplitude": between(0.2, 1)})
    if cells > 4 and rng.random() < 0.3:
        hoppings.append({"from": "a", "to": "a", "offset": [2], "amplitude": between(-0.5, 0.5)})

    squares = []
    if count > 1 and (flavors == 1 or rng.random() < 0.5):
        squares.append(([{"from": "a"}, {"from": "b", "amplitude": -1}], between(-1, -0.2)))
    if flavors == 1 or rng.random() < 0.2:
        squares.append(([{}, {"at": [1], "amplitude": -1}], between(-0.6, -0.1)))
    if flavors == 2 and rng.random() < 0.4:
        other, strength = {"from": "b"} if count > 1 else {"at": [1]}, between(-0.3, -0.05)
        squares += [([{"spin": s}, {"spin": s} | other], strength) for s in one_of(["z", "xyz"])]
    modes = flavors * count * cells
    model = {
        "type": "hubbard",
        "flavors": flavors,
        "U": between(-3, 5) if flavors > 1 else 0,
        "particles": int(rng.integers(2, modes // 2 + 2)),
        "interactions": [{"square": terms, "strength": strength} for terms, strength in squares],
        "kinetic": "exact",
    }
    if flavors == 2 and rng.random() < 0.2:
        model["h"] = between(0.1, 1)
    lattice = {
        "type": "custom",
        "size": [cells],
        "boundary": [one_of([0, 0, np.pi, "open", between(0, 3)]) if cells > 2 else "open"],
        "vectors": [[1]],
        "orbitals": [
            {"name": a, "position": [0], "energy": k * between(0, 2)} for k, a in enumerate(names)
        ],
        "hoppings": hoppings,
    }
    return {"lattice": lattice, "model": model}


class FixedNumber:
    """Sparse operators on the patterns of bits that have the config's particles."""

    def __init__(self, config):
        self.lattice, self.model = config["lattice"], config["model"]
        self.flavors, (self.cells,) = self.model["flavors"], self.lattice["size"]
        self.names = [orbital["name"] for orbital in self.lattice["orbitals"]]
        self.sites = self.cells * len(self.names)
        filled = itertools.combinations(range(self.flavors * self.sites), self.model["particles"])
        self.patterns = np.sort([sum(1 << mode for mode in modes) for modes in filled])
        self.bits = self.patterns >> np.arange(self.flavors * self.sites)[:, None] & 1
        self.signs = 1 - 2 * ((self.bits.cumsum(0) - self.bits) & 1)

    def hop(self, i, j):
        """c+_i c_j"""
        (old,) = np.nonzero(self.bits[j] * (i == j or 1 - self.bits[i]))
        new = np.searchsorted(self.patterns, self.patterns[old] ^ 1 << j | 1 << i)
        signs = self.signs[j, old] * self.signs[i, new]
        return scipy.sparse.csr_matrix((signs, (new, old)), (len(self.patterns),) * 2, float)

    def term(self, cell, term):
        """As docs/operators.md defines it; None if it crosses an open edge."""
        first, (edge,) = term.get("from", "a"), self.lattice["boundary"]
        start = cell + term.get("at", [0])[0]
        end = start + term.get("offset", [0])[0]
        if edge == "open" and end >= self.cells:
            return None
        i, j = (
            place % self.cells * len(self.names) + self.names.index(name)
            for place, name in ((start, first), (end, term.get("to", first)))
        )
        twist = np.exp(1j * edge) if end // self.cells > start // self.cells else 1
        matrix = SPINS[term["spin"]] if "spin" in term else np.eye(self.flavors)
        forth = sum(
            term.get("amplitude", 1)
            * twist
            * value
            * self.hop(a * self.sites + i, b * self.sites + j)
            for (a, b), value in np.ndenumerate(matrix)
            if value
        )
        return forth if i == j else forth + forth.conj().T

    def copies(self, terms):
        in_cells = ([self.term(cell, term) for term in terms] for cell in range(self.cells))
        return [sum(parts) for parts in in_cells if all(part is not None for part in parts)]

    def lowest_energy(self):
        """Of a site."""
        halves = self.bits.reshape(self.flavors, self.sites, -1) - 0.5
        pairs = (halves.sum(0) ** 2 - self.flavors / 4).sum(0) / 2
        whole = scipy.sparse.diags(self.model["U"] * pairs)
        one_body = [(hopping, -1) for hopping in self.lattice["hoppings"]]
        for orbital in self.lattice["orbitals"]:
            one_body.append(({"from": orbital["name"]}, orbital["energy"]))
            if "h" in self.model:
                one_body.append(({"from": orbital["name"], "spin": "z"}, -self.model["h"] / 2))
        for term, strength in one_body:
            whole = whole + strength * sum(self.copies([term]))
        for square in self.model["interactions"]:
            whole = whole + square["strength"] * sum(x @ x for x in self.copies(square["square"]))
        start = np.random.default_rng(0).normal(size=len(self.patterns))
        return (
            scipy.sparse.linalg.eigsh(whole, 1, which="SA", v0=start, tol=1e-8)[0][0] / self.sites
        )
