#pragma once

#include <memory>

#include "core/backend/backend.hpp"

namespace dqmc {

// OpenMP over the batch, on BLAS and LAPACK. Results don't depend on the number of threads.
std::unique_ptr<Backend> make_cpu_backend(int ranks_on_node = 1);

}  // namespace dqmc
