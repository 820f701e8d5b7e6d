#include "core/field/discrete_values.hpp"

#include <algorithm>
#include <cmath>

#include "core/field/discrete_kernels.hpp"

namespace dqmc {
namespace {

// The test compares the product of the computed ratios' squared moduli, so it takes the weight to
// the power 2/copies. A new value is proposed in proportion to its γ.
std::vector<VertexCode> vertex_codes(const Fermions& fermions, const DiscreteField& field) {
  std::vector<VertexCode> codes;
  for (const Vertex& vertex : field.vertices) {
    VertexCode& code = codes.emplace_back(VertexCode{
        vertex.values, vertex.layer * fermions.modes() + vertex.first, vertex.pivots, vertex.twin});
    const auto log_odds = [&](int state) {
      return vertex.log_weights[state].re -
             std::log(node_weight(state) * (kMostValues - node_weight(state)));
    };
    for (int from = 0; from < kMostValues; ++from) {
      code.log_weights[from] = vertex.log_weights[from];
      for (int to = 0; to < kMostValues; ++to)
        code.thresholds[from][to] =
            vertex.values == 0 ? HUGE_VAL
                               : std::exp((log_odds(from) - log_odds(to)) * 2 / fermions.copies());
    }
  }
  return codes;
}

std::vector<std::vector<int>> vertices_of_world_lines(const DiscreteField& field) {
  std::vector<std::vector<int>> lists;
  for (WorldLines& lines : field.world_lines()) lists.push_back(std::move(lines.vertices));
  return lists;
}

std::vector<LoneSite> lone_sites(const Fermions& fermions, const DiscreteField& field) {
  const auto tilt = [](const ByState& logs) {
    return (logs[state_of(1)].re - logs[state_of(-1)].re) / 2;
  };
  const int computed = fermions.matrices();
  const int in_weight = computed * fermions.copies();
  std::vector<LoneSite> sites;
  for (const int number : field.lone_vertices(in_weight)) {
    const Vertex& vertex = field.vertices[number];
    const Index slot = Index{vertex.layer} * fermions.model_modes() + vertex.first;
    const double empty = tilt(vertex.log_weights);
    const double first = in_weight * tilt(field.log_factors[computed * slot]) / 2;
    const double second = in_weight * tilt(field.log_factors[computed * (slot + 1) - 1]) / 2;
    sites.push_back({number, {empty, empty + first, empty + second, empty + first + second}});
    // A mirrored spin lists the same four in another order, and must give the same chain.
    std::ranges::sort(sites.back().tilts);
  }
  return sites;
}

}  // namespace

DiscreteValues::DiscreteValues(const FieldSetting& setting, const DiscreteField& kind)
    : backend_(setting.backend),
      kind_(kind),
      ltrot_(setting.fermions.time.ltrot),
      vertices_(backend_, vertex_codes(setting.fermions, kind)),
      values_(backend_, vertices_.size() * setting.walkers * ltrot_),
      world_lines_(backend_, vertices_of_world_lines(kind)),
      lone_sites_(backend_, lone_sites(setting.fermions, kind)),
      old_lines_(backend_, lone_sites_.size() > 0 ? Index{setting.walkers} * ltrot_ : 0),
      chosen_(backend_, setting.walkers),
      logs_(backend_, setting.walkers),
      moments_(backend_, vertices_.size() * setting.walkers) {}

VertexValues DiscreteValues::view() {
  return {static_cast<int>(vertices_.size()), ltrot_, vertices_.data(), values_.data()};
}

void DiscreteValues::draw_start(RandomStream random) {
  backend_.for_elements(values_to_change().size(), DrawVertices{view(), random});
}

std::vector<double> DiscreteValues::action() {
  backend_.for_teams({logs_.size(), ltrot_ * vertices_.size()}, VertexAction{view(), logs_.data()});
  return logs_.download();
}

std::vector<double> DiscreteValues::flip_world_lines(const std::vector<int>& lines_of_walker) {
  note_change();
  chosen_.upload(lines_of_walker);
  backend_.for_teams({chosen_.size(), ltrot_},
                     FlipWorldLines{view(), world_lines_.begin.data(), world_lines_.items.data(),
                                    chosen_.data(), logs_.data()});
  return logs_.download();
}

std::vector<double> DiscreteValues::redraw_world_lines(const std::vector<int>& site_of_walker,
                                                       std::optional<RandomStream> random) {
  note_change();
  chosen_.upload(site_of_walker);
  backend_.for_teams(
      {chosen_.size(), ltrot_},
      RedrawWorldLines{view(), random.value_or(RandomStream{}), !random, lone_sites_.data(),
                       chosen_.data(), old_lines_.data(), logs_.data()});
  return logs_.download();
}

void DiscreteValues::follow_moments(bool afresh) {
  backend_.for_elements(moments_.size(), FollowMoments{view().components, ltrot_, afresh,
                                                       values_.data(), moments_.data()});
}

std::vector<std::int64_t> DiscreteValues::take_moment_counts() {
  const Index vertices = vertices_.size();
  std::vector<std::int64_t> sums(2 * vertices);
  for (Index k = 0; const MomentHistory& history : moments_.download()) {
    sums[k % vertices] += history.turns;
    sums[vertices + k++ % vertices] += history.sweeps_up;
  }
  follow_moments(true);
  return sums;
}

}  // namespace dqmc
