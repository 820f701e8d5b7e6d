// All that a sampler knows of a continuous field before it is made.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/base/scalar.hpp"

namespace dqmc {

class Action;
class Coupling;
struct CouplingSetting;
struct FieldSetting;
struct Patches;
struct SpinPlan;

// Where det M vanishes as the field varies.
enum class Zeros : std::uint8_t { kNone, kWhereItsSignChanges, kAlways };

struct MoveKind {
  std::string name;
  // Global moves of a warm-up until what this kind changes has settled; 0 if that shows as a drift.
  Index to_settle = 0;
};

struct ContinuousField {
  std::string name;
  int components;  // on each slice
  std::function<std::unique_ptr<Action>(const FieldSetting&)> make_action;
  std::function<std::unique_ptr<Coupling>(const CouplingSetting&)> make_coupling;
  std::vector<MoveKind> moves;
  int sweeps_between_moves = 1;
  // The defaults of a trajectory: each site and slice's share in its ΔH, and Hasenbusch's mass.
  double roughness;
  double hasenbusch_mass = 0;
  Zeros zeros = Zeros::kNone;
  bool is_phase = false;                  // so that no value of it stretches a vector
  bool starts_at_random = true;           // or else from 0
  bool has_wells = false;                 // whether a component may have two, which its moves cross
  bool has_windings = false;              // its one kind of move then takes MoveRequest::trials
  bool reverses_hoppings = false;         // whether a large enough value does
  bool needs_whole_time = false;          // on one rank
  bool has_trajectories = true;           // or else none of its components has a force
  bool needs_bridge = false;              // whether det M often comes close to 0 as it varies
  std::shared_ptr<const SpinPlan> spins;  // null if none of its components is one
  std::string quanta = "bosons";          // as messages call them
  std::shared_ptr<const Patches> patches;  // on which its windings are tried first, or null
};

}  // namespace dqmc
