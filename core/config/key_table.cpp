#include <limits>

#include "core/config/key_formats.hpp"
#include "core/config/lattice_section.hpp"
#include "core/config/sections.hpp"

namespace dqmc {
namespace key_formats {
namespace {

using yaml_text::list;
using yaml_text::text;

KeyFormat energy(double ModelOptions::* member) {
  return with_formulas(number(at(&Config::couplings, member), -kLargestEnergy, kLargestEnergy));
}

KeyFormat count_of_sweeps(Index RunOptions::* count, bool RunOptions::* is_automatic) {
  return by_section(or_auto(range_of("integer", 0, kMostSweeps)), [=](const Config& config) {
    return config.run.*is_automatic ? "auto" : text(config.run.*count);
  });
}

std::string targets_text(const Config& config) {
  std::vector<std::string> targets;
  targets.reserve(config.run.target_error.size());
  for (const auto& [name, target] : config.run.target_error)
    targets.push_back(fmt::format("{}: {}{}", name, target.size, target.in_percent ? "%" : ""));
  return fmt::format("{{{}}}", fmt::join(targets, ", "));
}

std::string replica_text(const Config& config) {
  const auto& replica = config.run.replica;
  return replica ? list(std::array{replica->number, replica->count}) : "";
}

KeyFormat snapshots() {
  constexpr int kMostSnapshots = 64;
  return {typed("boolean integer"),
          [](const Value& value, Config& config) {
            config.measure.snapshots = value.is_numeric() ? value.integer(0, kMostSnapshots)
                                       : value.boolean()  ? 1
                                                          : 0;
          },
          [](const Config& config) { return text(config.measure.snapshots); }};
}

KeyFormat transport() {
  return {R"({"enum": [true, false, "charge"]})",
          [](const Value& value, Config& config) {
            config.measure.transport = value.is("charge") ? TotalCurrents::kCharge
                                       : value.boolean()  ? TotalCurrents::kChargeAndEnergy
                                                          : TotalCurrents::kNone;
          },
          [](const Config& config) {
            const TotalCurrents own = config.measure.transport;
            return own == TotalCurrents::kCharge ? "charge" : text(own != TotalCurrents::kNone);
          }};
}

bool is_set(const Key& key, const Config& config) {
  static const Config kUnset;
  return key.format.text(config) != key.format.text(kUnset);
}

// The names of saved fields and the seeds of scans follow from the stored physics, so this stays.
bool has_stored_flavors(const Key& /*key*/, const Config& config) {
  const ModelOptions& model = config.couplings;
  return model.flavors != 2 || model.type->flavors != 2 || !model.type->takes("model.U");
}

KeyFormat list_of_terms() { return by_section(typed("array object string null")); }

bool is_taken(const Key& key, const Config& config) {
  return config.model.sampler->takes(key.path);
}
bool has_pseudofermions(const Key& /*key*/, const Config& config) {
  return config.model.sampler->takes("sampler.hasenbusch_mass");
}

bool has_populations(const Key& /*key*/, const Config& config) {
  return config.sampler.has_populations();
}

std::string count_text(std::optional<int> count) { return count ? std::to_string(*count) : "auto"; }

KeyFormat walkers_format() {
  KeyFormat format = integer(at(&Config::run, &RunOptions::walkers), 1, kMostWalkers);
  format.text = [](const Config& config) {
    const std::optional<int> chains = config.run.walkers;
    if (!config.sampler.has_populations()) return count_text(chains);
    const std::optional<int> members = config.sampler.population;
    return count_text(chains && members ? std::optional(*chains * *members) : std::nullopt);
  };
  return format;
}

std::vector<Key> all_keys() {
  using enum Change;
  return {
      {"parameters", kPhysics, by_section(typed("object null")), "",
       "names for numbers, which formulas in `lattice`, `bosons`, `operators`, `model` and `time` "
       "can use"},

      {"lattice.type", kPhysics,
       by_section(one_of({"chain", "square", "bilayer", "cubic", "triangular", "honeycomb",
                          "kagome", "lieb", "custom"})),
       "", "a built-in lattice, or `custom` for a unit cell of your own"},
      {"lattice.size", kPhysics, by_section(typed("integer string array")), "",
       "the cells along all directions, or along each"},
      {"lattice.boundary", kPhysics, by_section(typed("number string array")), "`periodic`",
       "or `antiperiodic`, `open` or a twist in radians, for all directions or for each"},
      {"lattice.vectors", kPhysics, by_section(typed("array")), "",
       "`custom`: one to three lattice vectors"},
      {"lattice.orbitals", kCoupling, by_section(typed("array")), "",
       "`custom`: the sites of a cell, each with a `name` and a `position`"},
      {"lattice.hoppings", kPhysics, by_section(typed("array object")), "",
       "`custom`: a list of hoppings, or `{file: NAME}` for Wannier90's"},
      {"lattice.alternating", kCoupling, by_section(typed("boolean array")), "false",
       "whether the sublattices swap from one cell to the next"},
      {"lattice.fitted", kPhysics, by_section(typed("boolean")), "true for a Wannier90 file",
       "whether the hoppings are those of a fitted band"},
      {"lattice.ndim", kPhysics, by_section(or_formula(typed("integer"))), "",
       "a bond table: its sites"},
      {"lattice.nfam", kPhysics, by_section(or_formula(typed("integer"))), "",
       "a bond table: its families of bonds that share no site"},
      {"lattice.lfam", kPhysics, by_section(typed("integer string array")), "",
       "a bond table: the bonds in all families, or in each"},
      {"lattice.l_bonds", kPhysics, by_section(typed("array object")), "",
       "a bond table: pairs of sites from 1, family after family"},
      {"lattice.amplitudes", kCoupling, by_section(typed("array object")), "1",
       "a bond table: the hopping of each bond, in units of `model.t`"},
      {"lattice.plaquettes", kPhysics, by_section(typed("array object")), "",
       "a bond table: the loops of sites that have a magnetic energy"},

      {"bosons", kCoupling, by_section(typed("object null")), "",
       "[Ising spins and scalars](bosons.md) by name, each as `{type: ising, field}` or `{type: "
       "scalar, mass}`"},

      {"operators", kPhysics, by_section(typed("object null")), "",
       "[operators](operators.md) by name, as formulas or lists of terms, for the model and the "
       "measurements"},

      {"model.type", kPhysics, by_section("{}"), "",
       "`hubbard`, `t_v`, `holstein`, `ssh` or `u1_gauge`"},
      {"model.t", kCoupling, energy(&ModelOptions::t), "1", "the hopping"},
      {"model.t2", kCoupling, energy(&ModelOptions::t2), "0", "hopping between second neighbours"},
      {"model.t_perp", kCoupling, energy(&ModelOptions::t_perp), "`t`",
       "hopping between the layers of `bilayer`",
       [](const Key&, const Config& config) { return config.given.type == "bilayer"; }},
      {"model.flavors", kCoupling,
       with_formulas(integer(at(&Config::couplings, &ModelOptions::flavors), 1, 1000)),
       "2, and 1 for `t_v`", "up to 1,000; even for `u1_gauge`", has_stored_flavors},
      {"model.U", kCoupling, energy(&ModelOptions::u), "",
       "on every orbital that has none of its own; 0 if any other interaction is given"},
      {"model.mu", kCoupling, energy(&ModelOptions::mu), "0", "the chemical potential",
       [](const Key&, const Config& config) {
         return !config.couplings.density && !config.couplings.ground_state &&
                config.couplings.canonical.empty();
       }},
      {"model.density", kCoupling,
       by_section(or_formula(typed("number")),
                  [](const Config& config) { return text(config.couplings.density.value_or(0)); }),
       "",
       "in place of `mu`, between 0 and the number of flavours. The results are [those at this "
       "density](steering.md#a-target-density), and `mu` is among them.",
       is_set},
      {"model.kinetic", kCoupling,
       word(at(&Config::couplings, &ModelOptions::exact_kinetic), {"checkerboard", "exact"}),
       "`checkerboard`", "or `exact`, the dense exponential"},
      {"model.V", kCoupling, energy(&ModelOptions::v), "0",
       "the interaction between neighbours; [models.md](models.md#terms) defines it and the next "
       "five",
       is_set},
      {"model.h", kCoupling, energy(&ModelOptions::h), "0", "a Zeeman field along z", is_set},
      {"model.potential", kCoupling, by_section(typed("array object string number")), "",
       "an energy on each site: a list, a file, or a formula of `x`, `y` and `z`"},
      {"model.disorder", kCoupling, by_section(typed("object")), "",
       "`{W, t, U, seed}`: random energies between ±W/2, and the same widths for a factor of each "
       "hopping, round 1, and for U"},
      {"model.fields", kCoupling, list_of_terms(), "", "a list of `{operator, strength, cells}`"},
      {"model.interactions", kCoupling, list_of_terms(), "",
       "a list of `{square, strength, shift, cells}`"},
      {"model.phonons", kCoupling, list_of_terms(), "",
       "a list of `{operator, shift, omega, g}`; see [phonons.md](phonons.md)"},
      {"model.terms", kCoupling, list_of_terms(), "",
       "a list of formulas, or of `{term, cells}`, which are added to H"},
      {"model.long_range", kCoupling, by_section(typed("string number")), "",
       "[an interaction between all sites](bosons.md#long-range-interactions), as a formula of "
       "their distance `r`"},
      {"model.flux", kCoupling, by_section(typed("number string array")), "0",
       "the flux quanta of a uniform magnetic field, or a list for the flavours"},
      {"model.particles", kCoupling, by_section(typed("integer string array")), "half filling",
       "of a [ground state](ground_states.md), or beside β of [the canonical "
       "ensemble](bosons.md#the-canonical-ensemble), "
       "in place of `mu` and `density`: their total, or a list for the flavours"},
      {"model.trial", kCoupling, list_of_terms(), "`auto`",
       "the one-body operator whose lowest levels are [its trial "
       "state](ground_states.md#the-trial-state)"},
      {"model.omega", kCoupling, by_section(or_formula(typed("number"))), "",
       "the phonons' frequency, which must be positive"},
      {"model.g", kCoupling, by_section(or_formula(typed("number"))), "", "their coupling"},
      {"model.J", kCoupling, by_section(or_formula(typed("number"))), "",
       "the electric coupling, which must be positive"},
      {"model.K", kCoupling, by_section(or_formula(typed("number"))), "", "the magnetic coupling"},
      {"model.compact", kPhysics, by_section(typed("boolean")), "true",
       "whether the electric action is periodic in the angle"},

      {"time.temperature", kCoupling, by_section(or_formula(typed("number"))), "",
       "1/β, or 0 for the ground state. A `dtau` that does not divide β is shortened until it "
       "does."},
      {"time.beta", kCoupling, by_section(or_formula(typed("number"))), "",
       "in its place: the inverse temperature, a multiple of any `dtau`"},
      {"time.dtau", kCoupling, by_section(or_formula(typed("number"))), "`auto`",
       "the time step; `auto` gives [the limit dτ → 0](steering.md#the-limit-of-the-time-step)"},
      {"time.ltrot", kCoupling, by_section(or_formula(typed("integer"))), "",
       "the number of slices, in place of β or of `dtau`"},
      {"time.theta", kCoupling, by_section(or_formula(typed("number"))), "",
       "the length of the projection onto the ground state; with `temperature: 0` alone, [the run "
       "finds it](steering.md#the-length-of-the-projection)"},
      {"time.window", kCoupling, by_section(or_formula(typed("number"))), "1",
       "the length in which a ground state is measured"},

      {"sampler.type", kChain,
       by_section(or_auto(one_of({kLocal, kExactHmc, kHmc, kConstrainedPath})),
                  [](const Config& config) { return config.sampler.type; }),
       "`auto`",
       "`local`, `exact_hmc` or `hmc`; see [which is chosen](methods.md#choosing-a-sampler). "
       "[`constrained_path`](constrained_path.md) is an approximation, so `auto` never takes it."},
      {"sampler.populations", kAdvisedUp,
       by_section(or_auto(range_of("integer", 1, kMostWalkers)),
                  [](const Config& config) { return count_text(config.run.walkers); }),
       "`auto`",
       "`constrained_path`: the [independent "
       "populations](constrained_path.md#walkers-and-populations) that share `run.walkers`",
       has_populations},
      {"sampler.release", kChain, number(at(&Config::sampler, &SamplerOptions::release), 0, 100),
       "`auto`",
       "`constrained_path`: for how long in τ [the constraint is "
       "lifted](constrained_path.md#the-bias); `auto` is as long as the sign allows",
       has_populations},
      {"sampler.trial_axis", kChain, word(at(&Config::sampler, &SamplerOptions::trial_axis), {"z"}),
       "`auto`",
       "`constrained_path`: `z` keeps [the order of the trial "
       "state](constrained_path.md#the-direction-of-the-order) along z, which is faster and "
       "usually has a larger bias",
       is_set},
      {"sampler.global_moves", kAdvisedUp,
       integer(at(&Config::sampler, &SamplerOptions::global_moves), 0, 100000), "`auto`",
       "attempts for each sweep. For `local`, `auto` is 2 if any site's \\|U\\| reaches 1.5 min(4, "
       "w), where w is the sum of \\|t\\| at that site (so 6 on the square lattice), or [another "
       "interaction is as strong](methods.md#local-updates), with one more for every 8 bonds that "
       "have such a field, and otherwise 0. For a compact gauge field under `exact_hmc`, it is "
       "[tuned in warm-up](methods.md#exact-forces). Elsewhere it is 3 up to 64 sites and 1 "
       "beyond, and one more with phonons. [Some spins](bosons.md#how-they-are-sampled) have them "
       "in fewer sweeps. Under `hmc`, a compact gauge field at large J [needs "
       "more](methods.md#hybrid-monte-carlo).",
       is_taken},
      {"sampler.decouple_U", kChain,
       word(at(&Config::sampler, &SamplerOptions::decoupling, &DecouplingOptions::of_u),
            {"real", "spin", "density"}),
       "`auto`", "`local`: what the fields of U [couple to](models.md#the-decoupling)", is_set},
      {"sampler.decouple_V", kChain,
       word(at(&Config::sampler, &SamplerOptions::decoupling, &DecouplingOptions::of_v),
            {"sum", "difference", "bond"}),
       "`auto`", "`local`: the same for V", is_set},
      {"sampler.squares", kChain,
       word(at(&Config::sampler, &SamplerOptions::decoupling, &DecouplingOptions::rewriting,
               &Rewriting::of_all),
            {"given", "found"}),
       "`auto`",
       "`local`: whether `V` and `interactions` keep their squares, or are [written "
       "anew](models.md#the-decoupling) with the `terms`",
       is_set},
      {"sampler.decouple_exchange", kChain,
       word(at(&Config::sampler, &SamplerOptions::decoupling, &DecouplingOptions::rewriting,
               &Rewriting::of_exchange),
            {"singlet", "axial", "hoppings", "spins", "moments"}),
       "`auto`", "`local`: the squares for an exchange between two sites", is_set},
      {"sampler.decouple_products", kChain,
       word(at(&Config::sampler, &SamplerOptions::decoupling, &DecouplingOptions::rewriting,
               &Rewriting::of_products),
            {"real", "imaginary_density", "imaginary_spin"}),
       "`auto`", "`local`: the fields for products of densities, spins and hoppings", is_set},
      {"sampler.symmetry", kChain,
       flag(at(&Config::sampler, &SamplerOptions::decoupling, &DecouplingOptions::uses_symmetry)),
       "true", "`local`: false computes every flavour, also where a symmetry gives it", is_set},
      {"sampler.trajectory_length", kChain,
       with_auto(number(at(&Config::sampler, &SamplerOptions::trajectory_length), 1e-6, 1e3)),
       "π/2", "both kinds of HMC: in units where a free mode has the period 2π", is_taken},
      {"sampler.steps", kAdvisedUp,
       integer(at(&Config::sampler, &SamplerOptions::steps), 1, 100000), "`auto`",
       "both kinds of HMC: integrator steps of a trajectory; `auto` tunes the step in warm-up to "
       "an acceptance of 0.8, with at most 256 steps. It stops early where trajectories fail at "
       "zeros of det M, since shorter steps do not help there.",
       is_taken},
      {"sampler.hasenbusch_mass", kChain,
       number(at(&Config::sampler, &SamplerOptions::hasenbusch_mass), 0, 1e3), "`auto`",
       "`hmc`: the energy at which the determinant is split; 0 leaves it whole. With the largest "
       "w, `auto` is w/4 for `hubbard`, and w/8 for `u1_gauge` from ndim · ltrot = 16,384 on.",
       has_pseudofermions},
      {"sampler.move_weight", kChain,
       word(at(&Config::sampler, &SamplerOptions::move_weight), {"determinant", "pseudofermion"}),
       "`auto`",
       "`hmc`: global moves use the `determinant`, or the `pseudofermion` action; `auto` is the "
       "first up to 256 sites",
       has_pseudofermions},
      {"sampler.alpha", kChain, number(at(&Config::sampler, &SamplerOptions::alpha), 0.01, 0.99),
       "0.8",
       "under `hmc`, the share of U in the phase field, from 0.01 to 0.99. It affects the noise "
       "and the cost, not the results.",
       [](const Key& key, const Config& config) {
         return has_pseudofermions(key, config) && config.couplings.type->takes(key.path);
       }},

      {"solver.tolerance", kAdvisedUp,
       number(at(&Config::solver, &SolverOptions::tolerance), 1e-16, 1e-2), "1e-10",
       "true relative residual, for the acceptance test and `dqmc solve`"},
      {"solver.force_tolerance", kAdvisedUp,
       number(at(&Config::solver, &SolverOptions::force_tolerance), 1e-16, 1e-2),
       "1e-6, or `tolerance` if larger",
       "the same for HMC forces; it affects the acceptance, not the results"},
      {"solver.max_iterations", kFreeAndAdvisedUp,
       integer(at(&Config::solver, &SolverOptions::max_iterations), 1, 1000000000), "10000",
       "for each solve"},
      {"solver.preconditioner", kChain,
       word(at(&Config::solver, &SolverOptions::preconditioned), {"none", "auto"}), "`auto`",
       "or `none`"},
      {"solver.precision", kChain,
       word(at(&Config::solver, &SolverOptions::mixed), {"double", "mixed"}), "`auto`",
       "`double`, or `mixed`: single precision refined in double. `auto` is `mixed` for tolerances "
       "of 1e-7 and above."},

      {"stabilization.method", kChain,
       word(at(&Config::stabilization, &StabilizationOptions::method), {"jacobi_svd", "qr"}),
       "`auto`", "`qr`, `jacobi_svd`, or `auto`: QR wherever it holds the accuracy"},
      {"stabilization.interval", kAdvisedDown,
       integer(at(&Config::stabilization, &StabilizationOptions::interval), 1, kMostSlices),
       "`auto`",
       "slices between decompositions, and at a temperature between equal-time measurements"},
      {"stabilization.keep_every", kFree,
       integer(at(&Config::stabilization, &StabilizationOptions::keep_every), 1, kMostSlices),
       "`auto`",
       "keeps only every n-th partial product, and recomputes the others. It saves memory, costs "
       "time and changes no result. `auto` is the smallest n that fits.",
       is_set},

      {"measure.time_displaced", kChain,
       flag(at(&Config::measure, &MeasureOptions::time_displaced)), "true for `u1_gauge` alone",
       "also measure in τ"},
      {"measure.groups", kChain,
       by_section(typed("array string"),
                  [](const Config& config) { return list(config.measure.groups); }),
       "all that the model and lattice have",
       "any of `green`, `spin`, `density`, `pair`, `current`, `dimer`, `bond`, `flux`, `phonon`; "
       "see [observables.md](observables.md)"},
      {"measure.every", kChain, integer(at(&Config::measure, &MeasureOptions::every), 1, 1000000),
       "1", "sweeps between measurements"},
      {"measure.estimator", kChain,
       word(at(&Config::measure, &MeasureOptions::estimator), {"exact", "stochastic"}), "`auto`",
       "`exact`, or for a continuous field without local flips also `stochastic`. `auto` is "
       "`exact` up to 1,024 sites, if that fits in memory."},
      {"measure.noise_vectors", kChain,
       integer(at(&Config::measure, &MeasureOptions::noise_vectors), 4, 256), "8",
       "of a stochastic measurement, from 4 to 256"},
      {"measure.bridge",
       kChain,
       {or_auto(typed("boolean")),
        [](const Value& value, Config& config) {
          if (value.is("auto")) return;
          config.measure.reweights = value.boolean() && config.measure.reweights;
          config.measure.reweighting_is_named = true;
        },
        [](const Config& config) { return text(config.measure.reweights); }},
       "`auto`",
       "whether to sample [a weight without zeros](methods.md#the-bridge), so that variances are "
       "finite. `auto` is true wherever there is one: for every discrete field, and for the gauge "
       "model under `exact_hmc`. `hmc` has none, and neither have phonons alone.",
       [](const Key&, const Config& config) { return config.model.sampler->can_reweight(); }},
      {"measure.wrap_open",
       kChain,
       {typed("boolean"), flag(at(&Config::measure, &MeasureOptions::wrap_open)).read,
        [](const Config& config) { return text(config.measure.wrap_open.value_or(false)); }},
       "false",
       "true gives a correlator in r as the sum over all pairs, with r wrapped round [an open "
       "direction](observables.md#conventions) too, as files of formats 1 and 2 have it",
       [](const Key&, const Config& config) {
         return config.lattice.crystal && !config.lattice.crystal->periodic();
       }},
      {"measure.symmetrize",
       kChain,
       {typed("boolean"), flag(at(&Config::measure, &MeasureOptions::symmetrize)).read,
        [](const Config& config) { return text(config.measure.symmetrize.value_or(true)); }},
       "true",
       "whether values that [a symmetry](observables.md#symmetries) of the Hamiltonian relates are "
       "averaged. Files of formats 1 and 2 have false.",
       [](const Key&, const Config& config) {
         return static_cast<bool>(config.model.point_group);
       }},
      {"measure.operators", kChain, list_of_terms(), "",
       "[your own operators](operators.md#what-is-measured) that are measured"},
      {"measure.correlators", kChain, list_of_terms(), "",
       "pairs of them, whose correlators are wanted too"},
      {"measure.site_resolved", kChain, list_of_terms(), "",
       "operators whose correlators are kept [for each two "
       "sites](operators.md#without-translation-symmetry)"},
      {"measure.unwrapped", kChain, list_of_terms(), "",
       "operators whose correlators are kept for both signs of a displacement along an open "
       "direction"},
      {"measure.vertex", kChain, list_of_terms(), "",
       "pair operators whose [bubble and vertex "
       "part](operators.md#the-vertex-part-of-a-pair-correlator) are wanted"},
      {"measure.means", kChain, list_of_terms(), "",
       "operators whose [means alone](operators.md#what-is-measured) are wanted, which cost far "
       "less"},
      {"measure.ratios", kChain, by_section(typed("object null")), "",
       "operators, each with the wave vector of [its correlation "
       "ratio](operators.md#what-is-measured)"},
      {"measure.totals", kChain, by_section(typed("object null")), "",
       "named [sums of an operator over cells](counting.md#totals), whose moments and "
       "distributions "
       "are wanted"},
      {"measure.snapshots", kChain, snapshots(), "0",
       "how many [snapshots](counting.md#snapshots) each walker draws in a measurement, up to 64; "
       "`true` is 1",
       is_set},
      {"measure.transport", kChain, transport(), "false",
       "`true` for the correlators of [the charge and the energy current](transport.md), or "
       "`charge` "
       "for the first alone",
       is_set},
      {"measure.condensate", kChain, flag(at(&Config::measure, &MeasureOptions::condensate)),
       "false", "whether to find [the condensate fraction](counting.md#the-condensate-fraction)",
       is_set},
      {"measure.regions", kChain, by_section(typed("object null")), "",
       "named sets of sites, whose [Rényi entropies](entropies.md) are wanted"},
      {"measure.mutual_information", kChain, list_of_terms(), "", "pairs of those"},
      {"measure.thermodynamics", kChain,
       flag(at(&Config::measure, &MeasureOptions::thermodynamics)), "false",
       "whether to find [the free energy, the entropy and the specific "
       "heat](entropies.md#free-energy-entropy-and-specific-heat)",
       is_set},
      {"measure.couplings", kChain,
       integer(at(&Config::measure, &MeasureOptions::couplings), 4, kMostCouplings), "`auto`",
       "the nodes of the free energy's integral, from 4 to 128. `auto` doubles them while the "
       "integral's error exceeds the statistical one.",
       is_set},

      {"run.walkers", kAdvisedUp, walkers_format(), "`auto`",
       "independent Markov chains, over all ranks; `auto` is [at least "
       "16](steering.md#the-walkers), within the free memory. Under `constrained_path` it counts "
       "the determinants of all populations."},
      {"run.warmup", kAdvisedUp,
       count_of_sweeps(&RunOptions::warmup, &RunOptions::automatic_warmup), "`auto`",
       "sweeps of each walker before measuring; `auto` goes on [until they have "
       "settled](steering.md#the-warm-up). A sweep is the global moves and either one proposal for "
       "each field or one HMC trajectory."},
      {"run.sweeps", kFree, count_of_sweeps(&RunOptions::sweeps, &RunOptions::automatic_sweeps),
       "`auto`",
       "measured sweeps of each walker, and with a target the most; `auto` goes on [until the "
       "error bars can be trusted](steering.md#the-length) and meet any target"},
      {"run.target_error", kFree, by_section(typed("object null"), targets_text), "",
       "scalars and their errors, such as `{spin_af: 0.5%, energy: 0.001}`. The run ends once all "
       "are met by reliable errors."},
      {"run.seed", kChain,
       integer(at(&Config::run, &RunOptions::seed), 0, std::numeric_limits<std::int64_t>::max()),
       "1", "of the random numbers"},
      {"run.checkpoint_every", kFree, duration(at(&Config::run, &RunOptions::checkpoint_seconds)),
       "`auto`",
       "a duration: `0.5s`, `10m`, `2h`, `1d` or `[D-]HH:MM:SS`. `auto` is 10 minutes, or 100 "
       "times what a checkpoint takes if that is longer."},
      {"run.walltime", kFree, duration(at(&Config::run, &RunOptions::walltime_seconds)), "`auto`",
       "a duration, for each start of the program. In a Slurm job, the job's end limits it too."},
      {"run.start_from", kChain, file(at(&Config::run, &RunOptions::start_from)), "",
       "a results file whose fields the walkers start from, in turn. Its bridge passes on its "
       "tuned strength. Couplings, β and dτ may differ, but not the number of fields; each slice "
       "takes the field at the same fraction of β.",
       is_set},
      {"run.bins", kAdvisedUp, integer(at(&Config::run, &RunOptions::bins), 2, 100000), "`auto`",
       "from 2 to 100,000. A run with enough measurements keeps at least this many "
       "[bins](methods.md#error-bars), and fewer than about twice as many.",
       is_set},
      {"run.save_fields", kChain,
       integer(at(&Config::run, &RunOptions::save_fields), 0, kMostSweeps), "0",
       "keeps every n-th field after the warm-up, for [`dqmc "
       "measure`](operators.md#measuring-after-the-run)",
       is_set},
      {"run.fields_from", kChain, file(at(&Config::run, &RunOptions::fields_from)), "",
       "the run whose fields are measured in place of sampling; `dqmc measure` sets it", is_set},
      {"run.replica", kChain, by_section(typed("array"), replica_text), "",
       "a run's place among those that are tempered; `tempering` sets it", is_set},
      {"run.derived_bins", kFree, flag(at(&Config::run, &RunOptions::derived_bins)), "true",
       "false leaves out the bins of arrays that are derived from others, which are most of a "
       "large file. Means and errors are still stored, and every command gives the same results."},
      {"run.parity", kFree, flag(at(&Config::run, &RunOptions::parity)), "true",
       "whether each checkpoint writes the [parity](files.md#parity) that `dqmc repair` needs"},

      {"parallel.time_ranks", kFree,
       by_section(range_of("integer", 1, kMostSlices),
                  [](const Config& config) { return text(config.time_ranks); }),
       "1", "`hmc`: the MPI ranks that share each walker's slices; see [cluster.md](cluster.md)"},

      {"scan", kPhysics, by_section(typed("array object null")), "",
       "keys with lists of values; the run is repeated for each"},

      {"tempering", kPhysics, by_section(typed("object null")), "",
       "couplings with lists of values, whose runs swap their fields"},

      {"output", kFree, by_section(typed("string")), "the config's name with `.h5`",
       "the results file, or the folder of a scan"},
  };
}

}  // namespace
}  // namespace key_formats

const std::vector<Key>& config_keys() {
  static const std::vector<Key> kKeys = key_formats::all_keys();
  return kKeys;
}

}  // namespace dqmc
