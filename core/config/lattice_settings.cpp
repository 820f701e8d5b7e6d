// The section `lattice` back as text.
#include <span>

#include "core/config/config.hpp"
#include "core/config/yaml_text.hpp"

namespace dqmc {
namespace {

using yaml_text::list;
using yaml_text::text;

std::string text(Boundary boundary) {
  if (boundary.open || boundary.twist == 0) return boundary.open ? "open" : "periodic";
  return boundary.twist == kPi ? "antiperiodic" : text(boundary.twist);
}

Settings cell_settings(const UnitCell& cell) {
  const auto components = [&](const auto& vector) {
    return list(std::span(vector).first(cell.vectors.size()));
  };
  const auto orbital = [&](const Orbital& own) {
    return fmt::format("{{name: {}, position: {}, {}energy: {}{}{}}}", yaml_text::quoted(own.name),
                       components(own.position), own.u ? "U: " + text(*own.u) + ", " : "",
                       own.energy,
                       own.splitting != Vector{} ? ", splitting: " + list(own.splitting) : "",
                       own.sublattice != 0 ? ", sublattice: " + text(own.sublattice) : "");
  };
  std::vector<std::string> names(cell.orbitals.size());
  std::ranges::transform(cell.orbitals, names.begin(), yaml_text::quoted, &Orbital::name);
  const auto hopping = [&](const Hopping& own) {
    return fmt::format("{{from: {}, to: {}, offset: {}, amplitude: {}, scale: {}{}}}",
                       names[own.from], names[own.to], components(own.offset), text(own.amplitude),
                       own.scale == HoppingScale::kT2 ? "t2" : "t",
                       own.spin == SpinMatrix::kIdentity
                           ? ""
                           : fmt::format(", spin: {}", yaml_text::name_of(own.spin)));
  };
  Settings settings{{"lattice.vectors", list(cell.vectors, components)},
                    {"lattice.orbitals", list(cell.orbitals, orbital)},
                    {"lattice.hoppings", list(cell.hoppings, hopping)}};
  if (cell.orbitals.front().sublattice != 0)
    settings.emplace_back("lattice.alternating", components(cell.alternating));
  if (cell.is_fitted) settings.emplace_back("lattice.fitted", "true");
  return settings;
}

Settings crystal_settings(const GivenLattice& given, const Crystal& crystal) {
  const Offset sides = crystal.grid.sides();
  Settings settings{
      {"lattice.type", given.type},
      {"lattice.size", list(std::span(sides).first(crystal.dimensions()))},
      {"lattice.boundary", list(std::span(crystal.boundaries).first(crystal.dimensions()),
                                [](Boundary boundary) { return text(boundary); })}};
  if (given.type == "custom")
    std::ranges::copy(cell_settings(given.cell), std::back_inserter(settings));
  return settings;
}

Settings table_settings(const Config& config) {
  const Lattice& lattice = config.lattice;
  std::vector<int> sites;
  for (const Bond bond : lattice.l_bonds) sites.insert(sites.end(), {bond.i + 1, bond.j + 1});
  std::vector<std::string> loops;
  for (int p = 0; p < lattice.plaquettes(); ++p) {
    std::vector<int> loop;
    for (int k = lattice.plaquette_begin[p]; k < lattice.plaquette_begin[p + 1]; ++k) {
      loop.push_back(lattice.site_before(lattice.plaquette_steps[k]) + 1);
    }
    loops.push_back(list(loop));
  }
  Settings settings{{"lattice.ndim", text(lattice.ndim)},
                    {"lattice.nfam", text(lattice.nfam())},
                    {"lattice.lfam", list(lattice.family_lengths())},
                    {"lattice.l_bonds", list(sites)}};
  if (config.couplings.type->takes("lattice.plaquettes"))
    settings.emplace_back("lattice.plaquettes", list(loops));
  if (!config.given.amplitudes.empty()) {
    settings.emplace_back("lattice.amplitudes",
                          list(config.given.amplitudes, [](Complex value) { return text(value); }));
  }
  return settings;
}

}  // namespace

Settings lattice_settings(const Config& config) {
  const auto& crystal = config.lattice.crystal;
  return crystal ? crystal_settings(config.given, *crystal) : table_settings(config);
}

}  // namespace dqmc
