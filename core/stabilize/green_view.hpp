#pragma once

#include <functional>
#include <variant>

#include "core/backend/matrices.hpp"

namespace dqmc {

// Each walker's Green's functions after `l` slices of the window, as column-major matrices.
template <class Scalar>
struct GreenView {
  int l;
  // In an equal-time average. Those of a pass add up to 1, and are 0 between stabilizations.
  double weight;
  const Scalar* equal_time;  // ⟨c_i(τ) c†_j(τ)⟩
  const Scalar* particle;    // ⟨c_i(τ) c†_j(0)⟩; null unless time-displaced
  const Scalar* hole;        // conj ⟨c†_i(τ) c_j(0)⟩; likewise
  const LogDeterminant<Scalar>* determinants;
  // FermionMatrix::links() of the slice applied last, and the distance to the next walker's.
  const Scalar* links;
  Index link_stride;
  // What each walker's sample counts for, besides `weight` and the phases of its determinants.
  const Scalar* factors = nullptr;  // null for 1
};

using AnyGreenView = std::variant<GreenView<double>, GreenView<Complex>>;
using GreenObserver = std::function<void(const AnyGreenView&)>;

}  // namespace dqmc
