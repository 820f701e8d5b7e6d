#include "core/parallel/ranks.hpp"

#include <fmt/format.h>

#include "core/base/error.hpp"

namespace dqmc {

void require_time_ranks(const Config& config, int ranks) {
  if (ranks % config.time_ranks == 0) return;
  throw InputError(fmt::format(
      "{}: parallel.time_ranks: is {}, so mpirun or srun must start a multiple of {} ranks, not {}",
      config.source, config.time_ranks, config.time_ranks, ranks));
}

}  // namespace dqmc
