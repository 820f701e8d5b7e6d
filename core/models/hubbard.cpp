#include "core/models/hubbard.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/error.hpp"
#include "core/models/boson_system.hpp"
#include "core/models/constrained_path.hpp"
#include "core/models/decoupling.hpp"
#include "core/models/energy_operators.hpp"
#include "core/models/ground_state.hpp"
#include "core/models/rewriting_search.hpp"
#include "core/models/sign_obstacles.hpp"
#include "core/models/solved_bosons.hpp"
#include "core/models/solved_fields.hpp"
#include "core/models/term_texts.hpp"

namespace dqmc {
namespace {

// Whether the lattice alone shows that exchanging particles and holes leaves the model as it is.
bool is_particle_hole_symmetric(const Hamiltonian& hamiltonian, const ModelOptions& options) {
  const Lattice& lattice = hamiltonian.lattice;
  const double half = options.flavors / 2.0;
  // A type's own phonons keep the symmetry.
  if (!hamiltonian.fields.empty() || !options.phonons.empty() || hamiltonian.bosons ||
      hamiltonian.squares.size() > hamiltonian.oscillators.size() || !lattice.spin_hopping.empty())
    return false;
  const std::vector<int> signs = lattice.sublattice_signs();
  return options.density.value_or(half) == half && !signs.empty() &&
         std::ranges::all_of(lattice.l_bonds,
                             [&](Bond bond) { return signs[bond.i] != signs[bond.j]; }) &&
         std::ranges::all_of(lattice.energy, [&](double energy) {
           return energy == (options.density ? lattice.energy.front() : options.mu);
         });
}

// A ground state may be degenerate. The user's trial state then picks one, and so does the usual
// one of free fermions.
bool picks_its_state(const Hamiltonian& hamiltonian, const ModelOptions& options) {
  return options.ground_state &&
         (options.ground_state->has_trial() ||
          (hamiltonian.squares.empty() && hamiltonian.driven.empty() && hamiltonian.v == 0 &&
           std::ranges::count(hamiltonian.lattice.interaction, 0) == hamiltonian.lattice.ndim));
}

void set_up_local(const std::shared_ptr<const Hamiltonian>& shared, const ModelInput& input,
                  const std::shared_ptr<Fermions>& fermions, Model& model) {
  const Hamiltonian& hamiltonian = *shared;
  DecouplingOptions options = input.sampler.decoupling;
  const auto choose = [&](std::optional<double> density) {
    return choose_decoupling(hamiltonian, options, input.time, fermions->mu, density);
  };
  // Tuning would move μ off a symmetry that gives half filling by itself.
  if (!hamiltonian.is_plain() && model.tuned_density == hamiltonian.flavors / 2.0 &&
      choose({}).symmetry.is_half_filled)
    model.tuned_density.reset();
  Decoupling decoupling = choose(model.tuned_density);
  model.explanation = explain(decoupling, hamiltonian);
  if (decoupling.symmetry.protection == Protection::kNone)
    std::ranges::move(explain_sign_problem(hamiltonian, fermions->mu, input.options.density),
                      std::back_inserter(model.explanation));
  model.decouplings = [shared, time = input.time, mu = fermions->mu,
                       density = model.tuned_density](const DecouplingOptions& given) {
    return protected_decouplings(*shared, given, time, mu, density);
  };
  if (!hamiltonian.is_plain() && hamiltonian.flavors > 1) options.of_u = decoupling.channels.of_u;
  if (hamiltonian.v != 0) options.of_v = decoupling.channels.of_v;
  options.rewriting = hamiltonian.rewriting;

  const bool is_protected = decoupling.symmetry.protection != Protection::kNone;
  if (input.sampler.has_populations()) discretize_long_range(decoupling.slice, input.time.dtau);
  auto [field, continuous] = set_up_fermions(std::move(decoupling), *fermions);
  if (hamiltonian.is_plain()) fermions->layers.hoppings.clear();
  if (input.sampler.has_populations())
    return set_up_path(input, hamiltonian, fermions, std::move(field), options, is_protected,
                       model);
  field.name = hamiltonian.is_plain() ? "hirsch" : "vertices";
  if (!continuous.empty()) field.name = "vertices and " + continuous.front().quanta;
  if (std::ranges::any_of(continuous, &ContinuousField::has_trajectories)) {
    model.sampler_type = kExactHmc;
  } else if (input.sampler.has_exact_forces()) {
    throw Refusal(
        "sampler.type",
        "exact_hmc needs phonons, scalars, long_range or a gauge field; use the sampler local");
  }
  model.sampler = local_sampler(fermions, field, options, std::move(continuous));
}

}  // namespace

std::vector<int> stiff_sites(const Lattice& lattice) {
  const std::vector<double> hopping = lattice.hopping_sums();
  std::vector<int> sites;
  for (int i = 0; i < std::ssize(lattice.interaction); ++i) {
    if (is_stiff(std::abs(lattice.interaction[i]), hopping[i])) sites.push_back(i);
  }
  return sites;
}

Model make_hubbard(const ModelInput& input) {
  const auto shared = std::make_shared<const Hamiltonian>(best_written(input));
  const Hamiltonian& hamiltonian = *shared;
  ModelOptions options = input.options;
  options.added_u = hamiltonian.added_u;
  options.added_energy = hamiltonian.added_energy;
  const Lattice& lattice = hamiltonian.lattice;
  const auto fermions = std::make_shared<Fermions>(
      Fermions{lattice,
               input.time,
               {.on_bonds = false, .on_sites = true, .exact_hopping = options.exact_kinetic}});
  fermions->mu = options.density ? lattice.energy.front() : options.mu;
  fermions->further_couplings = hamiltonian.further_couplings();
  fermions->has_complex_terms = hamiltonian.has_complex_terms();
  fermions->has_spin_symmetry = hamiltonian.has_spin_symmetry();
  fermions->is_homogeneous = hamiltonian.is_homogeneous;
  fermions->is_polarized = hamiltonian.is_polarized();

  Model model{fermions};
  const bool is_symmetric = is_particle_hole_symmetric(hamiltonian, options);
  if (!is_symmetric) model.tuned_density = options.density;
  const SolvedFields solved(hamiltonian, input, is_symmetric);
  if (hamiltonian.bosons) {
    const bool may_solve = input.sampler.prefers_solves(lattice.ndim);
    if (!may_solve || !set_up_solved_bosons(hamiltonian, input, fermions, model))
      set_up_local(shared, input, fermions, model);
  } else if (input.sampler.type == kHmc ||
             (!hamiltonian.oscillators.empty() && input.sampler.prefers_solves(lattice.ndim) &&
              !solved.obstacle())) {
    solved.set_up(fermions, model);
  } else {
    set_up_local(shared, input, fermions, model);
  }
  // Memory is planned before μ is tuned, so a typical offset stands for it.
  if (model.tuned_density) fermions->growth += 0.5 * input.time.dtau * lattice.hopping_bound();
  const std::vector<std::string> of_terms = explain_terms(hamiltonian, options);
  model.explanation.insert(model.explanation.begin(), of_terms.begin(), of_terms.end());
  if (hamiltonian.u_of_moments > 0)
    model.remarks.push_back(remark_on_moments(hamiltonian, input.time));
  if (const auto& projected = hamiltonian.projected)
    model.explanation.push_back(explain(*projected));
  if (options.flavors == 1 && std::ranges::count(lattice.interaction, 0) < lattice.ndim)
    model.remarks.emplace_back("warning: U has no effect, because the model has one flavour");
  if (options.v != 0 && std::ranges::count(lattice.scale, HoppingScale::kT) == 0)
    model.remarks.emplace_back("warning: model.V has no effect, because no bond is scaled by t");
  model.declare_observables = [options, sampler = model.sampler,
                               further = hamiltonian.has_further_currents()](Catalogue& catalogue) {
    declare_hubbard_observables(catalogue, options, further);
    declare_boson_observables(catalogue, options, *sampler);
  };
  // A constraint has no more symmetry than its trial state.
  model.point_group = [shared, is_picked = picks_its_state(hamiltonian, options) ||
                                           model.sampler->is_constrained()] {
    return is_picked ? std::vector<PointOperation>() : shared->point_group();
  };
  model.separate = [fermions, options] { return separation_of(fermions, options); };
  return model;
}

ModelType hubbard_type() {
  return {.name = "hubbard",
          .keys = {"model.t",         "model.t2",           "model.U",
                   "model.mu",        "model.density",      "model.kinetic",
                   "model.t_perp",    "model.flavors",      "model.V",
                   "model.h",         "model.potential",    "model.disorder",
                   "model.fields",    "model.interactions", "model.phonons",
                   "model.terms",     "model.long_range",   "model.flux",
                   "model.particles", "model.trial",        "lattice.amplitudes",
                   "sampler.alpha"},
          .samplers = {kLocal, kExactHmc, kHmc, kConstrainedPath},
          .groups = {"green", "spin", "density", "pair", "current", "phonon"},
          .time_displaced = false,
          .make = make_hubbard};
}

ModelType holstein_type() {
  constexpr double kLargest = 1e6;
  ModelType type = hubbard_type();
  type.name = "holstein";
  type.couplings = {{"omega", std::nullopt, kSlowestPhonon, kLargest},
                    {"g", std::nullopt, -kLargest, kLargest}};
  type.phonons = OwnPhonons::kOnSites;
  return type;
}

ModelType ssh_type() {
  ModelType type = holstein_type();
  type.name = "ssh";
  type.phonons = OwnPhonons::kOnBonds;
  return type;
}

ModelType t_v_type() {
  ModelType type = hubbard_type();
  type.name = "t_v";
  type.flavors = 1;
  return type;
}

}  // namespace dqmc
