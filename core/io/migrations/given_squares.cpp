#include "core/io/migrations/given_squares.hpp"

namespace dqmc {

void keep_given_squares(Config& stored) {
  std::optional<bool>& of_all = stored.sampler.decoupling.rewriting.of_all;
  if (of_all || stored.couplings.interactions.empty()) return;
  of_all = false;
  stored.choose_trial(std::nullopt);
}

}  // namespace dqmc
