// Counter-based random numbers: a value depends on what it is for, never on what was drawn before,
// so a chain is the same for any batch size, device or restart.
#pragma once

#include <Random123/philox.h>

#include <cstdint>

#include "core/base/scalar.hpp"

namespace dqmc {

// Part of the stored format: renumbering changes every chain.
enum class Purpose : std::uint8_t {
  kInitialField = 0,
  kMomentum = 1,
  kPseudofermion = 2,
  kStepJitter = 3,
  kTrajectoryTest = 4,
  kMoveProposal = 5,
  kMoveTest = 6,
  kBenchmark = 7,
  kFlipTest = 8,
  kMovePseudofermion = 9,
  kSourceSlice = 10,
  kSourceNoise = 11,
  kVolumeNoise = 12,
};

struct RandomPair {
  double first;
  double second;
};

struct RandomStream {
  std::uint64_t seed;
  std::uint32_t sweep;
  std::uint32_t first_walker = 0;  // of this rank
  std::uint32_t strand = 0;        // tells apart several fields of one purpose

  // Two independent numbers in (0, 1).
  [[nodiscard]] DQMC_KERNEL RandomPair uniform(Purpose purpose, Index walker, Index index) const {
    const philox4x32_ctr_t counter = {{static_cast<std::uint32_t>(index), sweep,
                                       first_walker + static_cast<std::uint32_t>(walker),
                                       static_cast<std::uint32_t>(purpose) | strand << 8U}};
    const philox4x32_key_t key = {
        {static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32U)}};
    const philox4x32_ctr_t bits = philox4x32(counter, key);
    return {open_unit(bits.v[0], bits.v[1]), open_unit(bits.v[2], bits.v[3])};
  }

  // Two independent standard normal numbers.
  [[nodiscard]] DQMC_KERNEL RandomPair normal(Purpose purpose, Index walker, Index index) const {
    const RandomPair u = uniform(purpose, walker, index);
    const Complex point = sqrt(-2 * log(u.first)) * unit_phase(2 * kPi * u.second);
    return {point.re, point.im};
  }

 private:
  static DQMC_KERNEL double open_unit(std::uint64_t high, std::uint64_t low) {
    return (static_cast<double>((high << 32U | low) >> 12U) + 0.5) * 0x1p-52;
  }
};

}  // namespace dqmc
