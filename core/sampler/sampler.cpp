#include "core/sampler/sampler.hpp"

#include <fmt/format.h>

namespace dqmc {

std::vector<std::int64_t> Sampler::layout_of(const std::vector<Vertex>& vertices) const {
  std::vector<std::int64_t> rows;
  for (const Vertex& vertex : vertices) {
    const std::vector<int>& order = fermions->layers.of_fields[vertex.layer].order;
    rows.insert(rows.end(), {0, std::max(vertex.values, 1), vertex.layer,
                             order.empty() ? vertex.first : order[vertex.first]});
  }
  return rows;
}

std::vector<std::int64_t> Sampler::layout() const {
  std::vector<std::int64_t> rows = layout_of(discrete ? discrete->vertices : std::vector<Vertex>{});
  for (int number = discrete ? 1 : 0; const ContinuousField& kind : continuous) {
    for (int k = 0; k < kind.components; ++k) rows.insert(rows.end(), {number, 0, -1, -1});
    ++number;
  }
  return rows;
}

std::string Sampler::refusal_to_split_time(std::string_view type) const {
  for (const ContinuousField& kind : continuous) {
    if (kind.needs_whole_time)
      return kind.quanta + " need all of tau on one rank; their walkers are spread over the ranks";
  }
  return type == kHmc
             ? ""
             : fmt::format(
                   "needs sampler.type: hmc; the {} sampler only spreads its walkers over ranks",
                   type);
}

}  // namespace dqmc
