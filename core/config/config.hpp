// A validated config. An empty optional is `auto`.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/config/words.hpp"
#include "core/models/model.hpp"

namespace dqmc {

// The lattice as the config gave it, before the model's parameters multiply its hoppings.
struct GivenLattice {
  std::string type;  // empty for a bond table
  UnitCell cell;
  std::vector<Complex> amplitudes;  // of a table's bonds; empty for all 1
  std::vector<int> bond_order;      // each bond's place in a list that had no families
};

// A run's place in a tempered ladder.
struct Replica {
  int number;  // from 0
  int count;
};

constexpr int kMostReplicas = 128;
constexpr int kMostWalkers = 65535;

struct RunOptions {
  std::optional<int> walkers;
  // The run chooses each of these two that is automatic. It then has its present plan there.
  Index warmup = kUsualWarmup;
  bool automatic_warmup = false;
  Index sweeps = 1000;
  bool automatic_sweeps = false;
  std::int64_t seed = 1;
  std::optional<double> checkpoint_seconds;
  std::optional<double> walltime_seconds;      // empty for the end of the Slurm job, if any
  std::string start_from;                      // as typed
  std::map<std::string, Amount> target_error;  // a share is of the mean
  std::optional<int> bins;
  int save_fields = 0;      // keeps every n-th field after the warm-up; 0 for none
  std::string fields_from;  // a run whose saved fields are measured in place of sampling
  std::optional<Replica> replica;
  bool derived_bins = true;
  bool parity = true;

  [[nodiscard]] bool finds_its_length() const { return automatic_sweeps || !target_error.empty(); }
  void set_lengths(Index of_warmup, Index measured) {
    warmup = of_warmup;
    sweeps = measured;
    automatic_warmup = automatic_sweeps = false;
  }
};

// What the config's `time` leaves open. Its results are then the limit of runs on several grids.
struct Limits {
  static constexpr int kSteps = 3;  // of dτ, each half of the one before

  bool dtau = false;
  bool theta = false;

  [[nodiscard]] bool any() const { return dtau || theta; }
  // The steps that enter the results. One more, with half the θ, tests that.
  [[nodiscard]] int main_steps() const { return dtau ? kSteps : 1; }
};

constexpr int kMostSlices = 100000;
constexpr int kMostCouplings = 128;

struct Config {
  std::string source;            // the file, for messages
  std::filesystem::path folder;  // what its paths are relative to
  GivenLattice given;
  Lattice lattice;
  ModelOptions couplings;
  TimeGrid time;  // with limits, the coarsest grid
  Limits limits;
  SamplerOptions sampler;
  SolverOptions solver;
  StabilizationOptions stabilization;
  MeasureOptions measure;
  RunOptions run;
  int time_ranks = 1;
  std::filesystem::path output;
  std::string scan_point;  // the scanned keys and their values, in JSON; empty outside a scan
  // For each key that scanned parameters reach, and each other parameter that it uses, the formula
  // as typed, in JSON; empty if there are none.
  std::string scan_formulas;
  std::map<std::string, double> parameters;
  std::vector<std::string> unused_parameters;
  Model model;  // made of the lattice, the couplings, the time and the sampler's type

  [[nodiscard]] ModelInput model_input() const { return {lattice, couplings, time, sampler}; }
  // After a change to any of those. Throws Refusal.
  void make_model() {
    const ModelInput input = model_input();
    model = couplings.type->make(input);
    sampler.type = model.sampler_type;
    add_companions(model, input, measure);
  }
  void join_ladder(Replica replica);
  // The configs that are sampled: itself, or with limits one for each grid, with a seed of its own.
  [[nodiscard]] std::vector<Config> steps() const;
  // For a ground state; it makes the model anew. Throws Refusal.
  void choose_trial(std::optional<ChosenTrial> trial);
  // Null for the usual one, and at a temperature.
  [[nodiscard]] const ChosenTrial* chosen_trial() const {
    const auto& options = couplings.ground_state;
    return options && options->chosen ? &*options->chosen : nullptr;
  }
  // The model's, and then those of its companions; without values.
  [[nodiscard]] std::vector<StoredField> fields() const;
  // The most chains that a walker has in one batch.
  [[nodiscard]] int most_replicas() const {
    return std::ranges::max(fields(), {}, &StoredField::replicas).replicas;
  }
  [[nodiscard]] const Fermions& fermions() const { return *model.fermions; }
  [[nodiscard]] Algorithm algorithm() const {
    return {sampler,
            solver,
            stabilization,
            time_ranks,
            measure.estimator != Estimator::kStochastic,
            measure.reweights,
            measure.time_displaced};
  }
  [[nodiscard]] Catalogue catalogue() const {
    return catalogue_of(model, sampler, measure, run.fields_from.empty());
  }
  [[nodiscard]] bool tunes_density() const { return model.tuned_density.has_value(); }
};

// Whether their samplers are the same, or at least have the same kind of field.
inline bool have_like_fields(const Config& a, const Config& b) {
  return a.sampler.type == b.sampler.type ||
         a.model.sampler->field().name == b.model.sampler->field().name;
}

class Value;
Config read_config(const Value& root, const std::filesystem::path& file);
// `overrides` are section.key=VALUE. The config must have one grid in τ.
Config load_config(const std::filesystem::path& file,
                   const std::vector<std::string>& overrides = {});
Config parse_config(const std::string& text, const std::string& source,
                    const std::vector<std::string>& overrides = {});

// Every setting but `output`, as section.key and a value in YAML. Equal configs give equal lists.
using Settings = std::vector<std::pair<std::string, std::string>>;
Settings settings_of(const Config& config);
Settings lattice_settings(const Config& config);
// Those of the lattice, the model and the time alone.
Settings physics_of(const Config& config);
// Those that may change when a run is resumed.
std::set<std::string> resumable_keys();
// Text that parse_config() reads back, with any bond table inline.
std::string to_yaml(const Settings& settings);
// The same without a point in 1e-10, which some readers of YAML need. Fingerprints depend on it.
std::string to_text(const Settings& settings);

// Each key whose value in `wanted` is not that in any of `allowed`, as "key (old, now new)".
std::vector<std::string> differences(const Settings& wanted, const std::vector<Settings>& allowed,
                                     const std::set<std::string>& ignored_keys = {});

}  // namespace dqmc
