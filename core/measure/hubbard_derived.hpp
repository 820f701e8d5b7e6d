// What follows from the Hubbard model's mean correlators, on the host. They are complex, as
// [slices, a, b, cells], with one slice at equal times.
#pragma once

#include "core/measure/correlators.hpp"

namespace dqmc {

using Correlator = std::vector<Complex>;

// Subtracts Σ_i mean(i + r, a) mean(i, b) / cells. On a periodic crystal the means are first
// averaged over the cells, so that order which a chain is stuck in is not subtracted.
void subtract_site_means(const Crystal& crystal, std::span<const double> site_means,
                         Correlator& correlator);

// 1 − S(dq)/S(0) for the operator Σ_i signs_i O_i, with dq one step along the longest side. The
// signs must repeat, up to an overall one, from cell to cell.
double correlation_ratio(const Crystal& crystal, const std::vector<int>& signs,
                         const Correlator& equal_time);
bool signs_repeat(const Crystal& crystal, const std::vector<int>& signs);

// ⟨j†_q(τ) j_q(0)⟩/N as [slices, cells], from the correlators of these kinds of hopping. Each
// bond's current lies at its midpoint.
void total_current(const Crystal& crystal, const std::vector<int>& kinds, Correlator of_bonds,
                   std::span<double> out);

// Over the leading axis, by the trapezoid rule.
void integrate_over_tau(double dtau, std::span<const double> in, std::span<double> out);

}  // namespace dqmc
