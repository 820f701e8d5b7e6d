// The pairs of cells that a correlator in r is summed over. Along an open direction, NAME_r is the
// mean over the pairs that exist, while a structure factor needs the sum over all of them, with
// displacements that wrap round. Both follow from NAME_sum_d, which is then what is measured.
#pragma once

#include "core/measure/derived.hpp"

namespace dqmc {

// The sides of displacements that do not wrap: 0 … L − 1 and then 1 − L … −1 along an open
// direction.
Grid unwrapped_span(const Crystal& crystal);
// The probe with those displacements, and their axes.
Probe unwrapped(const Catalogue& catalogue, const Probe& probe);
std::vector<Axis> unwrapped_axes(const Catalogue& catalogue, const Probe& probe, bool in_tau);
// One over the number of pairs that have the operator at both ends, or 0 if there is none, as
// [a, b, d].
std::vector<double> pair_shares(const Catalogue& catalogue, const Probe& probe);

class Pairs {
 public:
  // All of them, with displacements that wrap round.
  explicit Pairs(const Catalogue& catalogue);
  // Those that exist.
  Pairs(const Catalogue& catalogue, const Probe& probe);

  // Of the displacements that of_sums() takes.
  [[nodiscard]] Grid span() const { return span_; }
  // From Σ_i ⟨O†_{i+d} O_i⟩ / cells.
  [[nodiscard]] Correlator of_sums(const Correlator& sums) const;
  // An earlier observable in r.
  [[nodiscard]] Correlator read(const Means& means, const std::string& name) const;
  // Whether this element of a correlator has any pair.
  [[nodiscard]] bool exist(Index element) const {
    return shares_.empty() || shares_[place_of(element) % shares_.size()] > 0;
  }
  // Takes away the products of these means on each anchor.
  void subtract(std::span<const double> means, Correlator& correlator) const;

 private:
  // Among the sums.
  [[nodiscard]] Index place_of(Index element) const;

  Grid cells_;
  Grid span_;
  std::vector<double> shares_;  // empty for all pairs
  WrappedSums wrapped_;
};

using PairFormula = std::function<Correlator(const Means&, const Pairs&)>;

// Measures STEM_r or STEM_r_tau.
void add_in_r(Catalogue& catalogue, const std::string& stem, const Probe& probe, bool in_tau,
              const std::string& definition = "");
// Derives it from others.
void derive_in_r(Catalogue& catalogue, const std::string& stem, const Probe& probe, bool in_tau,
                 const std::string& definition, const PairFormula& formula);
// Of an observable in r, the sum over all pairs.
Formula wrapped_sum(const Catalogue& catalogue, const std::string& name);

}  // namespace dqmc
