#pragma once

#include <memory>

#include "core/backend/buffer.hpp"
#include "core/field/field.hpp"
#include "core/field/stored_field.hpp"
#include "core/sampler/sweep.hpp"

namespace dqmc {

class ContinuousValues;
class Determinant;
class DiscreteValues;
class FermionWeight;
struct LinearSystem;
class Sampler;

// For each component of the stored field, of the sign of its sum over τ. Empty without a discrete
// field.
struct MomentCounts {
  std::int64_t sweeps = 0;
  std::vector<std::int64_t> turns;
  std::vector<std::int64_t> sweeps_up;
};

// Stands for the fields and their weight, where a chain is more than one field: an update holds its
// state, and shows its Green's functions. Every call is collective.
class ChainContents {
 public:
  virtual ~ChainContents() = default;

  virtual void start() = 0;
  // These two are of all chains, on the leading rank alone.
  virtual void load(const StoredField& stored) = 0;
  virtual void store(StoredField& stored) = 0;
};

// This rank's share of a sampler's chains, on the device: their fields, and the fermions' weight in
// those. Every call is collective.
class Walkers {
 public:
  Walkers(WalkerSetting setting, const Sampler& sampler);
  ~Walkers();

  [[nodiscard]] const WalkerSetting& setting() const { return setting_; }
  [[nodiscard]] int count() const { return setting_.walkers; }
  [[nodiscard]] const Fermions& fermions() const { return fermions_; }
  // Whether the exact G is.
  [[nodiscard]] bool is_complex() const { return is_complex_; }
  [[nodiscard]] double mu() const { return mu_; }
  void set_mu(double mu) { mu_ = mu; }

  [[nodiscard]] bool has_discrete() const { return discrete_ != nullptr; }
  DiscreteValues& discrete() { return *discrete_; }
  [[nodiscard]] int continuous_fields() const { return static_cast<int>(continuous_.size()); }
  ContinuousValues& continuous(int number = 0) { return *continuous_.at(number); }
  // One for each walker, or none at all.
  Buffer<Insertion>& insertions() { return insertions_; }

  void hold(std::shared_ptr<ChainContents> contents) { contents_ = std::move(contents); }
  // Null if the walkers are plain fields.
  [[nodiscard]] ChainContents* contents() const { return contents_.get(); }

  // These are made when first asked for.
  Determinant& determinant();
  LinearSystem& linear_system();
  // As a function of one continuous field: by the determinant, or else by pseudofermions.
  FermionWeight& weight_of(int field, bool is_exact);

  void draw_start(RandomStream random);
  // These are of all walkers, on the leading rank alone.
  void load(const StoredField::Values& values, const std::vector<Insertion>& insertions = {});
  void load(const StoredField& stored);
  StoredField::Values values();
  void store(StoredField& stored);
  // Hands over what the device has counted since the last call.
  void count_into(MomentCounts& counts);

  // Shows the Green's functions to the sweep's observer, unless an update has done so.
  void measure(const Sweep& sweep, Outcomes& outcomes);

  // Minus the logarithm of the weight that this sweep samples, up to a constant, by determinants.
  std::vector<double> action(const Sweep& sweep);
  // Between sweeps, before this one.
  std::vector<SampleWeight> sample_weights(const Sweep& next);
  // The chosen walkers change fields with the same walkers of another run, whose fields are of
  // these kinds. Their insertions go along if each run offers the other's. It follows action() of
  // both.
  void exchange(Walkers& other, const std::vector<int>& chosen);

  // Does a sweep's work, which writes each walker's row. It may go back and do it again, if
  // rounding spoiled it. After a SolveError the fields are as they were before.
  Outcomes run_sweep(const Sweep& sweep, const std::function<void(Outcomes&)>& work,
                     Buffer<double>& rows);

 private:
  class Snapshot;

  // Of the fields and the insertions.
  std::vector<WalkerArray> arrays();
  void note_change();
  Determinant& determinant_for(const Sweep& sweep);
  void repeat(const std::vector<Index>& failed, const std::function<Outcomes()>& attempt,
              Buffer<double>& rows, Outcomes& outcomes);

  WalkerSetting setting_;
  Fermions fermions_;  // with any spare modes
  bool is_complex_;
  double mu_;
  std::unique_ptr<DiscreteValues> discrete_;
  std::vector<std::unique_ptr<ContinuousValues>> continuous_;
  std::vector<Field*> fields_;  // all of those
  Buffer<Insertion> insertions_;
  Buffer<int> chosen_;  // for an exchange
  std::unique_ptr<Snapshot> before_sweep_;
  std::unique_ptr<Determinant> determinant_;
  std::unique_ptr<LinearSystem> linear_system_;
  std::map<std::pair<int, bool>, std::unique_ptr<FermionWeight>> weights_;
  std::shared_ptr<ChainContents> contents_;
};

}  // namespace dqmc
