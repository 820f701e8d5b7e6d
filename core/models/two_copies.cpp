#include "core/models/two_copies.hpp"

#include <numeric>

#include "core/models/hamiltonian.hpp"

namespace dqmc {
namespace {

template <class T>
std::vector<T> twice(const std::vector<T>& list) {
  std::vector<T> both = list;
  both.insert(both.end(), list.begin(), list.end());
  return both;
}

Bond in_second_copy(Bond bond, int modes) { return {bond.i + modes, bond.j + modes}; }

Lattice both_graphs(const Lattice& one) {
  Lattice both{
      .ndim = 2 * one.ndim, .interaction = twice(one.interaction), .energy = twice(one.energy)};
  for (int family = 0; family < one.nfam(); ++family) {
    for (const int shift : {0, one.ndim}) {
      for (int b = one.family_begin[family]; b < one.family_begin[family + 1]; ++b) {
        both.l_bonds.push_back(in_second_copy(one.l_bonds[b], shift));
        both.hopping.push_back(one.hopping[b]);
      }
    }
    both.family_begin.push_back(both.bonds());
  }
  both.scale.resize(both.l_bonds.size());
  return both;
}

void copy_rotations(FieldLayer& layer, int modes) {
  for (std::vector<Rotation>& family : layer.rotations) {
    family = twice(family);
    for (Rotation& own : std::span(family).subspan(family.size() / 2))
      own.modes = in_second_copy(own.modes, modes);
  }
}

void copy_trial(TrialState& trial, int modes) {
  for (int& particles : trial.particles) particles *= 2;
  for (std::vector<OneBody>& choice : trial.choices) {
    for (OneBody& op : choice) op = replicated(op, modes, 2);
  }
}

// In each layer the pivots of both copies come first, and then their other modes.
void copy_places(const Fermions& fermions, const DiscreteField& field,
                 const std::vector<int>& pivots, TwoCopies& both) {
  const int modes = fermions.modes();
  const int matrices = fermions.matrices();
  for (std::size_t number = 0; number < pivots.size(); ++number) {
    const std::vector<int>& old = fermions.layers.of_fields[number].order;
    std::vector<int>& order = both.fermions.layers.of_fields[number].order = {};
    for (const auto& [begin, end] : {std::pair(0, pivots[number]), {pivots[number], modes}}) {
      for (const int shift : {0, modes}) {
        for (int place = begin; place < end; ++place) {
          order.push_back(shift + (old.empty() ? place : old[place]));
          std::copy_n(&field.log_factors[(number * modes + place) * matrices], matrices,
                      std::back_inserter(both.field.log_factors));
        }
      }
    }
    if (std::ranges::is_sorted(order)) order.clear();
  }
}

// A world line runs through both copies where they are swapped. So a vertex of the first that has
// no twin takes its own copy as one, and global moves then flip one copy or both.
void copy_vertices(const DiscreteField& field, const std::vector<int>& pivots, int sites,
                   DiscreteField& both) {
  std::vector<int> counts(pivots.size());
  for (const Vertex& vertex : field.vertices) ++counts[vertex.layer];
  std::vector<int> earlier(counts.size());
  std::exclusive_scan(counts.begin(), counts.end(), earlier.begin(), 0);
  const auto number_of = [&](int vertex, int copy) {
    const int layer = field.vertices[vertex].layer;
    return vertex + earlier[layer] + copy * counts[layer];
  };
  both.vertices.resize(2 * field.vertices.size());
  for (const int copy : {0, 1}) {
    for (int k = 0; k < std::ssize(field.vertices); ++k) {
      Vertex& own = both.vertices[number_of(k, copy)] = field.vertices[k];
      own.first += copy * pivots[own.layer];
      if (own.twin >= 0) {
        own.twin = number_of(own.twin, copy);
      } else if (copy == 0) {
        own.twin = number_of(k, 1);
      }
    }
    for (Moment moment : field.moments) {
      moment.vertex = number_of(moment.vertex, copy);
      for (int& site : moment.sites) site += copy * sites;
      both.moments.push_back(std::move(moment));
    }
  }
}

}  // namespace

TwoCopies two_copies(const Fermions& fermions, const DiscreteField& field) {
  TwoCopies both{fermions, {.name = field.name, .is_complex = field.is_complex}};
  Fermions& own = both.fermions;
  own.lattice = both_graphs(fermions.lattice);
  own.mirror_signs = twice(fermions.mirror_signs);
  own.further_couplings = twice(fermions.further_couplings);
  for (Lattice& graph : own.layers.hoppings) graph = both_graphs(graph);
  for (FieldLayer& layer : own.layers.of_fields) copy_rotations(layer, fermions.modes());
  if (own.trial) copy_trial(*own.trial, fermions.modes());

  std::vector<int> pivots(fermions.layers.of_fields.size());
  for (const Vertex& vertex : field.vertices) pivots[vertex.layer] += vertex.pivots;
  copy_places(fermions, field, pivots, both);
  copy_vertices(field, pivots, fermions.lattice.ndim, both.field);
  return both;
}

}  // namespace dqmc
