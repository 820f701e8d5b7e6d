#pragma once

#include <any>
#include <map>
#include <typeindex>

namespace dqmc {

// What the parts of a sampler tune and count, besides the fields. Each keeps structs of its own
// here, which start as their defaults. Every rank has the same tuned values.
class ChainState {
 public:
  template <class Part>
  Part& of() {
    return *std::any_cast<Part>(&parts_.try_emplace(typeid(Part), Part{}).first->second);
  }
  template <class Part>
  [[nodiscard]] const Part& of() const {
    static const Part kFresh{};
    const auto found = parts_.find(typeid(Part));
    return found == parts_.end() ? kFresh : *std::any_cast<Part>(&found->second);
  }

 private:
  std::map<std::type_index, std::any> parts_;
};

}  // namespace dqmc
