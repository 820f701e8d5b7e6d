#include "core/field/stored_field.hpp"

#include <algorithm>

namespace dqmc {

void StoredField::resample(int old_ltrot, int walkers, int ltrot) {
  insertions.clear();
  lineages.clear();
  std::visit(
      [&](auto& own) {
        if (is_population()) return own.clear();
        const auto old = own;
        const Index old_walkers = std::ssize(old) / old_ltrot / components;
        own.resize(Index{walkers} * ltrot * components);
        for (Index slice = 0; slice < Index{walkers} * ltrot; ++slice) {
          const Index source =
              slice / ltrot % old_walkers * old_ltrot + slice % ltrot * old_ltrot / ltrot;
          std::copy_n(&old[source * components], components, &own[slice * components]);
        }
      },
      values);
}

void StoredField::repeat(int old_walkers, int walkers) {
  const auto lengthen = [&](auto& own) {
    const std::size_t old = own.size();
    own.resize(old / old_walkers * walkers);
    for (std::size_t k = old; k < own.size(); ++k) own[k] = own[k - old];
  };
  std::visit(lengthen, values);
  lengthen(insertions);
}

}  // namespace dqmc
