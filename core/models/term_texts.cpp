#include "core/models/term_texts.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/measure/normal_form.hpp"
#include "core/measure/user_operator.hpp"
#include "core/models/local_moments.hpp"

namespace dqmc {
namespace {

// A flavour below 0 is left out.
std::string text_of_factor(const Crystal& crystal, const char* name, int site, int flavor,
                           int flavors) {
  std::vector<std::string> labels;
  if (crystal.orbitals() > 1)
    labels.push_back(crystal.cell.orbitals[site % crystal.orbitals()].name);
  if (flavor >= 0 && flavors == 2) labels.emplace_back(flavor == 0 ? "up" : "down");
  if (flavor >= 0 && flavors > 2) labels.push_back(std::to_string(flavor + 1));
  const Offset cell = crystal.grid.coordinates(site / crystal.orbitals());
  const auto steps = std::span(cell).first(std::max(crystal.dimensions(), 1));
  return fmt::format("{}{}{}", name,
                     labels.empty() ? "" : fmt::format("({})", fmt::join(labels, ", ")),
                     cell == Offset{} ? "" : fmt::format("[{}]", fmt::join(steps, ", ")));
}

// With the sign that joins it to the terms before, and without a factor of 1.
std::string text_of_coefficient(Complex value, bool is_first) {
  if (value.re != 0 && value.im != 0)
    return fmt::format("{}({:.3g} {:+.3g} I) ", is_first ? "" : " + ", value.re, value.im);
  const double size = value.re + value.im;
  const std::string digits = fmt::format("{:.3g} ", std::abs(size));
  return fmt::format("{}{}{}", size < 0 ? (is_first ? "-" : " - ") : (is_first ? "" : " + "),
                     digits == "1 " ? "" : digits, value.im != 0 ? "I " : "");
}

// What a normal-ordered product does, in words.
const char* kind_of_product(const LadderString& ladders) {
  std::map<std::pair<int, Offset>, int> at_sites;
  std::map<std::tuple<int, Offset, int>, int> at_modes;
  for (const auto& [creates, flavor, orbital, offset] : ladders) {
    at_sites[{orbital, offset}] += creates ? 1 : -1;
    at_modes[{orbital, offset, flavor}] += creates ? 1 : -1;
  }
  const auto keeps = [](const auto& changes) {
    return std::ranges::all_of(changes, [](const auto& own) { return own.second == 0; });
  };
  if (ladders.size() == 2) return keeps(at_sites) ? "an energy on a site" : "a hopping";
  if (at_sites.size() == 1) return "an interaction on a site";
  if (keeps(at_modes)) return "a product of two sites' occupations";
  if (keeps(at_sites)) return "an exchange between two sites";
  if (at_sites.size() > 2) return "a product on three or four sites";
  return std::abs(at_sites.begin()->second) == 2 ? "a hopping of pairs"
                                                 : "a hopping that depends on the occupations";
}

std::string listed(const std::set<std::string>& kinds) {
  if (kinds.size() == 1) return *kinds.begin();
  return fmt::format("{} and {}", fmt::join(kinds.begin(), std::prev(kinds.end()), ", "),
                     *kinds.rbegin());
}

std::string explain_term(const Hamiltonian& hamiltonian, const NormalForm& form) {
  std::set<std::string> one_body;
  std::set<std::string> two_body;
  for (const auto& [ladders, value] : form.terms()) {
    if (!ladders.empty())
      (ladders.size() == 2 ? one_body : two_body).insert(kind_of_product(ladders));
  }
  if (two_body.empty())
    return one_body.empty() ? "a constant, which needs no field"
                            : fmt::format("{}, which needs no field", listed(one_body));
  const bool is_on_site = two_body == std::set<std::string>{"an interaction on a site"};
  const Rewriting& used = hamiltonian.rewriting;
  return fmt::format("{}, {}", listed(two_body),
                     is_on_site                             ? "which joins U"
                     : used.of_exchange || used.of_products ? "which goes into the squares below"
                     : hamiltonian.v != 0                   ? "which joins V"
                                                            : "which other terms cancel");
}

}  // namespace

std::string text_of_product(const Lattice& lattice, int flavors, std::span<const int> modes) {
  const Crystal crystal = cells_of(lattice);
  std::vector<std::string> factors;
  for (const int mode : modes)
    factors.push_back(text_of_factor(crystal, 2 * factors.size() < modes.size() ? "cd" : "c",
                                     mode % lattice.ndim, mode / lattice.ndim, flavors));
  return fmt::format("{}", fmt::join(factors, " * "));
}

std::string text_of_square(const Hamiltonian& hamiltonian, const Square& square) {
  const Crystal crystal = cells_of(hamiltonian.lattice);
  const int sites = hamiltonian.lattice.ndim;
  OneBody first = square.op;
  std::erase_if(first, [&](const Element& own) { return std::max(own.row, own.column) >= sites; });
  OneBody difference = replicated(first, sites, hamiltonian.tracked());
  add_scaled(difference, -1, square.op);
  const bool is_alike = merged(std::move(difference)).empty();
  const auto factor = [&](const char* name, int mode) {
    return text_of_factor(crystal, name, mode % sites, is_alike ? -1 : mode / sites,
                          hamiltonian.flavors);
  };
  std::string diagonal;
  std::string hops;
  for (const auto [row, column, value] : is_alike ? first : square.op) {
    if (row == column) diagonal += text_of_coefficient(value, diagonal.empty()) + factor("n", row);
    if (row < column)
      hops +=
          text_of_coefficient(value, hops.empty()) + factor("cd", row) + " " + factor("c", column);
  }
  if (square.shift != 0)
    diagonal += fmt::format(" {} {:.3g}", square.shift < 0 ? '+' : '-', std::abs(square.shift));
  if (!hops.empty()) hops += " + h.c.";
  return fmt::format("{:.4g} ({})^2", square.strength,
                     diagonal.empty() || hops.empty() ? diagonal + hops
                                                      : fmt::format("{} + ({})", diagonal, hops));
}

std::vector<std::string> explain_terms(const Hamiltonian& hamiltonian,
                                       const ModelOptions& options) {
  std::vector<std::string> lines;
  for (int number = 1; const ModelTerm& term : options.terms) {
    const NormalForm form(term.op.products, std::min(options.flavors, 2));
    if (!form.terms().empty())
      lines.push_back(fmt::format("term {}: {}", number, explain_term(hamiltonian, form)));
    ++number;
  }
  if (hamiltonian.rewriting.of_all == true && !options.interactions.empty())
    lines.emplace_back(
        "interactions: those on up to six sites are multiplied out and written anew; "
        "sampler.squares: given keeps them as they are typed");
  return lines;
}

std::string remark_on_moments(const Hamiltonian& hamiltonian, TimeGrid time) {
  return fmt::format(
      "note: the exchange with each local moment is written as one square, which is exact where "
      "the moment holds one particle. {}; sampler.decouple_exchange: singlet is always exact, but "
      "has a sign problem",
      time.is_thermal() ? fmt::format("It is empty or full in about {:.1g} of the samples",
                                      charged_share(hamiltonian.u_of_moments, time))
                        : "In the ground state it does");
}

}  // namespace dqmc
