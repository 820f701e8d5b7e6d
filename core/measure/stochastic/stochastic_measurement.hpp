#pragma once

#include <map>

#include "core/measure/stochastic/noise_vectors.hpp"
#include "core/measure/walker_values.hpp"

namespace dqmc {

// Adds unbiased estimates of the fermions' observables to each walker's values, with nothing of
// size ndim². If τ is split, the ranks' values add up to them.
class StochasticMeasurement {
 public:
  StochasticMeasurement(Backend& backend, Profile& profile, HmcModel& model, const Config& config,
                        WalkerValues& values);

  // For the operator's field. Throws SolveError.
  void add(RandomStream random, const double* whole_field);

 private:
  // A channel's polynomial as tables on the device.
  struct Tables {
    int kinds;
    int tuple_count;
    Buffer<ContractionTerm> terms;
    Buffer<FactorProduct> products;
    Buffer<Factor> factors;
    Buffer<Complex> phases;
  };

  Tables tabulate(const Channel& channel);
  [[nodiscard]] ChannelView view(const Channel& channel, const Tables& tables,
                                 Complex* earlier) const;
  void contract(const Channel& channel, const Tables& tables, SourceSlices slices);

  Backend& backend_;
  const Config& config_;
  WalkerValues& values_;
  Index walkers_;
  std::vector<Channel> channels_;
  NoiseVectors noise_;
  Buffer<NoiseTuple> tuples_;
  Buffer<int> signs_;
  FourierTables fourier_;
  Buffer<FourierPass> passes_;
  Buffer<FourierSource> sources_;
  Buffer<Complex> roots_;
  std::map<Stencil, Buffer<Tap>> stencils_;
  std::vector<Tables> tables_;
  Buffer<ChannelSums> sums_;
  Buffer<Complex> earlier_;
  Buffer<Complex> modes_;
};

}  // namespace dqmc
