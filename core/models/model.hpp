// A model is data, which one function makes from the keys of a config. Nothing that samples,
// measures or stores it asks which model it is.
#pragma once

#include <deque>

#include "core/lattice/point_group.hpp"
#include "core/measure/companion.hpp"
#include "core/models/boson.hpp"
#include "core/models/disorder.hpp"
#include "core/sampler/sampler.hpp"

namespace dqmc {

struct ModelType;

// strength · Σ_R O_R, or for an interaction strength · Σ_R (O_R − shift)², or for phonons
// Σ_R omega b†b + strength · (b + b†)(O_R − shift).
struct ModelTerm {
  OperatorDefinition op;
  double strength = 0;
  double shift = 0;
  std::optional<std::vector<int>> cells;  // empty for all
  double omega = 0;
};

constexpr double kSlowestPhonon = 1e-6;

// What a run's search put in place of the usual trial state: the lowest levels of this operator,
// which is written for every flavour.
struct ChosenTrial {
  std::vector<int> particles;  // of each flavour, or their total if a term turns spins
  OneBody op;
};

// What a projection leaves of excited states, where the system is so small that this is known.
struct ProjectionRemainder {
  double energy = 0;        // of one site
  double enough_theta = 0;  // infinite if the trial state does not overlap the ground state
};

// The keys of `model` that a ground state has.
struct GroundStateOptions {
  std::optional<int> total;    // of the particles; empty for half filling, or for a list
  std::vector<int> of_flavor;  // that list
  std::vector<ModelTerm> trial;
  bool trial_has_hoppings = false;    // K, besides those terms
  std::optional<ChosenTrial> chosen;  // no key: a results file holds it

  [[nodiscard]] bool has_trial() const { return trial_has_hoppings || !trial.empty(); }
};

// The keys of the section `model`.
struct ModelOptions {
  const ModelType* type = nullptr;
  double t = 1;
  double t2 = 0;
  double t_perp = 1;
  double u = 0;
  double mu = 0;
  std::optional<double> density;
  int flavors = 2;
  bool exact_kinetic = false;
  double v = 0;
  double h = 0;
  std::vector<double> potential;  // on each site; empty for none
  std::string potential_text;     // the same in YAML
  std::optional<Disorder> disorder;
  std::vector<ModelTerm> fields;
  std::vector<ModelTerm> interactions;
  std::vector<ModelTerm> phonons;
  // The products of model.terms without bosons, with the text of the whole, and those with bosons.
  std::vector<ModelTerm> terms;
  std::vector<ModelTerm> boson_terms;
  // No keys: what writing H as squares has added to each site's U and energy. Empty for nothing.
  std::vector<double> added_u;
  std::vector<double> added_energy;
  std::vector<Boson> bosons;  // the scalars first
  std::optional<LongRange> long_range;
  std::vector<double> flux;  // empty, or for all flavours, or for each
  // At a temperature: their total, or a number for each flavour. Empty for the grand ensemble.
  std::vector<int> canonical;
  std::optional<GroundStateOptions> ground_state;
  std::map<std::string, double> own;  // the type's couplings; a flag is 0 or 1

  [[nodiscard]] bool has_phonons() const;
  [[nodiscard]] double largest_frequency() const;  // 0 without them
  // Whether an interaction acts on each bond that t scales.
  [[nodiscard]] bool interacts_on_bonds() const;
  // Multiplies U, V, the squares and g².
  void scale_interactions(double factor);
};

struct ModelInput {
  const Lattice& lattice;  // with t, U and the orbitals' energies in it
  const ModelOptions& options;
  TimeGrid time;
  const SamplerOptions& sampler;
};

// H as a free part and an interaction. The operators' means over their anchors add up.
struct Separation {
  std::vector<Operator> whole;
  // λ dH/dλ, where λ scales U, V, the squares and g².
  std::vector<Operator> coupling;
  // −ln Tr e^{−β(H − μ Σ n)}/β at λ = 0.
  std::function<double(double mu)> free_energy;
};

struct DecouplingChoice {
  DecouplingOptions options;
  double cost;  // of a sweep, in any unit
};

struct Model {
  SharedFermions fermions;
  std::shared_ptr<Sampler> sampler;  // the field, and the updates of a sweep
  std::function<void(Catalogue&)> declare_observables;
  // The density that μ is tuned to; empty if μ is given, or if symmetry gives it.
  std::optional<double> tuned_density;
  // What the config does that its author may not expect.
  std::vector<std::string> remarks;
  // How it is decoupled, and what that means for the sign, in sentences.
  std::vector<std::string> explanation;
  std::string_view sampler_type = kLocal;  // the one asked for, or its own choice
  std::function<Separation()> separate;    // empty if it has no such parts
  // These two are empty if it has no Hamiltonian of fermions. The decouplings are all that keep the
  // sign and these options, the default first.
  std::function<std::vector<PointOperation>()> point_group;
  std::function<std::vector<DecouplingChoice>(const DecouplingOptions&)> decouplings;
  Companions companions;
  // Where the sampler estimates some observables in a way of its own; it follows the model's.
  std::function<void(Catalogue&, const SamplerOptions&)> amend_observables;
  int power_of_dtau = 2;  // its Trotter error is a series in this one
};

// A key of one type alone.
struct TypeKey {
  std::string_view key;
  std::optional<double> standard;  // empty if it must be given
  double lowest = 0;
  double highest = 1;
  bool is_flag = false;
};

// Where a type has phonons of its own, with the couplings omega and g.
enum class OwnPhonons : std::uint8_t { kNone, kOnSites, kOnBonds };

// What a config may say of one `model.type`, and the function that makes it. That throws Refusal.
struct ModelType {
  std::string_view name;
  // The keys that not every type has, as section.key. Those of `model` are stored in this order.
  std::vector<std::string_view> keys;
  // Shared keys of `model` that it takes with their default value alone.
  std::vector<std::string_view> fixed_keys;
  std::vector<TypeKey> couplings;
  std::vector<std::string_view> samplers;
  std::vector<std::string_view> groups;  // of observables
  bool time_displaced;                   // by default
  Model (*make)(const ModelInput&);
  int flavors = 2;  // by default
  OwnPhonons phonons = OwnPhonons::kNone;

  [[nodiscard]] bool takes(std::string_view key) const { return std::ranges::count(keys, key) > 0; }
};

// The table of all types. A program that links the library may add its own.
std::deque<ModelType>& model_types();

// Gives the model those that the options need. Throws Refusal.
void add_companions(Model& model, const ModelInput& input, const MeasureOptions& options);

// All that a run of the model reports. Throws Refusal.
Catalogue catalogue_of(const Model& model, const SamplerOptions& sampler,
                       const MeasureOptions& options, bool with_statistics);

}  // namespace dqmc
