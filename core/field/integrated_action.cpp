#include "core/field/integrated_action.hpp"

#include <cmath>

#include "core/parallel/vectors.hpp"
#include "core/solver/time_recurrence.hpp"

namespace dqmc {
namespace {

class FilteredMotion final : public Motion {
 public:
  FilteredMotion(Backend& backend, IntegratedAction& action, PhasePoint& point)
      : backend_(backend),
        action_(action),
        point_(point),
        walkers_(action.walkers()),
        filter_(backend, action.time(), walkers_, action.components()),
        dot_(backend, walkers_, action.time().ranks) {}

  void draw_start(RandomStream random, Buffer<double>& field) override {
    const std::vector<double> slice = action_.background();
    std::vector<double> values(field.size());
    for (std::size_t k = 0; k < values.size(); ++k) values[k] = slice[k % slice.size()];
    field.upload(values);
    point_.step_factors.upload(std::vector(walkers_, 1.0));
    draw(random, Purpose::kInitialField);
    add_filtered(false, 1, point_.momentum, field);
  }

  void draw_momentum(RandomStream random) override { draw(random, Purpose::kMomentum); }

  std::vector<double> kinetic_energy() override {
    std::vector<double> energy =
        dot_(action_.field_length(), point_.momentum.data(), point_.momentum.data());
    for (double& own : energy) own /= 2;
    return energy;
  }

  void evolve(double time, int steps) override {
    minimum_norm(
        steps, time / steps,
        [&](double t) { add_filtered(false, t, point_.momentum, point_.position); },
        [&](double t) {
          action_.gradient(point_.position.data(), point_.gradient.data());
          kick(t, false);
        });
  }

  void kick(double time, bool /*has_mean_force*/) override {
    add_filtered(true, -time, point_.gradient, point_.momentum);
  }

 private:
  void draw(RandomStream random, Purpose purpose) {
    draw_normal(backend_, walkers_,
                {random, purpose, action_.field_length(), 1, point_.momentum.data(),
                 Index{action_.components()} * action_.time().slices().first});
  }

  // Fourier acceleration without a transform. The free action's kernel κ(2 − 2cos ω) + m² is
  // |1 − decay e^{iω}|² / gain², so A is gain times a recurrence, and Aᵀ the same run backwards.
  void add_filtered(bool transposed, double factor, const Buffer<double>& in, Buffer<double>& out) {
    const auto [stiffness, mass_squared] = action_.free_action();
    const double gain = 2 / (std::sqrt(mass_squared) + std::sqrt(mass_squared + 4 * stiffness));
    filter_.run({stiffness * gain * gain, 1, transposed}, in.data(),
                {out.data(), factor * gain, point_.step_factors.data(), true});
  }

  Backend& backend_;
  IntegratedAction& action_;
  PhasePoint& point_;
  int walkers_;
  TimeRecurrence filter_;
  BatchedDot dot_;
};

}  // namespace

std::unique_ptr<Motion> IntegratedAction::make_motion(PhasePoint& point) {
  return std::make_unique<FilteredMotion>(backend_, *this, point);
}

}  // namespace dqmc
