// Wick's theorem in symbols. In a fixed field, ⟨A_a(τ) B_b(0)⟩ for two anchors a and b becomes
//
//   Σ coefficient · later(a) · earlier(b) · Π lines from a to b
//
// where later and earlier are profiles: polynomials in the lines within one anchor. Both estimators
// work from that form. Equal products are merged, so symmetry saves work without being asked for.
#pragma once

#include <map>
#include <tuple>

#include "core/fermion/fermions.hpp"
#include "core/measure/channel.hpp"

namespace dqmc {

// A stencil's values, as [width, anchors]. Either list may be empty: the sites, if they are not
// used or are the anchors themselves, and the amplitudes, if all are 1.
struct TapTable {
  int width;
  int anchors;
  std::vector<int> sites;
  std::vector<Complex> amplitudes;

  [[nodiscard]] Tap at(Index k) const {
    return {sites.empty() ? static_cast<int>(k) : sites[k],
            amplitudes.empty() ? Complex{1, 0} : amplitudes[k]};
  }
  friend bool operator<(const TapTable& a, const TapTable& b);
};

// ⟨c_i c†_j⟩, or for a hole ⟨c†_i c_j⟩, of a computed matrix, or the conjugate of that, summed over
// two tables for i and j. Tables of width 1 have no amplitudes.
struct Line {
  bool hole;
  int matrix;
  bool conjugated;
  int left;
  int right;

  friend auto operator<=>(const Line&, const Line&) = default;
};

struct LinkPhase {
  int bonds;  // a table
  bool conjugated;

  friend auto operator<=>(const LinkPhase&, const LinkPhase&) = default;
};

// In place of a table or a profile that is 1 everywhere.
constexpr int kUnity = -1;

struct Monomial {
  std::vector<Line> lines;
  std::vector<LinkPhase> links;
  int weight = kUnity;  // a table

  friend auto operator<=>(const Monomial&, const Monomial&) = default;
};

struct Polynomial {
  int anchors;
  std::vector<Monomial> monomials;
  std::vector<Complex> coefficients;
};

struct PairTerm {
  Complex coefficient;
  int later;  // profiles
  int earlier;
  std::vector<Line> across;
};
using Contraction = std::vector<PairTerm>;

// Contractions share its tables and profiles, and refer to them by number.
class Wick {
 public:
  // With `is_real`, conjugating a line changes nothing. Only flavours that mix need `sites`.
  Wick(std::vector<Sector> sectors, std::vector<int> mirror_signs, bool is_real, int sites = 0)
      : sectors_(std::move(sectors)),
        mirror_signs_(std::move(mirror_signs)),
        is_real_(is_real),
        sites_(sites) {}

  // That of a mean has at most one term, with no line across.
  Contraction contract(const Channel& channel);

  // Of ⟨later earlier⟩, where neither is conjugated. It may be a factor of a larger product.
  Contraction contract(const Operator& later, const Operator& earlier, bool is_factor = false);
  // Whether a whole product of ladders with these flavours changes a spin that the walkers keep.
  [[nodiscard]] bool changes_kept_spin(const std::vector<Ladder>& ladders,
                                       const std::vector<int>& flavors) const;

  [[nodiscard]] const std::vector<Sector>& sectors() const { return sectors_; }
  [[nodiscard]] const TapTable& table(int number) const { return *tables_[number]; }
  [[nodiscard]] const Polynomial& profile(int number) const { return profiles_[number]; }
  // Whether real lines give it a real value.
  [[nodiscard]] bool is_real(const Contraction& contraction) const;

 private:
  class Expansion;
  // scale · weight(anchor), times a table.
  struct Factored {
    Complex scale;
    int weight;
    int table;
  };

  int number_of(TapTable table);
  Factored weight_of(int anchors, std::vector<Complex> values);
  // `offset` turns sites into modes.
  const Factored& factored(const Stencil& stencil, int anchors, bool conjugated, bool with_signs,
                           int offset);
  const Factored& product_of(int anchors, std::vector<int> weights);
  // The scale that it is taken out by, and the profile's number.
  std::pair<Complex, int> profile_of(int anchors, const std::map<Monomial, Complex>& terms);

  std::vector<Sector> sectors_;
  std::vector<int> mirror_signs_;
  bool is_real_;
  int sites_;
  std::map<TapTable, int> table_numbers_;
  std::vector<const TapTable*> tables_;
  std::map<std::tuple<Stencil, int, bool, bool, int>, Factored> stencils_;
  std::map<std::vector<int>, Factored> products_;
  std::map<std::pair<SharedOperator, SharedOperator>, Contraction> known_;
  std::vector<Polynomial> profiles_;
  std::multimap<std::vector<Monomial>, int> profile_numbers_;
};

}  // namespace dqmc
