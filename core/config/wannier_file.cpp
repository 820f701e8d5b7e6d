#include "core/config/wannier_file.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "core/config/lattice_section.hpp"
#include "core/config/wannier_matrix.hpp"

namespace dqmc {
namespace {

// The part of an element between two orbitals that goes with this matrix.
Complex component(const std::vector<Complex>& block, int orbitals, int spins, int from, int to,
                  SpinMatrix spin) {
  Complex sum{};
  for (int k = 0; k < spins * spins; ++k) {
    const int row = k / spins;
    const int column = k % spins;
    sum += SpinBlock::of(spin).at.at(column).at(row) *
           block[(from * spins + row) * orbitals * spins + to * spins + column];
  }
  return (1.0 / spins) * sum;
}

// Where a term between an orbital's own spins belongs.
double& on_site_term(Orbital& orbital, SpinMatrix spin) {
  return spin == SpinMatrix::kIdentity ? orbital.energy
                                       : orbital.splitting.at(static_cast<int>(spin) - 1);
}

}  // namespace

std::vector<Hopping> read_wannier_file(const Value& section, const Config& config, UnitCell& cell) {
  section.allow_keys({"file", "cutoff", "spinors", "spin_order"});
  const Value& file = section.at("file");
  const double cutoff =
      section.find("cutoff") != nullptr ? section.at("cutoff").number(0, kLargestEnergy) : 0;
  const int spins = section.find("spinors") != nullptr && section.at("spinors").boolean() ? 2 : 1;
  if (spins == 2) require_two_flavors(section.at("spinors"), config);
  if (const Value* order = section.find("spin_order"); order != nullptr && spins == 1)
    order->fail("needs spinors: true");
  const int orbitals = static_cast<int>(cell.orbitals.size());
  WannierMatrix matrix = read_wannier_matrix(file, config.folder, orbitals * spins,
                                             static_cast<int>(cell.vectors.size()));
  if (spins == 2) matrix = with_spins_interleaved(std::move(matrix), section);

  std::vector<Hopping> hoppings;
  const auto add = [&](const Hopping& term) {
    const double size = magnitude(term.amplitude);
    const bool is_on_site = term.from == term.to && term.offset == Offset{};
    const bool is_level = is_on_site && term.spin == SpinMatrix::kIdentity;
    if (!is_level && (size == 0 || size < cutoff || (is_on_site && size < kWannierRounding)))
      return;
    if (is_on_site) {
      double& energy = on_site_term(cell.orbitals[term.from], term.spin);
      energy -= config.couplings.t * term.amplitude.re;
      if (std::abs(energy) > kLargestEnergy)
        file.fail(fmt::format(
            "gives orbital {} an energy of {:.4g}, and the limit is {}; use a smaller model.t",
            term.from + 1, energy, kLargestEnergy));
      return;
    }
    if (std::ranges::any_of(std::span(term.offset).subspan(cell.vectors.size()),
                            [](int step) { return step != 0; }))
      file.fail(
          fmt::format("has a hopping of size {:.3g} at R = ({}), but the lattice has only {} of "
                      "the three vectors; give more, or raise the cutoff",
                      size, fmt::join(term.offset, ", "), cell.vectors.size()));
    hoppings.push_back(term);
  };
  for (const auto& [vector, block] : matrix.blocks) {
    for (int k = 0; k < orbitals * orbitals * spins * spins; ++k) {
      const auto spin = static_cast<SpinMatrix>(k % (spins * spins));
      const int from = k / (spins * spins) / orbitals;
      const int to = k / (spins * spins) % orbitals;
      // Of an element and its conjugate, one is taken. The file holds H, and K is minus the
      // hopping.
      if (std::tie(vector, to) < std::tuple(Offset{}, from)) continue;
      add({from, to, vector, Complex{} - component(block, orbitals, spins, from, to, spin),
           HoppingScale::kT, spin});
    }
  }
  return hoppings;
}

}  // namespace dqmc
