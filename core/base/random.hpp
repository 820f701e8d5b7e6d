// Counter-based random numbers: a value depends on what it is for, never on what was drawn before,
// so a chain is the same for any batch size, device or restart.
#pragma once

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
  kHeavyNoise = 13,
  kMoveHeavyNoise = 14,
  kMovePick = 15,
  kDisorder = 16,
  kSymmetryTest = 17,
  kTrialOrbitals = 18,
  kTrialLifting = 19,
  kInitialOscillators = 20,
  kTrialTest = 21,
  kInsertion = 22,
  kSwapTest = 23,
  kWorm = 24,
  kPatchShift = 25,
  kRedrawnLine = 26,
  kSnapshot = 27,
  kSnapshotTime = 28,
  kSpinTest = 29,
  kClusterBond = 30,
  kPathStep = 31,
  kComb = 32,
};

struct RandomBits {
  std::uint32_t a, b, c, d;
};

// Philox4x32-10, of Salmon, Moraes, Dror and Shaw (2011).
DQMC_HOST_DEVICE RandomBits philox(RandomBits counter, std::uint64_t key) {
  auto low = static_cast<std::uint32_t>(key);
  auto high = static_cast<std::uint32_t>(key >> 32U);
  for (int round = 0; round < 10; ++round, low += 0x9E3779B9U, high += 0xBB67AE85U) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * counter.a;
    const std::uint64_t second = std::uint64_t{0xCD9E8D57} * counter.c;
    counter = {static_cast<std::uint32_t>(second >> 32U) ^ counter.b ^ low,
               static_cast<std::uint32_t>(second),
               static_cast<std::uint32_t>(first >> 32U) ^ counter.d ^ high,
               static_cast<std::uint32_t>(first)};
  }
  return counter;
}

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
    const RandomBits bits = philox({static_cast<std::uint32_t>(index), sweep,
                                    first_walker + static_cast<std::uint32_t>(walker),
                                    static_cast<std::uint32_t>(purpose) | strand << 8U},
                                   seed);
    return {open_unit(bits.a, bits.b), open_unit(bits.c, bits.d)};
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
