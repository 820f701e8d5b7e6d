#include "core/field/gauge_patches.hpp"

#include <algorithm>

namespace dqmc {
namespace {

// In cells. Cores are a margin apart, so margins overlap.
constexpr int kCore = 4;
constexpr int kMargin = 2;
constexpr int kPatchSide = kCore + 2 * kMargin;

Fermions fermions_of_patch(Fermions fermions, Crystal crystal) {
  crystal.grid = {kPatchSide, kPatchSide};
  crystal.boundaries[0].open = crystal.boundaries[1].open = true;
  fermions.lattice = tile(crystal);
  fermions.lattice.interaction.resize(fermions.lattice.ndim);
  fermions.lattice.energy.resize(fermions.lattice.ndim);
  return fermions;
}

MovingParts core_of(const Lattice& patch) {
  MovingParts core;
  for (int x = kMargin; x < kMargin + kCore; ++x) {
    for (int y = kMargin; y < kMargin + kCore; ++y) {
      const int site = core.sites.emplace_back(x * kPatchSide + y);
      for (const int axis : {0, 1}) core.bonds.push_back(patch.steps_of_hopping[axis][site].bond);
    }
  }
  return core;
}

// A move at a site changes all of its bonds.
std::vector<PatchPlace> places_of(const Lattice& whole, const Lattice& patch, int corner) {
  const std::vector<int> core = core_of(patch).sites;
  std::vector<PatchPlace> places(patch.bonds());
  for (int site = 0; site < patch.ndim; ++site) {
    const int there =
        whole.grid().shift(corner, site / kPatchSide * whole.grid().ly + site % kPatchSide);
    for (const int axis : {0, 1}) {
      const Step inner = patch.steps_of_hopping[axis][site];
      const Step outer = whole.steps_of_hopping[axis][there];
      if (inner.direction == 0) continue;
      const Bond ends = patch.l_bonds[inner.bond];
      places[inner.bond] = {
          outer.bond, inner.direction * outer.direction,
          std::ranges::binary_search(core, ends.i) || std::ranges::binary_search(core, ends.j)};
    }
  }
  return places;
}

}  // namespace

std::shared_ptr<const Patches> gauge_patches(const Fermions& fermions, GaugeParameters parameters) {
  const Grid grid = fermions.lattice.grid();
  const Grid counts{grid.lx / (kCore + kMargin), grid.ly / (kCore + kMargin)};
  const std::optional<Crystal>& crystal = fermions.lattice.crystal;
  if (!crystal || !crystal->periodic() || std::min(counts.lx, counts.ly) < 2) return nullptr;
  const auto patch = std::make_shared<const Fermions>(fermions_of_patch(fermions, *crystal));
  parameters.moving = core_of(patch->lattice);
  const auto places = [=, whole = fermions.lattice](double shift) {
    const int origin = static_cast<int>(shift * grid.cells());
    std::vector<PatchPlace> all;
    for (int number = 0; number < counts.cells(); ++number) {
      const Offset at = counts.coordinates(number);
      const int corner = at[0] * grid.lx / counts.lx * grid.ly + at[1] * grid.ly / counts.ly;
      std::ranges::copy(places_of(whole, patch->lattice, grid.shift(origin, corner)),
                        std::back_inserter(all));
    }
    return all;
  };
  return std::make_shared<const Patches>(
      Patches{patch, gauge_field(*patch, parameters, true), counts.cells(), places});
}

}  // namespace dqmc
