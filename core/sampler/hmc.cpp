#include "core/sampler/hmc.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/error.hpp"
#include "core/solver/fermion_kernels.hpp"

namespace dqmc {
namespace {

// Omelyan, Mryglod and Folk's second-order minimum-norm scheme: drift λ, kick ½, drift 1 − 2λ,
// kick ½, drift λ. Neighbouring drifts are merged.
template <class Drift, class Kick>
void minimum_norm(Schedule schedule, const Drift& drift, const Kick& kick) {
  constexpr double kLambda = 0.1931833275037836;
  drift(kLambda * schedule.step);
  for (int k = 1; k <= schedule.steps; ++k) {
    kick(schedule.step / 2);
    drift((1 - 2 * kLambda) * schedule.step);
    kick(schedule.step / 2);
    drift((k < schedule.steps ? 2 : 1) * kLambda * schedule.step);
  }
}

TimeFilter time_filter(FreeAction free, int ltrot) {
  const double mass = std::sqrt(free.mass_squared);
  const double gain = 2 / (mass + std::sqrt(free.mass_squared + 4 * free.stiffness));
  const double decay = free.stiffness * gain * gain;
  return {decay, gain, 1 / (1 - std::pow(decay, ltrot))};
}

}  // namespace

double Trajectory::probability() const { return std::exp(-std::max(delta_h, 0.0)); }

Hmc::Hmc(Backend& backend, Profile& profile, HmcModel& model, const SolverConfig& solver)
    : backend_(backend),
      profile_(profile),
      model_(model),
      settings_(solver),
      walkers_(model.op().walkers),
      filter_(time_filter(model.free_action(), model.op().ltrot)),
      solver_(backend, model.op(), model.pseudofermions()),
      walker_dot_(backend, walkers_),
      system_dot_(backend, walkers_ * model.pseudofermions()),
      position_(backend, walkers_ * model.field_length()),
      momentum_(backend, position_.size()),
      gradient_(backend, position_.size()),
      step_factors_(backend, std::vector(walkers_, 1.0)),
      accepted_(backend, walkers_),
      b_(backend, model.op().volume() * walkers_ * model.pseudofermions()),
      x_(backend, b_.size()) {}

void Hmc::add_filtered(bool transposed, double factor, const Buffer<double>& in,
                       Buffer<double>& out) {
  backend_.for_elements(Index{walkers_} * model_.components(),
                        AddFiltered{filter_, transposed, model_.op().ltrot, model_.components(),
                                    factor, step_factors_.data(), in.data(), out.data()});
}

void Hmc::draw_start(std::uint64_t seed, Buffer<double>& field) {
  const std::vector<double> slice = model_.background();
  std::vector<double> values(field.size());
  for (std::size_t k = 0; k < values.size(); ++k) values[k] = slice[k % slice.size()];
  field.upload(values);
  step_factors_.upload(std::vector(walkers_, 1.0));
  draw_normal(backend_, walkers_,
              {{seed, 0}, Purpose::kInitialField, model_.field_length(), 1, momentum_.data()});
  add_filtered(false, 1, momentum_, field);
}

std::vector<double> Hmc::refresh(RandomStream random, const Buffer<double>& field) {
  trajectories_.assign(walkers_, {});
  position_.copy_from(field.data());
  // Varying the step keeps any one mode from returning to its start every time.
  std::vector<double> factors(walkers_);
  for (int w = 0; w < walkers_; ++w) {
    factors[w] = 0.8 + 0.4 * random.uniform(Purpose::kStepJitter, w, 0).first;
  }
  step_factors_.upload(factors);
  draw_normal(backend_, walkers_,
              {random, Purpose::kMomentum, model_.field_length(), 1, momentum_.data()});

  // b = M†η with ⟨|η|²⟩ = 1, so the action starts as |η|².
  Complex* eta = x_.data();
  draw_normal(
      backend_, walkers_,
      {random, Purpose::kPseudofermion, 2 * x_.size() / walkers_, std::sqrt(0.5), as_reals(eta)});
  model_.set_operator(position_.data());
  const ApplyFermionMatrix m_adjoint{model_.op(), model_.pseudofermions(), Form::kAdjoint, eta,
                                     b_.data()};
  backend_.for_teams(m_adjoint.launch(), m_adjoint);
  return energy_with(eta, eta);
}

std::vector<double> Hmc::energy_with(const Complex* left, const Complex* right) {
  std::vector<double> total = model_.action(position_.data());
  const auto fermions = walker_dot_(b_.size() / walkers_, left, right);
  const auto p_p = walker_dot_(model_.field_length(), momentum_.data(), momentum_.data());
  for (int w = 0; w < walkers_; ++w) total[w] += fermions[w] + p_p[w] / 2;
  return total;
}

std::vector<double> Hmc::energy() {
  solve(settings_.tolerance);
  return energy_with(b_.data(), x_.data());
}

// Next to a zero of det M, x is so large that rounding alone can exceed the tolerance. The action
// there is huge, so that trajectory is rejected. Any other failure is the user's to know.
void Hmc::solve(double tolerance) {
  constexpr double kSingularGrowth = 1e3;
  model_.set_operator(position_.data());
  std::vector<SolveReport> reports;
  profile_.time("CR", [&] {
    reports = solver_.solve(b_.data(), x_.data(), tolerance, settings_.max_iterations);
  });
  const int systems = model_.pseudofermions();
  for (int s = 0; s < std::ssize(reports); ++s) {
    trajectories_[s / systems].iterations += static_cast<double>(reports[s].iterations) / systems;
  }
  if (std::ranges::all_of(reports, &SolveReport::converged)) return;

  const auto x_x = system_dot_(model_.op().volume(), x_.data(), x_.data());
  const auto b_b = system_dot_(model_.op().volume(), b_.data(), b_.data());
  for (int s = 0; s < std::ssize(reports); ++s) {
    Trajectory& trajectory = trajectories_[s / systems];
    if (reports[s].converged || trajectory.abandoned) continue;
    trajectory.abandoned = x_x[s] > kSingularGrowth * kSingularGrowth * b_b[s];
    if (!trajectory.abandoned) {
      throw SolveError(explain_failure(reports[s], tolerance, settings_.max_iterations));
    }
  }
}

const Buffer<double>& Hmc::fermion_gradient() {
  solve(settings_.force_tolerance);
  model_.fermion_gradient(x_.data(), gradient_.data());
  return gradient_;
}

void Hmc::evolve_bosons(double time) {
  constexpr int kSubsteps = 2;
  minimum_norm(
      {kSubsteps, time / kSubsteps}, [&](double t) { drift(t); },
      [&](double t) {
        model_.action_gradient(position_.data(), gradient_.data());
        kick(t);
      });
}

void Hmc::integrate(Schedule schedule) {
  minimum_norm(
      schedule, [&](double t) { evolve_bosons(t); },
      [&](double t) {
        fermion_gradient();
        kick(t);
      });
}

std::vector<Trajectory> Hmc::update(RandomStream random, Schedule schedule, Buffer<double>& field) {
  const std::vector<double> before = refresh(random, field);
  integrate(schedule);
  const std::vector<double> after = energy();

  std::vector<int> accepted(walkers_);
  for (int w = 0; w < walkers_; ++w) {
    Trajectory& trajectory = trajectories_[w];
    trajectory.delta_h =
        trajectory.abandoned ? std::numeric_limits<double>::infinity() : after[w] - before[w];
    trajectory.accepted =
        random.uniform(Purpose::kTrajectoryTest, w, 0).first < trajectory.probability();
    trajectory.iterations /= 2 * schedule.steps + 1;
    accepted[w] = trajectory.accepted ? 1 : 0;
  }
  accepted_.upload(accepted);
  backend_.for_elements(field.size(), CopyAccepted{model_.field_length(), accepted_.data(),
                                                   position_.data(), field.data()});
  return trajectories_;
}

}  // namespace dqmc
