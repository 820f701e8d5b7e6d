#include "core/fermion/fermion_matrix.hpp"

#include <algorithm>
#include <cmath>

#include "core/fermion/hopping_exponentials.hpp"

namespace dqmc {
namespace {

// A hopping is t · z. A real one keeps its sign in t, so that a gauge field's phase can replace z.
double strength(Complex hopping) { return hopping.im == 0 ? hopping.re : magnitude(hopping); }

Complex phase_of(Complex hopping) {
  return hopping.im == 0 ? Complex{1, 0} : (1 / strength(hopping)) * hopping;
}

}  // namespace

template <class Scalar>
struct FermionMatrix<Scalar>::Tables {
  Tables(std::span<const Lattice> variants, double dtau, const Layers& layers)
      : graphs(variants),
        dtau(dtau),
        graph(variants.front()),
        variants(static_cast<int>(variants.size())),
        gates(graph.l_bonds) {
    list_stages(layers);
    for (int variant = 0; variant < this->variants; ++variant) {
      for (const Complex hopping : variants[variant].hopping) {
        const double angle = strength(hopping) * dtau / 2;
        mixing.push_back({std::cosh(angle), std::sinh(angle)});
        phases.push_back(narrowed<Scalar>(phase_of(hopping)));
      }
      for (const Rotation* rotation : rotations) {
        const auto [c, s] = rotation->of_matrix[variant];
        mixing.push_back({c, strength(s)});
        phases.push_back(narrowed<Scalar>(phase_of(s)));
      }
    }
  }

  void list_stages(const Layers& layers) {
    if (layers.exact_hopping) stages.push_back({0, 0, 0, Stage::kDense});
    for (int f = 0; f < graph.nfam() && !layers.exact_hopping; ++f)
      stages.push_back({graph.family_begin[f], graph.family_begin[f + 1], 0, Stage::kGates});
    const std::vector<Stage> hopping = stages;
    for (int layer = 0; layer < std::ssize(layers.of_fields); ++layer) {
      std::vector<Stage> back;
      for (const auto& family : layers.of_fields[layer].rotations) {
        const int begin = static_cast<int>(gates.size());
        for (const Rotation& rotation : family) {
          gates.push_back(rotation.modes);
          rotations.push_back(&rotation);
        }
        stages.push_back({begin, static_cast<int>(gates.size()), 1, Stage::kGates});
        back.push_back({begin, static_cast<int>(gates.size()), -1, Stage::kGates});
      }
      stages.push_back({0, 0, 0, layer});
      stages.insert(stages.end(), back.rbegin(), back.rend());
    }
    stages.insert(stages.end(), hopping.rbegin(), hopping.rend());
  }

  [[nodiscard]] FixedGates fixed_gates() const {
    FixedGates fixed{gates, std::vector<std::vector<Givens>>(variants)};
    for (std::size_t k = 0; k < mixing.size(); ++k)
      fixed.of_variant[k / gates.size()].push_back(
          {mixing[k].c, phases[k] * Complex{mixing[k].s, 0}});
    return fixed;
  }

  std::span<const Lattice> graphs;
  double dtau;
  const Lattice& graph;
  int variants;
  std::vector<Bond> gates;
  std::vector<const Rotation*> rotations;
  std::vector<Stage> stages;
  std::vector<Mixing> mixing;  // [variants, gates]
  std::vector<Scalar> phases;
};

template <class Scalar>
FermionMatrix<Scalar>::FermionMatrix(Backend& backend, const Lattice& lattice, double dtau,
                                     int ltrot, int walkers, const Layers& layers, bool closes)
    : FermionMatrix(
          backend,
          Tables(layers.hoppings.empty() ? std::span(&lattice, 1) : std::span(layers.hoppings),
                 dtau, layers),
          ltrot, walkers, layers, closes) {}

template <class Scalar>
FermionMatrix<Scalar>::FermionMatrix(Backend& backend, const Tables& tables, int ltrot, int walkers,
                                     const Layers& layers, bool closes)
    : family_begin_(backend, tables.graph.family_begin),
      l_bonds_(backend, tables.gates),
      mixing_(backend, tables.mixing),
      zep_(layers.on_bonds ? Buffer<Scalar>(backend, Index{walkers} * ltrot * tables.graph.bonds())
                           : Buffer<Scalar>(backend, tables.phases)),
      diagonal_(backend, layers.on_sites
                             ? std::ssize(layers.of_fields) * walkers * ltrot * tables.graph.ndim
                             : 0),
      exponentials_(backend, layers.exact_hopping ? Index{4} * tables.variants * tables.graph.ndim *
                                                        tables.graph.ndim
                                                  : 0),
      matrices_of_walker_(layers.matrices),
      oscillators_(layers.oscillators),
      turns_phases_(layers.turns_phases),
      displacements_(backend, Index{walkers} / tables.variants * ltrot * oscillators_),
      op_{.ndim = tables.graph.ndim,
          .nfam = tables.graph.nfam(),
          .bonds = tables.graph.bonds(),
          .longest_family = tables.graph.longest_family(),
          .ltrot = ltrot,
          .walkers = walkers,
          .zep_stride = layers.on_bonds ? tables.graph.bonds() : 0,
          .family_begin = family_begin_.data(),
          .l_bonds = l_bonds_.data(),
          .mixing = mixing_.data(),
          .zep = zep_.data(),
          .diagonal = diagonal_.data(),
          .closes = closes},
      stages_on_host_(tables.stages),
      stages_{static_cast<int>(tables.stages.size()),
              static_cast<int>(layers.of_fields.size()),
              static_cast<int>(tables.gates.size()),
              layers.on_bonds ||
                  std::ranges::any_of(tables.phases,
                                      [](Scalar z) { return abs2(z - from_real<Scalar>(1)) > 0; }),
              tables.variants,
              layers.on_bonds && !layers.has_gauge_field()} {
  if (!layers.on_bonds) fixed_gates_ = tables.fixed_gates();
  if (layers.exact_hopping && backend.computes())
    exponentials_.upload(hopping_exponentials<Scalar>(tables.graphs, tables.dtau));
  for (const FieldLayer& layer : layers.of_fields) {
    if (layer.has_field) field_layers_.push_back(static_cast<int>(orders_.size()));
    orders_.emplace_back(backend, layer.order);
  }
}

template class FermionMatrix<double>;
template class FermionMatrix<Complex>;

}  // namespace dqmc
