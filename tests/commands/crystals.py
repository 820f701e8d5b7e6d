"""The lattices, written out by hand from their definitions."""

import itertools

import numpy as np

HEIGHT = np.sqrt(3) / 2
SQUARE, OBLIQUE = np.eye(2), np.array([[1, 0], [0.5, HEIGHT]])
# Lattice vectors, orbital positions, and the distances of first and second neighbours.
GEOMETRY = {
    "chain": (np.eye(1), [[0]], 1, 2),
    "square": (SQUARE, [[0, 0]], 1, np.sqrt(2)),
    "honeycomb": (OBLIQUE, [[0, 0], [0.5, HEIGHT / 3]], 2 * HEIGHT / 3, 1),
    "triangular": (OBLIQUE, [[0, 0]], 1, 2 * HEIGHT),
    "kagome": (OBLIQUE, [[0, 0], [0.5, 0], [0.25, HEIGHT / 2]], 0.5, HEIGHT),
    "lieb": (SQUARE, [[0, 0], [0.5, 0], [0, 0.5]], 0.5, np.sqrt(0.5)),
    "cubic": (np.eye(3), [[0, 0, 0]], 1, np.sqrt(2)),
    "bilayer": (SQUARE, [[0, 0], [0, 0]], 1, np.sqrt(2)),
}
CUSTOM = {
    "vectors": [[2, 0], [0.5, 1]],
    "orbitals": [
        {"name": "a", "position": [0, 0], "U": -2, "energy": 0.3},
        {"name": "b: #", "position": [0.7, 0.2]},
    ],
    "hoppings": [
        {"from": "a", "to": "b: #", "amplitude": [0.8, 0.3]},
        {"from": "b: #", "to": "a", "offset": [1, 0]},
        {"from": "a", "to": "b: #", "offset": [-1, 0]},
        {"from": "a", "to": "a", "offset": [1, 1], "phase": 0.9, "scale": "t2"},
    ],
}


class Crystal:
    """`cell_hoppings` has each bond of a cell both ways, as (a, b, offset, amplitude)."""

    def __init__(self, kind, size, boundary, t, t2):
        self.size, self.boundary = np.array(size), boundary
        if kind == "custom":
            self.vectors = np.array(CUSTOM["vectors"])
            self.positions = np.array([orbital["position"] for orbital in CUSTOM["orbitals"]])
            forth = [(0, 1, (0, 0), t * (0.8 + 0.3j)), (1, 0, (1, 0), t)]
            forth.append((0, 0, (1, 1), t2 * np.exp(0.9j)))
            back = [(b, a, tuple(-np.array(d)), np.conj(h)) for a, b, d, h in forth]
            self.cell_hoppings = forth + back
        else:
            self.vectors, positions, first, second = GEOMETRY[kind]
            self.positions, self.cell_hoppings = np.array(positions), []
            for a, b in itertools.product(range(len(positions)), repeat=2):
                for offset in itertools.product(range(-2, 3), repeat=len(size)):
                    length = np.linalg.norm(self.hop(a, b, offset))
                    if kind == "bilayer" and a != b:
                        length = first if length == 0 else 0
                    for distance, amplitude in ((first, t), (second, t2)):
                        if np.isclose(length, distance) and amplitude != 0:
                            self.cell_hoppings.append((a, b, offset, amplitude))
        self.orbitals = len(self.positions)
        self.cells = list(np.ndindex(*size))
        self.sites = self.orbitals * len(self.cells)

    def hop(self, a, b, offset):
        return np.array(offset) @ self.vectors + self.positions[b] - self.positions[a]

    def site(self, cell, orbital):
        return np.ravel_multi_index(cell, self.size, mode="wrap") * self.orbitals + orbital

    def twists(self):
        named = {"periodic": 0, "open": 0, "antiperiodic": np.pi}
        across = np.any([np.array(d) * (a != b) for a, b, d, _ in self.cell_hoppings], 0)
        return np.array([named.get(edge, edge) for edge in self.boundary]) * (
            (self.size > 1) | across
        )

    def crossing(self, cell, between_orbitals=False):
        """The phase of a hop to a cell that may lie outside; 0 if there is no such hop."""
        turns = np.array(cell) // self.size
        closed = (np.array(self.boundary, str) == "open") | (
            (self.size == 1) & (not between_orbitals)
        )
        return 0 if turns[closed].any() else np.exp(1j * turns @ self.twists())

    def bond(self, cell, a, b, offset, amplitude):
        there = np.add(cell, offset)
        return self.site(cell, a), self.site(there, b), amplitude * self.crossing(there, a != b)

    def hopping_matrix(self):
        """-K"""
        matrix = np.zeros((self.sites, self.sites), complex)
        for cell, hopping in itertools.product(self.cells, self.cell_hoppings):
            i, j, amplitude = self.bond(cell, *hopping)
            matrix[i, j] += amplitude
        return matrix
