#pragma once

#include <cstdint>
#include <span>

#include "core/model/hmc_model.hpp"
#include "core/stabilize/green_functions.hpp"

namespace dqmc {

// For each kind of move, summed over walkers.
struct MoveCounts {
  std::vector<std::int64_t> proposed;
  std::vector<std::int64_t> accepted;
};

// The kinds of global move that a model has.
std::vector<std::string> move_names(const ModelConfig& model);

// The Metropolis test of a global move.
bool accepts_move(RandomStream random, Index walker, int attempt, double log_ratio);

// Metropolis steps with the model's proposals and exact determinants. They cross what HMC cannot:
// the zeros of det M and a compact angle's winding round τ.
class GlobalMoves {
 public:
  GlobalMoves(Backend& backend, HmcModel& model, GreenFunctions<Complex>& green);

  // Tries `attempts` moves on each walker; the kinds take turns.
  void update(RandomStream random, int attempts, Buffer<double>& field, MoveCounts& counts);

 private:
  std::vector<double> log_weights(const double* field);

  Backend& backend_;
  HmcModel& model_;
  GreenFunctions<Complex>& green_;
  Buffer<double> proposal_;
  Buffer<int> accepted_;
};

}  // namespace dqmc
