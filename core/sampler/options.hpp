// An empty optional is auto.
#pragma once

#include <string>

#include "core/base/scalar.hpp"
#include "core/solver/options.hpp"
#include "core/stabilize/options.hpp"

namespace dqmc {

enum class MoveWeight : std::uint8_t { kDeterminant, kPseudofermion };

// Of the order in a trial state that the constrained path finds.
enum class TrialAxis : std::uint8_t { kZ };

// What the fields of U couple to. kReal is the spin where U > 0, and the density where U < 0.
enum class ChannelOfU : std::uint8_t { kReal, kSpin, kDensity };
// n_i + n_j, n_i − n_j, or for one flavour c†_i c_j + h.c.
enum class ChannelOfV : std::uint8_t { kSum, kDifference, kBond };
// What the exchange between two sites is written with: the squares of hoppings c†_i c_j, those of
// c†_i σ^z c_j, those of any hoppings, or products of spins. The last is for local moments.
enum class ChannelOfExchange : std::uint8_t { kSinglet, kAxial, kHoppings, kSpins, kMoments };
// Which of the fields that a product of two operators gets are imaginary.
enum class ChannelOfProducts : std::uint8_t { kReal, kImaginaryDensity, kImaginarySpin };

// How the two-body part of H is written as squares.
struct Rewriting {
  std::optional<bool> of_all;  // or else V and model.interactions keep the squares as given
  std::optional<ChannelOfExchange> of_exchange;
  std::optional<ChannelOfProducts> of_products;

  friend bool operator==(const Rewriting&, const Rewriting&) = default;
};

struct DecouplingOptions {
  std::optional<ChannelOfU> of_u;
  std::optional<ChannelOfV> of_v;
  bool uses_symmetry = true;  // to leave out the flavours that follow from others
  Rewriting rewriting;

  friend bool operator==(const DecouplingOptions&, const DecouplingOptions&) = default;
};

// The values of sampler.type.
constexpr std::string_view kLocal = "local";
constexpr std::string_view kHmc = "hmc";             // with pseudofermions
constexpr std::string_view kExactHmc = "exact_hmc";  // with forces from the determinant
constexpr std::string_view kConstrainedPath = "constrained_path";

struct SamplerOptions {
  std::string type;  // empty until the model has chosen
  bool is_named = false;
  bool asks_for_solves = false;           // whether some other key has a use only with hmc
  double alpha = 0.8;                     // the share of U that a phase field takes
  std::optional<double> hasenbusch_mass;  // 0 leaves the determinant whole
  std::optional<MoveWeight> move_weight;
  double trajectory_length = kPi / 2;
  std::optional<int> steps;
  std::optional<int> global_moves;
  DecouplingOptions decoupling;
  // Where each chain is a population: its Slater determinants, and for how long in τ they are
  // released from their constraint.
  std::optional<int> population;
  std::optional<double> release;
  std::optional<TrialAxis> trial_axis;
  bool is_pilot = false;  // a short walk that only compares or improves trial states

  [[nodiscard]] bool has_populations() const { return type == kConstrainedPath; }
  [[nodiscard]] bool has_exact_forces() const { return type == kExactHmc; }
  [[nodiscard]] bool moves_by_determinant() const {
    return has_exact_forces() || move_weight == MoveWeight::kDeterminant;
  }
  [[nodiscard]] bool wants_solves() const { return type.empty() ? asks_for_solves : type == kHmc; }
  // Where both kinds of HMC are valid. Beyond this size, solves cost less than exact forces.
  [[nodiscard]] bool prefers_solves(int sites) const {
    constexpr int kLargestForExactForces = 1024;
    return wants_solves() || (type.empty() && sites > kLargestForExactForces);
  }
  // Whether a run may keep the kind of HMC that it began with, though a new one would get the
  // other. That one would take hmc to split τ, but a resume may change those ranks.
  [[nodiscard]] bool leaves_open(const SamplerOptions& stored, int time_ranks) const {
    if (is_named) return false;
    if (stored.type == kHmc) return has_exact_forces();
    return stored.has_exact_forces() && time_ranks > 1 && !hasenbusch_mass &&
           move_weight != MoveWeight::kPseudofermion;
  }
};

// How a model is sampled.
struct Algorithm {
  SamplerOptions sampler;
  SolverOptions solver;
  StabilizationOptions stabilization;
  int time_ranks = 1;
  bool measures_exactly = true;  // so that it needs passes of G
  bool reweights = false;
  bool measures_in_tau = false;

  [[nodiscard]] int global_moves() const { return sampler.global_moves.value_or(0); }
};

constexpr Index kUsualWarmup = 200;
// Warm-up and measured sweeps together must fit the random numbers' 32-bit counter.
constexpr int kMostSweeps = 2000000000;

}  // namespace dqmc
