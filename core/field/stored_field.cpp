#include "core/field/stored_field.hpp"

#include <algorithm>

namespace dqmc {

void StoredField::resample(int old_ltrot, int walkers, int ltrot) {
  insertions.clear();
  std::visit(
      [&](auto& own) {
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

}  // namespace dqmc
