#pragma once

#include "core/backend/profile.hpp"
#include "core/model/hmc_model.hpp"
#include "core/solver/cr_solver.hpp"

namespace dqmc {

// One walker's solves since the last refresh.
struct SolveTally {
  double iterations = 0;  // summed over solves, and averaged over its pseudofermions
  bool singular = false;  // one failed, at a field next to a zero of det M
};

// The fields b and the action Σ b†(M†M)⁻¹b, which stands for the determinant.
class Pseudofermions {
 public:
  Pseudofermions(Backend& backend, Profile& profile, HmcModel& model, const Config& config);

  // Draws b for this field, and returns the action.
  std::vector<double> refresh(RandomStream random, Purpose purpose, const double* field);
  // Both throw SolveError. The action is +∞ for a walker whose tally is singular.
  std::vector<double> action(const double* field);
  void gradient(const double* field, double* out);

  std::vector<SolveTally>& tallies() { return tallies_; }

 private:
  void solve(const double* field, double tolerance);

  Backend& backend_;
  Profile& profile_;
  HmcModel& model_;
  const SolverConfig& settings_;
  CrSolver solver_;
  BatchedDot walker_dot_;
  BatchedDot system_dot_;
  Buffer<Complex> b_;
  Buffer<Complex> x_;
  std::vector<SolveTally> tallies_;
};

}  // namespace dqmc
