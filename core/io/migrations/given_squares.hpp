#pragma once

#include "core/config/config.hpp"

namespace dqmc {

// A run that has model.interactions and does not name sampler.squares is from before the search
// for squares, so its fields belong to those that were typed.
void keep_given_squares(Config& stored);

}  // namespace dqmc
