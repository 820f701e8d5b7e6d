#include "core/io/lattice_datasets.hpp"

#include "core/measure/pairs.hpp"

namespace dqmc {
namespace {

void write_axis(Hdf5Writer& file, const std::string& name, Index length, double step,
                double start = 0) {
  std::vector<double> values(length);
  for (Index k = 0; k < length; ++k) values[k] = start + static_cast<double>(k) * step;
  file.list("/axes/" + name, values);
}

void write_crystal(Hdf5Writer& file, const Crystal& crystal) {
  const Grid grid = crystal.grid;
  const Offset sides = grid.sides();
  const int dimensions = crystal.dimensions();
  const auto write_vectors = [&](const char* name, Shape shape, int count, const auto& vector_at) {
    std::vector<double> values;
    for (int k = 0; k < count; ++k) {
      const Vector vector = vector_at(k);
      values.insert(values.end(), vector.begin(), vector.begin() + dimensions);
    }
    shape.push_back(dimensions);
    file.array(std::string("/lattice/") + name, shape, values.data());
  };
  const Shape cells(sides.begin(), sides.begin() + dimensions);
  const int orbitals = crystal.orbitals();
  write_vectors("vectors", {dimensions}, dimensions,
                [&](int k) { return crystal.cell.vectors[k]; });
  write_vectors("positions", {Index{grid.cells()} * orbitals}, grid.cells() * orbitals, [&](int k) {
    return crystal.position(grid.coordinates(k / orbitals), k % orbitals);
  });
  write_vectors("displacements", cells, grid.cells(),
                [&](int k) { return crystal.displacement(grid.coordinates(k)); });
  for (const bool twisted : {false, true}) {
    write_vectors(twisted ? "fermion_momenta" : "momenta", cells, grid.cells(),
                  [&](int k) { return crystal.momentum(crystal.angles(k, twisted)); });
  }
  if (crystal.has_flux()) file.list("/lattice/flux", crystal.flux);
  write_axis(file, "orbital", orbitals, 1);
  write_axis(file, "cell", grid.cells(), 1);
  for (int axis = 0; axis < dimensions; ++axis) {
    const std::string name(1, "xyz"[axis]);
    const int side = sides.at(axis);
    write_axis(file, name, side, 1);
    write_axis(file, "r" + name, side, 1);
    std::vector<double> steps(unwrapped_span(crystal).sides().at(axis));
    for (Index d = 0; d < std::ssize(steps); ++d)
      steps[d] = static_cast<double>(d < side ? d : d - std::ssize(steps));
    file.list("/axes/d" + name, steps);
    write_axis(file, "q" + name, side, 2 * kPi / side);
    write_axis(file, "k" + name, side, 2 * kPi / side, crystal.angles(0, true).at(axis));
  }
}

// For each kind: the two orbitals and the offset between their cells.
void write_current_bonds(Hdf5Writer& file, const std::vector<int>& kinds, const Crystal& crystal) {
  std::vector<int> values;
  for (const int kind : kinds) {
    const Hopping& hopping = crystal.cell.hoppings[kind];
    values.insert(values.end(), {hopping.from, hopping.to});
    values.insert(values.end(), hopping.offset.begin(),
                  hopping.offset.begin() + crystal.dimensions());
  }
  file.array("/lattice/current_bonds", {std::ssize(kinds), 2 + crystal.dimensions()},
             values.data());
  write_axis(file, "current_bond", std::ssize(kinds), 1);
}

void write_plaquettes(Hdf5Writer& file, const Lattice& lattice) {
  std::vector<int> signed_bonds;
  signed_bonds.reserve(lattice.plaquette_steps.size());
  for (const Step step : lattice.plaquette_steps)
    signed_bonds.push_back(step.direction * (step.bond + 1));
  file.list("/lattice/plaquette_begin", lattice.plaquette_begin);
  file.list("/lattice/plaquette_bonds", signed_bonds);
}

}  // namespace

void write_lattice(Hdf5Writer& file, const Config& config) {
  const Lattice& lattice = config.fermions().lattice;
  std::vector<int> sites;
  for (const Bond bond : lattice.l_bonds) sites.insert(sites.end(), {bond.i + 1, bond.j + 1});
  file.scalar("/lattice/ndim", lattice.ndim);
  file.scalar("/lattice/nfam", lattice.nfam());
  file.list("/lattice/lfam", lattice.family_lengths());
  file.array("/lattice/l_bonds", {lattice.bonds(), 2}, sites.data());
  file.list("/lattice/hopping", lattice.hopping);
  file.list("/lattice/sublattice", lattice.staggered_signs());
  write_axis(file, "tau", config.time.window() + 1, config.time.dtau);
  write_axis(file, "site", lattice.ndim, 1, 1);
  if (config.couplings.type->takes("lattice.plaquettes")) write_plaquettes(file, lattice);
  if (!lattice.interaction.empty()) {
    file.list("/lattice/U", lattice.interaction);
    file.list("/lattice/energy", lattice.energy);
  }
  if (const auto& disorder = config.couplings.disorder)
    file.list("/lattice/disorder", disorder->values(lattice.ndim));
  if (!lattice.spin_hopping.empty())
    file.array("/lattice/spin_hopping", {lattice.bonds(), 2, 2},
               lattice.spin_hopping.front().at.front().data());
  if (!lattice.crystal) return;
  write_crystal(file, *lattice.crystal);
  if (config.measure.groups.contains("current")) {
    write_current_bonds(file, lattice.hoppings_along_x(), *lattice.crystal);
  }
}

}  // namespace dqmc
