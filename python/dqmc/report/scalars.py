"""Tables of scalars, and what must be read before them. Notebooks show these too."""

import math
from collections.abc import Sequence

from ..point import Point, text_of
from .markup import MINUS, Html, code, folded, join, number, table, tag, text

# These describe the sampling, and not the model.
STATISTICS = (
    "bridge_weight",
    "constraint_rate",
    "cr_iterations",
    "effective_walkers",
    "hmc_exp_minus_dh",
    "hmc_imbalance",
    "population_variance",
    "population_weight",
    "round_trips",
)
USUAL = (
    "energy",
    "energy_released",
    "density",
    "mu",
    "double_occupancy",
    "spin_af",
    "ratio_spin_af",
    "density_af",
    "pair_s",
    "superfluid_stiffness",
    "phonon_x2",
    "flux_cos",
    "entropy",
    "specific_heat",
    "sign",
)
STAND_INS = {
    "energy": "internal_energy",
    "energy_released": "internal_energy_released",
    "spin_af": "spin_zz_af",
}
ROUNDING = 1e-11
MOST_COLUMNS = 5
# A notebook has no style sheet of ours, and may be dark.
BOX = "border-left: 5px solid {0}; background: {0}22; padding: .5em 1em; margin: .8em 0"
NOTEBOOK_STYLE = (
    ".dqmc td, .dqmc th {text-align: left !important; white-space: nowrap} "
    ".dqmc .warnings ul {max-height: 16em; overflow-y: auto}"
)


def is_statistic(name: str) -> bool:
    return name in STATISTICS or name.endswith("_acceptance")


def with_error(mean: float, error: float) -> str:
    """To two digits of the error."""
    if not math.isfinite(mean):
        return "undefined"
    if not math.isfinite(error):
        return f"{number(mean)} ± unknown"
    if error < ROUNDING * max(1, abs(mean)):
        return number(round(mean, 10))
    places = max(0, 1 - math.floor(math.log10(error)))
    return f"{round(mean, places) + 0:.{places}f} ± {error:.{places}f}".replace("-", MINUS)


def value_of(point: Point, name: str) -> str:
    return with_error(*map(float, point.estimate(name))) if point.has(name) else ""


def names_of(points: Sequence[Point]) -> list[str]:
    return list(dict.fromkeys(name for point in points for name in point.measured_scalars()))


def leading(points: Sequence[Point]) -> list[str]:
    """Those with a target, those of the user's own operators, and the usual ones, if not exact."""
    names, config = names_of(points), points[0].files[0].config
    measure = config["measure"]
    own = [f"{name}_mean" for key in ("operators", "means") for name in measure.get(key, [])]
    own += [f"ratio_{name}" for name in measure.get("ratios", [])]
    own += [f"{name}_binder" for name in measure.get("totals", [])]
    own += [f"renyi_{name}" for name in measure.get("regions", [])]
    usual = [name if name in names else STAND_INS.get(name, name) for name in USUAL]
    wanted = dict.fromkeys([*config["run"].get("target_error", {}), *usual[:2], *own, *usual])

    def varies(name: str) -> bool:
        shown = {value_of(point, name) for point in points if point.has(name)}
        return len(shown) > 1 or "±" in shown.pop()

    present = [name for name in wanted if name in names]
    return list(filter(varies, present)) or present


def of_point(point: Point, names: Sequence[str]) -> Html:
    rows = [
        (code(name), value_of(point, name), tag("small", point.entry(name).definition))
        for name in names
    ]
    return table(["observable", "mean ± error", "definition"], rows, "scalars")


def keys_of(points: Sequence[Point]) -> list[str]:
    return list(dict.fromkeys(key for point in points for key in point.parameters))


def place_of(point: Point, keys: Sequence[str]) -> list[object]:
    values = (point.parameters.get(key, "") for key in keys)
    return [own if type(own) in (int, float) else text_of(own) for own in values]


def of_points(points: Sequence[Point], names: Sequence[str]) -> Html:
    keys = keys_of(points)
    rows = (
        [*place_of(point, keys), *(value_of(point, name) or "–" for name in names)]
        for point in points
    )
    return table([code(name) for name in (*keys, *names)], rows)


def results(points: Sequence[Point]) -> Html:
    names = names_of(points)
    if not names:
        return tag("p", "Nothing has been measured yet.")
    if keys_of(points):
        first = leading(points)
        first = list(dict.fromkeys(first[:MOST_COLUMNS] + ["sign"] * ("sign" in first)))
        return join([of_points(points, first), folded("All scalars", of_points(points, names))])
    shown = of_point(points[0], [name for name in names if not is_statistic(name)])
    statistics = of_point(points[0], list(filter(is_statistic, names)))
    return join([shown, folded("Statistics of the sampler", statistics)])


def cautions(points: Sequence[Point], warnings: Sequence[str]) -> Html:
    """The mark of a constrained run, and every warning."""
    boxes = []
    if count := sum(point.files[0].is_constrained for point in points):
        share = text(" at @ of the @ points", count, len(points)) if count < len(points) else ""
        words = (
            " They come from the constrained path, which is an approximation. Every mean has a "
            "bias that no error bar shows, and the energy is no upper bound."
        )
        mark = tag("strong", "These numbers are constrained", share, ".")
        boxes.append(tag("div", mark, words, class_="constrained", style=BOX.format("#c62828")))
    if items := [tag("li", own) for own in dict.fromkeys(warnings)]:
        title = tag("strong", len(items), " warning", "s" * (len(items) > 1))
        style = BOX.format("#e69500")
        boxes.append(tag("div", title, tag("ul", *items), class_="warnings", style=style))
    return join(boxes)


def summary(name: str, points: Sequence[Point], warnings: Sequence[str]) -> Html:
    style = tag("style", Html(NOTEBOOK_STYLE))
    title = tag("p", tag("strong", "dqmc.Run "), code(name))
    return tag("div", style, title, cautions(points, warnings), results(points), class_="dqmc")
