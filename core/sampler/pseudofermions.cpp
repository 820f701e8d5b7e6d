#include "core/sampler/pseudofermions.hpp"

#include <algorithm>

#include "core/base/error.hpp"

namespace dqmc {

Pseudofermions::Pseudofermions(Backend& backend, Profile& profile, HmcModel& model,
                               const Config& config)
    : backend_(backend),
      profile_(profile),
      model_(model),
      settings_(config.solver),
      solver_(backend, model.fermion_operator(), preconditioner_of(config)),
      walker_dot_(backend, model.op().walkers, model.time().ranks),
      system_dot_(backend, model.fermion_operator().systems(), model.time().ranks),
      b_(backend, model.fermion_operator().size()),
      x_(backend, b_.size()) {}

// b = M†η with ⟨|η|²⟩ = 1, so the action is |η|².
std::vector<double> Pseudofermions::refresh(RandomStream random, Purpose purpose,
                                            const double* field) {
  const SliceOperator<Complex>& op = model_.op();
  tallies_.assign(op.walkers, {});
  Complex* eta = x_.data();
  draw_normal(backend_, op.walkers,
              {random, purpose, 2 * op.volume(), std::sqrt(0.5), as_reals(eta),
               Index{2} * op.ndim * model_.time().slices().first, model_.pseudofermions()});
  model_.set_operator(field);
  model_.fermion_operator().apply(Form::kAdjoint, eta, b_.data());
  return walker_dot_(b_.size() / op.walkers, eta, eta);
}

// Next to a zero of det M, x is so large that rounding alone can exceed the tolerance. The action
// there is huge, so that proposal is rejected. Any other failure is the user's to know.
void Pseudofermions::solve(const double* field, double tolerance) {
  constexpr double kSingularGrowth = 1e3;
  model_.set_operator(field);
  const SolveGoal goal = SolveGoal::of(settings_, tolerance);
  std::vector<SolveReport> reports;
  profile_.time("CR", [&] { reports = solver_.solve(b_.data(), x_.data(), goal); });
  const int systems = model_.pseudofermions();
  for (int s = 0; s < std::ssize(reports); ++s) {
    tallies_[s / systems].iterations += static_cast<double>(reports[s].iterations) / systems;
  }
  if (std::ranges::all_of(reports, &SolveReport::converged)) return;

  const auto x_x = system_dot_(model_.op().volume(), x_.data(), x_.data());
  const auto b_b = system_dot_(model_.op().volume(), b_.data(), b_.data());
  for (int s = 0; s < std::ssize(reports); ++s) {
    SolveTally& tally = tallies_[s / systems];
    if (reports[s].converged || tally.singular) continue;
    tally.singular = x_x[s] > kSingularGrowth * kSingularGrowth * b_b[s];
    if (!tally.singular) throw SolveError(explain_failure(reports[s], goal));
  }
}

std::vector<double> Pseudofermions::action(const double* field) {
  solve(field, settings_.tolerance);
  std::vector<double> result = walker_dot_(b_.size() / model_.op().walkers, b_.data(), x_.data());
  for (std::size_t w = 0; w < result.size(); ++w) {
    if (tallies_[w].singular) result[w] = HUGE_VAL;
  }
  return result;
}

void Pseudofermions::gradient(const double* field, double* out) {
  solve(field, settings_.force_tolerance);
  model_.fermion_gradient(x_.data(), solver_.m_x(), out);
}

}  // namespace dqmc
