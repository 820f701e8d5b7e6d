#include "core/models/constrained_path.hpp"

#include "core/models/operators.hpp"
#include "core/models/search/kept_spin.hpp"
#include "core/models/search/trial_search.hpp"
#include "core/path/mixed_estimates.hpp"
#include "core/path/path_sampler.hpp"

namespace dqmc {
namespace {

bool are_laid_out_alike(const Fermions& a, const Fermions& b) {
  return a.trial && b.trial && a.trial->particles == b.trial->particles && a.modes() == b.modes() &&
         a.mirror_signs == b.mirror_signs &&
         std::ranges::equal(a.sectors, b.sectors, {}, &Sector::mirror, &Sector::mirror);
}

// A trial state with order overlaps a tower of states just above the ground state, which a release
// would take very long to lose. The usual one does not.
std::optional<TrialState> symmetric_trial(const ModelInput& input, const Fermions& fermions) {
  ModelOptions options = input.options;
  GroundStateOptions& state = options.ground_state.value();  // NOLINT(*-unchecked-optional-access)
  state = {state.total, state.of_flavor};
  const SamplerOptions sampler{.decoupling = input.sampler.decoupling};
  const ModelInput usual{input.lattice, options, input.time, sampler};
  if (!usual_trial_is_safe(usual)) return std::nullopt;
  const SharedFermions others = options.type->make(usual).fermions;
  return are_laid_out_alike(fermions, *others) ? others->trial : std::nullopt;
}

// Empty unless only the trial state mixes the spins.
std::optional<int> kept_particles_down(const ModelInput& input, const Hamiltonian& hamiltonian) {
  const auto& state = input.options.ground_state;
  const auto& projected = hamiltonian.projected;
  if (!state || !projected || !projected->joins_spins) return std::nullopt;
  if (has_choice_of_spin(hamiltonian, projected->trial))
    return particles_down_in(AllTerms(hamiltonian), {projected->particles, projected->trial});
  if (!hamiltonian.has_fields_along_z()) return std::nullopt;
  // Each multiplet has a member with the least Sz, so the walkers may keep that.
  return state->of_flavor.size() == 2 ? state->of_flavor.back() : projected->particles.front() / 2;
}

}  // namespace

void set_up_path(const ModelInput& input, const Hamiltonian& hamiltonian,
                 const std::shared_ptr<Fermions>& fermions, DiscreteField field,
                 const DecouplingOptions& options, bool is_protected, Model& model) {
  // Walkers stay on their side of the nodes of an ordered trial state, even with no change of sign.
  const bool is_own = input.options.ground_state && input.options.ground_state->has_trial();
  PathRules rules{!is_protected || is_own};
  if (is_protected && is_own) rules.trial_of_release = symmetric_trial(input, *fermions);
  model.explanation.emplace_back(
      !rules.is_constrained ? "constrained path: the sign is protected, so no constraint is needed"
      : field.is_complex    ? "constrained path: the phaseless rule keeps the weights positive, at "
                              "the price of a bias"
                            : "constrained path: walkers keep a positive overlap with the trial "
                              "state, at the price of a bias");
  // The sign then carries the populations' weights.
  fermions->has_phase = fermions->projects_one_side = true;
  rules.particles_down = kept_particles_down(input, hamiltonian);
  fermions->sectors.front().keeps_spin = rules.particles_down.has_value();
  model.sampler_type = kConstrainedPath;
  model.sampler = path_sampler(fermions, std::move(field), options, std::move(rules));
  model.decouplings = nullptr;
  model.amend_observables = [](Catalogue& catalogue, const SamplerOptions& sampler) {
    if (const int sites = catalogue.lattice().ndim; catalogue.has_group("spin"))
      catalogue.add_each("spin_z_site", "<Sz> on each site", {{"site", sites}},
                         spin_z_operator(sites));
    use_mixed_energies(catalogue, sampler.release.value_or(0));
  };
}

}  // namespace dqmc
