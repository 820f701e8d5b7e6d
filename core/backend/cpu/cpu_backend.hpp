#pragma once

#include <memory>

#include "core/backend/backend.hpp"

namespace dqmc {

// Threads over the batch, on BLAS and LAPACK. Results don't depend on their number. `sharers`
// counts the ranks that run on this one's cores.
std::unique_ptr<Backend> make_cpu_backend(int sharers = 1);

}  // namespace dqmc
