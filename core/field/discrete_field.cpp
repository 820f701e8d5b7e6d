#include "core/field/discrete_field.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace dqmc {

// A site's occupations are those of two halves of the weight's matrices.
std::vector<int> DiscreteField::lone_vertices(int matrices) const {
  std::vector<int> found;
  for (const Moment& moment : moments) {
    const Vertex& vertex = vertices[moment.vertex];
    if (moment.is_lone && !moment.hops && matrices % 2 == 0 && vertex.values == 2 &&
        vertex.pivots == 1 && vertex.twin < 0)
      found.push_back(moment.vertex);
  }
  return found;
}

// Turning the fields of all hoppings at a site is a change of gauge but for K, so it costs little
// where each alone would change a flux. The other fields at a site act on one moment, and those
// of the whole lattice on its order.
std::vector<WorldLines> DiscreteField::world_lines() const {
  constexpr int kAllSites = -1;
  std::vector<std::vector<const Moment*>> sets;
  std::map<std::pair<bool, int>, std::vector<const Moment*>> at_site;
  const bool joins_sites = std::ranges::any_of(
      moments, [](const Moment& moment) { return !moment.hops && moment.sites.size() > 1; });
  for (const Moment& moment : moments) {
    sets.push_back({&moment});
    for (const int site : moment.sites) at_site[{moment.hops, site}].push_back(&moment);
    if (joins_sites && !moment.hops) at_site[{false, kAllSites}].push_back(&moment);
  }
  for (auto& [site, members] : at_site) {
    if (members.size() > 1) sets.push_back(std::move(members));
  }
  std::vector<WorldLines> all;
  for (const std::vector<const Moment*>& members : sets) {
    std::set<int> turned;
    bool is_stiff = false;
    for (const Moment* moment : members) {
      turned.insert(moment->vertex);
      if (const int twin = vertices[moment->vertex].twin; twin >= 0) turned.insert(twin);
      is_stiff = is_stiff || moment->is_stiff;
    }
    all.push_back({{turned.begin(), turned.end()}, is_stiff});
  }
  return all;
}

int DiscreteField::active_vertices() const {
  return static_cast<int>(std::ssize(vertices) - std::ranges::count(vertices, 0, &Vertex::values));
}

bool DiscreteField::has_own_phase() const {
  constexpr double kRounding = 1e-13;
  return std::ranges::any_of(vertices, [](const Vertex& vertex) {
    return std::ranges::any_of(vertex.log_weights,
                               [](Complex own) { return std::abs(own.im) > kRounding; });
  });
}

}  // namespace dqmc
