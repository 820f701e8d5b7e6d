#pragma once

#include "core/path/path_shape.hpp"
#include "core/sampler/sampler.hpp"

namespace dqmc {

std::shared_ptr<Sampler> path_sampler(const SharedFermions& fermions, DiscreteField field,
                                      DecouplingOptions decoupling, PathRules rules);

// What a run has learned from short ones, before it began.
struct PathSurvey {
  double variance_rate = 0;           // as in population_for()
  std::int64_t least_population = 0;  // that keeps the device busy
};

}  // namespace dqmc
