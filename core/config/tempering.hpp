// What the replicas of a tempered ladder may differ in.
#pragma once

#include "core/config/config.hpp"
#include "core/config/document.hpp"

namespace dqmc {

// Of an entry of `tempering`.
void check_tempered_key(const Value& list);
// Fails at that entry unless each run can take the other's field.
void require_swappable(const Value& list, const Config& a, const Config& b);

// Whether each of their discrete fields has as many values.
bool have_same_values(const Sampler& a, const Sampler& b);

}  // namespace dqmc
