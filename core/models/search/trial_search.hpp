// A projection ends in the lowest state that its trial state overlaps. This looks for a trial state
// that leads to the ground state, and soon.
#pragma once

#include <string>

#include "core/models/model.hpp"

namespace dqmc {

// Of one site.
struct ProjectedEnergy {
  double mean = 0;
  double error = 0;  // infinite while the sign is not known to be positive
  double sign = 1;
  bool is_final = false;  // no more samples are to be had
};

// Each call doubles the samples.
using Projection = std::function<ProjectedEnergy()>;
// From the usual trial state, if it is given none.
using Projector = std::function<Projection(const std::optional<ChosenTrial>&, TimeGrid)>;

struct FoundTrial {
  std::optional<ChosenTrial> chosen;  // empty if the usual one is as good as any
  std::optional<std::string> doubt;   // why the run may still end in an excited state
  ProjectionRemainder remainder;
};

// For a ground state, and the fermions of its usual trial state. The choice depends neither on θ
// nor on the run's seed or length, so the runs of one Hamiltonian can be merged and extrapolated.
FoundTrial search_trial_state(const ModelInput& input, const Fermions& usual,
                              const Projector& projector);
// Whether a theorem makes that needless.
bool usual_trial_is_safe(const ModelInput& input);

}  // namespace dqmc
