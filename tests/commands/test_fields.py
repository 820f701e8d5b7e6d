"""`dqmc solve` and `dqmc green`, against dense matrices and many-digit products."""

import os
import pathlib

import h5py
import mpmath
import numpy as np
import pytest

LX, LY, DTAU = 4, 2, 0.2
NDIM = LX * LY
FAMILIES = [
    [
        (x * LY + y, (x + dx) % LX * LY + (y + dy) % LY)
        for x in range(LX)
        for y in range(LY)
        if (x + y) % 2 == 0
    ]
    for dx, dy in ((1, 0), (0, 1), (-1, 0), (0, -1))
]


def slice_matrix(zep):
    half = np.eye(NDIM)
    for family, phases in zip(FAMILIES, zep, strict=True):
        factor = np.cosh(DTAU / 2) * np.eye(NDIM, dtype=complex)
        for (i, j), z in zip(family, phases, strict=True):
            factor[i, j], factor[j, i] = np.sinh(DTAU / 2) * z, np.sinh(DTAU / 2) * z.conj()
        half = factor @ half
    return half.conj().T @ half


def random_phases(ltrot):
    steps = np.random.default_rng(1).normal(0, 0.3, (ltrot, 4, NDIM // 2))
    return np.exp(1j * np.cumsum(steps, 0))


def call(dqmc, command, *settings, status=0, **arrays):
    with h5py.File("in.h5", "w") as file:
        file.update(arrays)
    arguments = "small.yaml", "--field", "in.h5", "-o", "out.h5"
    result = dqmc(command, *arguments, settings=settings, status=status)
    if status != 0:
        return result.stderr
    with h5py.File("out.h5") as file:
        return {name: item[()] for name, item in file.items()}


def test_solve_several_right_sides_of_any_scale(dqmc):
    zep = random_phases(6)
    b = np.random.default_rng(2).normal(size=(4, 6, NDIM, 2)) @ [1, 1j]
    scales = np.array([1, 1e-200, 1e200, 0])[:, None, None]
    result = call(dqmc, "solve", zep=zep.reshape(6, -1), b=scales * b)
    m = np.eye(6 * NDIM, dtype=complex).reshape(6, NDIM, 6, NDIM)
    for step in range(6):
        m[(step + 1) % 6, :, step] = (1 if step == 5 else -1) * slice_matrix(zep[step])
    m = m.reshape(6 * NDIM, -1)
    for k in range(3):
        x = (result["x"][k] / scales[k]).ravel()
        residual = np.linalg.norm(m.conj().T @ m @ x - b[k].ravel()) / np.linalg.norm(b[k])
        assert residual <= 1e-10
        assert result["residual"][k] == pytest.approx(residual, abs=1e-14)
    assert not result["x"][3].any()
    assert result["iterations"].shape == (4,)


@pytest.mark.parametrize(("preconditioner", "iterations"), [("none", 3100), ("auto", 520)])
def test_solve_a_sampled_16x16x160_system(dqmc, data, preconditioner, iterations):
    config, system = data.parent / "configs/u1_16x16.yaml", data / "system_16x16x160.h5"
    settings = [f"solver.preconditioner={preconditioner}"]
    dqmc("solve", config, "--field", system, "-o", "out.h5", settings=settings)
    with h5py.File("out.h5") as file:
        assert file["x"].shape == (160, 256)
        assert file["residual"][()] <= 1e-10
        assert file["iterations"][()] <= iterations
        assert file["seconds"][()] > 0


def test_green_at_beta_40_against_many_digits(dqmc):
    zep = random_phases(200)
    result = call(dqmc, "green", "time.beta=40", zep=zep)
    with mpmath.workdps(120):
        product = mpmath.eye(NDIM)
        for phases in zep:
            product = mpmath.matrix(slice_matrix(phases).tolist()) * product
        matrix = mpmath.eye(NDIM) + product
        green, det = np.array((matrix**-1).tolist(), complex), mpmath.det(matrix)
        assert result["log_abs_det"] == pytest.approx(float(mpmath.log(abs(det))), abs=1e-10)
        assert result["det_phase"] == pytest.approx(complex(det / abs(det)), abs=1e-10)
    np.testing.assert_allclose(result["green"], green, 0, 1e-11)


GOOD = {"zep": random_phases(6), "b": np.ones((6, NDIM), complex)}


@pytest.mark.cpu_only
@pytest.mark.parametrize(
    ("changed", "cause"),
    [
        ({"zep": GOOD["zep"].T}, "/zep: has the shape [4, 4, 6]"),
        ({"zep": 2 * GOOD["zep"]}, "/zep: must hold unit phases"),
        ({"zep": np.nan * GOOD["zep"]}, "/zep: must hold unit phases"),
        ({"zep": np.angle(GOOD["zep"])}, "/zep: must be complex"),
        ({"b": GOOD["b"].T}, "/b: has the shape [8, 6]"),
        ({"b": np.nan * GOOD["b"]}, "/b: holds NaN"),
    ],
)
def test_bad_field(dqmc, changed, cause):
    assert f"in.h5: {cause}" in call(dqmc, "solve", status=2, **{**GOOD, **changed})
    assert not os.path.exists("out.h5")


def test_an_unconverged_solve_writes_nothing(dqmc):
    assert "did not converge" in call(dqmc, "solve", "solver.max_iterations=2", status=1, **GOOD)
    assert not os.path.exists("out.h5")


@pytest.mark.cpu_only
def test_only_the_same_command_on_the_same_input_replaces_an_output(dqmc):
    call(dqmc, "solve", **GOOD)
    call(dqmc, "solve", **GOOD)
    before = pathlib.Path("out.h5").read_bytes()
    assert "exists" in call(dqmc, "green", status=2, **GOOD)
    assert "exists" in call(dqmc, "solve", status=2, **{**GOOD, "b": 2 * GOOD["b"]})
    dqmc.run("out.h5", status=2)
    assert pathlib.Path("out.h5").read_bytes() == before


@pytest.mark.cpu_only
def test_the_16x16_table_is_the_generators(dqmc, data):
    bonds = data / "tables/square_16x16_bonds.txt"
    table = f"lattice={{ndim: 256, nfam: 4, lfam: 128, l_bonds: {{file: '{bonds}'}}}}"
    zep = np.exp(1j * np.random.default_rng(3).normal(size=(6, 4, 128)))
    generated = call(dqmc, "green", "lattice.size=16", zep=zep)
    os.remove("out.h5")
    np.testing.assert_array_equal(call(dqmc, "green", table, zep=zep)["green"], generated["green"])
