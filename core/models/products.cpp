#include "core/models/products.hpp"

#include <algorithm>
#include <cmath>

#include "core/models/hamiltonian.hpp"
#include "core/models/small_eigensystem.hpp"

namespace dqmc {
namespace {

// The real and then the imaginary parts of a PauliVector.
constexpr int kPauliParts = 8;
using Components = std::array<double, kPauliParts>;
using Couplings = std::array<Components, kPauliParts>;
using ProductTable = std::map<std::pair<Place, Place>, Couplings>;

// c†c of two modes, as a sum of its place's Hermitian operators.
std::array<Complex, kPauliParts> components_of(Move move, const TwoBody& two_body) {
  const int sites = two_body.sites();
  const int spins = two_body.spins();
  const int rise = move.column % sites - move.row % sites;
  std::array<Complex, kPauliParts> parts{};
  for (int axis = 0; axis < spins * spins; ++axis) {
    parts.at(axis) =
        (rise == 0 ? 1.0 : 0.5) / spins * conj(pauli(axis, move.row / sites, move.column / sites));
    if (rise != 0) parts.at(4 + axis) = Complex{0, rise > 0 ? -1.0 : 1.0} * parts.at(axis);
  }
  return parts;
}

// The Hermitian part of value · :ab:.
void add_hermitian_part(ProductTable& table, const TwoBody& two_body, Move a, Move b,
                        Complex value) {
  if (abs2(value) == 0) return;
  const auto place = [sites = two_body.sites()](Move move) {
    return Place::between(move.row % sites, move.column % sites);
  };
  if (place(b) < place(a)) std::swap(a, b);
  Couplings& couplings = table[{place(a), place(b)}];
  const auto first = components_of(a, two_body);
  const auto second = components_of(b, two_body);
  for (int row = 0; row < kPauliParts; ++row) {
    for (int column = 0; column < kPauliParts; ++column)
      couplings[row][column] += (value * first[row] * second[column]).re;
  }
}

// All terms that move particles between these sites, as products of the moves a and b.
ProductTable paired_as(const TwoBody& two_body, Move a, Move b, double factor) {
  ProductTable table;
  const int spins = two_body.spins();
  const auto with_spins = [&](Move move, int k) {
    return Move{two_body.mode(k / 2, move.row), two_body.mode(k % 2, move.column)};
  };
  // If the moves share a start or an end, each term comes twice.
  if (a.row == b.row || a.column == b.column) factor /= 2;
  for (int first = 0; first < spins * spins; ++first) {
    for (int second = 0; second < spins * spins; ++second) {
      const Move one = with_spins(a, first);
      const Move other = with_spins(b, second);
      add_hermitian_part(table, two_body, one, other, factor * two_body.at(one, other));
    }
  }
  return table;
}

// The same with moves that are summed over the spins, and both ways to pair them; empty if no such
// sum gives the terms.
std::optional<ProductTable> paired_alike(const TwoBody& two_body, Move a, Move b, double factor) {
  if (two_body.spins() == 1) return std::nullopt;
  const auto coefficient = [&](Move first, Move second, int k) {
    return two_body.at({two_body.mode(k / 8, first.row), two_body.mode(k / 4 % 2, first.column)},
                       {two_body.mode(k / 2 % 2, second.row), two_body.mode(k % 2, second.column)});
  };
  constexpr int kUpAndDown = 3;
  const Move crossed_a{a.row, b.column};
  const Move crossed_b{b.row, a.column};
  const Complex straight = coefficient(a, b, kUpAndDown);
  const Complex crossed = coefficient(crossed_a, crossed_b, kUpAndDown);
  for (int k = 0; k < 16; ++k) {
    Complex rest = coefficient(a, b, k);
    if (k / 8 == k / 4 % 2 && k / 2 % 2 == k % 2) rest += -straight;
    if (k / 8 == k % 2 && k / 2 % 2 == k / 4 % 2) rest += crossed;
    if (magnitude(rest) > 4 * two_body.rounding()) return std::nullopt;
  }
  ProductTable table;
  const auto add = [&](Move first, Move second, Complex value) {
    for (int k = 0; k < 4; ++k)
      add_hermitian_part(
          table, two_body, {two_body.mode(k / 2, first.row), two_body.mode(k / 2, first.column)},
          {two_body.mode(k % 2, second.row), two_body.mode(k % 2, second.column)}, factor * value);
  };
  add(a, b, straight);
  if (a.row != b.row && a.column != b.column) add(crossed_a, crossed_b, crossed);
  return table;
}

// Few couplings come first, and then places that are sites or bonds of the lattice.
std::pair<int, int> intricacy_of(const ProductTable& table, const std::map<Place, int>& bonds,
                                 double rounding) {
  std::pair<int, int> counts;
  for (const auto& [places, couplings] : table) {
    for (const Components& row : couplings) {
      for (const double value : row) counts.first += std::abs(value) > rounding ? 1 : 0;
    }
    for (const Place place : {places.first, places.second})
      counts.second += place.is_site() || bonds.contains(place) ? 0 : 1;
  }
  return counts;
}

void add_table(ProductTable& sum, const ProductTable& table) {
  for (const auto& [places, couplings] : table) {
    Couplings& own = sum[places];
    for (int k = 0; k < kPauliParts * kPauliParts; ++k)
      own[k / kPauliParts][k % kPauliParts] += couplings[k / kPauliParts][k % kPauliParts];
  }
}

// Factors of length 1, and the coefficient of the product of any two.
class FactorGraph {
 public:
  FactorGraph(const TwoBody& two_body, const ProductTable& table) : two_body_(two_body) {
    for (const auto& [places, couplings] : table) add(places.first, places.second, couplings);
  }

  // Factors that are all coupled alike share a square, as the orbitals of an atom do. That takes
  // fewer fields, and leaves more of U.
  [[nodiscard]] std::vector<FoundSquare> squares(ChannelOfProducts channel) && {
    std::vector<FoundSquare> squares;
    for (int first = 0; first < std::ssize(factors_); ++first) {
      std::map<int, double>& partners = factors_[first].partners;
      while (!partners.empty()) {
        const auto [second, coupling] = *partners.begin();
        const Factor& a = factors_[first];
        const Factor& b = factors_[second];
        const int kind = a.kind() == b.kind() ? a.kind() : Square::kOfSums;
        const double strength =
            (is_imaginary(kind, a, b, channel) ? 0.5 : -0.5) * std::abs(coupling);
        OneBody op;
        for (const auto& [member, sign] : take_clique(first, strength))
          add_scaled(op, sign, operator_of(factors_[member]));
        squares.push_back({merged(std::move(op)), strength, kind, a.main_part(),
                           Place::between(a.place.i, b.place.i)});
      }
    }
    return squares;
  }

 private:
  static constexpr std::size_t kMostSites = 6;

  struct Factor {
    Place place;
    Components parts;
    std::map<int, double> partners;

    [[nodiscard]] int main_part() const {
      return static_cast<int>(
          std::ranges::max_element(parts, {}, [](double own) { return abs2(own); }) -
          parts.begin());
    }
    [[nodiscard]] int kind() const {
      if (!place.is_site()) return Square::kOfSums;
      if (parts[0] == 0) return Square::kOfSpins;
      return std::ranges::count(parts, 0) == kPauliParts - 1 ? Square::kOfDensities
                                                             : Square::kOfSums;
    }
  };

  // By the singular values of the couplings, which give the fewest products.
  void add(Place first, Place second, Couplings couplings) {
    SmallMatrix gram(kPauliParts, std::vector<Complex>(kPauliParts));
    for (Components& row : couplings) {
      for (double& value : row) value = two_body_.without_rounding({value, 0}).re;
      for (int k = 0; k < kPauliParts * kPauliParts; ++k)
        gram[k / kPauliParts][k % kPauliParts].re += row[k / kPauliParts] * row[k % kPauliParts];
    }
    for (const auto& [value, vector] : eigenpairs_of(std::move(gram))) {
      Components left{};
      Components right{};
      for (int column = 0; column < kPauliParts; ++column) {
        right[column] = vector[column].re;
        for (int row = 0; row < kPauliParts; ++row)
          left[row] += couplings[row][column] * right[column];
      }
      if (length_of(left) <= two_body_.rounding()) continue;
      const auto [a, of_a] = factor_along(first, left);
      const auto [b, of_b] = factor_along(second, right);
      factors_[a].partners[b] = factors_[b].partners[a] = of_a * of_b;
    }
  }

  static double length_of(const Components& parts) {
    double sum = 0;
    for (const double part : parts) sum += abs2(part);
    return std::sqrt(sum);
  }

  // Its number, and the multiple of it that the components are.
  std::pair<int, double> factor_along(Place place, Components parts) {
    constexpr double kRounding = 1e-13;
    double length = length_of(parts);
    for (double& part : parts) part = std::abs(part) > kRounding * length ? part : 0;
    length =
        std::copysign(length, *std::ranges::find_if(parts, [](double own) { return own != 0; }));
    for (double& part : parts) part /= length;
    std::vector<int>& known = numbers_[place];
    for (const int number : known) {
      if (std::ranges::equal(factors_[number].parts, parts,
                             [](double a, double b) { return std::abs(a - b) <= kRounding; }))
        return {number, length};
    }
    known.push_back(static_cast<int>(factors_.size()));
    factors_.push_back({place, parts});
    return {known.back(), length};
  }

  [[nodiscard]] OneBody operator_of(const Factor& factor) const {
    PauliVector vector;
    for (int axis = 0; axis < 4; ++axis)
      vector.at(axis) = {factor.parts.at(axis), factor.parts.at(4 + axis)};
    return operator_at(factor.place, vector, two_body_.sites(), two_body_.spins());
  }

  // A square with hoppings follows the squares of those alone, which it then uses up.
  [[nodiscard]] bool is_imaginary(int kind, const Factor& a, const Factor& b,
                                  ChannelOfProducts channel) const {
    if (channel == ChannelOfProducts::kReal) return false;
    if (kind == Square::kOfDensities) return channel == ChannelOfProducts::kImaginaryDensity;
    if (kind == Square::kOfSpins) return channel == ChannelOfProducts::kImaginarySpin;
    TwoBody alone(two_body_.sites(), two_body_.spins());
    for (const Factor* own : {&a, &b}) {
      if (!own->place.is_site()) alone.add_square(1, operator_of(*own));
    }
    double overlap = 0;
    for (const auto& [modes, value] : alone.terms())
      overlap += real_dot(value, two_body_.at({modes[0], modes[2]}, {modes[1], modes[3]}));
    return overlap > two_body_.rounding();
  }

  // The factors, each with its sign, of a square that holds the product of this one and its first
  // partner. Their products leave the graph.
  std::map<int, double> take_clique(int first, double strength) {
    std::map<int, double> members{{first, 1}};
    std::set<int> sites{factors_[first].place.i, factors_[first].place.j};
    for (const auto& [next, coupling] : factors_[first].partners) {
      const Factor& factor = factors_[next];
      const double sign = coupling * strength > 0 ? 1 : -1;
      const bool fits = std::ranges::all_of(members, [&](const auto& member) {
        const auto found = factor.partners.find(member.first);
        return found != factor.partners.end() &&
               std::abs(found->second - 2 * strength * sign * member.second) <=
                   two_body_.rounding();
      });
      if (!fits) continue;
      sites.insert({factor.place.i, factor.place.j});
      if (sites.size() > kMostSites) break;
      members[next] = sign;
    }
    for (const auto& one : members) {
      for (const auto& other : members) factors_[one.first].partners.erase(other.first);
    }
    return members;
  }

  const TwoBody& two_body_;
  std::vector<Factor> factors_;
  std::map<Place, std::vector<int>> numbers_;
};

}  // namespace

std::vector<FoundSquare> squares_with_hoppings(const TwoBody& two_body,
                                               const std::map<Place, int>& bonds,
                                               ChannelOfProducts channel) {
  constexpr double kWithConjugate = 2;
  ProductTable table;
  for (const auto [i, j, k, l] : two_body.site_classes()) {
    if (std::pair(i, j) >= std::pair(k, l) || (i == j && k == l)) continue;
    if (const auto alike = paired_alike(two_body, {i, k}, {j, l}, kWithConjugate)) {
      add_table(table, *alike);
      continue;
    }
    add_table(table, std::ranges::min(paired_as(two_body, {i, k}, {j, l}, kWithConjugate),
                                      paired_as(two_body, {i, l}, {j, k}, kWithConjugate), {},
                                      [&](const ProductTable& own) {
                                        return intricacy_of(own, bonds, two_body.rounding());
                                      }));
  }
  return FactorGraph(two_body, table).squares(channel);
}

std::vector<FoundSquare> squares_of_sites(const TwoBody& two_body, ChannelOfProducts channel) {
  ProductTable table;
  for (const auto [i, j, k, l] : two_body.site_classes()) {
    if (i < j && i == k && j == l) table.merge(paired_as(two_body, {i, i}, {j, j}, 1));
  }
  return FactorGraph(two_body, table).squares(channel);
}

}  // namespace dqmc
