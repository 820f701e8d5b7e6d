#include "core/models/free_part.hpp"

#include <cmath>
#include <stdexcept>

#include "core/backend/cpu/lapack.hpp"
#include "core/measure/user_operator.hpp"
#include "core/models/hamiltonian.hpp"

namespace dqmc {
namespace {

// Of the block of `side` modes from `first` on.
std::vector<double> levels_of(const OneBody& op, int first, int side) {
  constexpr int kWorkColumns = 65;
  std::vector<Complex> matrix(Index{side} * side);
  for (const auto [row, column, value] : op) {
    if (row >= first && row < first + side)
      matrix[Index{column - first} * side + row - first] += value;
  }
  std::vector<double> levels(side);
  const int length = kWorkColumns * side;
  std::vector<Complex> work(length);
  std::vector<double> real_work(Index{3} * side);
  int info = 0;
  lapack::zheev_("N", "L", &side, matrix.data(), &side, levels.data(), work.data(), &length,
                 real_work.data(), &info, 1, 1);
  if (info != 0) throw std::runtime_error("LAPACK could not diagonalize the one-body terms");
  return levels;
}

struct FreeSpectrum {
  // The lattice has the potential, the disorder and what the squares leave already.
  FreeSpectrum(Lattice lattice, ModelOptions options) {
    options.potential.clear();
    options.disorder.reset();
    options.scale_interactions(0);
    for (std::size_t i = 0; i < options.added_energy.size(); ++i)
      lattice.energy[i] -= options.added_energy[i];
    const Hamiltonian hamiltonian(lattice, options);
    const int modes = hamiltonian.tracked() * lattice.ndim;
    OneBody op = hamiltonian.kinetic();
    add_scaled(op, 1, hamiltonian.fields);
    for (int mode = 0; mode < modes; ++mode)
      op.push_back({mode, mode, {hamiltonian.lattice.energy[mode % lattice.ndim], 0}});
    const int side = hamiltonian.mixes_flavors() ? modes : lattice.ndim;
    for (int first = 0; first < modes; first += side)
      std::ranges::copy(levels_of(op, first, side), std::back_inserter(levels));
    for (const auto* terms : {&options.fields, &options.terms}) {
      for (const ModelTerm& term : *terms)
        constant += term.strength * term.op.constant() *
                    (term.cells ? static_cast<int>(term.cells->size())
                                : expand(lattice, term.op).cells_with_it);
    }
    copies = hamiltonian.flavors / hamiltonian.tracked();
    for (const OscillatorMode& mode : hamiltonian.oscillators) frequencies.push_back(mode.omega);
  }

  [[nodiscard]] double free_energy(double beta, double mu) const {
    double sum = constant;
    for (const double level : levels) {
      sum += copies * (std::min(level - mu, 0.0) -
                       std::log1p(std::exp(-beta * std::abs(level - mu))) / beta);
    }
    for (const double omega : frequencies) sum += std::log(-std::expm1(-beta * omega)) / beta;
    return sum;
  }

  std::vector<double> levels;
  int copies;
  double constant = 0;
  std::vector<double> frequencies;
};

}  // namespace

std::function<double(double)> free_energy_of_free_part(const SharedFermions& fermions,
                                                       const ModelOptions& options) {
  return [fermions, options, known = std::make_shared<std::optional<FreeSpectrum>>()](double mu) {
    const FreeSpectrum& spectrum = *known ? **known : known->emplace(fermions->lattice, options);
    return spectrum.free_energy(fermions->time.beta(), mu);
  };
}

}  // namespace dqmc
