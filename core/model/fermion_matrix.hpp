#pragma once

#include <cmath>
#include <vector>

#include "core/backend/buffer.hpp"
#include "core/lattice/lattice.hpp"

namespace dqmc {

enum class SiteFactors : bool { kNone, kStored };

// Owns the tables and fields behind a SliceOperator, for a batch of walkers.
template <class Scalar>
class FermionMatrix {
 public:
  // `hopping` is t dτ for each bond.
  FermionMatrix(Backend& backend, const Lattice& lattice, const std::vector<double>& hopping,
                int ltrot, int walkers, SiteFactors site_factors = SiteFactors::kNone)
      : family_begin_(backend, lattice.family_begin),
        l_bonds_(backend, lattice.l_bonds),
        mixing_(backend, half_steps(hopping)),
        zep_(backend, Index{walkers} * ltrot * lattice.bonds()),
        diagonal_(backend,
                  site_factors == SiteFactors::kStored ? Index{walkers} * ltrot * lattice.ndim : 0),
        op_{lattice.ndim,   lattice.nfam(), lattice.bonds(),      lattice.longest_family(),
            ltrot,          walkers,        family_begin_.data(), l_bonds_.data(),
            mixing_.data(), zep_.data(),    diagonal_.data()} {}

  [[nodiscard]] const SliceOperator<Scalar>& op() const { return op_; }
  Buffer<Scalar>& zep() { return zep_; }
  Buffer<Scalar>& diagonal() { return diagonal_; }

 private:
  static std::vector<Mixing> half_steps(const std::vector<double>& hopping) {
    std::vector<Mixing> result;
    result.reserve(hopping.size());
    for (const double t_dtau : hopping) {
      result.push_back({std::cosh(t_dtau / 2), std::sinh(t_dtau / 2)});
    }
    return result;
  }

  Buffer<int> family_begin_;
  Buffer<Bond> l_bonds_;
  Buffer<Mixing> mixing_;
  Buffer<Scalar> zep_;
  Buffer<Scalar> diagonal_;
  SliceOperator<Scalar> op_;
};

}  // namespace dqmc
