#include "core/field/boson_field.hpp"

#include <algorithm>

#include "core/field/boson_moves.hpp"
#include "core/field/normal_modes.hpp"
#include "core/field/polynomial_table.hpp"
#include "core/parallel/vectors.hpp"

namespace dqmc {
namespace {

FieldPolynomial counter_terms(const BosonPlan& plan) {
  FieldPolynomial sum;
  for (int k = 0; k < std::ssize(plan.counters); ++k)
    add_product(sum, {{k}, {k}}, -plan.counters[k] / 2);
  return sum;
}

// Of the components that trajectories move.
std::vector<FieldPolynomial> forces_of(const BosonPlan& plan) {
  std::vector<FieldPolynomial> forces = derivatives_of(plan.polynomial, plan.components);
  for (int k = 0; k < plan.components; ++k) {
    if (plan.spin_of[k] >= 0) forces[k].clear();
  }
  return forces;
}

std::vector<ScaledCopy> counter_forces(const BosonPlan& plan) {
  std::vector<ScaledCopy> copies;
  for (int k = 0; k < std::ssize(plan.counters); ++k) {
    if (plan.counters[k] != 0) copies.push_back({k, k, -plan.counters[k]});
  }
  return copies;
}

class Bosons final : public Action {
 public:
  Bosons(const FieldSetting& setting, std::shared_ptr<const BosonPlan> plan)
      : backend_(setting.backend),
        plan_(std::move(plan)),
        walkers_(setting.walkers),
        time_(setting.fermions.time),
        basis_(setting, *plan_),
        moves_(setting, *plan_),
        polynomial_(backend_, time_, plan_->components, {plan_->polynomial}),
        counters_(backend_, time_, static_cast<int>(plan_->modes.size()), {counter_terms(*plan_)}),
        modes_(backend_, basis_.size()) {
    if (!plan_->modes.empty()) free_ = oscillator_field(plan_->modes, 0).make_action(setting);
  }

  std::vector<double> value(const double* field) override {
    std::vector<double> sum = sum_parts(polynomial_.sum_on_slices(walkers_, field), walkers_, {});
    if (!free_) return sum;
    basis_.to_modes(field, modes_.data());
    const auto free = free_->value(modes_.data());
    const auto less = sum_parts(counters_.sum_on_slices(walkers_, modes_.data()), walkers_, {});
    for (int w = 0; w < walkers_; ++w) sum[w] += free[w] + less[w];
    return sum;
  }
  Proposed propose(const MoveRequest& move, const Buffer<double>& field,
                   Buffer<double>& proposal) override {
    return moves_.propose(move, field, proposal);
  }
  std::unique_ptr<Motion> make_motion(PhasePoint& point) override;
  std::vector<double> share_of_reversals(const double* field) override {
    basis_.to_modes(field, modes_.data());
    return free_->share_of_reversals(modes_.data());
  }
  // Of the oscillators' own width, which no sound trajectory leaves so far behind.
  [[nodiscard]] bool has_run_away(const double* field, Index walker) const override {
    constexpr double kWidths = 100;
    double width = 0;
    for (const ModeBlock& block : plan_->blocks)
      width = std::max(width, std::ranges::max(block.to_field));
    for (const double origin : plan_->origins) width = std::max(width, std::abs(origin));
    const Index length = Index{time_.ltrot} * plan_->components;
    return any_exceeds(backend_, field + walker * length, length, kWidths * width, {});
  }

 private:
  class ModeMotion;

  Backend& backend_;
  std::shared_ptr<const BosonPlan> plan_;
  int walkers_;
  TimeGrid time_;
  NormalModes basis_;
  BosonMoves moves_;
  PolynomialTable polynomial_;
  PolynomialTable counters_;
  Buffer<double> modes_;
  std::unique_ptr<Action> free_;  // null without modes
};

// The oscillators move exactly, and the rest of the action kicks them.
class Bosons::ModeMotion final : public Motion {
 public:
  ModeMotion(Bosons& field, PhasePoint& point)
      : field_(field),
        plan_(*field.plan_),
        point_(point),
        in_modes_(field.backend_, field.walkers_, field.basis_.size() / field.walkers_),
        free_(field.free_ ? field.free_->make_motion(in_modes_) : nullptr),
        forces_(field.backend_, field.time_, plan_.components, forces_of(plan_)),
        counter_forces_(field.backend_, counter_forces(plan_)) {}

  // Each spin starts with one value on all slices.
  void draw_start(RandomStream random, Buffer<double>& values) override {
    values.zero();
    if (free_) {
      free_->draw_start(random, in_modes_.position);
      field_.basis_.to_field(in_modes_.position.data(), values.data());
    }
    std::vector<double> all = values.download();
    const Index length = values.size() / field_.walkers_;
    random.strand = 1;
    for (Index w = 0; w < field_.walkers_; ++w) {
      std::vector<double> slice(plan_.components);
      for (int k = 0; k < plan_.components; ++k) {
        if (const int spin = plan_.spin_of[k]; spin >= 0)
          slice[k] = random.uniform(Purpose::kInitialField, w, spin).first < 0.5 ? 1 : -1;
      }
      for (Index k = 0; k < length; ++k) all[w * length + k] += slice[k % plan_.components];
    }
    values.upload(all);
  }
  void draw_momentum(RandomStream random) override {
    in_modes_.step_factors.copy_from(point_.step_factors.data());
    field_.basis_.to_modes(point_.position.data(), in_modes_.position.data());
    free_->draw_momentum(random);
  }
  std::vector<double> kinetic_energy() override { return free_->kinetic_energy(); }
  void evolve(double time, int steps) override {
    if (counter_forces_.size() == 0) return drift(time);
    minimum_norm(
        steps, time / steps, [&](double t) { drift(t); }, [&](double t) { kick_by_rest(t); });
  }
  void kick(double time, bool has_mean_force) override {
    field_.basis_.gradient_to_modes(point_.gradient.data(), in_modes_.gradient.data());
    free_->kick(time, has_mean_force);
  }

 private:
  void drift(double time) {
    free_->evolve(time, 1);
    field_.basis_.to_field(in_modes_.position.data(), point_.position.data());
  }

  void kick_by_rest(double time) {
    forces_.evaluate(field_.walkers_, point_.position.data(), point_.gradient.data());
    field_.basis_.gradient_to_modes(point_.gradient.data(), in_modes_.gradient.data());
    const int modes = static_cast<int>(plan_.modes.size());
    field_.backend_.for_elements(
        counter_forces_.size() * field_.walkers_ * field_.time_.ltrot,
        CopyScaled{static_cast<int>(counter_forces_.size()), counter_forces_.data(),
                   in_modes_.position.data(), modes, in_modes_.gradient.data(), modes, true});
    free_->kick(time, false);
  }

  Bosons& field_;
  const BosonPlan& plan_;
  PhasePoint& point_;
  PhasePoint in_modes_;
  std::unique_ptr<Motion> free_;
  PolynomialTable forces_;
  Buffer<ScaledCopy> counter_forces_;  // only scalars have them, or a force of the polynomial
};

std::unique_ptr<Motion> Bosons::make_motion(PhasePoint& point) {
  return std::make_unique<ModeMotion>(*this, point);
}

}  // namespace

ContinuousField boson_field(std::shared_ptr<const BosonPlan> plan, double roughness) {
  ContinuousField field{.name = "bosons",
                        .components = plan->components,
                        .moves = BosonMoves::kinds_of(*plan),
                        .sweeps_between_moves = BosonMoves::sweeps_between(*plan),
                        .roughness = roughness,
                        .has_wells = true,
                        .reverses_hoppings = std::ranges::any_of(
                            plan->modes, [](const auto& own) { return !own.slopes.empty(); }),
                        .needs_whole_time = true,
                        .has_trajectories = !plan->modes.empty()};
  field.make_action = [plan = std::move(plan)](const FieldSetting& setting) {
    return std::make_unique<Bosons>(setting, plan);
  };
  return field;
}

}  // namespace dqmc
