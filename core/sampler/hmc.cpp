#include "core/sampler/hmc.hpp"

#include <algorithm>
#include <cmath>

#include "core/backend/vector_kernels.hpp"

namespace dqmc {

Hmc::Hmc(Backend& backend, Action& action, FermionWeight& fermions, int walkers, Index length)
    : backend_(backend),
      action_(action),
      fermions_(fermions),
      walkers_(walkers),
      point_(backend, walkers, length),
      motion_(action.make_motion(point_)),
      accepted_(backend, walkers) {}

std::vector<double> Hmc::refresh(RandomStream random, const Buffer<double>& field) {
  point_.position.copy_from(field.data());
  // Varying the step keeps any one mode from returning to its start every time.
  std::vector<double> factors(walkers_);
  for (int w = 0; w < walkers_; ++w) {
    factors[w] = 0.8 + 0.4 * random.uniform(Purpose::kStepJitter, w, 0).first;
  }
  point_.step_factors.upload(factors);
  motion_->draw_momentum(random);
  first_action_ = fermions_.refresh(random, Purpose::kPseudofermion, point_.position);
  return energy_with(first_action_);
}

std::vector<double> Hmc::energy_with(std::vector<double> fermion_action) {
  const auto own = action_.value(point_.position.data());
  const auto kinetic = motion_->kinetic_energy();
  for (int w = 0; w < walkers_; ++w) fermion_action[w] += own[w] + kinetic[w];
  return fermion_action;
}

const Buffer<double>& Hmc::fermion_gradient(Weight factor) {
  fermions_.gradient(factor, point_.position.data(), point_.gradient.data());
  return point_.gradient;
}

void Hmc::kick(Weight factor, double time) {
  fermion_gradient(factor);
  motion_->kick(time, factor == Weight::kHeavy || !fermions_.is_split());
}

void Hmc::integrate(Schedule schedule) {
  const auto evolve_bosons = [&](double time) { motion_->evolve(time, fermions_.inner_steps()); };
  const auto evolve_heavy = [&](double time) {
    minimum_norm(1, time, evolve_bosons, [&](double t) { kick(Weight::kHeavy, t); });
  };
  minimum_norm(
      schedule.steps, schedule.step,
      [&](double t) { fermions_.is_split() ? evolve_heavy(t) : evolve_bosons(t); },
      [&](double t) { kick(Weight::kLight, t); });
}

std::vector<Trajectory> Hmc::update(RandomStream random, Schedule schedule, Buffer<double>& field,
                                    bool tunes_step) {
  const auto excess_at = [&](const Buffer<double>& place, const std::vector<double>& action) {
    return tunes_step ? fermions_.excess_of_guide(place, action) : std::vector<double>{};
  };
  const std::vector<double> before = refresh(random, field);
  const std::vector<double> excess_before = excess_at(field, first_action_);
  integrate(schedule);
  const std::vector<double> last_action = fermions_.action_at_end(point_.position);
  const std::vector<double> after = energy_with(last_action);
  const std::vector<double> excess_after = excess_at(point_.position, last_action);

  std::vector<Trajectory> trajectories(walkers_);
  std::vector<int> accepted(walkers_);
  for (int w = 0; w < walkers_; ++w) {
    const SolveTally tally = fermions_.tally(w);
    Trajectory& trajectory = trajectories[w];
    trajectory.fermion_action = first_action_[w];
    trajectory.abandoned = tally.singular;
    const bool is_lost = tally.singular || !std::isfinite(after[w]);
    trajectory.delta_h = is_lost ? HUGE_VAL : after[w] - before[w];
    trajectory.integration_error =
        trajectory.delta_h +
        (is_lost || excess_after.empty() ? 0 : excess_after[w] - excess_before[w]);
    trajectory.accepted =
        random.uniform(Purpose::kTrajectoryTest, w, 0).first < chance_after(trajectory.delta_h);
    trajectory.iterations = tally.iterations / (2 * schedule.steps + 1);
    accepted[w] = trajectory.accepted ? 1 : 0;
  }
  accepted_.upload(accepted);
  backend_.for_elements(field.size(), CopyAccepted{field.size() / walkers_, accepted_.data(),
                                                   point_.position.data(), field.data()});
  return trajectories;
}

}  // namespace dqmc
