#pragma once

#include "core/config/config.hpp"
#include "core/sampler/linear_system.hpp"

namespace dqmc {

// One walker of a config with a continuous field, on pseudofermions.
struct OneWalker {
  OneWalker(Backend& backend, const Config& config, const Communicator& along_time = {})
      : profile(backend),
        walkers(
            {backend, profile, {along_time, along_time}, 1, for_pseudofermions(config.algorithm())},
            *config.model.sampler) {}

  static Algorithm for_pseudofermions(Algorithm algorithm) {
    algorithm.sampler.type = kHmc;
    return algorithm;
  }

  Profile profile;
  Walkers walkers;
  ContinuousValues& field = walkers.continuous();
};

}  // namespace dqmc
