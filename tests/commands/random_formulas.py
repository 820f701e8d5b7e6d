"""Seeded formulas, each with its meaning as strings of ladder operators."""

import functools

import many_body as mb
import numpy as np
from random_operators import SPINS

FLAVORS = [("up", "1"), ("down", "2")]


class Formula:
    """`at(cell)` gives its strings, or None past an open edge."""

    def __init__(self, text, at):
        self.text, self.at = text, at

    def join(self, sign, other, how):
        def at(cell):
            both = self.at(cell), other.at(cell)
            return None if None in both else how(*both)

        return Formula(f"({self.text} {sign} {other.text})", at)

    def changed(self, text, how):
        return Formula(text, lambda cell: None if (own := self.at(cell)) is None else how(own))

    def __add__(self, other):
        return self.join("+", other, list.__add__)

    def __mul__(self, other):
        return self.join("*", other, mb.times)

    def __getitem__(self, step):
        return Formula(f"{self.text}{step}", lambda cell: self.at(np.add(cell, step)))

    def dag(self):
        return self.changed(f"dag({self.text})", mb.adjoint)

    def with_conjugate(self):
        return self.changed(f"({self.text} + h.c.)", lambda own: own + mb.adjoint(own))


def constant(value):
    return Formula(f"({value.real} + {value.imag} * I)", lambda _: [(value, ())])


class Formulas:
    def __init__(self, language, random):
        self.language, self.random = language, random

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def number(self):
        return constant(complex(*self.random.normal(size=2).round(2)))

    def on_site(self, text, orbital, strings):
        """Of (coefficient, string of (flavour, dagger))."""

        def at(cell):
            if (found := self.language.place(cell, 0, orbital)) is None:
                return None
            site, phase = found
            return [
                (
                    value * np.prod([np.conj(phase) if dagger else phase for _, dagger in string]),
                    tuple((flavor, site, dagger) for flavor, dagger in string),
                )
                for value, string in strings
            ]

        return Formula(text, at)[[self.pick([0, 0, 1, -1]) for _ in self.language.crystal.size]]

    def ladder(self, dagger):
        orbital, flavor = self.pick(self.language.orbitals), self.pick([0, 1])
        text = f"{'cd' if dagger else 'c'}({orbital}, {self.pick(FLAVORS[flavor])})"
        return self.on_site(text, orbital, [(1, ((flavor, dagger),))])

    def density(self):
        orbital, axis = self.pick(self.language.orbitals), self.pick(list(SPINS))
        text = {None: f"n({orbital})", "up": f"n({orbital}, up)", "down": f"n({orbital}, 2)"}
        matrix = SPINS[axis] * (1 if axis in text else 0.5)
        strings = [(s, ((a, True), (b, False))) for (a, b), s in np.ndenumerate(matrix) if s]
        return self.on_site(text.get(axis, f"S{axis}({orbital})"), orbital, strings)

    def bilinear(self):
        ends = self.random.permutation([True, False]).tolist()
        hop = self.number() * self.ladder(ends[0]) * self.ladder(ends[1])
        return self.pick([self.density(), self.density() + self.number(), hop, hop.dag()])

    def product(self, ladders, added):
        factors = [self.ladder(added > 0) for _ in range(abs(added))]
        factors += [self.bilinear() for _ in range((ladders - abs(added)) // 2)]
        return functools.reduce(Formula.__mul__, self.random.permutation(factors))

    def in_cells(self, formula):
        return [formula.at(cell) or [] for cell in self.language.crystal.cells]

    def that_fits(self, draw):
        while True:
            if any(self.in_cells(formula := draw())):
                return formula

    def general(self, ladders, added):
        """The second term, which has no ladder twice, keeps it from vanishing."""
        while True:
            short = self.that_fits(lambda: self.product(abs(added) or 2, added))
            strings = mb.total(self.in_cells(short))
            if all(len(set(string)) == len(string) for _, string in strings):
                break
        return self.that_fits(lambda: self.product(ladders, added) + self.number() * short)

    def hermitian_one_body(self):
        def draw():
            hop = self.number() * self.ladder(True) * self.ladder(False)
            return hop.with_conjugate() + self.density() + constant(0.3 + 0j)

        return self.that_fits(draw)
