#include "core/models/energy_operators.hpp"

#include <algorithm>

#include "core/measure/normal_form.hpp"
#include "core/measure/user_operator.hpp"
#include "core/models/boson_system.hpp"
#include "core/models/cell_fields.hpp"
#include "core/models/free_part.hpp"
#include "core/models/operators.hpp"
#include "core/models/phonons.hpp"

namespace dqmc {
namespace {

// Σ_{a<b} (n_a − ½)(n_b − ½) is ½ (n − N/2)² − N/8.
Operator repulsion(int sites, int flavors) {
  if (flavors == 2) return (density_of(sites, 0) + -0.5) * (density_of(sites, 1) + -0.5);
  const Operator excess = density_operator(sites) + -flavors / 2.0;
  return 0.5 * (excess * excess) + -flavors / 8.0;
}

Operator neighbour_repulsion(const SharedFermions& fermions) {
  const int bonds = fermions->lattice.bonds();
  const auto [from, to] = ends_of(fermions, [](int bond) { return Step{bond, 1}; });
  const auto excess = [&](const Stencil& at) {
    return bilinear(bonds, kEachFlavor, at, kEachFlavor, at) + -fermions->flavors() / 2.0;
  };
  return weighted(excess(from) * excess(to), [fermions](int bond) {
    return fermions->lattice.scale[bond] == HoppingScale::kT ? 1 : 0;
  });
}

Operator in_cells_of(const ModelTerm& term, const Operator& op) {
  return weighted(term.strength * op, [cells = term.cells](int cell) {
    return !cells || std::ranges::binary_search(*cells, cell) ? 1 : 0;
  });
}

Operator square_operator(const Lattice& lattice, const ModelTerm& square) {
  const UserOperator own = expand(lattice, square.op);
  const Operator shifted = own.op + -square.shift;
  return in_cells_of(square, weighted(shifted * shifted, own.exists));
}

// Times a value of the lattice as the config has it, without what its squares have added.
Operator weighted_as_written(const Operator& op, const SharedFermions& fermions,
                             std::vector<double> Lattice::* values,
                             const std::vector<double>& added) {
  return weighted(op, [=](int site) {
    return (fermions->lattice.*values)[site] - (added.empty() ? 0 : added[site]);
  });
}

Operator on_site_interaction(const SharedFermions& fermions, const ModelOptions& options) {
  return weighted_as_written(repulsion(fermions->lattice.ndim, options.flavors), fermions,
                             &Lattice::interaction, options.added_u);
}

}  // namespace

Operator weighted_by(const Operator& op, const SharedFermions& fermions,
                     std::vector<double> Lattice::* values) {
  return weighted(op, [=](int site) { return (fermions->lattice.*values)[site]; });
}

std::vector<Operator> energy_operators(const SharedFermions& fermions,
                                       const ModelOptions& options) {
  const int sites = fermions->lattice.ndim;
  std::vector parts{kinetic_operator(fermions),
                    on_site_interaction(fermions, options) +
                        weighted_as_written(density_operator(sites), fermions, &Lattice::energy,
                                            options.added_energy)};
  if (options.v != 0) parts.push_back(options.v * neighbour_repulsion(fermions));
  if (options.h != 0) parts.push_back(-options.h * spin_z_operator(sites));
  for (const ModelTerm& field : fields_of(fermions->lattice, options))
    parts.push_back(in_cells_of(field, expand(fermions->lattice, field.op).op));
  for (const ModelTerm& term : options.terms)
    parts.push_back(in_cells_of(term, expand(fermions->lattice, term.op).op));
  for (const ModelTerm& square : options.interactions)
    parts.push_back(square_operator(fermions->lattice, square));
  for (const PhononFamily& family : phonon_families(fermions->lattice, options))
    parts.push_back(phonon_energy(family));
  std::ranges::move(boson_energies(fermions->lattice, options), std::back_inserter(parts));
  return parts;
}

Separation separation_of(const SharedFermions& fermions, const ModelOptions& options) {
  const Lattice& lattice = fermions->lattice;
  std::vector coupling{on_site_interaction(fermions, options)};
  if (options.v != 0) coupling.push_back(options.v * neighbour_repulsion(fermions));
  for (const ModelTerm& square : options.interactions)
    coupling.push_back(square_operator(lattice, square));
  for (ModelTerm term : options.terms) {
    term.op.products =
        NormalForm(term.op.products, options.flavors).interaction().products(options.flavors);
    coupling.push_back(in_cells_of(term, expand(lattice, term.op).op));
  }
  for (const PhononFamily& family : phonon_families(lattice, options))
    coupling.push_back(family.g / 2 *
                       (displacement_operator(family.mode_at) * (family.op + -family.shift)));
  std::ranges::move(boson_energies(lattice, options), std::back_inserter(coupling));
  return {energy_operators(fermions, options), coupling,
          free_energy_of_free_part(fermions, options)};
}

}  // namespace dqmc
