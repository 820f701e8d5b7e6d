#pragma once

#include "core/backend/buffer.hpp"
#include "core/backend/profile.hpp"
#include "core/base/random.hpp"
#include "core/field/stored_field.hpp"
#include "core/parallel/ranks.hpp"
#include "core/sampler/chain_state.hpp"
#include "core/sampler/exchange.hpp"
#include "core/sampler/outcomes.hpp"
#include "core/stabilize/green_view.hpp"

namespace dqmc {

// The column of a measured sweep's outcomes that says how much each row counts, if there is a
// bridge.
constexpr const char* kSampleWeight = "sample_weight";

// The sweep in hand.
struct Sweep {
  RandomStream random;
  Index warmup;  // the run's sweeps before it measures
  const Tuning& tuning;
  GreenObserver observer;  // empty unless an exact measurement is due
  bool time_displaced = false;
  bool updates = true;  // if not, it only measures the field that it is given

  [[nodiscard]] bool is_warming() const { return random.sweep < warmup; }
};

struct SampleWeight {
  double size = 1;     // which makes up for a bridge
  Complex sign{1, 0};  // the phase of the field's weight
};

// Where and how this rank's walkers run.
struct Workplace {
  Backend& backend;
  Profile& profile;
  Ranks ranks;
  int walkers;
  Algorithm algorithm;
};

class Bosons;
class FermionWeight;
class Hmc;

// What the updates of a continuous field work on.
struct ContinuousPart {
  Buffer<double>& field;  // this rank's slices
  Bosons& bosons;
  FermionWeight& weight_of_moves;
  Hmc& hmc;
};

// This rank's share of a run's fields, on the device, with what their updates have in common.
// Every call is collective.
class Walkers {
 public:
  explicit Walkers(Workplace place) : place_(std::move(place)) {}
  virtual ~Walkers() = default;

  [[nodiscard]] const Workplace& place() const { return place_; }

  virtual void draw_start(RandomStream random) = 0;
  // The values are those of all walkers, on the leading rank alone.
  virtual void load(const Field::Values& values) = 0;
  virtual Field::Values values() = 0;
  // Hands over what the device has counted since the last call.
  virtual void count_into(Diagnostics& /*diagnostics*/) {}
  virtual void set_mu(double mu) = 0;
  // It must have one.
  virtual ContinuousPart continuous() = 0;

  // Minus the logarithm of the field's weight in this sweep, up to a constant, by determinants.
  virtual std::vector<double> action(const Sweep& sweep) = 0;
  // Between sweeps, before this one: what each field counts for in a mean.
  virtual std::vector<SampleWeight> sample_weights(const Sweep& next) = 0;
  // The chosen walkers change fields with the same walkers of another run, whose field is of this
  // kind.
  void exchange(Walkers& other, const Buffer<int>& chosen) {
    const Storage own = storage();
    if (own.discrete != nullptr)
      swap_chosen(place_.backend, chosen, *own.discrete, *other.storage().discrete);
    swap_chosen(place_.backend, chosen, own.continuous, other.storage().continuous);
    take_up_field();
    other.take_up_field();
  }

  // Does a sweep's work, which writes each walker's row. It may go back and do it again, if
  // rounding spoiled it. After a SolveError the fields are as they were before.
  virtual Outcomes guard(const Sweep& sweep, const std::function<void(Outcomes&)>& work,
                         Buffer<double>& rows) = 0;
  // Shows the Green's functions to the sweep's observer, unless an update has done so.
  virtual void show_green(const Sweep& sweep, Outcomes& outcomes) = 0;

 protected:
  struct Storage {
    Buffer<std::int8_t>* discrete;
    Buffer<double>& continuous;
  };
  virtual Storage storage() = 0;
  // After that has been written to.
  virtual void take_up_field() {}

  Workplace place_;
};

}  // namespace dqmc
