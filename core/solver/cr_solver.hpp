#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/backend/vectors.hpp"

namespace dqmc {

struct SolveReport {
  bool converged = false;
  int iterations = 0;
  double residual = 0;  // ‖b − M†M x‖ / ‖b‖, computed afresh from x
};

// Solves M†M x = b for every walker and right-hand side; both are [walkers, systems, ltrot, ndim].
// It starts from x = 0, so x is a function of the field alone, which keeps HMC reversible.
class CrSolver {
 public:
  CrSolver(Backend& backend, const SliceOperator<Complex>& op, int systems_per_walker);

  [[nodiscard]] std::vector<SolveReport> solve(const Complex* b, Complex* x, double tolerance,
                                               int max_iterations);

  // Vectors of one system that the solver and the back end's iteration hold between them.
  static constexpr int kWorkVectors = 12;

 private:
  std::vector<double> true_residuals(const Complex* b, const Complex* x);

  Backend& backend_;
  SliceOperator<Complex> op_;
  int systems_per_walker_;
  Buffer<Complex> residual_;
  Buffer<Complex> m_x_;
  BatchedDot dot_;
  std::unique_ptr<CrIteration> iteration_;
};

// Why a solve failed and what to change, for the user.
std::string explain_failure(const SolveReport& report, double tolerance, int max_iterations);

}  // namespace dqmc
