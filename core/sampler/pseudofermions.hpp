// The fields that stand for det M†M. With Hasenbusch's mass m, that is split into
//
//   det(M†M + m²), with the action b†(M†M + m²)⁻¹b: the heavy factor, which is cheap to solve for;
//   the rest, with b†(M†M)⁻¹b + |b|²/m²: the light factor, whose force is weak.
//
// Without a mass, the light factor is all of it. A weight with an odd power of det M needs the root
// of det M†M. That is a product of ratios det(M†M + low)/det(M†M + high), each with the action
// b†(M†M + low)⁻¹b + |b|²/(high − low), and those beyond the mass count as heavy.
#pragma once

#include <optional>

#include "core/sampler/fermion_weight.hpp"
#include "core/sampler/linear_system.hpp"
#include "core/solver/cr_solver.hpp"

namespace dqmc {

class Pseudofermions final : public FermionWeight {
 public:
  explicit Pseudofermions(Walkers& walkers);

  [[nodiscard]] bool is_split() const override { return factors_.back().weight == Weight::kHeavy; }
  [[nodiscard]] int inner_steps() const override { return is_split() ? 1 : 2; }

  // Draws each b for this field, and returns the action. All of these throw SolveError.
  std::vector<double> refresh(RandomStream random, Purpose purpose,
                              const Buffer<double>& field) override;
  std::vector<double> action_of_proposal(const Buffer<double>& field) override {
    std::ranges::fill(tallies_, SolveTally{});
    return action_at_end(field);
  }
  // +∞ for a walker whose tally is singular.
  std::vector<double> action_at_end(const Buffer<double>& end) override;
  void gradient(Weight weight, const double* field, double* out) override;
  [[nodiscard]] SolveTally tally(int walker) const override { return tallies_[walker]; }

 private:
  struct Factor {
    Weight weight;
    double shift;
    double gap;  // up to the shift of its denominator; infinite if it has none
    Buffer<Complex> b;
  };

  std::vector<double> refresh_whole(RandomStream random, Purpose purpose, const double* field);
  void refresh_ratio(RandomStream& random, Purpose purpose, const double* field, Factor& factor);
  std::vector<double> products(const Buffer<Complex>& a, const Buffer<Complex>& b);
  std::vector<double> with_norms(std::vector<double> action);
  void draw(RandomStream random, Purpose purpose, Buffer<Complex>& noise);
  void solve(CrSolver& solver, const Factor& factor, double shift, const double* field,
             double tolerance);

  Backend& backend_;
  Profile& profile_;
  LinearSystem& system_;
  FermionOperator operator_;
  SolverOptions settings_;
  double mass_;  // times dτ
  CrSolver solver_;
  // For forces, if the checkerboard is to stand in for an exact kinetic term.
  std::optional<FermionOperator> rough_operator_;
  std::optional<CrSolver> rough_solver_;
  BatchedDot walker_dot_;
  BatchedDot system_dot_;
  bool takes_root_;
  std::vector<Factor> factors_;  // from the lightest on
  Buffer<Complex> x_;
  Buffer<Complex> noise_;  // for a root alone, as is the next
  Buffer<double> one_gradient_;
  std::vector<SolveTally> tallies_;
};

}  // namespace dqmc
