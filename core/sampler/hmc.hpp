#pragma once

#include "core/backend/profile.hpp"
#include "core/config/config.hpp"
#include "core/model/hmc_model.hpp"
#include "core/sampler/hmc_kernels.hpp"
#include "core/solver/cr_solver.hpp"

namespace dqmc {

struct Schedule {
  int steps;
  double step;
};

// One walker's trajectory.
struct Trajectory {
  double delta_h = 0;  // +∞ if it was abandoned
  bool accepted = false;
  bool abandoned = false;  // at a field so close to a zero of det M that CR failed
  double iterations = 0;   // the mean over its solves

  [[nodiscard]] double probability() const;
};

// Hybrid Monte Carlo with pseudofermions. Momenta are whitened: H = ½|p|² + S, φ′ = A p and
// p′ = −Aᵀ ∇S, with the A of TimeFilter, so every free mode has the period 2π.
class Hmc {
 public:
  Hmc(Backend& backend, Profile& profile, HmcModel& model, const SolverConfig& solver);

  // A draw from the free action round the model's background.
  void draw_start(std::uint64_t seed, Buffer<double>& field);
  // Throws SolveError before it changes the field.
  std::vector<Trajectory> update(RandomStream random, Schedule schedule, Buffer<double>& field);

  // The parts of update(). refresh() returns H at the start.
  std::vector<double> refresh(RandomStream random, const Buffer<double>& field);
  void integrate(Schedule schedule);
  std::vector<double> energy();
  // Of the pseudofermion action at position().
  const Buffer<double>& fermion_gradient();
  Buffer<double>& position() { return position_; }
  Buffer<double>& momentum() { return momentum_; }

 private:
  void add_filtered(bool transposed, double factor, const Buffer<double>& in, Buffer<double>& out);
  void drift(double time) { add_filtered(false, time, momentum_, position_); }
  void kick(double time) { add_filtered(true, -time, gradient_, momentum_); }
  void evolve_bosons(double time);
  void solve(double tolerance);
  std::vector<double> energy_with(const Complex* left, const Complex* right);

  Backend& backend_;
  Profile& profile_;
  HmcModel& model_;
  SolverConfig settings_;
  int walkers_;
  TimeFilter filter_;
  CrSolver solver_;
  BatchedDot walker_dot_;
  BatchedDot system_dot_;
  Buffer<double> position_;
  Buffer<double> momentum_;
  Buffer<double> gradient_;
  Buffer<double> step_factors_;
  Buffer<int> accepted_;
  Buffer<Complex> b_;
  Buffer<Complex> x_;
  std::vector<Trajectory> trajectories_;
};

}  // namespace dqmc
