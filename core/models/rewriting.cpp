// Each step takes squares out of the terms on the most sites, and so changes only those on fewer:
// first products with a hopping, then the exchange, then products of two sites. U is what remains.
#include "core/models/rewriting.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/error.hpp"
#include "core/models/exchange.hpp"
#include "core/models/laid_terms.hpp"
#include "core/models/local_moments.hpp"
#include "core/models/products.hpp"

namespace dqmc {
namespace {

// Values that differ by rounding become one, since slices and symmetries compare them exactly.
class Snapper {
 public:
  Snapper(std::set<double> known, double rounding)
      : known_(std::move(known)), rounding_(rounding) {}

  double operator()(double value) {
    const auto near = known_.lower_bound(value - rounding_);
    return near != known_.end() && *near <= value + rounding_ ? *near : *known_.insert(value).first;
  }

 private:
  std::set<double> known_;
  double rounding_;
};

class Rewriter {
 public:
  Rewriter(Hamiltonian& hamiltonian, const ModelOptions& options)
      : hamiltonian_(hamiltonian),
        options_(options),
        sites_(hamiltonian.lattice.ndim),
        bonds_(bond_numbers(hamiltonian.lattice)),
        rest_(lay_terms(hamiltonian.lattice, options)) {}

  // No sum of products comes near a wide square in cost.
  void take_in_given() {
    constexpr std::size_t kWidest = 6;
    add_v(rest_, hamiltonian_.v);
    hamiltonian_.v = 0;
    std::erase_if(hamiltonian_.squares, [&](const Square& square) {
      std::set<int> sites;
      for (const Element& own : square.op) sites.insert(own.row % sites_);
      if (sites.size() <= kWidest) add_square(square, 1);
      return sites.size() <= kWidest;
    });
  }

  void write(ChannelOfExchange of_exchange, ChannelOfProducts of_products) {
    Rewriting& used = hamiltonian_.rewriting;
    if (!take_out_v()) {
      if (of_exchange == ChannelOfExchange::kMoments)
        hamiltonian_.u_of_moments = couple_charges_of_moments(hamiltonian_, options_, rest_);
      if (take_out(squares_with_hoppings(rest_.two_body, bonds_, of_products)))
        used.of_products = of_products;
      std::vector<FoundSquare> of_pairs;
      for (const Place pair : interacting_pairs(rest_.two_body)) {
        std::ranges::move(exchange_squares(rest_.two_body, pair, of_exchange),
                          std::back_inserter(of_pairs));
        used.of_exchange = of_exchange;
      }
      take_out(std::move(of_pairs));
      if (take_out(squares_of_sites(rest_.two_body, of_products))) used.of_products = of_products;
    }
    // Layers are filled in this order, and the lattice's own families of bonds need the fewest.
    std::ranges::stable_sort(found_, {}, [&](const FoundSquare& own) {
      const auto bond = bonds_.find(own.place);
      return std::tuple(own.kind, own.part,
                        bond != bonds_.end() ? bond->second : hamiltonian_.lattice.bonds(),
                        own.place.j - own.place.i, own.place.i);
    });
    std::ranges::transform(found_, std::back_inserter(hamiltonian_.squares),
                           [&](const FoundSquare& own) { return square_of(own); });
    take_out_u();
    take_out_one_body();
  }

 private:
  // Centred on half filling.
  [[nodiscard]] Square square_of(const FoundSquare& found) const {
    OneBody op = found.op;
    std::erase_if(op,
                  [&](const Element& own) { return own.row >= hamiltonian_.tracked() * sites_; });
    const double middle = hamiltonian_.middle_of(op);
    return {std::move(op), middle, found.strength, found.kind};
  }

  // (O − shift)² is :O²:, the square of O's matrix, −2 shift O and a constant.
  void add_square(const Square& square, double factor) {
    const double strength = factor * square.strength;
    rest_.two_body.add_square(
        strength, replicated(square.op, sites_, rest_.two_body.spins() / hamiltonian_.tracked()));
    add_scaled(rest_.one_body, -2 * strength * square.shift, square.op);
    for (const Element& a : square.op) {
      for (const Element& b : square.op) {
        if (a.column == b.row)
          rest_.one_body.push_back({a.row, b.column, strength * (a.value * b.value)});
      }
    }
  }

  void add_v(LaidTerms& terms, double v) const {
    const Lattice& lattice = hamiltonian_.lattice;
    for (int b = 0; b < lattice.bonds() && v != 0; ++b) {
      if (lattice.scale[b] == HoppingScale::kT)
        terms.add_density_product(lattice.l_bonds[b], v, hamiltonian_.flavors);
    }
  }

  // Whether V is all that acts between sites. It has channels of its own.
  bool take_out_v() {
    const Lattice& lattice = hamiltonian_.lattice;
    std::vector<Place> pairs;
    for (int b = 0; b < lattice.bonds(); ++b) {
      if (lattice.scale[b] == HoppingScale::kT)
        pairs.push_back(Place::between(lattice.l_bonds[b].i, lattice.l_bonds[b].j));
    }
    if (pairs.empty()) return false;
    // A thin lattice may have several bonds between two sites.
    const auto [i, j] = pairs.front();
    const int other = rest_.two_body.mode(rest_.two_body.spins() - 1, j);
    const double v = rest_.two_body.at({i, i}, {other, other}).re /
                     static_cast<double>(std::ranges::count(pairs, pairs.front()));
    LaidTerms without = rest_;
    add_v(without, -v);
    if (!std::ranges::all_of(without.two_body.site_classes(), [](const SiteClass& own) {
          return std::ranges::count(own, own[0]) == std::ssize(own);
        }))
      return false;
    rest_ = std::move(without);
    hamiltonian_.v += v;
    return true;
  }

  // Returns whether there were any.
  bool take_out(std::vector<FoundSquare> squares) {
    for (FoundSquare& own : squares) {
      add_square(square_of(own), -1);
      found_.push_back(std::move(own));
    }
    return !squares.empty();
  }

  // U Σ_{a<b} n_a n_b is the term of the key U, U (N − 1) n/2 and a constant.
  void take_out_u() {
    if (hamiltonian_.flavors == 1) return;
    std::vector<double>& u = hamiltonian_.lattice.interaction;
    Snapper snapped({0}, rest_.two_body.rounding());
    hamiltonian_.added_u.resize(sites_);
    for (int i = 0; i < sites_; ++i) {
      const double own = rest_.two_body.at({i, i}, {sites_ + i, sites_ + i}).re;
      for (int mode = i; mode < hamiltonian_.tracked() * sites_; mode += sites_)
        rest_.one_body.push_back({mode, mode, {own * (hamiltonian_.flavors - 1) / 2, 0}});
      hamiltonian_.added_u[i] = own;
      u[i] = snapped(u[i] + own);
    }
  }

  // What all flavours share on a site joins its energy, as the plain slice needs.
  void take_out_one_body() {
    constexpr double kRounding = 1e-13;
    double rounding = rest_.two_body.rounding();
    for (const Element& own : rest_.one_body)
      rounding = std::max(rounding, kRounding * magnitude(own.value));
    std::vector<double>& added = hamiltonian_.added_energy;
    added.resize(sites_);
    OneBody fields = merged(std::move(rest_.one_body));
    for (const auto [row, column, value] : fields)
      added[row % sites_] += row == column ? value.re / hamiltonian_.tracked() : 0;
    for (int mode = 0; mode < hamiltonian_.tracked() * sites_; ++mode)
      fields.push_back({mode, mode, {-added[mode % sites_], 0}});
    for (Element own : merged(std::move(fields))) {
      for (double* part : {&own.value.re, &own.value.im})
        *part = std::abs(*part) > rounding ? *part : 0;
      hamiltonian_.fields.push_back(own);
    }
    hamiltonian_.fields = merged(std::move(hamiltonian_.fields));
    Snapper snapped({0, options_.mu}, rounding);
    for (int i = 0; double& energy : hamiltonian_.lattice.energy)
      energy = snapped(energy + added[i++]);
  }

  Hamiltonian& hamiltonian_;
  const ModelOptions& options_;
  int sites_;
  std::map<Place, int> bonds_;
  LaidTerms rest_;  // what the Hamiltonian lacks so far
  std::vector<FoundSquare> found_;
};

}  // namespace

void rewrite(Hamiltonian& hamiltonian, const ModelOptions& options, Rewriting asked) {
  if (options.terms.empty() && options.interactions.empty()) return;
  const ChannelOfExchange of_exchange = asked.of_exchange.value_or(ChannelOfExchange::kSinglet);
  if (options.flavors > 2 && of_exchange != ChannelOfExchange::kSinglet)
    throw Refusal("sampler.decouple_exchange",
                  "with more than two flavours, only singlet treats them all alike");
  const bool of_all = asked.of_all.value_or(false);
  hamiltonian.rewriting.of_all = of_all;
  if (options.terms.empty() && !of_all) return;
  Rewriter rewriter(hamiltonian, options);
  if (of_all) rewriter.take_in_given();
  rewriter.write(of_exchange, asked.of_products.value_or(ChannelOfProducts::kReal));
}

}  // namespace dqmc
