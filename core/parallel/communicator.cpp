#include "core/parallel/communicator.hpp"

#include <algorithm>
#include <cstdint>

#include "core/base/error.hpp"

namespace dqmc {

void Communicator::together(const std::function<void()>& work) const {
  if (!transport_) return work();
  enum Ending : std::uint8_t { kWell, kBadInput, kFailedSolve };
  Ending own = kWell;
  std::string message;
  try {
    work();
  } catch (const InputError& error) {
    own = kBadInput;
    message = error.what();
  } catch (const SolveError& error) {
    own = kFailedSolve;
    message = error.what();
  }
  const std::vector<Ending> all = gather_equal(std::vector{own});
  const auto first = std::ranges::find_if(all, [](Ending ending) { return ending != kWell; });
  if (first == all.end()) return;
  broadcast(message, static_cast<int>(first - all.begin()));
  if (*first == kFailedSolve) throw SolveError(message);
  throw InputErrorOfAll(message);
}

}  // namespace dqmc
