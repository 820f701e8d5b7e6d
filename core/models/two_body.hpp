// The normal-ordered two-body part of a Hamiltonian, on the modes of the whole lattice.
#pragma once

#include <array>
#include <map>
#include <set>

#include "core/fermion/one_body.hpp"

namespace dqmc {

// c†_row c_column. In a pair, the creators stand on the left: :ab: = c†_a c†_b c_b c_a.
struct Move {
  int row;
  int column;
};

// The sites that a product fills, and those that it empties; each pair is in order.
using SiteClass = std::array<int, 4>;

// More than two flavours must all be alike, and then any two of them show the whole operator.
class TwoBody {
 public:
  // The two creators and the two annihilators, each pair in order.
  using Modes = std::array<int, 4>;

  TwoBody(int sites, int spins) : sites_(sites), spins_(spins) {}

  [[nodiscard]] int sites() const { return sites_; }
  // The flavours that it is written for.
  [[nodiscard]] int spins() const { return spins_; }
  [[nodiscard]] int mode(int spin, int site) const { return spin * sites_ + site; }
  // The coefficients of :(m0 ← m2)(m1 ← m3):.
  [[nodiscard]] const std::map<Modes, Complex>& terms() const { return terms_; }
  [[nodiscard]] std::set<SiteClass> site_classes() const;
  // Less than this is left by rounding.
  [[nodiscard]] double rounding() const { return kRounding * largest_; }
  [[nodiscard]] Complex without_rounding(Complex value) const;

  // The coefficient of :ab:.
  [[nodiscard]] Complex at(Move a, Move b) const;
  void add(Move a, Move b, Complex value);
  // strength · :O²:
  void add_square(double strength, const OneBody& op);
  // With sites in place of modes, and each move summed over the flavours.
  void add_alike(Move a, Move b, Complex value);

 private:
  static constexpr double kRounding = 1e-13;

  int sites_;
  int spins_;
  std::map<Modes, Complex> terms_;
  double largest_ = 0;
};

}  // namespace dqmc
