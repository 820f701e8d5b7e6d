#include "core/models/rough_state.hpp"

#include <cmath>
#include <numeric>

#include "core/models/squares.hpp"

namespace dqmc {

RoughState::RoughState(const Hamiltonian& hamiltonian, double beta, double mu,
                       std::optional<double> density)
    : sites_(hamiltonian.lattice.ndim),
      flavors_(hamiltonian.flavors),
      fillings_(sites_, 0.5),
      widths_(sites_, 1 / abs2(beta)) {
  constexpr int kIterations = 200;
  // The variance of the logistic distribution, whose integral is the Fermi function.
  constexpr double kLogisticVariance = kPi * kPi / 3;
  for (const auto [row, column, value] : hamiltonian.all_hoppings()) {
    if (row >= sites_ || column >= sites_) continue;
    kinetic_[{row, column}] = value;
    widths_[row] += abs2(value) / kLogisticVariance;
  }
  for (double& width : widths_) width = std::sqrt(width);

  const auto [squares, tracked] =
      squares_of(hamiltonian, {ChannelOfU::kDensity, ChannelOfV::kSum}, false);
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    std::vector<double> levels = hamiltonian.lattice.energy;
    std::vector<double> stiffness(sites_);
    const auto add = [&](const OneBody& op, double force, double spring) {
      for (const auto [row, column, value] : op) {
        if (row != column) continue;
        levels[row % sites_] += force * value.re / tracked;
        stiffness[row % sites_] += spring * abs2(value) / tracked;
      }
    };
    add(hamiltonian.fields, 1, 0);
    for (const Square& square : squares)
      add(square.op, 2 * square.strength * (mean(square.op, tracked) - square.shift),
          2 * std::abs(square.strength) * flavors_ * static_cast<double>(square.op.size()) /
              tracked);
    // Each site takes the step that cannot overshoot, whatever its neighbours do.
    double excess = -density.value_or(0) / flavors_;
    double steepest = 0;
    for (int i = 0; i < sites_; ++i) {
      const double aim = 1 / (1 + std::exp((levels[i] - mu) / widths_[i]));
      fillings_[i] += (aim - fillings_[i]) / (1 + stiffness[i] / (4 * widths_[i]));
      excess += fillings_[i] / sites_;
      steepest += 1 / (4 * widths_[i] + stiffness[i]) / sites_;
    }
    if (density) mu -= excess / (2 * steepest);
  }
}

double RoughState::mean(const OneBody& op, int tracked) const {
  double sum = 0;
  for (const auto [row, column, value] : op) {
    const int i = row % sites_;
    const int j = column % sites_;
    if (row == column) {
      sum += value.re * fillings_[i];
    } else if (const auto bond = kinetic_.find({i, j});
               bond != kinetic_.end() && row / sites_ == column / sites_) {
      sum -= real_dot(bond->second, value) * std::sqrt(response(i) * response(j));
    }
  }
  return sum * flavors_ / tracked;
}

}  // namespace dqmc
