// With D = c†_i m c_j for a matrix m between the spins, and P the hop of a pair from j to i,
//   :(D + D†)²: = 2 :D D†: + 2 (det m P + h.c.).
// So the squares of the hoppings m and i m together give :D D†:, and their difference gives P.
#include "core/models/exchange.hpp"

#include <algorithm>
#include <cmath>

#include "core/models/hamiltonian.hpp"
#include "core/models/small_eigensystem.hpp"

namespace dqmc {
namespace {

// weight · :D D†:, and excess · (:(D + D†)²: − :(i D − i D†)²:)/2.
struct ExchangedHop {
  PauliVector m;
  double weight;
  double excess = 0;

  [[nodiscard]] Complex determinant() const {
    return m[0] * m[0] - m[1] * m[1] - m[2] * m[2] - m[3] * m[3];
  }
};

constexpr PauliVector kAlikeHop{{{1, 0}, {}, {}, {}}};
constexpr PauliVector kAxialHop{{{}, {}, {}, {1, 0}}};

// The coefficients of :(c†_i σ^μ c_j)(c†_j σ^ν c_i):, or else of (c†_i σ^μ c_i)(c†_j σ^ν c_j).
// Either holds all terms that leave the number on both sites as it is.
SmallMatrix pauli_products(const TwoBody& two_body, Place pair, bool exchanges) {
  SmallMatrix matrix(4, std::vector<Complex>(4));
  for (int k = 0; k < 16; ++k) {
    const auto [a, b, c, d] = std::array{k / 8, k / 4 % 2, k / 2 % 2, k % 2};
    const Complex value =
        two_body.at({two_body.mode(a, pair.i), two_body.mode(b, exchanges ? pair.j : pair.i)},
                    {two_body.mode(c, pair.j), two_body.mode(d, exchanges ? pair.i : pair.j)});
    for (int n = 0; n < 16 && abs2(value) > 0; ++n)
      matrix[n / 4][n % 4] += 0.25 * (conj(pauli(n / 4, a, b) * pauli(n % 4, c, d)) * value);
  }
  for (std::vector<Complex>& row : matrix) {
    for (Complex& value : row) value = two_body.without_rounding(value);
  }
  return matrix;
}

// A product of densities alone is cheaper as it is.
std::vector<ExchangedHop> all_hops(const TwoBody& two_body, Place pair) {
  std::vector<ExchangedHop> hops;
  for (const auto& [value, vector] : eigenpairs_of(pauli_products(two_body, pair, true)))
    hops.push_back({{vector[0], vector[1], vector[2], vector[3]}, value});
  const auto [lowest, highest] = std::ranges::minmax(hops, {}, &ExchangedHop::weight);
  if (highest.weight - lowest.weight <= two_body.rounding()) hops.clear();
  return hops;
}

std::vector<ExchangedHop> hops_of(const TwoBody& two_body, Place pair, ChannelOfExchange channel,
                                  Complex pair_hop) {
  if (channel == ChannelOfExchange::kHoppings) return all_hops(two_body, pair);
  // A single real field then moves the pairs.
  if (channel == ChannelOfExchange::kSpins) return {{kAlikeHop, -magnitude(pair_hop)}};
  // With σ^z, the terms that turn both spins change their sign.
  const double weight = singlet_exchange(two_body, pair);
  if (channel == ChannelOfExchange::kAxial && weight > 0) return {{kAxialHop, -weight}};
  return {{kAlikeHop, weight}};
}

// Both squares of a hop keep the sign of its weight for as long as they can.
void share_pair_hop(double size, std::vector<ExchangedHop>& hops, double rounding) {
  constexpr double kUsefulDeterminant = 0.5;
  const auto reach = [](const ExchangedHop& hop) { return magnitude(hop.determinant()); };
  double capacity = 0;
  for (const ExchangedHop& hop : hops) capacity += std::abs(hop.weight) * reach(hop);
  if (capacity > rounding) {
    for (ExchangedHop& hop : hops) hop.excess = std::min(size / capacity, 1.0) * hop.weight / 2;
  }
  if (size - capacity <= rounding) return;
  if (hops.empty() || reach(std::ranges::max(hops, {}, reach)) < kUsefulDeterminant)
    hops.push_back({kAlikeHop, 0});
  ExchangedHop& best = *std::ranges::max_element(hops, {}, reach);
  best.excess += std::copysign((size - capacity) / (2 * reach(best)), best.weight);
}

// n_i n_j is −:D D†:. An imaginary field on the current is real, as a real one on the hopping is.
std::vector<FoundSquare> squares_of_one_flavor(const TwoBody& two_body, Place pair) {
  const double weight = two_body.at({pair.i, pair.j}, {pair.j, pair.i}).re;
  const Complex z = weight < 0 ? Complex{1, 0} : Complex{0, 1};
  return {{operator_at(pair, {z}, two_body.sites(), 1), weight / 2, Square::kOfHoppings, 0, pair}};
}

}  // namespace

std::vector<Place> interacting_pairs(const TwoBody& two_body) {
  std::set<Place> pairs;
  for (const auto [i, j, k, l] : two_body.site_classes()) {
    if (i < j && i == k && j == l) pairs.insert({i, j});
    if (i == j && k == l && i < k) pairs.insert({i, k});
  }
  return {pairs.begin(), pairs.end()};
}

// :D D†: is −½ Σ_μ σ^μ_i σ^μ_j. Of the three principal couplings, two are equal if any axis is
// conserved, and the middle one is among those.
double singlet_exchange(const TwoBody& two_body, Place pair) {
  const SmallMatrix direct = pauli_products(two_body, pair, false);
  SmallMatrix of_spins(3, std::vector<Complex>(3));
  for (int k = 0; k < 9; ++k)
    of_spins[k / 3][k % 3].re =
        (direct[k / 3 + 1][k % 3 + 1].re + direct[k % 3 + 1][k / 3 + 1].re) / 2;
  std::vector<Eigenpair> axes = eigenpairs_of(std::move(of_spins));
  std::ranges::sort(axes, {}, &Eigenpair::value);
  return -2 * axes[1].value;
}

std::vector<FoundSquare> exchange_squares(const TwoBody& two_body, Place pair,
                                          ChannelOfExchange channel) {
  if (two_body.spins() == 1)
    return channel == ChannelOfExchange::kSpins ? std::vector<FoundSquare>{}
                                                : squares_of_one_flavor(two_body, pair);
  const double rounding = two_body.rounding();
  const Complex pair_hop =
      two_body.at({pair.i, pair.j}, {two_body.mode(1, pair.i), two_body.mode(1, pair.j)});
  std::vector<ExchangedHop> hops = hops_of(two_body, pair, channel, pair_hop);
  std::erase_if(hops, [&](const ExchangedHop& hop) { return std::abs(hop.weight) <= rounding; });
  share_pair_hop(magnitude(pair_hop), hops, rounding);

  std::vector<FoundSquare> squares;
  for (const ExchangedHop& hop : hops) {
    // The phase of m turns its part of P to that of the whole.
    const Complex turn = hop.excess * (pair_hop * conj(hop.determinant()));
    const Complex phase = unit_phase(abs2(turn) > 0 ? std::atan2(turn.im + 0.0, turn.re) / 2 : 0);
    for (const auto& [z, excess] :
         {std::pair(phase, hop.excess), std::pair(Complex{0, 1} * phase, -hop.excess)}) {
      const double strength = (hop.weight / 2 + excess) / 2;
      if (std::abs(strength) <= rounding) continue;
      PauliVector m = hop.m;
      for (Complex& own : m) own = z * own;
      squares.push_back({operator_at(pair, m, two_body.sites(), 2), strength, Square::kOfHoppings,
                         static_cast<int>(squares.size()), pair});
    }
  }
  return squares;
}

}  // namespace dqmc
