// An operator as seen from its own cell, before it is laid on a lattice.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/lattice/crystal.hpp"

namespace dqmc {

// c† or c, so many cells from the operator's own.
struct CellLadder {
  bool creates;
  int flavor;  // or kEachFlavor
  int orbital;
  Offset offset;

  friend auto operator<=>(const CellLadder&, const CellLadder&) = default;
};
using LadderString = std::vector<CellLadder>;

struct LadderProduct {
  Complex coefficient;
  LadderString ladders;
};

// The coordinate of one of the config's bosons, so many cells from the operator's own.
struct CellBoson {
  int number;
  Offset offset;
  bool is_spin;  // so that its square is 1

  friend auto operator<=>(const CellBoson&, const CellBoson&) = default;
};
// In order.
using BosonString = std::vector<CellBoson>;

// Those products of an operator that have the same bosons as a factor.
struct BosonPart {
  BosonString bosons;
  std::vector<LadderProduct> products;
};

// The box of the cells that an operator's factors lie in.
struct CellRange {
  Offset lowest{};
  Offset highest{};

  void include(Offset offset);
};

struct OperatorDefinition {
  std::vector<LadderProduct> products;  // without bosons
  CellRange range;
  std::string text;            // in YAML, with no name of the config's left in it
  std::string formula;         // the same without quotes; empty for a list of terms
  std::set<std::string> uses;  // the other operators that it was written with
  std::vector<BosonPart> with_bosons;

  // The fermions' factors of all products, with bosons or without.
  [[nodiscard]] std::vector<LadderProduct> all_products() const;
  // The most ladders in a product.
  [[nodiscard]] int degree() const;
  // The fermions that its first product adds.
  [[nodiscard]] int added_fermions() const;
  [[nodiscard]] double constant() const;
  // Whether it leaves the number of fermions on each site as it is.
  [[nodiscard]] bool is_gauge_invariant() const;
};

int added_fermions(const LadderString& ladders);

}  // namespace dqmc
