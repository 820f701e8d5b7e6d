#pragma once

#include <memory>

#include "core/backend/backend.hpp"

namespace dqmc {

template <class Real>
std::unique_ptr<CrIteration<Real>> make_cpu_cr(const SliceOperator<BasicComplex<Real>>& op,
                                               int systems_per_walker,
                                               TimePreconditioner preconditioner);

}  // namespace dqmc
