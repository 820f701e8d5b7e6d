#include "core/measure/cell_operator.hpp"

#include <algorithm>
#include <map>

namespace dqmc {

void CellRange::include(Offset offset) {
  std::ranges::transform(lowest, offset, lowest.begin(), std::ranges::min);
  std::ranges::transform(highest, offset, highest.begin(), std::ranges::max);
}

int added_fermions(const LadderString& ladders) {
  return static_cast<int>(2 * std::ranges::count_if(ladders, &CellLadder::creates) -
                          std::ssize(ladders));
}

std::vector<LadderProduct> OperatorDefinition::all_products() const {
  std::vector<LadderProduct> all = products;
  for (const BosonPart& part : with_bosons)
    all.insert(all.end(), part.products.begin(), part.products.end());
  return all;
}

int OperatorDefinition::degree() const {
  std::size_t most = 0;
  for (const LadderProduct& product : all_products()) most = std::max(most, product.ladders.size());
  return static_cast<int>(most);
}

int OperatorDefinition::added_fermions() const {
  const auto& first = products.empty() && !with_bosons.empty() ? with_bosons[0].products : products;
  return first.empty() ? 0 : dqmc::added_fermions(first.front().ladders);
}

double OperatorDefinition::constant() const {
  double sum = 0;
  for (const auto& [coefficient, ladders] : products) sum += ladders.empty() ? coefficient.re : 0;
  return sum;
}

bool OperatorDefinition::is_gauge_invariant() const {
  return std::ranges::all_of(all_products(), [](const LadderProduct& product) {
    std::map<std::pair<int, Offset>, int> added;
    for (const CellLadder& own : product.ladders)
      added[{own.orbital, own.offset}] += own.creates ? 1 : -1;
    return std::ranges::all_of(added, [](const auto& site) { return site.second == 0; });
  });
}

}  // namespace dqmc
