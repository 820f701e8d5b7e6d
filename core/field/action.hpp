// The action of a continuous field, which knows no fermions. Fields and gradients are
// [walkers, this rank's slices, components], in the back end's memory.
#pragma once

#include <memory>
#include <vector>

#include "core/backend/buffer.hpp"
#include "core/base/random.hpp"

namespace dqmc {

// Where the walkers are on their trajectories.
struct PhasePoint {
  PhasePoint(Backend& backend, int walkers, Index length)
      : position(backend, walkers * length),
        momentum(backend, position.size()),
        gradient(backend, position.size()),
        step_factors(backend, std::vector(walkers, 1.0)) {}

  Buffer<double> position;
  Buffer<double> momentum;
  Buffer<double> gradient;      // of the next kick
  Buffer<double> step_factors;  // each walker's time runs this much faster
};

// How a PhasePoint moves under the field's own action, and how it answers a further force. Every
// mode of the free field has the period 2π.
class Motion {
 public:
  virtual ~Motion() = default;

  // A draw from the free action, round a field of low action.
  virtual void draw_start(RandomStream random, Buffer<double>& field) = 0;
  virtual void draw_momentum(RandomStream random) = 0;
  virtual std::vector<double> kinetic_energy() = 0;
  // In this many steps, unless it is exact. It may use the point's gradient.
  virtual void evolve(double time, int steps) = 0;
  // By the point's gradient, which it may change. A term of the action that mostly cancels the
  // fermions' mean force is left out of evolve(), and joins the kick that has that force.
  virtual void kick(double time, bool has_mean_force) = 0;
};

struct MoveRequest {
  int kind;  // its place in the field's list
  RandomStream random;
  int attempt;
  // If not 0, the proposal is where this many Metropolis steps lead under a cheap action.
  int trials = 0;
};

// For each walker.
struct Proposed {
  // The logarithm of the chance of proposing the way back, over that of this proposal.
  std::vector<double> log_bias;
  std::vector<double> accepted_trials;  // empty if there were none
};

class Action {
 public:
  virtual ~Action() = default;

  virtual std::vector<double> value(const double* field) = 0;
  // A global move, which keeps the measure.
  virtual Proposed propose(const MoveRequest& move, const Buffer<double>& field,
                           Buffer<double>& proposal) = 0;
  virtual std::unique_ptr<Motion> make_motion(PhasePoint& point) = 0;
  // For each walker, the share of the hoppings that it acts on whose sign it reverses.
  virtual std::vector<double> share_of_reversals(const double* /*field*/) { return {}; }
  // Whether a walker's field is so far out that only an unstable integration gets there. It is
  // collective.
  [[nodiscard]] virtual bool has_run_away(const double* /*field*/, Index /*walker*/) const {
    return false;
  }
};

// Omelyan, Mryglod and Folk's second-order minimum-norm scheme: drift λ, kick ½, drift 1 − 2λ,
// kick ½, drift λ. Neighbouring drifts are merged.
template <class Drift, class Kick>
void minimum_norm(int steps, double step, const Drift& drift, const Kick& kick) {
  constexpr double kLambda = 0.1931833275037836;
  drift(kLambda * step);
  for (int k = 1; k <= steps; ++k) {
    kick(step / 2);
    drift((1 - 2 * kLambda) * step);
    kick(step / 2);
    drift((k < steps ? 2 : 1) * kLambda * step);
  }
}

}  // namespace dqmc
