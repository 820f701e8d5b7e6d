"""The correlators of a run's total currents of charge and heat, in one direction."""

from dataclasses import dataclass

import numpy as np

from .arrays import Array
from .errors import BadInput
from .point import Point
from .resampling import Pool, joint
from .series import Series, require_errors

DIRECTIONS = "x", "y", "z"
ADVICE = "run it with measure.time_displaced: true and measure.transport: true"


@dataclass(frozen=True)
class Currents:
    """All is for a unit volume. The correlators are connected, and symmetric about β/2."""

    tau: Array
    charge: list[Pool]  # ⟨J(τ) J⟩
    diamagnetic: list[Pool]
    cross: list[Pool] | None = None  # ⟨J(τ) Q⟩, with the heat current Q = E − μJ
    heat: list[Pool] | None = None  # ⟨Q(τ) Q⟩

    def series(self, label: str, pools: list[Pool]) -> Series:
        return Series(label, self.tau, float(self.tau[-1]), pools)

    def mixture(self, of_charge: float, of_heat: float) -> list[Pool]:
        """The correlator of a sum of both currents with itself."""
        assert self.cross and self.heat
        factors = np.array([of_charge**2, 2 * of_charge * of_heat, of_heat**2])
        return joint(lambda *own: factors @ np.array(own), self.charge, self.cross, self.heat)


def _beyond_group_current(point: Point) -> str | None:
    """Why `current_q_tau`, which is of the hoppings alone, does not do."""
    config, lattice = point.files[0].config, point.files[0].lattice
    if keys := point.files[0].keys_whose_terms("carry_current"):
        return f"{keys[0]} carries a current too"
    if config["model"]["type"] == "ssh" or config["lattice"].get("fitted"):
        return "the hoppings do not carry all of the current"
    if lattice["vectors"][0, 1:].any():
        return "its first lattice vector does not point along x"
    if np.abs(lattice["hopping"].imag).max() > 1e-12 or np.any(lattice.get("spin_hopping", 0)):
        return "hoppings with a phase or a spin may drive a persistent current"
    return None


def per_volume(point: Point, direction: str) -> float:
    """Sites in a unit of length, area or volume."""
    if point.files[0].config["model"]["type"] == "u1_gauge":
        raise BadInput(f"{point.name}: the gauge model measures no current")
    vectors = point.files[0].lattice.get("vectors")
    if vectors is None:
        raise BadInput(f"{point.name}: a bond table has no positions, so it has no conductivity")
    if direction not in (known := DIRECTIONS[: len(vectors)]):
        raise BadInput(f"{point.name}: direction: is {direction}, and not {' or '.join(known)}")
    return len(point.orbital_names()) / abs(float(np.linalg.det(vectors)))


def _mirrored(values: Array) -> Array:
    return (values + values[::-1]) / 2


def connected(point: Point, pools: dict[str, list[Pool]], later: str, earlier: str) -> list[Pool]:
    """The even part of two total currents' correlator, less their means, for a unit volume."""
    density, sites = per_volume(point, "x"), point.files[0].lattice["ndim"].item()
    return joint(
        lambda full, first, second: density * (_mirrored(full) - sites * first * second),
        *(pools[f"transport_{own}"] for own in (f"{later}_{earlier}_tau", later, earlier)),
    )


def _of_group_current(point: Point, direction: str, density: float) -> Currents:
    name = "current_q_tau"
    if direction != "x" or not point.has(name):
        raise BadInput(f"{point.name}: has no current along {direction}; {ADVICE}")
    if obstacle := _beyond_group_current(point):
        raise BadInput(f"{point.name}: {name} gives no conductivity, since {obstacle}; {ADVICE}")
    pools = point.pools(name, "kinetic_energy_x")
    require_errors(point, name, pools[name])
    return Currents(
        point.files[0].axes["tau"],
        joint(lambda own: density * _mirrored(own.reshape(len(own), -1)[:, 0]), pools[name]),
        joint(lambda own: -density * own, pools["kinetic_energy_x"]),
    )


def currents(point: Point, direction: str) -> Currents:
    density, j, e = per_volume(point, direction), f"j{direction}", f"e{direction}"
    if not point.has(f"transport_{j}_{j}_tau"):
        return _of_group_current(point, direction, density)
    pairs = [(j, j), (j, e), (e, e)] if point.has(f"transport_{e}_{e}_tau") else [(j, j)]
    names = [f"transport_{a}_{b}_tau" for a, b in pairs] + [f"diamagnetic_{2 * direction}"]
    means = [f"transport_{a}" for a, b in pairs if a == b] + ["mu"] * point.has("mu")
    pools, file = point.pools(*names, *means), point.files[0]
    require_errors(point, names[0], pools[names[0]])
    charge, *others = (connected(point, pools, a, b) for a, b in pairs)
    diamagnetic = joint(lambda own: density * own, pools[names[-1]])
    if not others or point.is_canonical:
        return Currents(file.axes["tau"], charge, diamagnetic)
    given = file.config["model"].get("mu", 0)
    mus = pools.get("mu") or joint(lambda _: np.array(given), diamagnetic)
    cross = joint(lambda jj, je, mu: je - mu * jj, charge, others[0], mus)
    heat = joint(lambda jj, je, ee, mu: ee - 2 * mu * je + mu**2 * jj, charge, *others, mus)
    return Currents(file.axes["tau"], charge, diamagnetic, cross, heat)
