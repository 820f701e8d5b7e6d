#include "core/solver/cr_solver.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/solver/fermion_kernels.hpp"

namespace dqmc {

CrSolver::CrSolver(Backend& backend, const SliceOperator<Complex>& op, int systems_per_walker)
    : backend_(backend),
      op_(op),
      systems_per_walker_(systems_per_walker),
      residual_(backend, op.volume() * op.walkers * systems_per_walker),
      m_x_(backend, residual_.size()),
      dot_(backend, op.walkers * systems_per_walker),
      iteration_(backend.make_cr(op, systems_per_walker)) {}

std::vector<double> CrSolver::true_residuals(const Complex* b, const Complex* x) {
  const ApplyFermionMatrix m{op_, systems_per_walker_, Form::kPlain, x, m_x_.data()};
  const ApplyFermionMatrix m_adjoint{op_, systems_per_walker_, Form::kAdjoint, m_x_.data(),
                                     residual_.data()};
  backend_.for_teams(m.launch(), m);
  backend_.for_teams(m_adjoint.launch(), m_adjoint);
  backend_.for_elements(residual_.size(), SubtractFrom{b, residual_.data()});
  return dot_(op_.volume(), residual_.data(), residual_.data());
}

std::vector<SolveReport> CrSolver::solve(const Complex* b, Complex* x, double tolerance,
                                         int max_iterations) {
  backend_.zero(x, residual_.size() * sizeof(Complex));
  residual_.copy_from(b);
  const std::vector<double> b_b = dot_(op_.volume(), b, b);
  std::vector<SolveReport> reports(b_b.size());
  std::vector<CrState> states(b_b.size());
  for (std::size_t s = 0; s < b_b.size(); ++s) {
    const bool trivial = b_b[s] == 0;
    reports[s] = {.converged = trivial, .residual = trivial ? 0.0 : 1.0};
    states[s] = {.target = tolerance * tolerance * b_b[s],
                 .max_iterations = max_iterations,
                 .done = trivial};
  }

  // The recurrence's residual drifts from the true one, so a system that only seems solved goes
  // round again from its true residual, for as long as that helps.
  while (!std::ranges::all_of(states, &CrState::done)) {
    const std::vector<CrState> before = states;
    iteration_->run(residual_.data(), x, states);
    const std::vector<double> r_r = true_residuals(b, x);
    for (std::size_t s = 0; s < b_b.size(); ++s) {
      if (before[s].done) continue;
      const double residual = std::sqrt(r_r[s] / b_b[s]);
      const bool improving = residual < 0.5 * reports[s].residual;
      reports[s] = {residual <= tolerance, states[s].iterations, residual};
      states[s] = {
          .target = 0.25 * tolerance * tolerance * b_b[s],
          .max_iterations = max_iterations,
          .iterations = reports[s].iterations,
          .done = reports[s].converged || !improving || reports[s].iterations >= max_iterations};
    }
  }
  return reports;
}

std::string explain_failure(const SolveReport& report, double tolerance, int max_iterations) {
  return fmt::format(
      "CR did not converge: the residual is {:.2e} after {} iterations, and {:g} is needed. {}",
      report.residual, report.iterations, tolerance,
      report.iterations >= max_iterations
          ? "Raise solver.max_iterations."
          : "Rounding stops it from falling further; loosen solver.tolerance.");
}

}  // namespace dqmc
