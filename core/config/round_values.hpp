#pragma once

#include "core/config/document.hpp"

namespace dqmc {

// A scanned list without the rounding that arithmetic has left in it, so that 0.30000000000000004
// is 0.3, and 5.6e-17 beside that is 0. Simple fractions of 1 and of π count as round too.
Value with_round_values(Value list);

}  // namespace dqmc
