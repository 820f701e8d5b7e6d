// A folder lists its portable kernels in its kernel_list.hpp. The build compiles each such list for
// each back end, in a file that enters them in that back end's tables.
#pragma once

#include <stdexcept>
#include <string>
#include <typeindex>
#include <unordered_map>

#include "core/base/scalar.hpp"

namespace dqmc {

// A folder's ElementKernels are called as kernel(element) for independent elements, and its
// TeamKernels as kernel(team, item, scratch) for independent items. A team is a thread block on a
// GPU and one thread on a CPU; see SerialTeam for what it offers.
template <class... Kernels>
struct KernelList {
  // With the real and the complex form of each of these.
  template <template <class> class... More>
  using WithBothScalars = KernelList<Kernels..., More<double>..., More<Complex>...>;
};

// The function that starts each kernel.
template <class Start>
class KernelTable {
 public:
  // With Launcher<Kernel>::start.
  template <template <class> class Launcher, class... Kernels>
  bool enter(KernelList<Kernels...> /*list*/) {
    (starts_.emplace(typeid(Kernels), &Launcher<Kernels>::start), ...);
    return true;
  }

  [[nodiscard]] Start* at(std::type_index type) const {
    const auto found = starts_.find(type);
    if (found == starts_.end())
      throw std::logic_error(std::string("no kernel_list.hpp has ") + type.name());
    return found->second;
  }

 private:
  std::unordered_map<std::type_index, Start*> starts_;
};

}  // namespace dqmc
