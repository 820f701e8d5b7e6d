#pragma once

#include <memory>

#include "core/backend/backend.hpp"

namespace dqmc {

std::unique_ptr<CrIteration> make_cpu_cr(const SliceOperator<Complex>& op, int systems_per_walker);

}  // namespace dqmc
