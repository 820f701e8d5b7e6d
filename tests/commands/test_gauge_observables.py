"""Every observable of a one-sweep run, against a calculation from the field that it stored."""

import h5py
import many_body as mb
import numpy as np
import pytest
import scipy.special

T, DTAU, LTROT, MEASURED_AT, J, K = 0.9, 0.3, 4, (0, 3), 4, 0.2


class Expected:
    def __init__(self, file, size, periodic, flavors):
        self.size, self.periodic, self.flavors = size, periodic, flavors
        self.n = size[0] * size[1]
        self.bonds = [tuple(pair) for pair in file["lattice/l_bonds"][()] - 1]
        self.angles = file["state/field"][0]
        families = np.split(np.arange(len(self.bonds)), np.cumsum(file["lattice/lfam"][()])[:-1])
        c = mb.annihilators(self.n)
        halves = [
            mb.half_step(c, [[(*self.bonds[b], T * z[b]) for b in f] for f in families], DTAU)
            for z in np.exp(1j * self.angles)
        ]
        self.fock = mb.FockSpace([mb.Flavour(c, [h.conj().T @ h for h in halves])] * flavors)
        self.xy = [divmod(i, size[1]) for i in range(self.n)]
        self.sign = np.array([(-1) ** (x + y) for x, y in self.xy])
        self.values = {}

    def site(self, x, y):
        return x % self.size[0] * self.size[1] + y % self.size[1]

    def angle(self, x, y, axis):
        """From (x, y) in the + direction, on every slice; None at an open edge."""
        x, y = x % self.size[0], y % self.size[1]
        if not self.periodic and (x, y)[axis] + 1 == self.size[axis]:
            return None
        i, j = self.site(x, y), self.site(x + 1 - axis, y + axis)
        if (x + y) % 2 == 0:
            return self.angles[:, self.bonds.index((i, j))]
        last = len(self.bonds) - 1 - self.bonds[::-1].index((j, i))
        return -self.angles[:, last]

    def by_displacement(self, matrix):
        result = np.zeros(self.size)
        for i, (x, y) in enumerate(self.xy):
            for dx, dy in self.xy:
                result[dx, dy] += matrix[self.site(x + dx, y + dy), i].real / self.n
        return result

    def pairs(self, operator, time, start):
        later, earlier = ([operator(i, t % LTROT) for i in range(self.n)] for t in (time, start))
        return np.array([[self.fock.mean(a, b, time, start) for b in earlier] for a in later])

    def in_tau(self, operator, subtracted=0):
        matrices = [self.pairs(operator, t, 0) - subtracted for t in range(LTROT + 1)]
        return np.array([self.by_displacement(matrix) for matrix in matrices])

    def equal_time(self, operator):
        """<O_i O_j> and <O_i>."""
        singles = [
            [self.fock.mean(operator(i, t), time=t, start=t) for i in range(self.n)]
            for t in MEASURED_AT
        ]
        doubles = [self.pairs(operator, t, t) for t in MEASURED_AT]
        return np.mean(doubles, 0).real, np.mean(singles, 0).real

    def mean(self, operator):
        return np.mean([self.fock.mean(operator(t), time=t, start=t) for t in MEASURED_AT]).real

    def add_correlator(self, stem, in_r, suffix=""):
        self.values[f"{stem}_r{suffix}"] = in_r
        self.values[f"{stem}_q{suffix}"] = np.fft.fft2(in_r).real

    def add_ratio(self, name, stem, staggered_in_y):
        if self.size[0] % 2 == 0:
            x, y = self.size[0] // 2, self.size[1] // 2 if staggered_in_y else 0
            s = self.values[f"{stem}_q"]
            self.values[name] = 1 - s[x + 1, y] / s[x, y]

    def add_spin(self):
        spins, _ = self.equal_time(lambda i, _: mb.spin_z(i))
        in_tau = np.array([self.pairs(lambda i, _: mb.spin_z(i), t, 0) for t in range(LTROT + 1)])
        for name, signs in (("uniform", np.ones(self.n)), ("af", self.sign)):
            self.values[f"spin_{name}"] = signs @ spins @ signs / self.n
            self.values[f"chi_spin_{name}"] = integral((in_tau @ signs @ signs).real) / self.n
        self.values["spin_local_tau"] = np.einsum("lii->l", in_tau).real / self.n
        self.add_correlator("spin", self.by_displacement(spins))
        self.add_correlator("spin", np.array([self.by_displacement(m) for m in in_tau]), "_tau")
        self.add_ratio("ratio_spin_af", "spin", True)

    def add_charge(self):
        full, means = self.equal_time(lambda i, _: mb.number(self.flavors, i))
        connected = full - np.outer(means, means)
        self.values["density"] = means.mean()
        self.values["compressibility"] = DTAU * LTROT * connected.sum() / self.n
        self.add_correlator("density", self.by_displacement(connected))
        in_tau = self.in_tau(lambda i, _: mb.number(self.flavors, i), np.outer(means, means))
        self.add_correlator("density", in_tau, "_tau")

    def add_local(self):
        def in_tau(later, earlier):
            def on_site(i, t):
                operators = ([(1, tuple((a, i, d) for a, d in s))] for s in (later, earlier))
                return self.fock.mean(*operators, t).real

            return [np.mean([on_site(i, t) for i in range(self.n)]) for t in range(LTROT + 1)]

        def kinetic(t):
            phases = zip(self.bonds, np.exp(1j * self.angles[t - 1]), strict=True)
            return mb.total(mb.hopping(self.flavors, *bond, -T * z) for bond, z in phases)

        doubles = [
            mb.times(mb.bilinear(0, i, 0, i), mb.bilinear(1, i, 1, i)) for i in range(self.n)
        ]
        self.values["kinetic_energy"] = self.mean(kinetic) / self.n
        self.values["double_occupancy"] = self.mean(lambda _: mb.total(doubles)) / self.n
        self.values["pair_s"] = self.values["double_occupancy"]
        self.values["green_local_tau"] = in_tau([(0, False)], [(0, True)])
        pairs = in_tau([(1, True), (0, True)], [(0, False), (1, False)])
        self.values["chi_pair_s"] = integral(np.array(pairs))

    def add_on_x_bonds(self, stem):
        def operator(i, t):
            x, y = self.xy[i]
            angle, j = self.angle(x, y, 0), self.site(x + 1, y)
            if angle is None:
                return []
            if stem == "dimer":
                return mb.dimer(self.flavors, i, j)
            return mb.hopping(self.flavors, i, j, np.exp(1j * angle[t - 1]))

        full, means = self.equal_time(operator)
        self.values[f"{stem}_site"] = means.reshape(self.size)
        self.values[f"{stem}_full_r"] = self.by_displacement(full)
        if self.periodic:
            means = np.array([means[self.sign == sign].mean() for sign in self.sign])
        self.add_correlator(stem, self.by_displacement(full - np.outer(means, means)))
        self.add_ratio(f"ratio_{stem}", stem, False)
        in_tau = self.values[f"{stem}_full_r_tau"] = self.in_tau(operator)
        self.add_correlator(stem, in_tau - self.by_displacement(np.outer(means, means)), "_tau")

    def add_gauge(self):
        curls = {}
        for i, (x, y) in enumerate(self.xy):
            if self.angle(x, y, 0) is not None and self.angle(x, y, 1) is not None:
                curls[i] = self.angle(x, y, 0) + self.angle(x + 1, y, 1)
                curls[i] -= self.angle(x, y + 1, 0) + self.angle(x, y, 1)
        flux = np.sin([curls.get(i, np.zeros(LTROT)) for i in range(self.n)])
        in_tau = np.array([np.roll(flux, -t, 1) @ flux.T / LTROT for t in range(LTROT + 1)])
        self.values["link_cos"] = np.cos(np.roll(self.angles, 1, 0) - self.angles).mean()
        self.values["flux_cos"] = np.cos(list(curls.values())).mean()
        kappa = 4 / (J * self.flavors * DTAU)
        waves = []
        for x, y in (self.xy[i] for i in curls):
            sides = np.array([self.angle(*at) for at in ((x, y, 0), (x + 1, y, 1))])
            sides = np.vstack([sides, [-self.angle(*at) for at in ((x, y + 1, 0), (x, y, 1))]])
            waves.append(np.fft.fft(np.sin(np.roll(sides, -1, 1) - sides).sum(0))[1])
        self.values["flux_wave"] = kappa * np.mean(np.abs(waves) ** 2) / (4 * LTROT)
        # The slope in dtau of a step's weight, which is normalized over all its sizes.
        free = scipy.special.i1(kappa) / scipy.special.i0(kappa)
        electric = len(self.bonds) * kappa * (self.values["link_cos"] - free) / DTAU
        magnetic = len(curls) * K * self.flavors / 2 * self.values["flux_cos"]
        field_energy = (electric + magnetic) / self.n
        self.values["internal_energy"] = self.values["kinetic_energy"] + field_energy
        self.values["flux_local_tau"] = np.einsum("lii->l", in_tau) / len(curls)
        both_ways = [self.by_displacement((m + m.T) / 2) for m in in_tau]
        self.add_correlator("flux", np.array(both_ways), "_tau")


def integral(values):
    return DTAU * (values.sum() - (values[0] + values[-1]) / 2)


@pytest.mark.parametrize(
    ("size", "boundary", "flavors"), [((4, 2), "periodic", 2), ((3, 2), "open", 4)]
)
def test_against_many_body_traces(dqmc, size, boundary, flavors):
    dqmc.run(
        "out.h5",
        f"lattice={{type: square, size: {list(size)}, boundary: {boundary}}}",
        f"model={{type: u1_gauge, t: {T}, flavors: {flavors}, J: {J}, K: {K}}}",
        f"time={{dtau: {DTAU}, ltrot: {LTROT}}}",
        f"stabilization.interval={MEASURED_AT[1]}",
        "measure.wrap_open=true",
        "run={walkers: 1, warmup: 2, sweeps: 1}",
    )
    with h5py.File("out.h5") as file:
        expected = Expected(file, size, boundary == "periodic", flavors)
    expected.add_spin()
    expected.add_charge()
    expected.add_local()
    expected.add_on_x_bonds("dimer")
    expected.add_on_x_bonds("bond")
    expected.add_gauge()

    measured = dqmc.analyze("out.h5")["observables"]
    sampler = {"sign", "hmc_acceptance", "hmc_exp_minus_dh", "hmc_imbalance", "cr_iterations"}
    assert measured.keys() - sampler - {"bridge_weight"} == expected.values.keys()
    for name, values in expected.values.items():
        np.testing.assert_allclose(measured[name]["mean"], values, 0, 1e-10, err_msg=name)
