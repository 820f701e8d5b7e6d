"""The Hubbard model where the answer is known: U = 0, t = 0, sum rules and many digits."""

import json
import os

import h5py
import mpmath
import numpy as np
import pytest
from crystals import Crystal
from references import assert_agrees

ONE_SWEEP = "run={walkers: 1, warmup: 0, sweeps: 1}"
LATTICES = [
    ("chain", [7]),
    ("square", [4, 6]),
    ("honeycomb", [7, 5]),
    ("triangular", [5, 4]),
    ("kagome", [3, 4]),
    ("cubic", [3, 4, 3]),
    ("bilayer", [3, 4]),
]


@pytest.mark.parametrize(("kind", "size"), LATTICES, ids=str)
def test_free_fermions_at_the_stored_momenta(dqmc, kind, size):
    boundary, beta, mu = [0.9, "antiperiodic", "periodic"][: len(size)], 2, -0.4
    dqmc.hubbard(
        f"lattice={json.dumps({'type': kind, 'size': size, 'boundary': boundary})}",
        f"model={{type: hubbard, U: 0, mu: {mu}, t2: -0.3, kinetic: exact}}",
        "measure={time_displaced: true, groups: [green, density]}",
        ONE_SWEEP,
    )
    crystal, means = Crystal(kind, size, boundary, 1, -0.3), dqmc.means("out.h5")
    with h5py.File("out.h5") as file:
        momenta, tau = file["lattice/fermion_momenta"][()], file["axes/tau"][()]
    orbitals = crystal.orbitals
    bloch = np.zeros((len(crystal.cells), orbitals, orbitals), complex)
    for a, b, offset, t in crystal.cell_hoppings:
        bloch[:, a, b] -= t * np.exp(1j * momenta @ (offset @ crystal.vectors)).ravel()
    energies, states = np.linalg.eigh(bloch)
    filled = 1 / (1 + np.exp(beta * (energies - mu)))

    def check(name, diagonal):
        exact = np.einsum("kan,...kn,kbn->...abk", states, diagonal, states.conj())
        measured = means[name] + 1j * means.get(f"{name}_imag", 0)
        np.testing.assert_allclose(measured.reshape(exact.shape), exact, 0, 1e-12, err_msg=name)

    check("n_k", filled)
    check("green_k_tau", np.exp(-np.multiply.outer(tau, energies - mu)) * (1 - filled))
    assert means["density"] == pytest.approx(2 * filled.mean(), abs=1e-12)
    assert means["energy"] == pytest.approx(2 * (filled * energies).mean(), abs=1e-12)
    slope = 2 * beta * (filled * (1 - filled)).mean()
    assert means["compressibility"] == pytest.approx(slope, abs=1e-10)
    # The total charge is conserved, so its correlator is the same at every tau.
    uniform = means["density_q_tau"].reshape(len(tau), orbitals**2, -1)[..., 0].sum(1) / orbitals
    np.testing.assert_allclose(uniform, slope / beta, 0, 1e-10)
    np.testing.assert_allclose(means["density_r_tau"][0], means["density_r"], 0, 1e-12)


@pytest.mark.parametrize(("kind", "size"), LATTICES, ids=str)
def test_the_atomic_limit_on_every_site(dqmc, kind, size):
    u, mu, beta = (3 if len(kind) % 2 else -3), 0.7, 1
    dqmc.hubbard(
        f"lattice={{type: {kind}, size: {[2, 2, 2][: len(size)]}}}",
        f"model={{type: hubbard, t: 0, U: {u}, mu: {mu}}}",
        f"time={{beta: {beta}, ltrot: 4}}",
        "run={walkers: 32, warmup: 20, sweeps: 450}",
    )
    empty, single, double = np.exp(-beta * np.array([u / 4, -u / 4 - mu, u / 4 - 2 * mu]))
    total = empty + 2 * single + double
    report = dqmc.analyze("out.h5")["observables"]
    for name, exact in (
        ("density_site", 2 * (single + double) / total),
        ("double_occupancy", double / total),
        ("spin_uniform", single / 2 / total),
        ("pair_s", double / total),
    ):
        assert_agrees(report[name], exact, 0.04, name)


@pytest.mark.parametrize("t2", [0, -0.3])
def test_the_sum_rule_holds_as_dtau_falls(dqmc, t2):
    """At U = 0 only the trapezoid rule errs, so the extrapolation in dtau^2 is sharp."""
    gaps = []
    for ltrot in (40, 80):
        dqmc.hubbard(
            "lattice={type: square, size: [6, 4], boundary: [0.5, periodic]}",
            f"model={{type: hubbard, U: 0, mu: -0.5, t2: {t2}, kinetic: exact}}",
            f"time={{beta: 1, ltrot: {ltrot}}}",
            "measure={time_displaced: true, groups: current}",
            ONE_SWEEP,
            output=f"{ltrot}.h5",
        )
        means = dqmc.means(f"{ltrot}.h5")
        gaps.append(means["chi_current_q"][1:, 0] / -means["kinetic_energy_x"] - 1)
    np.testing.assert_allclose((4 * gaps[1] - gaps[0]) / 3, 0, 0, 1e-6)


def test_the_sum_rule_holds_with_interactions(dqmc):
    dqmc.hubbard(
        "lattice={type: square, size: [4, 2]}",
        "model={type: hubbard, U: -4, mu: -0.5, kinetic: exact}",
        "time={beta: 1, dtau: 0.025}",
        "measure={time_displaced: true, groups: current}",
        "run={walkers: 32, warmup: 20, sweeps: 150}",
    )
    report = dqmc.analyze("out.h5")["observables"]
    kinetic, chi = report["kinetic_energy_x"], report["chi_current_q"]
    error = np.hypot(kinetic["error"], chi["error"][1][0])
    assert abs(chi["mean"][1][0] + kinetic["mean"]) < 4.5 * error < 0.04 * -kinetic["mean"]


def test_a_lattice_one_site_wide_is_a_chain(dqmc):
    settings = "model.t2=0", "model.kinetic=exact", "measure.time_displaced=true"
    dqmc.hubbard("lattice={type: square, size: [6, 1], boundary: [0.7, 0.3]}", *settings)
    dqmc.hubbard("lattice={type: chain, size: 6, boundary: 0.7}", *settings, output="chain.h5")
    wide = dqmc.means("out.h5")
    for name, values in dqmc.means("chain.h5").items():
        np.testing.assert_allclose(wide[name].ravel(), values.ravel(), 0, 1e-9, err_msg=name)


def test_a_table_with_amplitudes_is_the_generated_lattice(dqmc):
    dqmc.hubbard()
    with h5py.File("out.h5") as file:
        lattice = {key: file["lattice"][key][()].tolist() for key in ("ndim", "nfam", "lfam")}
        lattice |= {"l_bonds": file["lattice/l_bonds"][()].tolist()}
        np.savetxt("t.txt", file["lattice/hopping"][()].view(float).reshape(-1, 2) / 2)
    lattice["amplitudes"] = {"file": "t.txt"}
    for sweeps in (3, 7):
        settings = "model.t=2", "model.t2=0", f"run.sweeps={sweeps}"
        dqmc.hubbard(f"lattice={json.dumps(lattice)}", *settings, output="table.h5")
    generated, table = dqmc.means("out.h5"), dqmc.means("table.h5")
    assert {"energy", "spin_uniform", "compressibility", "pair_s"} < table.keys()
    for name, values in table.items():
        np.testing.assert_allclose(values, generated[name], 0, 1e-9, err_msg=name)


def test_neither_method_nor_interval_changes_the_chain(dqmc):
    """7 does not divide the 40 slices."""
    results = []
    for method, interval in (("qr", 5), ("qr", 7), ("jacobi_svd", 7)):
        stabilization = f"stabilization={{method: {method}, interval: {interval}}}"
        measure = "measure={time_displaced: true, bridge: false}"
        dqmc.hubbard(stabilization, "time={beta: 4, ltrot: 40}", measure)
        results.append(dqmc.means("out.h5")["green_k_tau"])
        os.remove("out.h5")
    for other in results[1:]:
        np.testing.assert_allclose(other, results[0], 0, 1e-7)


def many_digit_green(bonds, dtau, factors):
    """By whole numbers scaled by 2^BITS, which Python multiplies far faster than mpmath."""
    bits = 1100
    with mpmath.workprec(bits):
        c, s = (
            int(mpmath.ldexp(f(mpmath.mpf(dtau) / 2), bits)) for f in (mpmath.cosh, mpmath.sinh)
        )
        product = np.eye(factors.shape[1], dtype=int).astype(object) << bits
        for diagonal in factors:
            for stage in [*bonds, None, *bonds[::-1]]:
                if stage is None:
                    scaled = np.array([int(d * 2.0**80) for d in diagonal], object)
                    product = scaled[:, None] * product >> 80
                else:
                    first, second = product[stage[:, 0]], product[stage[:, 1]]
                    product[stage[:, 0]] = c * first + s * second >> bits
                    product[stage[:, 1]] = c * second + s * first >> bits
        matrix = mpmath.matrix(product.tolist()) / 2**bits + mpmath.eye(len(product))
        return np.array((matrix**-1).tolist(), float)


def test_green_at_u_8_and_beta_20_against_many_digits(dqmc):
    problem = [
        "lattice={type: square, size: 8}",
        "model={type: hubbard, U: 8}",
        "time={beta: 20, dtau: 0.1}",
    ]
    dqmc.hubbard(*problem, "run={walkers: 1, warmup: 15, sweeps: 5}")
    assert dqmc.analyze("out.h5")["largest_wrap_error"] < 1e-6
    with h5py.File("out.h5") as file, h5py.File("in.h5", "w") as field:
        field["zep"] = factors = np.exp(np.arccosh(np.exp(0.4)) * file["state/field"][0])
        bonds = file["lattice/l_bonds"][()].reshape(4, -1, 2) - 1
        tuned = file["diagnostics/stabilization_interval"][()]
    exact = many_digit_green(list(bonds), 0.1, factors)
    for method, interval in (("auto", "auto"), ("jacobi_svd", tuned), ("qr", tuned)):
        settings = *problem, f"stabilization={{method: {method}, interval: {interval}}}"
        dqmc("green", "hubbard.yaml", "--field", "in.h5", "-o", "green.h5", settings=settings)
        with h5py.File("green.h5") as file:
            error = abs(file["green"][()] - exact).max()
        print(f"{method}, interval {interval}: {error:.1e}")
        assert error < 1e-9


def test_solve_and_green_read_site_factors(dqmc):
    rng = np.random.default_rng(4)
    zep, b = np.exp(rng.normal(0, 0.3, (16, 12, 2)) @ [1, 1j]), np.zeros((12, 16, 12), complex)
    b[:, 0] = np.eye(12)
    with h5py.File("in.h5", "w") as file:
        file.update(zep=zep, b=b)
    dqmc.hubbard(ONE_SWEEP)
    for command in ("solve", "green"):
        dqmc(command, "hubbard.yaml", "--field", "in.h5", "-o", f"{command}.h5")
    with h5py.File("out.h5") as file:
        half, ends = np.eye(12, dtype=complex), file["lattice/l_bonds"][()] - 1
        for pair, t in zip(ends, file["lattice/hopping"], strict=True):
            c, s = np.cosh(abs(t) / 16), np.sinh(abs(t) / 16) * t / abs(t)
            half[pair] = np.array([[c, s], [s.conj(), c]]) @ half[pair]
    m = np.eye(16 * 12, dtype=complex).reshape(16, 12, 16, 12)
    for step, factors in enumerate(zep * np.exp(0.8 / 8)):
        m[(step + 1) % 16, :, step] = (1 if step == 15 else -1) * (half.conj().T * factors) @ half
    inverse = np.linalg.inv(m.reshape(16 * 12, -1))
    with h5py.File("green.h5") as green, h5py.File("solve.h5") as solve:
        np.testing.assert_allclose(green["green"], inverse[:12, :12], 0, 1e-11)
        x = solve["x"][()].reshape(12, -1).T
        np.testing.assert_allclose(x, inverse @ inverse[:12].conj().T, 0, 1e-6)
