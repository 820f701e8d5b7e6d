"""A lattice in a magnetic field, written out from the gauge that the manual gives."""

import itertools

import numpy as np
from crystals import Crystal


class Magnetic(Crystal):
    """For one flavour. A term is (a, b, offset, amplitude), for amplitude · c†_a c_b."""

    def __init__(self, kind, size, boundary, flux, t2=0):
        super().__init__(kind, size, boundary, 1, t2)
        self.field = 2 * np.pi * flux / len(self.cells)
        self.places = self.positions @ np.linalg.inv(self.vectors)

    def annihilator(self, cell, orbital):
        """As a row over the sites. The cell may lie outside."""
        u = cell[0] + self.places[orbital, 0]
        seam = np.exp(-1j * self.field * self.size[1] * (cell[1] // self.size[1]) * u)
        return np.eye(self.sites)[self.site(cell, orbital)] * seam * self.crossing(cell, True)

    def term(self, cell, a, b, offset, amplitude=1):
        end = np.add(cell, offset)
        (ui, vi), (uj, vj) = cell + self.places[a], end + self.places[b]
        phase = np.exp(1j * self.field * (uj - ui) * (vi + vj) / 2)
        rows = self.annihilator(cell, a).conj(), self.annihilator(end, b)
        return amplitude * phase * np.outer(*rows)

    def in_cell(self, cell, terms):
        """Of a config's list of terms on one orbital."""
        total = sum(
            self.term(
                np.add(cell, own.get("at", 0)),
                0,
                0,
                own["offset"],
                np.exp(1j * own.get("phase", 0)),
            )
            for own in terms
        )
        return total + total.conj().T

    def kinetic(self, weight=lambda hop: 1):
        """Each hopping is multiplied by a function of its step."""
        pairs = itertools.product(self.cells, self.cell_hoppings)
        return -sum(weight(self.hop(*own[:3])) * self.term(cell, *own) for cell, own in pairs)

    def current(self, axis):
        return self.kinetic(lambda hop: 1j * hop[axis])


def occupations(h, beta, mu):
    """⟨c†_j c_i⟩ of free fermions, as [i, j]."""
    levels, states = np.linalg.eigh(h)
    return states / (1 + np.exp(beta * (levels - mu))) @ states.conj().T


def connected(filled, later, earlier):
    """⟨A B⟩ − ⟨A⟩⟨B⟩ of two one-body matrices."""
    return np.trace(later @ (np.eye(len(filled)) - filled) @ earlier @ filled)
