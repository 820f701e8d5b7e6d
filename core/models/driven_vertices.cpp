// The vertices that stand for an oscillator or a boson become a continuous field, or a collective
// layer.
#include <cmath>
#include <utility>

#include "core/models/boson_layout.hpp"
#include "core/models/slice.hpp"

namespace dqmc {
namespace {

// An exact force is far smoother than that of pseudofermions.
constexpr double kRoughnessOfExactForces = 0.02;

struct DrivenVertices {
  std::vector<Vertex> vertices;
  std::vector<DrivenFactor> factors;
  std::vector<std::vector<LayerPivot>> pivots;
};

// The states 1 and 2 of a vertex have X = −1 and X = 1.
DrivenVertices take_driven_vertices(Slice& slice) {
  DiscreteField& field = slice.field;
  DrivenVertices driven;
  std::vector<int> numbers;
  for (const Vertex& vertex : std::exchange(field.vertices, {})) {
    const int mode = slice.mode_of_vertex[numbers.size()];
    numbers.push_back(static_cast<int>(field.vertices.size()));
    (mode < 0 ? field.vertices : driven.vertices).push_back(vertex);
    if (mode < 0) continue;
    driven.factors.push_back({mode, 0.5 * (vertex.log_weights[1] - vertex.log_weights[2])});
    std::vector<LayerPivot>& pivots = driven.pivots.emplace_back();
    const std::vector<int>& order = slice.layers.of_fields[vertex.layer].order;
    for (int k = 0; k < vertex.pivots * slice.layout.matrices; ++k) {
      const int place = vertex.first + k / slice.layout.matrices;
      const int matrix = k % slice.layout.matrices;
      const ByState& logs = slice.log_factor(vertex.layer, place, matrix);
      pivots.push_back({vertex.layer * slice.layout.modes + (order.empty() ? place : order[place]),
                        matrix, (logs[2].re + logs[1].re) / 2, 0.5 * (logs[2] - logs[1])});
    }
  }
  for (Vertex& vertex : field.vertices) vertex.twin = vertex.twin < 0 ? -1 : numbers[vertex.twin];
  for (Moment& moment : field.moments) moment.vertex = numbers[moment.vertex];
  return driven;
}

ContinuousField field_of_phonons(Slice& slice, const DrivenVertices& driven) {
  std::vector<std::vector<LayerPivot>> pivots(slice.oscillators.size());
  for (std::size_t k = 0; k < driven.factors.size(); ++k) {
    const auto [mode, source] = driven.factors[k];
    slice.oscillators[mode].source += source.re;
    std::ranges::copy(driven.pivots[k], std::back_inserter(pivots[mode]));
  }
  ContinuousField field = oscillator_field(slice.oscillators, kRoughnessOfExactForces);
  field.make_coupling = boson_coupling(layer_coupling(std::move(pivots)), {field.components});
  field.needs_whole_time = true;
  field.quanta = slice.quanta;
  return field;
}

ContinuousField field_of_bosons(const Slice& slice, DrivenVertices driven, TimeGrid time) {
  BosonLayout layout(*slice.bosons, slice.oscillators, driven.factors, time);
  ContinuousField field = boson_field(layout.plan, kRoughnessOfExactForces);
  field.needs_bridge = slice.layers.turns_phases || slice.bosons->long_range.attracts;
  for (std::size_t k = 0; k < layout.spins.size(); ++k) {
    if (layout.spins[k].empty()) continue;
    SpinPlan& flips = *layout.spin_plan;
    flips.vertices.push_back(driven.vertices[k]);
    flips.drives.push_back(layout.drives.drives[k]);
    flips.values.push_back(layout.spins[k]);
    flips.pivots.push_back(driven.pivots[k]);
    field.needs_bridge = true;
  }
  field.spins = layout.spin_plan;
  // Without any drive, the inner coupling gets the components.
  if (driven.pivots.empty()) driven.pivots.resize(field.components);
  field.make_coupling =
      boson_coupling(layer_coupling(std::move(driven.pivots)), std::move(layout.drives));
  return field;
}

}  // namespace

std::vector<ContinuousField> take_out_oscillators(Slice& slice, TimeGrid time) {
  if (slice.oscillators.empty() && !slice.bosons) return {};
  DrivenVertices driven = take_driven_vertices(slice);
  if (!slice.bosons) return {field_of_phonons(slice, driven)};
  ContinuousField field = field_of_bosons(slice, std::move(driven), time);
  return field.components > 0 ? std::vector{std::move(field)} : std::vector<ContinuousField>{};
}

// Each half of a split layer has twice the variance. A symmetric root of the covariance keeps each
// value's effect local and small, so that four of them do for a Gaussian.
void discretize_long_range(Slice& slice, double dtau) {
  const auto bosons = std::exchange(slice.bosons, nullptr);
  if (!bosons || bosons->drives.empty()) return;
  const DensityField& matrix = bosons->long_range;
  const auto sites = static_cast<int>(matrix.strengths.size());
  DiscreteField& field = slice.field;
  for (int number = 0; number < std::ssize(field.vertices); ++number) {
    if (slice.mode_of_vertex[number] < 0) continue;
    field.vertices[number].values = kMostValues;
    slice.layers.of_fields[field.vertices[number].layer].has_field = true;
    if (slice.mode_of_vertex[number] == 0)
      field.collective_layers.push_back({number, sites, matrix.vectors});
  }
  const double step = dtau / static_cast<double>(field.collective_layers.size());
  for (CollectiveLayer& layer : field.collective_layers) {
    for (std::size_t k = 0; k < layer.modes.size(); ++k)
      layer.modes[k] *= std::sqrt(std::sqrt(matrix.strengths[k / sites] / (2 * step)));
  }
}

}  // namespace dqmc
