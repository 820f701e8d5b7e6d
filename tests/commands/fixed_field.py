"""Fock-space traces in the field that a one-sweep run of the Hubbard model has stored."""

import many_body as mb
import numpy as np

T, DTAU, LTROT, MEASURED_AT = 0.9, 0.3, 3, (0, 2)
WEIGHTS = DTAU * np.array([0.5, 1, 1, 0.5])
ONE_SWEEP = (
    f"time={{dtau: {DTAU}, ltrot: {LTROT}}}",
    f"stabilization.interval={MEASURED_AT[1]}",
    "measure.time_displaced=true",
    "measure.wrap_open=true",  # test_open_edges.py goes from there to the default
    "measure.symmetrize=false",
    "run={walkers: 1, warmup: 2, sweeps: 1}",
)


class FixedField:
    """Values are complex; the program keeps the real part of each times the phase."""

    def __init__(self, file, crystal, model):
        self.crystal, self.n = crystal, crystal.sites
        self.signs = file["lattice/sublattice"][()]
        self.u, self.energy = np.full(self.n, model["U"], float), np.zeros(self.n)
        if "custom" in file["config"].asstr()[()]:
            self.u[::2], self.energy[::2] = -2, 0.3
        self.bonds = [
            (i - 1, j - 1, t)
            for (i, j), t in zip(file["lattice/l_bonds"], file["lattice/hopping"], strict=True)
        ]
        stored = np.zeros((self.n, self.n), complex)
        for i, j, t in self.bonds:
            stored[i, j] += t
        np.testing.assert_allclose(stored + stored.conj().T, crystal.hopping_matrix(), 0, 1e-14)

        ends = np.cumsum([0, *file["lattice/lfam"]])
        families = [self.bonds[a:b] for a, b in zip(ends, ends[1:], strict=False)]
        c = mb.annihilators(self.n)
        half = mb.half_step(c, [self.bonds] if model["kinetic"] == "exact" else families, DTAU)
        occupied = np.array([(x.T @ x).diagonal() for x in c])
        fields = np.arccosh(np.exp(DTAU * abs(self.u) / 2)) * file["state/field"][0]
        spins = []
        for side in (1, np.where(self.u > 0, -1, 1)):
            factors = np.exp((side * fields + DTAU * (model["mu"] - self.energy)) @ occupied)
            spins.append(mb.Flavour(c, [half.conj().T @ (d[:, None] * half) for d in factors]))
        self.fock = mb.FockSpace(spins)
        self.phase = np.exp(1j * np.angle(spins[0].partition * spins[1].partition))

    def reweighted(self, value):
        return np.asarray(value) * self.phase / self.phase.real

    def mean(self, operator):
        values = [self.fock.mean(operator, time=t, start=t) for t in MEASURED_AT]
        return self.reweighted(np.mean(values)).real

    def pairs(self, operators):
        """<O+_i O_j> at equal times, and in tau."""
        adjoints = [mb.adjoint(operator) for operator in operators]

        def at(time, start):
            return [[self.fock.mean(a, b, time, start) for b in operators] for a in adjoints]

        equal = np.mean([at(t, t) for t in MEASURED_AT], 0)
        return self.reweighted(equal), self.reweighted([at(t, 0) for t in range(LTROT + 1)])

    def by_displacement(self, matrices, twisted=False):
        crystal = self.crystal
        kinds = matrices.shape[-1] // len(crystal.cells)
        blocks = matrices.reshape(*matrices.shape[:-2], -1, kinds, len(crystal.cells), kinds)
        result = np.zeros((*matrices.shape[:-2], kinds, kinds, *crystal.size), complex)
        for r in crystal.cells:
            for k, cell in enumerate(crystal.cells):
                there = np.add(cell, r)
                phase = np.exp(1j * (there // crystal.size) @ crystal.twists()) if twisted else 1
                row = np.ravel_multi_index(there, crystal.size, mode="wrap")
                result[(..., *r)] += phase * blocks[..., row, :, k, :] / len(crystal.cells)
        return result

    def transformed(self, in_r, twisted=False):
        crystal = self.crystal
        angles = np.array(crystal.cells) @ (crystal.twists() / crystal.size) * twisted
        axes = range(-len(crystal.size), 0)
        return np.fft.fftn(in_r * np.exp(-1j * angles).reshape(crystal.size), axes=axes)


def assert_measured(measured, expected):
    """Real parts, and imaginary ones where the run has them."""
    for name, values in expected.items():
        shaped = np.reshape(values, measured[name].shape)
        np.testing.assert_allclose(measured[name], shaped.real, 0, 1e-10, err_msg=name)
        if f"{name}_imag" in measured:
            np.testing.assert_allclose(
                measured[f"{name}_imag"], shaped.imag, 0, 1e-10, err_msg=name
            )
