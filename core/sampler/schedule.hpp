#pragma once

namespace dqmc {

// Of an HMC trajectory.
struct Schedule {
  int steps;
  double step;
};

}  // namespace dqmc
