#include "core/path/stepper.hpp"

#include <cmath>
#include <ranges>
#include <utility>

#include "core/backend/matrix_kernels.hpp"
#include "core/stabilize/trial_orbitals.hpp"

namespace dqmc {
namespace {

Fermions with_slices(Fermions fermions, int slices) {
  fermions.time = {fermions.time.dtau, slices};
  return fermions;
}

const TrialState& trial_of(const Fermions& fermions) {
  return fermions.trial.value();  // NOLINT(*-unchecked-optional-access)
}

// A CPU's share stays in its cache, and a GPU's is twice what keeps it busy. The turns are equal.
int room_for(const WalkerSetting& setting, const Fermions& fermions, int members) {
  constexpr Index kElementsInCache = 16384;
  const Backend& backend = setting.backend;
  const Index modes = fermions.modes();
  const Index each =
      backend.uses_host_memory() ? std::max<Index>(kElementsInCache / modes / modes, 2) : 2;
  const Index most =
      ceil_div(each * backend.saturating_matrices(fermions.modes()), fermions.matrices());
  const Index all = Index{setting.walkers} * members;
  return static_cast<int>(ceil_div(all, ceil_div(all, most)));
}

HeatBath bath_of(const Fermions& fermions) {
  HeatBath bath{};
  for (const Sector& sector : fermions.sectors) {
    if (sector.matrix == 0)
      (sector.is_conjugated() ? bath.conjugate_power : bath.power) += sector.copies();
  }
  return bath;
}

template <class Scalar>
std::vector<VertexOdds<Scalar>> odds_of(const DiscreteField& field) {
  std::vector<VertexOdds<Scalar>> list;
  for (const Vertex& vertex : field.vertices) {
    VertexOdds<Scalar>& odds = list.emplace_back(VertexOdds<Scalar>{std::max(vertex.values, 2)});
    for (int k = 0; k < odds.values; ++k) {
      const Complex logarithm = vertex.log_weights[odds.state(k)];
      odds.own[k] =
          narrowed<Scalar>(std::exp(logarithm.re) / odds.values * unit_phase(logarithm.im));
    }
  }
  return list;
}

}  // namespace

template <class Scalar>
Stepper<Scalar>::Stepper(const WalkerSetting& setting, const Fermions& fermions,
                         const DiscreteField& field, const PathShape& shape, const PathRules& rules)
    : backend_(setting.backend),
      profile_(setting.profile),
      dense_(backend_.dense<Scalar>()),
      field_(field),
      fermions_(with_slices(fermions, std::max(shape.longest_leg, shape.interval))),
      matrices_(fermions.matrices()),
      modes_(fermions.modes()),
      shape_(ProductShape::of(trial_of(fermions), modes_)),
      columns_(shape_.columns),
      room_(room_for(setting, fermions, shape.members)),
      block_(std::min(backend_.pivot_block_size(), modes_)),
      interval_(shape.interval),
      bath_(bath_of(fermions)),
      matrix_(backend_, fermions_.lattice, fermions_.time.dtau, fermions_.time.ltrot,
              room_ * matrices_, fermions_.layers),
      values_({backend_, fermions_, room_}, field),
      coupling_(backend_, fermions_, values_, matrix_),
      propagator_(backend_, profile_, matrix_),
      qr_(backend_, room_ * matrices_, columns_),
      orbitals_(make_determinants(room_)),
      spare_(make_determinants(room_)),
      guides_(make_determinants(shape.release > 0 || !rules.is_constrained ? room_ : 0)),
      square_(backend_, Index{room_} * matrices_ *
                            std::max({Index{modes_} * modes_, Index{2} * columns_ * columns_,
                                      Index{block_} * (modes_ + block_ + columns_)})),
      determinants_(backend_, Index{room_} * matrices_),
      units_(backend_,
             std::vector(determinants_.size(), LogDeterminant<Scalar>{0, from_real<Scalar>(1)})),
      odds_(backend_, odds_of<Scalar>(field)) {
  const std::vector ones(
      fermions_.time.ltrot * std::ssize(fermions_.layers.of_fields) * modes_ * matrices_,
      from_real<Scalar>(1));
  backend_.copy(matrix_.diagonal().data(), ones.data(), ones.size() * sizeof(Scalar));
  for (const int number : matrix_.field_layers()) layers_.push_back(plan_layer(number));
  for (const CollectiveLayer& layer : field.collective_layers)
    collective_.try_emplace(field.vertices[layer.first_vertex].layer, backend_, fermions_, field,
                            layer, room_);
  add_trial(trial_of(fermions));
  if (rules.trial_of_release) add_trial(*rules.trial_of_release);
  values_.draw_start({});
  coupling_.write(fermions_.mu);
  // No product changes the rows that stand for missing orbitals.
  ListedCopy copy(backend_);
  for (Determinants<Scalar>* own : {&orbitals_, &spare_})
    own->take(copy, trial(), std::vector<int>(room_), {});
}

// It needs diagonals of 1 in the first walker.
template <class Scalar>
void Stepper<Scalar>::add_trial(const TrialState& state) {
  Trial& trial = trials_.emplace_back(Trial{make_determinants(1)});
  trial.whole.elements() = trial_orbitals<Scalar>(backend_, state, modes_);
  for (const Layer& layer : layers_) {
    Determinants<Scalar>& own = trial.before_layer.emplace_back(make_determinants(1));
    own.elements().copy_from(trial.whole.elements().data());
    propagator_.carry({1}, {0, layer.number}, true, trial.whole.orbitals(1), own.orbitals(1));
  }
}

template <class Scalar>
typename Stepper<Scalar>::Layer Stepper<Scalar>::plan_layer(int number) const {
  Layer layer{.number = number};
  auto vertices =
      std::views::filter(field_.vertices, [&](const Vertex& own) { return own.layer == number; });
  for (const Vertex& vertex : vertices)
    layer.most_slots = std::max(layer.most_slots, vertex.pivots);
  const int pivots = matrices_ * layer.most_slots;
  layer.has_plain_sites =
      (pivots == 1 || (pivots == 2 && bath_.power + bath_.conjugate_power == 1)) &&
      std::ranges::all_of(vertices, [&](const Vertex& own) {
        return own.pivots == layer.most_slots && own.values != kMostValues;
      });
  const int most = layer.has_plain_sites ? block_ : DrawAnyVertices<Scalar>::kMostPivots;
  for (int k = 0; k < std::ssize(field_.vertices); ++k) {
    const Vertex& vertex = field_.vertices[k];
    if (vertex.layer != number || vertex.pivots == 0) continue;
    if (layer.blocks.empty() || layer.blocks.back().pivots.count + vertex.pivots > most)
      layer.blocks.push_back({k, {vertex.first, 0}});
    layer.blocks.back().pivots.count += vertex.pivots;
  }
  return layer;
}

template <class Scalar>
template <class Work>
void Stepper<Scalar>::for_matrices(int count, Determinants<Scalar>& trial, const Work& work) {
  for (int m = 0; m < matrices_; ++m) {
    Matrices<Scalar> shared = trial.basis(1).every(m, matrices_);
    shared.count = count;
    shared.stride = 0;
    work([&](Matrices<Scalar> all) { return all.every(m, matrices_); }, shared);
  }
}

template <class Scalar>
void Stepper<Scalar>::apply(int count, int slices, bool backwards) {
  profile_.time("products of slices", [&] {
    coupling_.write(fermions_.mu);
    for (auto& [number, fields] : collective_) fields.write(coupling_.view(), count, {0, slices});
  });
  propagator_.carry({backwards ? slices : 0}, {backwards ? 0 : slices}, backwards,
                    orbitals_.orbitals(count), spare_.orbitals(count));
  profile_.time("QR", qr_.cost(spare_.basis(count)),
                [&] { qr_.orthonormalize(spare_.basis(count), orbitals_.basis(count)); });
}

template <class Scalar>
void Stepper<Scalar>::normalize(int count) {
  std::swap(orbitals_, spare_);
  normalize_spare(count, trial());
}

template <class Scalar>
void Stepper<Scalar>::normalize_spare(int count, Determinants<Scalar>& trial) {
  const MatrixBatch batch{columns_, count * matrices_};
  const Matrices<Scalar> overlap = batch.at(square_.data());
  const Matrices<Scalar> inverse = inverse_of_overlap(count);
  const double squares = 1.0 * modes_ / columns_;
  profile_.time("overlaps", cost_of<Scalar>(batch, 4 * modes_, 3 * squares + 2), [&] {
    for_matrices(count, trial, [&](const auto& own, Matrices<Scalar> left) {
      dense_.multiply(left.adjoint(), own(spare_.basis(count)), own(overlap), 1, 0);
    });
    profile_.time("inverses", cost_of<Scalar>(batch, 2 * columns_, 2),
                  [&] { dense_.invert(batch, overlap.data, inverse.data, determinants_.data()); });
    dense_.multiply(spare_.orbitals(count), inverse, orbitals_.orbitals(count), 1, 0);
  });
}

template <class Scalar>
void Stepper<Scalar>::walk(int count, int slices, bool is_constrained, RandomStream random,
                           int slice_of_sweep, Tally<Scalar>* tallies) {
  bath_.is_constrained = is_constrained;
  const auto take_overlap = [&](bool begins, bool normalizes) {
    backend_.for_elements(count, TakeOverlap<Scalar>{bath_, matrices_, determinants_.data(), begins,
                                                     normalizes, tallies});
  };
  SlicePoint point{0};
  const auto go_to = [&](SlicePoint next, Determinants<Scalar>& trial, bool normalizes) {
    propagator_.carry(std::exchange(point, next), next, false, orbitals_.orbitals(count),
                      spare_.orbitals(count));
    normalize_spare(count, trial);
    if (!normalizes) std::swap(orbitals_, spare_);
    take_overlap(false, normalizes);
  };
  take_overlap(true, true);
  for (int l = 0; l < slices; ++l) {
    for (std::size_t k = 0; k < layers_.size(); ++k) {
      Determinants<Scalar>& seen = trials_[trial_].before_layer[k];
      // The draws use up a normalized copy, and for a few slices the walker itself needs none.
      const bool normalizes = !is_constrained || (l + 1) % interval_ == 0;
      go_to({l, layers_[k].number}, seen, normalizes);
      if (!is_constrained) {
        invert_for_guides(count, seen, determinants_.data());
        dense_.multiply(orbitals_.orbitals(count), inverse_of_overlap(count),
                        spare_.orbitals(count), 1, 0);
      } else if (normalizes) {
        copy_blocks(backend_, orbitals_.orbitals(count), spare_.orbitals(count));
      }
      draw_layer(count, layers_[k], seen,
                 {.field = coupling_.view(),
                  .bath = bath_,
                  .odds = odds_.data(),
                  .random = random,
                  .l = l,
                  .slice_of_sweep = slice_of_sweep + l,
                  .tallies = tallies});
    }
  }
  go_to({slices}, trial(), true);
}

// A block S changes the later rows by Φ ← Φ − H_{:,S} (Δ⁻¹ + H_SS)⁻¹ Φ_S. That is done in a copy,
// since the next product applies the drawn diagonal to the walker itself.
template <class Scalar>
void Stepper<Scalar>::draw_layer(int count, const Layer& layer, Determinants<Scalar>& trial,
                                 VertexBlock<Scalar> work) {
  if (const auto own = collective_.find(layer.number); own != collective_.end()) {
    return profile_.time("decisions", [&] {
      own->second.draw(work, spare_.orbitals(count),
                       bath_.is_constrained ? trial.orbitals(1) : guides_.orbitals(count));
    });
  }
  const Index all = Index{count} * matrices_;
  for (const Block& block : layer.blocks) {
    const auto [first, size] = block.pivots;
    const int later =
        layer.blocks.back().pivots.first + layer.blocks.back().pivots.count - first - size;
    const Matrices<Scalar> rows = spare_.orbitals(count).row_range(first, size + later);
    const Matrices<Scalar> density = packed(square_, count, size + later, size);
    work.density = density.row_range(0, size);
    work.inverse =
        Matrices<Scalar>::packed(density.data + all * density.stride, density.count, size, size);
    work.first_vertex = block.first_vertex;
    work.size = size;
    const MatrixBatch corner{size, density.count};
    const double tall = 1.0 * (size + later) / size;
    const double wide = 1.0 * columns_ / size;
    profile_.time(
        "delayed updates", cost_of<Scalar>(corner, 2 * columns_ * tall, tall * (1 + wide)), [&] {
          if (!bath_.is_constrained)
            return dense_.multiply(
                rows, guides_.basis(count).row_range(block.pivots.first, work.size).adjoint(),
                density, 1, 0);
          for_matrices(count, trial, [&](const auto& own, Matrices<Scalar> left) {
            dense_.multiply(own(rows), left.row_range(block.pivots.first, work.size).adjoint(),
                            own(density), 1, 0);
          });
        });
    profile_.time("decisions", cost_of<Scalar>(corner, 2 * size, 2), [&] {
      const auto launch = [&](const auto& kernel) { backend_.for_teams(kernel.launch(), kernel); };
      if (!layer.has_plain_sites) return launch(DrawAnyVertices<Scalar>{work, layer.most_slots});
      if (layer.most_slots == 2) return launch(DrawSites<Scalar, 1, 2>{work});
      matrices_ == 1 ? launch(DrawSites<Scalar, 1>{work}) : launch(DrawSites<Scalar, 2>{work});
    });
    if (later == 0) return;
    const auto weighted = Matrices<Scalar>::packed(work.inverse.data + all * work.inverse.stride,
                                                   density.count, size, columns_);
    const Matrices<Scalar> rest = spare_.orbitals(count).row_range(first + size, later);
    profile_.time("delayed updates",
                  cost_of<Scalar>(corner, 2 * columns_ * tall, tall * (1 + 2 * wide)), [&] {
                    dense_.multiply(work.inverse, rows.row_range(0, work.size), weighted, 1, 0);
                    dense_.multiply(density.row_range(work.size, later), weighted, rest, -1, 1);
                  });
  }
}

template <class Scalar>
GreenView<Scalar> Stepper<Scalar>::mixed_green(int count) {
  const Matrices<Scalar> green = packed(square_, count, modes_, modes_);
  profile_.time("Green's functions", cost_of<Scalar>({modes_, green.count}, 2 * columns_, 2), [&] {
    for_matrices(count, trial(), [&](const auto& own, Matrices<Scalar> left) {
      dense_.multiply(own(orbitals_.orbitals(count)), left.row_range(0, modes_).adjoint(),
                      own(green), -1, 0);
    });
    add_identity(backend_, green);
  });
  return {.weight = 1, .equal_time = green.data, .determinants = units_.data()};
}

// A walker that is drawn by its overlap is pushed away from the nodes, and crosses them only in
// rare leaps with huge weights. The guide det Φ†(ΨΨ† + 1/c)Φ has none, and its root changes to
// first order as the overlap with Ψ + Φ/c does.
template <class Scalar>
void Stepper<Scalar>::invert_for_guides(int count, Determinants<Scalar>& trial,
                                        LogDeterminant<Scalar>* determinants) {
  // This gave the least noise on lattices of 16 and of 64 sites.
  const double c = 2 * std::sqrt(columns_);
  const MatrixBatch batch{columns_, count * matrices_};
  const Index length = trial.elements().size();
  profile_.time("guides", [&] {
    backend_.for_elements(
        count * length,
        LeanTowardsWalker<Scalar>{length, trial.elements().data(), 1 / c,
                                  orbitals_.elements().data(), guides_.elements().data()});
    dense_.multiply(guides_.basis(count).adjoint(), orbitals_.basis(count),
                    batch.at(square_.data()), 1, 0);
    dense_.invert(batch, square_.data(), inverse_of_overlap(count).data, determinants);
  });
}

template class Stepper<double>;
template class Stepper<Complex>;

}  // namespace dqmc
