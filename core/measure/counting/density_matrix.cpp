#include "core/measure/counting/density_matrix.hpp"

namespace dqmc {

std::vector<ComputedMode> computed_modes(const Fermions& fermions) {
  const int sites = fermions.lattice.ndim;
  std::vector<ComputedMode> modes;
  int flavor = 0;
  for (const Sector& sector : fermions.sectors) {
    for (int k = 0; k < sector.flavors; ++k, ++flavor) {
      for (int site = 0; site < sites; ++site)
        modes.push_back(
            {sector.mixes ? 0 : flavor, sector.matrix, (sector.mixes ? k * sites : 0) + site,
             sector.swaps_holes() ? fermions.mirror_signs[site] : 0, sector.is_conjugated()});
    }
  }
  return modes;
}

}  // namespace dqmc
