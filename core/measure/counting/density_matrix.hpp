// The one-body density matrix of a field, ρ_ij = ⟨c†_j c_i⟩, between chosen modes of any flavours.
#pragma once

#include "core/measure/exact/exact_kernels.hpp"

namespace dqmc {

// Where a site's flavour is in the computed matrices, and how its G follows from theirs.
struct ComputedMode {
  int block;  // G joins only the modes of one
  int matrix;
  int place;
  int sign;  // the ε of a mirror that swaps holes, and otherwise 0
  bool conjugated;

  friend bool operator==(const ComputedMode&, const ComputedMode&) = default;
};

// As [flavours, sites].
std::vector<ComputedMode> computed_modes(const Fermions& fermions);

// One element for each walker and two modes. Each row is multiplied by its scale, if there are any.
template <class Scalar, class Value>
struct GatherDensity {
  const Scalar* green;
  int side;
  int matrices;
  const ComputedMode* modes;
  const double* scales;
  Matrices<Value> out;

  DQMC_KERNEL void operator()(Index k) const {
    const Index area = Index{out.rows} * out.rows;
    const Index walker = k / area;
    const auto within = static_cast<unsigned>(k - walker * area);
    const int i = static_cast<int>(within % out.rows);
    const int j = static_cast<int>(within / out.rows);
    const ComputedMode row = modes[i];
    const ComputedMode column = modes[j];
    const Scalar* own = green + (walker * matrices + row.matrix) * side * side;
    Scalar value{};
    if (row.block == column.block) {
      value = row.sign != 0
                  ? 1.0 * row.sign * column.sign * own[Index{row.place} * side + column.place]
                  : from_real<Scalar>(i == j ? 1 : 0) - own[Index{column.place} * side + row.place];
    }
    out(walker, i, j) = (row.conjugated ? conj(value) : value) *
                        from_real<Value>(scales != nullptr ? scales[i] : 1);
  }
};

// What a view of a walker counts for, with the phase of its weight.
template <class Scalar>
struct SampleFactor {
  GreenView<Scalar> view;
  const Sector* sectors;
  int phased_sectors;
  int matrices;
  Complex* factors;

  DQMC_KERNEL void operator()(Index walker) const {
    factors[walker] =
        phase_of_weight(view, sectors, phased_sectors, matrices, walker) * Complex{view.weight, 0};
  }
};

}  // namespace dqmc
