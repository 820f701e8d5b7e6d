// The two fused CR iterations. Which one runs depends on the lattice alone, and neither's sums
// depend on the batch, so a system's solution has the same bits in any batch.
#pragma once

#include "gpu/runtime.hpp"

namespace dqmc::gpu {

// One block solves one small system in shared memory.
bool resident_cr_fits(const SliceOperator<Complex>& op);
std::unique_ptr<CrIteration> make_resident_cr(Backend& backend, const SliceOperator<Complex>& op,
                                              int systems_per_walker);

// The whole device steps all systems together, in one pass over memory for each step.
std::unique_ptr<CrIteration> make_streaming_cr(Backend& backend, const SliceOperator<Complex>& op,
                                               int systems_per_walker);

}  // namespace dqmc::gpu
