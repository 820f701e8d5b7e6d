// Functions of mean correlators, on the host. Arrays end in the cells of a grid.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/lattice/lattice.hpp"

namespace dqmc {

// values(q) ← Σ_r e^{−i (q + shift)·r} values(r), for each leading index; r counts cells.
void fourier_transform(Grid grid, Vector shift, std::span<Complex> values);

// 1 − S(Q + dq)/S(Q), with dq one step along the longer side, or along x if they are equal.
double correlation_ratio(Grid grid, std::span<const double> structure_factor, int peak);

// Mean correlators are complex, as [slices, a, b, cells], with one slice at equal times.
using Correlator = std::vector<Complex>;

// Σ_i later(i + d, a) earlier(i, b), as [a, b, d], where i + d wraps round the span.
Correlator cross_correlation(Grid cells, Grid span, std::span<const double> later,
                             std::span<const double> earlier);

// Each value replaced by the mean over those of its class. Subtracting such means from a correlator
// leaves in it any order that a chain is stuck in.
std::vector<double> averaged_within(std::span<const double> values,
                                    const std::function<int(int)>& class_of);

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
