#include "core/models/laid_terms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "core/base/error.hpp"
#include "core/base/linked_sets.hpp"
#include "core/measure/user_operator.hpp"
#include "core/models/term_texts.hpp"

namespace dqmc {
namespace {

constexpr const char* kTermsKey = "model.terms";
// Of the largest coefficient. Numbers that are typed in two ways differ by less.
constexpr double kTypingError = 1e-12;

// With every flavour written out.
class TermSum {
 public:
  TermSum(const Lattice& lattice, int flavors)
      : lattice_(lattice), sites_(lattice.ndim), flavors_(flavors), two_body_(sites_, flavors) {}

  void add(const ModelTerm& term) {
    const Operator op = expand(lattice_, term.op).op;
    for (const int cell : term.cells ? *term.cells : consecutive(0, op.anchors)) {
      for (const Term& product : op.terms) {
        Complex value = term.strength * product.coefficient;
        for (const Multiplier& own : product.multipliers) {
          const Complex amplitude = own.stencil->tap(0, cell).amplitude;
          value = value * (own.conjugated ? conj(amplitude) : amplitude);
        }
        const bool is_summed = !product.ladders.empty() && product.ladders[0].flavor == kEachFlavor;
        for (int each = 0; each < (is_summed ? flavors_ : 1); ++each)
          add_product(product.ladders, cell, each, value);
      }
    }
  }

  void require_hermitian() {
    if (std::abs(constant_.im) > kTypingError * largest_ * sites_)
      throw Refusal(kTermsKey, "their sum is not Hermitian, because its constant is not real");
    OneBody difference = one_body_ = merged(std::move(one_body_));
    for (const auto [row, column, value] : one_body_)
      difference.push_back({column, row, -conj(value)});
    for (const auto [row, column, value] : merged(std::move(difference)))
      require_no_excess(std::array{row, column}, value);
    for (const auto& [modes, value] : two_body_.terms()) {
      const auto [p, q, r, s] = modes;
      require_no_excess(std::array{p, q, s, r}, value - conj(two_body_.at({r, p}, {s, q})));
    }
  }

  // A sum that keeps its form under any rotation of the flavours follows from the first two.
  [[nodiscard]] LaidTerms tracked() && {
    if (flavors_ <= 2) return {std::move(one_body_), std::move(two_body_)};
    LaidTerms laid{{}, {sites_, 2}};
    std::ranges::copy_if(one_body_, std::back_inserter(laid.one_body), [&](const Element& own) {
      return std::max(own.row, own.column) < sites_;
    });
    add_scaled(one_body_, -1, replicated(laid.one_body, sites_, flavors_));
    for (const auto [row, column, value] : merged(one_body_))
      require_alike(std::array{row, column}, value);
    TwoBody rest = two_body_;
    for (const auto& [modes, value] : two_body_.terms()) {
      const auto [p, q, r, s] = modes;
      if (p / sites_ != 0 || r / sites_ != 0 || q / sites_ != 1 || s / sites_ != 1) continue;
      laid.two_body.add_alike({p, r}, {q - sites_, s - sites_}, 0.5 * value);
      rest.add_alike({p, r}, {q - sites_, s - sites_}, -0.5 * value);
    }
    for (const auto& [modes, value] : rest.terms())
      require_alike(std::array{modes[0], modes[1], modes[3], modes[2]}, value);
    return laid;
  }

 private:
  // The ladders are in normal order, and `modes_` holds those before them.
  void add_product(std::span<const Ladder> ladders, int cell, int each, Complex value) {
    if (abs2(value) == 0) return;
    if (ladders.empty()) {
      largest_ = std::max(largest_, magnitude(value));
      if (modes_.empty()) constant_ += value;
      if (modes_.size() == 2) one_body_.push_back({modes_[0], modes_[1], value});
      if (modes_.size() == 4) two_body_.add({modes_[0], modes_[3]}, {modes_[1], modes_[2]}, value);
      return;
    }
    const auto& [creates, flavor, stencil] = ladders.front();
    for (int k = 0; k < stencil->width; ++k) {
      const auto [site, amplitude] = stencil->tap(k, cell);
      modes_.push_back((flavor == kEachFlavor ? each : flavor) * sites_ + site);
      add_product(ladders.subspan(1), cell, each, value * (creates ? conj(amplitude) : amplitude));
      modes_.pop_back();
    }
  }

  void require_no_excess(std::span<const int> modes, Complex excess) const {
    if (magnitude(excess) <= kTypingError * largest_) return;
    throw Refusal(kTermsKey, fmt::format("their sum is not Hermitian: {} and its conjugate do not "
                                         "have conjugate coefficients; end the term with + h.c.",
                                         text_of_product(lattice_, flavors_, modes)));
  }

  void require_alike(std::span<const int> modes, Complex excess) const {
    if (magnitude(excess) <= kTypingError * largest_) return;
    throw Refusal(kTermsKey,
                  fmt::format("with more than two flavours, their sum must keep its form under any "
                              "rotation of the flavours, and the coefficient of {} breaks that",
                              text_of_product(lattice_, flavors_, modes)));
  }

  const Lattice& lattice_;
  int sites_;
  int flavors_;
  Complex constant_{};
  OneBody one_body_;
  TwoBody two_body_;
  double largest_ = 0;
  std::vector<int> modes_;
};

}  // namespace

void LaidTerms::add_density_product(Bond sites, double strength, int flavors) {
  two_body.add_alike({sites.i, sites.i}, {sites.j, sites.j}, {strength, 0});
  add_scaled(one_body, -strength * flavors / 2,
             replicated({{sites.i, sites.i, {1, 0}}, {sites.j, sites.j, {1, 0}}}, two_body.sites(),
                        flavors == 2 ? 2 : 1));
}

LaidTerms lay_terms(const Lattice& lattice, const ModelOptions& options) {
  TermSum sum(lattice, options.flavors);
  for (const ModelTerm& term : options.terms) sum.add(term);
  sum.require_hermitian();
  return std::move(sum).tracked();
}

}  // namespace dqmc
