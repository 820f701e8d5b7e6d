"""Expectation values in one field from Fock-space traces, with no use of Wick's theorem.

An operator is a list of (coefficient, string), and a string a tuple of (flavour, site, dagger).
"""

import functools
import itertools

import numpy as np
import scipy.linalg
import scipy.sparse


def annihilators(sites):
    lower, parity = np.array([[0, 1], [0, 0]]), np.diag([1, -1])
    factors = ([parity] * i + [lower] + [np.eye(2)] * (sites - i - 1) for i in range(sites))
    return [scipy.sparse.csr_matrix(functools.reduce(np.kron, f)) for f in factors]


def half_step(c, families, dtau):
    """One flavour's; each family is a list of (i, j, hopping)."""
    half = np.eye(c[0].shape[0])
    for family in families:
        hop = sum(t * c[i].T @ c[j] for i, j, t in family)
        half = scipy.linalg.expm(dtau / 2 * (hop + hop.conj().T).toarray()) @ half
    return half


class Flavour:
    def __init__(self, c, slices):
        self.c, self.slices = c, slices
        self.evolve = functools.cache(self.evolve)
        self.trace = functools.cache(self.trace)
        self.partition = np.trace(self.evolve(0, len(slices)))
        self.string = functools.cache(self.string)

    def evolve(self, first, last):
        product = np.eye(len(self.slices[0]))
        for step in range(first, last):
            product = self.slices[step % len(self.slices)] @ product
        return product

    def string(self, operators):
        product = scipy.sparse.identity(len(self.slices[0]), format="csr")
        for site, dagger in operators:
            product = product @ (self.c[site].T if dagger else self.c[site])
        return product.tocoo()

    def trace(self, later, earlier, time, start):
        """<later(time) earlier(start)>"""
        left, right = self.evolve(time, len(self.slices) + start), self.evolve(start, time)
        if time == start:
            later, earlier = later + earlier, ()
        first, second = self.string(later), self.string(earlier)
        inner = right[np.ix_(first.col, second.row)] * left[np.ix_(second.col, first.row)].T
        return first.data @ inner @ second.data / self.partition


class FockSpace:
    def __init__(self, flavours):
        self.flavours = flavours

    def mean(self, later, earlier=((1, ()),), time=0, start=0):
        """<later(time) earlier(start)>; the flavours are independent in a fixed field."""
        total = 0
        for (a, first), (b, second) in itertools.product(later, earlier):
            flavours = [operator[0] for operator in first + second]
            value = a * b * (-1) ** sum(f > g for f, g in itertools.combinations(flavours, 2))
            for flavour in set(flavours):
                own = (tuple(op[1:] for op in part if op[0] == flavour) for part in (first, second))
                value *= self.flavours[flavour].trace(*own, time, start)
            total += value
        return total


def bilinear(a, i, b, j, coefficient=1):
    return [(coefficient, ((a, i, True), (b, j, False)))]


def times(first, second):
    return [(a * b, x + y) for a, x in first for b, y in second]


def total(operators):
    return list(itertools.chain.from_iterable(operators))


def number(flavors, i):
    return total(bilinear(a, i, a, i) for a in range(flavors))


def spin_z(i):
    return bilinear(0, i, 0, i, 0.5) + bilinear(1, i, 1, i, -0.5)


def hopping(flavors, i, j, z):
    return total(bilinear(a, i, a, j, z) + bilinear(a, j, a, i, z.conj()) for a in range(flavors))


def adjoint(operator):
    return [(np.conj(a), tuple((f, i, not d) for f, i, d in reversed(s))) for a, s in operator]


def dimer(flavors, i, j):
    """sum_ab S^a_b(i) S^b_a(j), which is the flavour exchange less n_i n_j / Nf."""
    pairs = itertools.product(range(flavors), repeat=2)
    exchange = total(times(bilinear(a, i, b, i), bilinear(b, j, a, j)) for a, b in pairs)
    return exchange + times([(-1 / flavors, ())], times(number(flavors, i), number(flavors, j)))
