"""What dqmc-plot draws, and what it refuses."""

import pathlib

import h5py
import numpy as np
import pytest

pytestmark = pytest.mark.cpu_only


@pytest.fixture
def plot(command):
    """Runs the tool in this process, and returns its figure or its message."""

    def run(*words, status=0):
        printed, axes = command(*words, status=status, script="plot")
        if status != 0:
            return printed.err
        assert pathlib.Path(printed.out.strip()).stat().st_size > 1000
        return axes

    return run


def test_the_zone_shows_each_value_at_its_momentum(dqmc, plot):
    dqmc.hubbard(
        "lattice={type: triangular, size: [4, 6], boundary: [0.7, periodic]}",
        "model={type: hubbard, U: 0, mu: 0.5, kinetic: exact}",
    )
    tiles = plot("out.h5", "n_k")[0].collections[0]
    k = np.pi * np.array([path.vertices[:-1].mean(0) for path in tiles.get_paths()])
    bonds = np.array([[1, 0], [0.5, 0.75**0.5], [-0.5, 0.75**0.5]])
    energies = -2 * np.cos(k @ bonds.T).sum(1) - 0.5
    np.testing.assert_allclose(tiles.get_array(), 1 / (1 + np.exp(2 * energies)), 0, 1e-9)


@pytest.mark.parametrize("lattice", ["chain, size: 4", "honeycomb, size: [3, 2]", "cubic, size: 2"])
def test_each_kind_of_observable(dqmc, plot, lattice):
    dqmc.hubbard(f"lattice={{type: {lattice}}}", "model.t2=0", "measure.time_displaced=true")
    means = dqmc.means("out.h5")
    for name in ("green_local_tau", "density_site"):
        np.testing.assert_allclose(plot("out.h5", name)[0].lines[0].get_ydata(), means[name])
    assert plot("out.h5", "energy")[0].lines[-1].get_ydata().mean() == pytest.approx(
        means["energy"]
    )
    first = means["spin_r"][0, 0] if "honeycomb" in lattice else means["spin_r"]
    np.testing.assert_allclose(plot("out.h5", "spin_r")[0].lines[1].get_ydata(), first.ravel())
    for name in ("spin_q", "green_k_tau"):
        assert plot("out.h5", name, "-o", "figure.svg")[0].has_data()


def test_a_scan_has_a_curve_for_each_value_of_the_other_keys(dqmc, plot):
    dqmc.run("$x^$", "scan={lattice.size: [[4, 2], [2, 2]], model.J: [3, 1, 2]}")
    (axes,) = plot("$x^$", "spin_af")
    assert [curve.get_label() for curve in axes.containers] == [
        "lattice.size = [2, 2]",
        "lattice.size = [4, 2]",
    ]
    points = dqmc.analyze("$x^$")["points"]
    expected = [[p["parameters"]["model.J"], p["observables"]["spin_af"]["mean"]] for p in points]
    drawn = np.concatenate([curve.lines[0].get_xydata() for curve in axes.containers])
    np.testing.assert_allclose(drawn, expected)
    assert len(plot("$x^$", "spin_af", "--against", "lattice.size")[0].containers) == 3
    assert "no scanned key 'time.beta'" in plot("$x^$", "spin_af", "--against", "T", status=2)
    assert "is an array" in plot("$x^$", "spin_q", "--against", "model.J", status=2)


def drawn_curves(axes):
    return [curve.lines[0].get_xydata().T.astype(float) for curve in axes.containers]


@pytest.mark.filterwarnings("ignore::dqmc.Doubt")
def test_arrays_and_the_equation_of_state_across_a_scan(dqmc, package, plot):
    dqmc.hubbard(
        "lattice={type: chain}",
        "model={type: hubbard, U: 0, kinetic: exact}",
        "measure.time_displaced=true",
        "scan=[{lattice.size: [4, 6], model.mu: [0.3, -0.4]}]",
    )
    for (k, n_k), (tau, green), (distance, _), size, mu in zip(
        drawn_curves(plot("out", "n_k")[0]),
        drawn_curves(plot("out", "green_k_tau", "--at", "X")[0]),
        drawn_curves(plot("out", "spin_r")[0]),
        (4, 6),
        (0.3, -0.4),
        strict=True,
    ):
        np.testing.assert_allclose(n_k, 1 / (1 + np.exp(2 * (-2 * np.cos(k) - mu))), 1e-8)
        np.testing.assert_allclose(green, np.exp(-tau * (2 - mu)) * (1 - n_k[-1]), 1e-8)
        assert len(distance) == size and distance[-1] == size // 2
    ((density, kinetic),) = drawn_curves(plot("out", "kinetic_energy", "--against", "density")[0])
    scan = package.open("out")
    np.testing.assert_allclose(density, scan.mean["density"][::-1])
    np.testing.assert_allclose(kinetic, scan.mean["kinetic_energy"][::-1])


def test_atoms_in_a_trap_lie_on_their_equation_of_state(dqmc, plot):
    dqmc.hubbard(
        "lattice={type: chain, size: 4}",
        "model={type: hubbard, U: 0, t: 0, mu: 1, potential: x^2/4}",
    )
    ((mu, density),) = drawn_curves(plot("out.h5", "density_site", "--against", "mu")[0])
    np.testing.assert_allclose(mu, 1 - np.arange(4) ** 2 / 4)
    np.testing.assert_allclose(density, 2 / (1 + np.exp(-2 * mu)))


@pytest.mark.filterwarnings("ignore::dqmc.Doubt")
def test_a_total_is_drawn_against_its_values_and_angles(dqmc, package, plot):
    """Each of four free atoms has S^z = ±1/2 with the chance 1/4 each."""
    dqmc.hubbard(
        "lattice={type: chain, size: 4}",
        "model={type: hubbard, U: 0, t: 0}",
        "measure.totals={neel: {operator: Sz, wave: [1/2], distribution: true, angles: [1, 2.5]}}",
    )
    ((values, chances),) = drawn_curves(plot("out.h5", "neel_distribution")[0])
    np.testing.assert_allclose(values, np.arange(-4, 5) / 2)
    np.testing.assert_allclose(chances * 256, [1, 8, 28, 56, 70, 56, 28, 8, 1])
    ((angles, phases),) = drawn_curves(plot("out.h5", "neel_phase")[0])
    np.testing.assert_allclose([angles, phases], [[1, 2.5], np.cos(angles / 4) ** 8])
    run = package.open("out.h5")
    distribution = run.mean["neel_distribution"]
    assert run.mean["neel_moments"].sel(moment=2) == pytest.approx(0.5)
    assert (distribution * distribution["value"] ** 2).sum() == pytest.approx(0.5)


def test_a_users_observables_in_cells_in_pairs_and_without_wrapping(dqmc, plot):
    dqmc.hubbard(
        "lattice.boundary=[open, periodic]",
        "operators={n: [{}]}",
        "measure={operators: n, site_resolved: [n, spin_zz], unwrapped: n, time_displaced: true}",
    )
    means = dqmc.means("out.h5")
    np.testing.assert_allclose(
        plot("out.h5", "n_cell")[0].collections[0].get_array(), means["n_cell"].ravel()
    )
    for name in ("n_ij", "chi_spin_zz_ij"):
        np.testing.assert_allclose(plot("out.h5", name)[0].images[0].get_array(), means[name])
    distances, values = plot("out.h5", "n_d")[0].lines[1].get_data()
    np.testing.assert_allclose(values, means["n_d"].ravel())
    np.testing.assert_allclose(distances[::2], [0, 1, 2, 2, 1])
    for name in ("n_r", "chi_n_q", "n_ij_tau", "n_mean"):
        assert plot("out.h5", name)[0].has_data()


def test_a_scan_of_a_parameter(dqmc, plot):
    formulas = "parameters={J: 1, n: 4}", "model.J=2*J", "time={dtau: 0.2, beta: n*J/5}"
    dqmc.run("scan", *formulas, "scan={parameters.J: [1, 2]}")
    assert list(plot("scan", "spin_af")[0].lines[0].get_xdata()) == [1, 2]
    dqmc.run("scan/other.h5", *formulas, "scan={parameters.J: [3]}", "parameters.n=2")
    next(pathlib.Path("scan/other").glob("*.h5")).rename("scan/3.h5")
    assert "different scans: parameters.n" in plot("scan", "spin_af", status=2)


@pytest.mark.parametrize(
    ("lattice", "corners", "steps"),
    [
        ("square, size: [4, 8]", "ΓXMΓ", [(0, 0), (1, 0), (2, 0), (2, 1), (2, 2), (2, 3), (2, 4)]),
        ("triangular, size: 6", "ΓKMΓ", [(0, 0), (2, 1), (4, 2), (3, 3), (2, 2), (1, 1), (0, 0)]),
    ],
)
def test_a_path_passes_the_momenta_that_lie_on_it(dqmc, plot, lattice, corners, steps):
    dqmc.hubbard(f"lattice={{type: {lattice}}}", "run={walkers: 1, warmup: 0, sweeps: 2}")
    (axes,) = plot("out.h5", "n_k", "--path")
    assert "".join(label.get_text() for label in axes.get_xticklabels()) == corners
    distances, values = axes.lines[0].get_data()
    np.testing.assert_allclose(values[:7], dqmc.means("out.h5")["n_k"][tuple(np.transpose(steps))])
    assert distances[2] == pytest.approx(np.pi if "square" in lattice else 4 * np.pi / 3)
    assert len(plot("out.h5", "spin_q", "--path", "G", "1/2,0")[0].lines[0].get_xdata()) > 2
    assert "no momentum of this lattice" in plot("out.h5", "n_k", "--path", "G", "R", status=2)
    assert "function of momentum" in plot("out.h5", "spin_r", "--path", status=2)


def test_values_on_sites_stand_at_their_positions(dqmc, plot):
    dqmc.hubbard("measure.site_resolved=[spin_zz]")
    means = dqmc.means("out.h5")
    with h5py.File("out.h5") as file:
        positions = file["lattice/positions"][()]
    for discs, expected in (
        (plot("out.h5", "density_site")[1].collections[0], means["density_site"]),
        (plot("out.h5", "spin_zz_ij", "--site", "3")[0].collections[0], means["spin_zz_ij"][:, 2]),
    ):
        np.testing.assert_allclose(discs.get_array(), expected)
        centres = [path.vertices[:-1].mean(0) for path in discs.get_paths()]
        np.testing.assert_allclose(centres, positions, atol=1e-9)
    assert "1 to 12" in plot("out.h5", "spin_zz_ij", "--site", "13", status=2)
    assert "site-resolved" in plot("out.h5", "spin_q", "--site", "1", status=2)


def test_a_figure_names_its_orbitals(dqmc, plot):
    dqmc.hubbard()
    assert plot("out.h5", "spin_r")[0].get_ylabel() == "spin_r, orbitals A and A"
    axes = plot("out.h5", "spin_r", "--orbitals", "B", "0")[0]
    assert axes.get_ylabel() == "spin_r, orbitals B and A"
    np.testing.assert_allclose(
        axes.lines[1].get_ydata(), dqmc.means("out.h5")["spin_r"][1, 0].ravel()
    )
    assert plot("out.h5", "n_k")[1].get_ylabel() == "n_k, orbitals A and A"


def test_only_the_warnings_that_bear_on_the_observable_are_repeated(dqmc, command):
    dqmc.hubbard(
        "lattice={type: square, size: 2}",
        "model={type: hubbard, U: 4}",
        "sampler.type=hmc",
        "measure.bridge=false",
        "run.target_error={energy: 1e-9, spin_af: 1e-9}",
    )
    assert "spin_af" in dqmc.heavy_tails("out.h5") and "sign" not in dqmc.heavy_tails("out.h5")
    about_spins, about_sign = (
        command("plot", "out.h5", name)[0].err for name in ("spin_af", "sign")
    )
    assert "heavy tails in spin_af: " in about_spins and "not met for spin_af: " in about_spins
    assert "heavy tails" not in about_sign and "not met" not in about_sign
    assert "too few for reliable error bars" in about_sign


def test_bad_input(dqmc, plot):
    dqmc.run("out.h5")
    assert "did you mean 'spin_q'" in plot("out.h5", "spinq", status=2)
    assert "small.yaml: is not a readable HDF5" in plot("small.yaml", "sign", status=2)
    assert "0 to 0" in plot("out.h5", "spin_r", "--orbitals", "0", "1", status=2)
    assert ".png" in plot("out.h5", "sign", "-o", "out.h5", status=2)


@pytest.mark.parametrize("dataset", ["energy/mean", "energy/bins", "sign/bins"])
def test_a_damaged_number_is_never_drawn(dqmc, plot, dataset):
    dqmc.hubbard()
    with h5py.File("out.h5") as file:
        offset = file["observables"][dataset].id.get_offset()
    content = bytearray(pathlib.Path("out.h5").read_bytes())
    content[offset + 6] ^= 1
    pathlib.Path("out.h5").write_bytes(content)
    assert "`dqmc repair out.h5`" in plot("out.h5", "energy", status=2)


def test_files_of_format_1_and_without_derived_bins(dqmc, plot, data):
    dqmc.hubbard("run.derived_bins=false")
    for path in ("out.h5", str(data / "formats/version1_hubbard.h5")):
        for name in ("spin_af", "spin_q"):
            assert plot(path, name)[0].has_data()
