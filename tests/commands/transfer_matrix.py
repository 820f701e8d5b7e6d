"""Exact results of a short chain at a finite dtau, from its many-body transfer matrix.

A slice is split as docs/physics.md and docs/methods.md say, so a run must agree at any dtau. There
are no auxiliary fields here, no determinants and no use of Wick's theorem.

An operator is an array [displacements, states, states]. Each oscillator is cut off at LEVELS, and
the first axis counts the eigenvalues of all their X; it has length 1 if no X enters.
"""

import functools
import itertools

import many_body as mb
import numpy as np
import scipy.sparse.csgraph
from random_operators import SPINS

LEVELS = 8


def adjoint(operator):
    return np.swapaxes(operator, -1, -2).conj()


def evolution(operator, time):
    levels, states = np.linalg.eigh(np.real_if_close(operator))
    return states * np.exp(-time * levels)[:, None] @ adjoint(states)


def is_diagonal(operator):
    return np.count_nonzero(operator) == np.count_nonzero(np.einsum("xii->xi", operator))


class Hamiltonian:
    """The terms of a config's chain. `coupling` scales the interactions, as thermodynamics does."""

    def __init__(self, config, coupling=1):
        model, boundary = config["model"], config["lattice"].get("boundary", 0)
        self.sites = config["lattice"]["size"]
        self.flavors = model.get("flavors", 1 if model["type"] == "t_v" else 2)
        self.twist = None if boundary == "open" else boundary
        modes = [c.toarray()[None] for c in mb.annihilators(self.sites * self.flavors)]
        self.c = [modes[a * self.sites : (a + 1) * self.sites] for a in range(self.flavors)]
        self.one = np.eye(2 ** len(modes))[None]
        self.n = list(self.in_cells([{}]).values())
        self.hoppings = self.in_cells([{"offset": [1], "amplitude": -model.get("t", 1)}])

        self.fields = np.tensordot(model.get("potential", np.zeros(self.sites)), self.n, 1)
        zeeman = (
            [{"operator": [{"spin": "z"}], "strength": -model["h"] / 2}] if "h" in model else []
        )
        for field in model.get("fields", []) + zeeman:
            whole = sum(self.in_cells(field["operator"]).values())
            self.fields = self.fields + field["strength"] * whole
        self.chemical = -model.get("mu", 0) * sum(self.n)

        # Each is a term and the number of sites that it acts on.
        excess = [n - self.flavors / 2 * self.one for n in self.n]
        u, v = (coupling * model.get(key, 0) for key in "UV")
        self.squares = [(u / 2 * (x @ x - self.flavors / 4 * self.one), 1) for x in excess if u]
        self.squares += [
            (v * excess[i] @ excess[(i + 1) % self.sites], 2) for i in self.hoppings if v
        ]
        for i, j in itertools.combinations(range(self.sites), 2) if "long_range" in model else []:
            r = j - i if self.twist is None else min(j - i, self.sites - j + i)
            tail = coupling * eval(model["long_range"], {"r": r})
            self.squares.append((tail * excess[i] @ excess[j], 2))
        for square in model.get("interactions", []):
            for shifted, sites in self.shifted(square["square"], square.get("shift", 0)):
                self.squares.append((coupling * square["strength"] * shifted @ shifted, sites))
        self.add_phonons(model, coupling)

    def in_cells(self, terms):
        """By cell, as docs/operators.md defines it."""
        return {
            cell: np.real_if_close(sum(self.term(cell, **term) for term in terms))
            for cell in range(self.sites)
            if self.twist is not None or cell + width(terms) <= self.sites
        }

    def term(self, cell, at=(0,), offset=(0,), amplitude=1, phase=0, spin=None):
        def c(flavor, place):
            turns, site = divmod(place, self.sites)
            return self.c[flavor][site] * (np.exp(1j * self.twist * turns) if turns else 1)

        i, matrix = cell + at[0], SPINS[spin] if spin else np.eye(self.flavors)
        forth = sum(
            amplitude * np.exp(1j * phase) * value * (adjoint(c(a, i)) @ c(b, i + offset[0]))
            for (a, b), value in np.ndenumerate(matrix)
            if value
        )
        return forth + adjoint(forth) if offset[0] else forth

    def shifted(self, terms, shift):
        return [(op - shift * self.one, width(terms)) for op in self.in_cells(terms).values()]

    def add_phonons(self, model, coupling):
        own = {"holstein": ([{}], self.flavors / 2), "ssh": ([{"offset": [1]}], 0)}
        coupled = self.shifted(*own[model["type"]]) if model["type"] in own else []
        self.omega = model.get("omega", 0)
        lower = np.diag(np.sqrt(np.arange(1, LEVELS)), 1)
        places, levels = np.linalg.eigh(lower + lower.T)
        grid = np.array(list(itertools.product(places, repeat=len(coupled))))
        self.x = [column[:, None, None] for column in grid.T]
        # From the oscillators' levels to the eigenvalues of X.
        self.to_places = functools.reduce(np.kron, [levels.T] * len(coupled), np.eye(1))
        self.quanta = np.array([*map(sum, itertools.product(range(LEVELS), repeat=len(coupled)))])
        self.phonons = [
            (np.sqrt(coupling) * model["g"] * x * op, sites)
            for x, (op, sites) in zip(self.x, coupled, strict=True)
        ]

    def kinetic(self):
        return sum(self.hoppings.values())

    def internal_energy(self):
        """An oscillator's energy is written by the virial theorem, as the program measures it."""
        free = sum(self.omega / 2 * (x**2 - 1) * self.one for x in self.x)
        coupled = 1.5 * sum(term for term, _ in self.phonons)
        return self.kinetic() + self.fields + sum(term for term, _ in self.squares) + free + coupled

    def coupling_energy(self):
        """lambda dH/dlambda"""
        return sum(term for term, _ in self.squares) + sum(term for term, _ in self.phonons) / 2


def width(terms):
    return 1 + max(sum(term.get(key, [0])[0] for key in ("at", "offset")) for term in terms)


def factors_of_half_a_slice(hamiltonian, config):
    """In the order in which they act. The slice is their product, and then its adjoint."""
    energies = hamiltonian.fields * hamiltonian.one
    hoppings, phonons = dict(hamiltonian.hoppings), hamiltonian.phonons
    moved = 0
    if config["model"]["type"] == "ssh" and config.get("sampler", {}).get("type") == "hmc":
        # A phonon joins its bond's factor, and the change of that factor's cosh goes into D.
        step, t = config["time"]["dtau"] / 2, config["model"].get("t", 1)
        for cell, x in enumerate(hamiltonian.x):
            ratio = np.cosh(step * (t - config["model"]["g"] * x)) / np.cosh(step * t)
            change = np.log(ratio) / step * (hamiltonian.n[cell] + hamiltonian.n[cell + 1])
            hoppings[cell] = hoppings[cell] + phonons[cell][0] + change
            moved = moved - change
        phonons = []
    if config["model"].get("kinetic") == "exact":
        kinetic = [sum(hoppings.values()) + hamiltonian.fields - energies]
    else:
        assert is_diagonal(hamiltonian.fields)
        seam = hamiltonian.sites - 1
        families = sorted(hoppings, key=lambda cell: (cell == seam, cell % 2))
        kinetic = [hoppings[cell] for cell in families]
    layers = commuting_groups(hamiltonian.squares + phonons)
    return [*kinetic, energies + hamiltonian.chemical + moved, *layers]


def commuting_groups(terms):
    """Their sums, with the costliest last. Terms off the diagonal must all share a site."""
    groups = [[]]
    for term, sites in sorted(terms, key=lambda entry: not is_diagonal(entry[0])):
        for group in groups:
            if all(np.allclose(term @ other, other @ term) for other, _ in group):
                group.append((term, sites))
                break
        else:
            groups.append([(term, sites)])
    groups.sort(key=lambda group: sum(sites for _, sites in group))
    return [sum(term for term, _ in group) for group in groups if group]


class Sector:
    """The eigenvectors of the transfer matrix among states that it does not leave."""

    def __init__(self, states, fermions, oscillators):
        self.states = states
        block = fermions[:, states][:, :, states] * np.ones((len(oscillators), 1, 1))
        matrix = np.einsum("xz,zab,zy->xayb", oscillators, block, oscillators, optimize=True)
        side = len(oscillators) * len(states)
        self.factors, vectors = np.linalg.eigh(matrix.reshape(side, side))
        self.vectors = vectors.reshape(len(oscillators), len(states), side)
        # X belongs to a slice, and so lies half a step of the oscillators from its end.
        self.left = np.tensordot(oscillators, self.vectors, 1).reshape(side, side).conj().T
        self.right = np.tensordot(np.linalg.inv(oscillators), self.vectors, 1)

    def elements(self, operator, source):
        """Between the eigenvectors of the source and these; None if all are 0."""
        block = operator[:, self.states][:, :, source.states]
        if block.any():
            return self.left @ (block @ source.right).reshape(len(self.left), -1)
        return None


class TransferMatrix:
    def __init__(self, config, coupling=1, stretch=1):
        self.hamiltonian = hamiltonian = Hamiltonian(config, coupling)
        time = config["time"]
        self.projection = round(time.get("theta", 0) / time["dtau"])
        self.window = round(time.get("beta", time.get("window")) / time["dtau"])
        self.slices, self.dtau = self.window + 2 * self.projection, stretch * time["dtau"]

        half = hamiltonian.one
        for factor in factors_of_half_a_slice(hamiltonian, config):
            half = evolution(factor, self.dtau / 2) @ half
        fermions = adjoint(half) @ half
        decay = np.exp(-self.dtau / 2 * hamiltonian.omega * hamiltonian.quanta)
        oscillators = hamiltonian.to_places * decay @ hamiltonian.to_places.T
        count, labels = scipy.sparse.csgraph.connected_components(abs(fermions).max(0) > 1e-12)
        self.sectors = [
            Sector(np.flatnonzero(labels == k), fermions, oscillators) for k in range(count)
        ]
        self.trial = self.trial_state(config["model"]["particles"]) if self.projection else None
        self.partition = 1
        self.partition = self.mean(hamiltonian.one)

    def trial_state(self, particles):
        """The lowest state of the hoppings, and of the oscillators, in each sector's basis."""
        hamiltonian = self.hamiltonian
        counts = [sum(adjoint(c) @ c for c in row)[0].diagonal() for row in hamiltonian.c]
        allowed = np.flatnonzero((np.transpose(counts) == particles).all(1))
        levels, states = np.linalg.eigh(hamiltonian.kinetic()[0][np.ix_(allowed, allowed)])
        assert levels[1] > levels[0] + 0.1
        state = np.outer(hamiltonian.to_places[:, 0], hamiltonian.one[0][:, allowed] @ states[:, 0])
        return {
            sector: np.tensordot(state[:, sector.states], sector.vectors.conj())
            for sector in self.sectors
            if state[:, sector.states].any()
        }

    def mean(self, operator):
        """In a ground state, over the two ends and the middle of a window of up to ten slices."""
        total, first = 0, self.projection
        for sector in self.trial or self.sectors:
            elements = sector.elements(operator, sector)
            if elements is None:
                continue
            if not self.trial:
                total += sector.factors**self.slices @ elements.diagonal()
                continue
            for step in (first, first + self.window // 2, first + self.window):
                total += self.bra(sector, step) @ elements @ self.ket(sector, step) / 3
        return np.real(total) / self.partition

    def ket(self, sector, step):
        return sector.factors**step * self.trial[sector]

    def bra(self, sector, step):
        return self.ket(sector, self.slices - step).conj()

    def in_tau(self, operator):
        """<O+(tau) O(0)>"""
        total, first = np.zeros(self.window + 1), self.projection
        for outer, inner in itertools.product(self.trial or self.sectors, self.sectors):
            forth = inner.elements(operator, outer)
            if forth is None:
                continue
            back = outer.elements(adjoint(operator), inner)
            for step in range(self.window + 1):
                if self.trial:
                    left = self.bra(outer, first + step) @ back
                    weights = left * (forth @ self.ket(outer, first))
                else:
                    weights = outer.factors ** (self.slices - step) @ (back * forth.T)
                total[step] += np.real(weights @ inner.factors**step)
        return total / self.partition

    def renyi(self, sites):
        """The products of a region's Majorana operators are an orthogonal basis of its own."""
        modes = [row[site - 1] for row in self.hamiltonian.c for site in sites]
        strings = [self.hamiltonian.one]
        for majorana in [*(c + adjoint(c) for c in modes), *(1j * (c - adjoint(c)) for c in modes)]:
            strings += [string @ majorana for string in strings]
        squares = sum(self.mean(string) ** 2 + self.mean(1j * string) ** 2 for string in strings)
        return -np.log(squares / 2 ** len(modes))

    def observables(self):
        """Those of docs/observables.md and docs/phonons.md, each as a function that computes it."""
        hamiltonian, sites = self.hamiltonian, self.hamiltonian.sites
        c, number = hamiltonian.c, sum(hamiltonian.n)

        def per_site(operator):
            return self.mean(operator) / sites

        known = {
            "density": lambda: per_site(number),
            "density_site": lambda: np.array([self.mean(n) for n in hamiltonian.n]),
            "kinetic_energy": lambda: per_site(hamiltonian.kinetic()),
            "internal_energy": lambda: per_site(hamiltonian.internal_energy()),
            "double_occupancy": lambda: per_site(sum(adjoint(pair) @ pair for pair in pairs)),
            "compressibility": lambda: (self.slices * self.dtau)
            * (per_site(number @ number) - per_site(number) ** 2 * sites),
            "green_local_tau": lambda: np.mean([self.in_tau(adjoint(x)) for x in sum(c, [])], 0),
            "phonon_x": lambda: np.mean([self.mean(x * hamiltonian.one) for x in hamiltonian.x]),
            "phonon_x2": lambda: np.mean(
                [self.mean(x**2 * hamiltonian.one) for x in hamiltonian.x]
            ),
        }
        sums = {"density_af": sum((-1) ** i * n for i, n in enumerate(hamiltonian.n))}
        if hamiltonian.flavors > 1:
            pairs = [up @ down for up, down in zip(c[0], c[1], strict=True)]
            sums["pair_s"] = sum(pairs)
            for axis, (name, sign) in itertools.product("zx", (("uniform", 1), ("af", -1))):
                sums[f"spin_{axis}{axis}_{name}"] = sum(
                    sign**i * value / 2 * (adjoint(c[a][i]) @ c[b][i])
                    for (a, b), value in np.ndenumerate(np.real(SPINS[axis]))
                    for i in range(sites)
                    if value
                )
        for name, op in sums.items():
            known[name] = lambda op=op: per_site(adjoint(op) @ op)
            known[f"chi_{name}"] = lambda op=op: trapezoid(self.in_tau(op), self.dtau) / sites
        return known


def trapezoid(values, step):
    return step * (values.sum() - (values[0] + values[-1]) / 2)


def thermodynamics(config):
    """As docs/entropies.md finds them, from means that each have their Trotter error."""
    beta, free = config["time"]["beta"], Hamiltonian(config, 0)
    levels = np.linalg.eigvalsh(free.kinetic() + free.fields + free.chemical)
    free_energy = len(free.x) * np.log(-np.expm1(-beta * (free.omega or 1))) / beta
    free_energy -= np.log(np.exp(-beta * levels).sum()) / beta
    nodes, weights = np.polynomial.legendre.leggauss(7)
    for coupling, weight in zip((1 + nodes) / 2, weights / 2, strict=True):
        matrix = TransferMatrix(config, coupling)
        free_energy += weight * matrix.mean(matrix.hamiltonian.coupling_energy()) / coupling

    def energy(log_stretch):
        matrix = TransferMatrix(config, stretch=np.exp(log_stretch))
        return matrix.mean(matrix.hamiltonian.internal_energy() + matrix.hamiltonian.chemical)

    hotter, colder = energy(-1e-3), energy(1e-3)
    return {
        "free_energy": free_energy / free.sites,
        "entropy": beta * ((hotter + colder) / 2 - free_energy) / free.sites,
        "specific_heat": beta * (hotter - colder) / 2e-3 / free.sites,
    }
