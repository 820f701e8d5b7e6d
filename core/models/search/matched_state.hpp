// The step that makes the trial state of a constrained path self-consistent.
#pragma once

#include "core/models/model.hpp"

namespace dqmc {

// The mean-field state that is most like a density matrix, which is given for each computed matrix
// of these fermions. Empty if each such state is degenerate.
std::optional<ChosenTrial> state_like(const ModelInput& input, const Fermions& fermions,
                                      const std::vector<std::vector<Complex>>& computed);

}  // namespace dqmc
