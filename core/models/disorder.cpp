#include "core/models/disorder.hpp"

#include "core/base/random.hpp"

namespace dqmc {

std::vector<double> Disorder::values(int sites) const {
  const RandomStream random{static_cast<std::uint64_t>(seed), 0};
  std::vector<double> result(sites);
  for (int i = 0; i < sites; ++i)
    result[i] = width * (random.uniform(Purpose::kDisorder, 0, i).first - 0.5);
  return result;
}

bool Disorder::apply(Lattice& lattice) const {
  for (int i = 0; const double energy : values(lattice.ndim)) lattice.energy[i++] += energy;
  return width != 0;
}

}  // namespace dqmc
