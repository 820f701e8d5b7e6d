// Functions of mean correlators, on the host. Arrays end in the cells of a grid.
#pragma once

#include <span>
#include <vector>

#include "core/lattice/lattice.hpp"

namespace dqmc {

// values(q) ← Σ_r e^{−i (q + shift)·r} values(r), for each leading index; r counts cells.
void fourier_transform(Grid grid, Vector shift, std::span<Complex> values);

// out(q) = scale · Σ_r cos(q·r) in(r), for each leading index.
void cosine_transform(Grid grid, double scale, std::span<const double> in, std::span<double> out);

// out(r) = full(r) − Σ_i mean(i + r) mean(i) / cells. On a periodic lattice the means are first
// averaged over each sublattice, so that order which a chain is stuck in is not subtracted.
void subtract_disconnected(Grid grid, bool periodic, std::span<const double> full,
                           std::span<const double> site_means, std::span<double> out);

// 1 − S(Q + dq)/S(Q), with dq one step along the longer side, or along x if they are equal.
double correlation_ratio(Grid grid, std::span<const double> structure_factor, int peak);

}  // namespace dqmc
