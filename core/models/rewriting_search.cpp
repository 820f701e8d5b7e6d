#include "core/models/rewriting_search.hpp"

#include <algorithm>
#include <cmath>
#include <exception>

#include "core/base/error.hpp"
#include "core/models/decoupling.hpp"
#include "core/models/local_moments.hpp"
#include "core/models/splitting.hpp"

namespace dqmc {
namespace {

bool nearly_equal(double a, double b) {
  return std::abs(a - b) <= 1e-12 * std::max(std::abs(a), std::abs(b));
}

// Whether they give the same chain.
bool have_same_squares(const Hamiltonian& a, const Hamiltonian& b) {
  const auto same_element = [](const Element& one, const Element& other) {
    return one.row == other.row && one.column == other.column &&
           nearly_equal(one.value.re, other.value.re) && nearly_equal(one.value.im, other.value.im);
  };
  const auto same_square = [&](const Square& one, const Square& other) {
    return nearly_equal(one.strength, other.strength) && nearly_equal(one.shift, other.shift) &&
           std::ranges::equal(one.op, other.op, same_element);
  };
  return nearly_equal(a.v, b.v) && std::ranges::equal(a.squares, b.squares, same_square);
}

// The cost as far as the squares alone show it. If the spins mix, a matrix has four times the size.
double rough_cost(const Hamiltonian& hamiltonian) {
  const bool mixes = hamiltonian.mixes_flavors();
  const int modes = (mixes ? 2 : 1) * hamiltonian.lattice.ndim;
  double pivots =
      hamiltonian.lattice.ndim + 2.0 * static_cast<double>(hamiltonian.neighbour_bonds().size());
  for (const Square& square : hamiltonian.squares) {
    std::set<int> own;
    for (const Element& element : square.op) own.insert(element.row % modes);
    pivots += static_cast<double>(own.size());
  }
  return (mixes ? 4 : 1) * pivots;
}

bool lies_on_one_atom(const OneBody& op, const Lattice& lattice) {
  const auto position = [&](const Element& own) {
    const Crystal& crystal = *lattice.crystal;
    const int site = own.row % lattice.ndim;
    return crystal.position(crystal.grid.coordinates(site / crystal.orbitals()),
                            site % crystal.orbitals());
  };
  return lattice.crystal &&
         std::ranges::count(op, position(op.front()), position) == std::ssize(op);
}

// How much the fields tend to harm a sign that nothing protects: their variances, with weights that
// order the measured signs of doped Kanamori, extended Hubbard and t-V models. A real field between
// two densities adds to U, and within an atom that does more harm than an imaginary one.
double harm_of(const Squares& squares, const Hamiltonian& hamiltonian) {
  constexpr double kOfImaginary = 4;
  constexpr double kOfImaginaryInAtom = 2;
  constexpr double kOfHopping = 1.25;
  double harm = 0;
  for (const Square& square : squares.list) {
    double weight = is_diagonal(square.op) ? 1 : kOfHopping;
    if (square.strength > 0)
      weight *=
          lies_on_one_atom(square.op, hamiltonian.lattice) ? kOfImaginaryInAtom : kOfImaginary;
    for (const Element& own : square.op)
      harm += weight * std::abs(square.strength) * abs2(own.value);
  }
  return harm / squares.tracked;
}

struct Rating {
  bool is_protected;
  bool mixes;  // fields that turn spins have by far the worst sign
  double harm;
  double cost;

  [[nodiscard]] bool beats(const Rating& other) const {
    constexpr double kRounding = 1e-9;
    if (is_protected != other.is_protected) return is_protected;
    if (!is_protected && mixes != other.mixes) return other.mixes;
    if (!is_protected && std::abs(harm - other.harm) > kRounding * harm) return harm < other.harm;
    return cost < other.cost;
  }
};

class RewritingSearch {
 public:
  // The trial state that a run finds must not change its fields.
  explicit RewritingSearch(const ModelInput& input)
      : input_(input), options_(input.options), asked_(input.sampler.decoupling.rewriting) {
    if (options_.ground_state) options_.ground_state->chosen.reset();
  }

  Hamiltonian run() && {
    // A named channel of V needs a V.
    const bool of_all = asked_.of_all.value_or(!input_.sampler.decoupling.of_v);
    add_candidates(of_all);
    const std::size_t found = candidates_.size();
    if (!asked_.of_all && of_all && !options_.interactions.empty() && !asked_.of_exchange &&
        !asked_.of_products)
      add_candidates(false);
    if (candidates_.size() == 1) return finished(0);

    std::optional<Rated> best = best_of(0, found);
    // Squares that the user has chosen stay, unless others are better.
    if (const std::optional<Rated> given = best_of(found, candidates_.size());
        given && (!best || !best->rating.beats(given->rating)))
      best = given;
    if (!best) std::rethrow_exception(refusals_.front());
    if (!best->rating.is_protected && !asked_.of_exchange && takes_moments(of_all))
      return finished(candidates_.size() - 1);
    return finished(best->number);
  }

 private:
  struct Rated {
    std::size_t number;
    Rating rating;
  };

  // Returns the channels that it has a use for.
  std::optional<Rewriting> add_candidate(Rewriting rewriting) {
    try {
      Hamiltonian own(input_.lattice, options_, rewriting);
      const Rewriting used = own.rewriting;
      if (std::ranges::none_of(candidates_,
                               [&](const auto& other) { return have_same_squares(own, other); }))
        candidates_.push_back(std::move(own));
      return used;
    } catch (const Refusal& refusal) {
      if (refusal.key == "model.terms") throw;
      refusals_.push_back(std::current_exception());
      return std::nullopt;
    }
  }

  void add_candidates(bool of_all) {
    using enum ChannelOfExchange;
    using enum ChannelOfProducts;
    std::vector of_exchange{kSinglet, kSpins, kAxial, kHoppings};
    of_exchange.resize(options_.flavors == 2 ? 4 : options_.flavors == 1 ? 2 : 1);
    std::vector of_products{kReal, kImaginaryDensity, kImaginarySpin};
    if (options_.flavors != 2) of_products.pop_back();
    if (asked_.of_exchange) of_exchange = {*asked_.of_exchange};
    if (asked_.of_products) of_products = {*asked_.of_products};
    for (const ChannelOfExchange exchange : of_exchange) {
      std::optional<Rewriting> used;
      for (const ChannelOfProducts products : of_products) {
        used = add_candidate({of_all, exchange, products});
        if (used && !used->of_products) break;
      }
      if (used && !used->of_exchange) break;
    }
  }

  [[nodiscard]] Rating rating_of(const Hamiltonian& hamiltonian) const {
    const double mu = options_.density ? hamiltonian.lattice.energy.front() : options_.mu;
    const auto decouple = [&](bool tunes) {
      return first_protected(hamiltonian, input_.sampler.decoupling, input_.time, mu, tunes);
    };
    const bool may_be_half_filled = options_.density == options_.flavors / 2.0;
    Decoupling decoupling = decouple(options_.density && !may_be_half_filled);
    if (may_be_half_filled && !decoupling.symmetry.is_half_filled) decoupling = decouple(true);

    Rating rating{decoupling.symmetry.protection != Protection::kNone, decoupling.slice.mixes,
                  harm_of(squares_of(hamiltonian, decoupling.channels, false), hamiltonian), 0};
    for (const Vertex& vertex : decoupling.slice.field.vertices)
      rating.cost += vertex.pivots * decoupling.cost_of_pivot();
    return rating;
  }

  // Of the candidates from `first` up to `end`.
  std::optional<Rated> best_of(std::size_t first, std::size_t end) {
    // A rating takes a whole slice, so those that cannot catch up with a protected one get none.
    constexpr double kHopeless = 3;
    std::multimap<double, std::size_t> by_cost;
    for (std::size_t number = first; number < end; ++number)
      by_cost.emplace(rough_cost(candidates_[number]), number);
    std::optional<Rated> best;
    for (const auto& [cost, number] : by_cost) {
      if (best && best->rating.is_protected &&
          cost >= kHopeless * rough_cost(candidates_[best->number]))
        break;
      try {
        const Rating rating = rating_of(candidates_[number]);
        if (!best || rating.beats(best->rating)) best = {number, rating};
      } catch (const Refusal&) {
        refusals_.push_back(std::current_exception());
      }
    }
    return best;
  }

  // If so, they are the last candidate.
  bool takes_moments(bool of_all) {
    constexpr double kNegligibleShare = 1e-3;
    if (options_.flavors != 2) return false;
    for (const ChannelOfProducts products :
         {ChannelOfProducts::kReal, ChannelOfProducts::kImaginaryDensity}) {
      const std::size_t number = candidates_.size();
      add_candidate({of_all, ChannelOfExchange::kMoments, asked_.of_products.value_or(products)});
      if (candidates_.size() == number ||
          charged_share(candidates_.back().u_of_moments, input_.time) > kNegligibleShare)
        return false;
      if (const auto own = best_of(number, number + 1); own && own->rating.is_protected)
        return true;
    }
    return false;
  }

  Hamiltonian finished(std::size_t number) {
    const auto& ground_state = input_.options.ground_state;
    if (!ground_state || !ground_state->chosen) return std::move(candidates_[number]);
    return {input_.lattice, input_.options, candidates_[number].rewriting};
  }

  const ModelInput& input_;
  ModelOptions options_;
  Rewriting asked_;
  std::vector<Hamiltonian> candidates_;  // no two with the same squares
  std::vector<std::exception_ptr> refusals_;
};

}  // namespace

Hamiltonian best_written(const ModelInput& input) {
  if (input.options.terms.empty() && input.options.interactions.empty())
    return {input.lattice, input.options};
  return RewritingSearch(input).run();
}

}  // namespace dqmc
