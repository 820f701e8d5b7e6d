// All the values of a small discrete field, and the proposals that a sweep makes among them.
#pragma once

#include <numeric>

#include "core/stabilize/green_functions.hpp"
#include "tests/support.hpp"

namespace dqmc::test {

using Values = std::vector<std::int8_t>;

inline const std::vector<Vertex>& vertices_of(const Config& config) {
  return config.model.sampler->discrete.value().vertices;  // NOLINT(*-unchecked-optional-access)
}

inline double field_count(const Config& config) {
  double of_slice = 1;
  for (const Vertex& vertex : vertices_of(config)) of_slice *= std::max(vertex.values, 1);
  return std::pow(of_slice, config.time.ltrot);
}

// One after the other, as the fields of that many walkers.
inline Values all_fields(const Config& config) {
  Values values;
  for (int field = 0; field < static_cast<int>(field_count(config)); ++field) {
    for (int l = 0, rest = field; l < config.time.ltrot; ++l) {
      for (const Vertex& vertex : vertices_of(config)) {
        const int count = std::max(vertex.values, 1);
        values.push_back(
            static_cast<std::int8_t>(value_of_state(rest % count + (count < kMostValues ? 1 : 0))));
        rest /= count;
      }
    }
  }
  return values;
}

// A pass takes the slices and their layers in its direction, and each layer's vertices in order.
inline std::vector<Index> order_of_flips(const std::vector<Vertex>& vertices, int slices,
                                         Direction direction) {
  const Index count = std::ssize(vertices);
  std::vector<Index> order(count * slices);
  std::iota(order.begin(), order.end(), 0);
  if (direction == Direction::kDown)
    std::ranges::stable_sort(order, std::greater(), [&](Index k) {
      return std::pair(k / count, vertices[k % count].layer);
    });
  return order;
}

// The proposal of docs/methods.md, and the ratio of the chances of the way back and the way there.
inline std::pair<int, double> proposal_for(const Vertex& vertex, int value, double uniform) {
  if (vertex.values == 2) return {-value, 1};
  const auto gamma = [](int own) { return 1 + (std::abs(own) == 1 ? 1 : -1) * std::sqrt(6.0) / 3; };
  double rest = uniform * (4 - gamma(value));
  for (const int other : {-2, -1, 1, 2}) {
    if (other == value) continue;
    rest -= gamma(other);
    if (rest <= 0)
      return {other, gamma(value) * (4 - gamma(value)) / (gamma(other) * (4 - gamma(other)))};
  }
  return {value, 1};
}

}  // namespace dqmc::test
