"""A paragraph of methods. Each sentence rests on what the file stores."""

import re
from collections.abc import Iterator, Sequence

from ..point import Point
from ..results_file import ResultsFile
from .markup import Html, code, join, listed, tag
from .scalars import value_of
from .statements import Kind, Statement, combined

ENOUGH_GROUPS = 16  # as in core/stats/jackknife.cpp
DECOUPLING = re.compile(r"decoupling of (.+?): (\d+|two) (.+)")
PROTECTED = "sign: it is 1, because "


def is_walk(file: ResultsFile) -> bool:
    """The sampler `constrained_path` needs no constraint where the sign is protected."""
    return bool(file.config["sampler"]["type"] == "constrained_path")


def _trial_state(grid: ResultsFile) -> str:
    if grid.config["model"].get("trial", "auto") not in ("auto", []):
        return "the ground state of a given one-body operator"
    if grid.has("state/chosen_trial"):
        return "a Slater determinant that the program's search chose"
    return (
        "the ground state of the one-body terms, which are changed by about 1% if it is degenerate"
    )


def _method(point: Point) -> Iterator[Statement]:
    grid = point.files[0].finest_grid
    time = grid.config["time"]
    if "beta" in time:
        yield "We used determinant quantum Monte Carlo at $β$ = @.", time["beta"]
        return
    if grid.is_constrained:
        is_phaseless = any("phaseless rule" in line for line in grid.explanation)
        yield (
            "We used constrained-path auxiliary-field quantum Monte Carlo, in which @ fixes the "
            "sign. This is an approximation, and its bias is not in the error bars.",
            "the phaseless rule" if is_phaseless else "a positive overlap with the trial state",
        )
    elif is_walk(grid):
        yield ("We found the ground state by a branching walk of Slater determinants.",)
    else:
        yield (
            "We used projector determinant quantum Monte Carlo, with a projection of $θ$ = @ on "
            "each side of a measuring window of length @.",
            time["theta"],
            time["window"],
        )
    yield "The trial state was @.", _trial_state(grid)
    if is_walk(grid):
        yield (
            "The total energies are mixed estimates, and other observables were back-propagated "
            "over $θ$ = @.",
            time["theta"],
        )
    if grid.is_constrained and (release := grid.config["sampler"].get("release")):
        yield "To gauge the bias, the constraint was released for $τ$ = @.", release
    if len({own.config["time"]["theta"] for own in point.files[0].grids}) > 1:
        yield ("A further run with half of that $θ$ served as a test of its length.",)


def _time_step(point: Point) -> Iterator[Statement]:
    file = point.files[0]
    is_exact = file.config["model"].get("kinetic") == "exact"
    hopping = "the exact exponential" if is_exact else "a checkerboard splitting"
    yield "The Trotter decomposition was symmetric, with @ of the hopping.", hopping
    power = "Δτ" if point.power_of_dtau == 1 else "Δτ^{2}"
    steps = sorted({grid.config["time"]["dtau"] for grid in file.grids}, reverse=True)
    if point.takes_limit:
        yield (
            f"Observables were extrapolated to $Δτ → 0$ by the polynomial in ${power}$ through "
            "the steps $Δτ$ = @.",
            listed(steps),
        )
    else:
        yield f"The step was $Δτ$ = @, and its error of order ${power}$ was not removed.", steps[0]


def _older_decoupling(grid: ResultsFile) -> Iterator[Statement]:
    """Of a file without an explanation."""
    sampler = grid.config["sampler"]
    keys = [f"{key}: {own}" for key, own in sampler.items() if key.startswith("decouple_")]
    has_u = "U" in grid.lattice and grid.lattice["U"].any()
    if has_u and sampler["type"] == "hmc":
        yield ("The decoupling of $U$ used two Gaussian fields on each site.",)
    elif keys:
        yield "The decoupling was that of the settings @.", listed(map(code, keys))
    elif has_u:
        yield (
            "The decoupling of $U$ used Hirsch's discrete field, on the spin where $U$ is positive "
            "and on the density where it is negative.",
        )


def _fields(point: Point) -> Iterator[Statement]:
    grid = point.files[0].finest_grid
    config, sampler = grid.config, grid.config["sampler"]
    if any(line.startswith("decoupling: nothing") for line in grid.explanation):
        yield ("Nothing interacts, so no auxiliary field was needed.",)
        return
    if not grid.explanation:
        yield from _older_decoupling(grid)
    for found in filter(None, map(DECOUPLING.fullmatch, grid.explanation)):
        subject = found[1] + "," * ("," in found[1])
        count = int(found[2]) if found[2].isdigit() else found[2]
        fields = found[3].replace("n_up - n_down", "n↑ − n↓")
        fields = re.sub("squares such as .*", "squares of one-body operators", fields)
        yield "The decoupling of @ used @ @.", Kind(subject), count, Kind(fields)
    if sampler.get("decouple_exchange") == "moments":
        yield (
            "The exchange with each local moment was written as the square of a hybridization, "
            "which is exact only where the moment holds one particle.",
        )
    if point.is_canonical:
        yield ("Each fixed number of particles was projected out by a sampled angle.",)
    is_gauge = config["model"]["type"] == "u1_gauge"
    moved = "The gauge field was" if is_gauge else "Continuous fields were"
    if sampler["type"] == "local":
        yield ("The fields were sampled by local updates, one value at a time.",)
    elif sampler["type"] == "hmc":
        yield "@ sampled by hybrid Monte Carlo with pseudofermions.", moved
    elif sampler["type"] == "exact_hmc":
        others = "" if is_gauge else ", and any discrete ones by local updates"
        yield "@ sampled by hybrid Monte Carlo with exact determinants@.", moved, others
    if any(own["proposed"] for own in point.analysis.get("moves", {}).values()):
        yield ("The sweeps also had global moves.",)
    if "replica" in config["run"]:
        yield ("Neighbouring points swapped their fields by parallel tempering.",)
    if "bridge_weight" in grid.catalogue:
        yield (
            "To keep variances finite, we sampled a weight without zeros, and reweighted each "
            "sample to the true one.",
        )


def _sign(point: Point) -> Iterator[Statement]:
    file = point.files[0]
    causes = [own.removeprefix(PROTECTED) for own in file.explanation if own.startswith(PROTECTED)]
    if file.is_constrained:
        return
    if causes:
        yield "There is no sign problem, because @.", causes[0]
    elif point.has("sign"):
        where = " at the finest step" * point.takes_limit
        # A scan gives the range of its signs.
        sign = float(f"{point.estimate('sign')[0]:.2g}") if point.parameters else None
        shown = value_of(point, "sign") if sign is None else sign
        yield "Samples were weighted by their sign, whose mean@ was @.", where, shown


def _measurements(point: Point) -> Iterator[Statement]:
    grid = point.files[0].finest_grid
    measure = grid.config["measure"]
    if measure.get("estimator") == "stochastic":
        yield "Green's functions were estimated from @ random vectors.", measure["noise_vectors"]
    if grid.number("state/density_tuner/spread"):
        yield ("We tuned $μ$ in the warm-up, and corrected each sample to the target density.",)
    elif "density" in grid.config["model"] and point.has("mu"):
        yield ("The results hold at the $μ$ that the warm-up tuned for the target density.",)
    if grid.number("state/steering/averages_spins"):
        yield ("The components of the spin correlators were averaged over rotations.",)


def _counted(count: int, noun: str) -> str:
    return f"@ {noun}{'s' * (count != 1)}"


def _length(point: Point) -> Iterator[Statement]:
    file = point.files[0]
    config = file.finest_grid.config
    run, each = config["run"], " at each step" * (len(file.grids) > 1)
    if run.get("fields_from"):
        yield "The measurements were made on the fields that @ had saved.", run["fields_from"]
        return
    walkers, warmup = run["walkers"], min(file.sweeps_done, run["warmup"])
    if is_walk(file):
        count = config["sampler"]["populations"]
        chains = _counted(count, "independent population")
        yield f"We ran {chains}{each}, with @ walkers in all.", count, walkers
    else:
        yield f"We ran {_counted(walkers, 'Markov chain')}{each}.", walkers
    later = file.sweeps_done - warmup
    yield f"Each made {_counted(warmup, 'sweep')} of warm-up, and @ after it.", warmup, later
    if is_walk(file):
        yield "A sweep advanced them by $τ$ = @.", config["time"]["window"]
    if (every := config["measure"].get("every", 1)) > 1:
        yield "One sweep in @ was measured.", every
    if run.get("start_from"):
        yield ("The walkers started from the fields of an earlier run.",)
    if file.sweeps_done < run["warmup"] + run["sweeps"]:
        yield ("The run is not finished.",)


def _errors(point: Point) -> Iterator[Statement]:
    if not point.samples:
        return
    groups = sum(len(set(file.read("bins/group")[0])) for file in point.files)
    chains = "populations" if is_walk(point.files[0]) else "walkers"
    front = "Error bars are one standard error, by a jackknife over"
    if groups >= ENOUGH_GROUPS:
        yield f"{front} @ independent blocks of whole {chains}.", groups
    else:
        yield (f"{front} stretches of the {chains}' histories.",)
    if point.takes_limit:
        yield (
            "They include, in quadrature, half of the change in the limit when the longest step is "
            "left out.",
        )
    if point.files[0].config["measure"].get("thermodynamics"):
        yield ("That of the free energy includes the error of its integral over the coupling.",)


def _origin(point: Point) -> Iterator[Statement]:
    attributes = point.files[0].attributes
    version, commit = attributes["program_version"], attributes["program_commit"]
    yield "The program was dqmc @ (commit @).", version, commit


def _of_run(point: Point) -> Iterator[Statement]:
    for part in (_method, _time_step, _fields, _measurements, _length):
        yield from part(point)


def _of_results(point: Point) -> Iterator[Statement]:
    if len(point.files) > 1:
        yield "We merged @ such runs, with different seeds.", len(point.files)
    yield from _sign(point)
    yield from _errors(point)


def paragraph(points: Sequence[Point]) -> Html:
    runs = [run for point in points for run in point.unmerged]
    parts = combined(runs, _of_run), combined(points, _of_results), combined(runs, _origin)
    return tag("p", join(filter(None, parts), " "), class_="methods")
