#include "core/models/search/mean_field.hpp"

#include <algorithm>
#include <numeric>

#include "core/backend/cpu/hermitian.hpp"
#include "core/models/boson_system.hpp"
#include "core/models/squares.hpp"

namespace dqmc {
namespace {

Complex trace_with(const OneBody& op, const DensityMatrix& density) {
  Complex sum{};
  for (const auto [row, column, value] : op) sum += value * density(column, row);
  return sum;
}

}  // namespace

AllTerms::AllTerms(const Hamiltonian& hamiltonian)
    : sites(hamiltonian.lattice.ndim),
      flavors(hamiltonian.flavors),
      squares(squares_of(hamiltonian, {ChannelOfU::kDensity, ChannelOfV::kSum}, true).list) {
  OneBody tracked = hamiltonian.kinetic();
  add_scaled(tracked, 1, hamiltonian.fields);
  one_body = replicated(tracked, sites, flavors / hamiltonian.tracked());
  for (int mode = 0; mode < modes(); ++mode)
    one_body.push_back({mode, mode, {hamiltonian.lattice.energy[mode % sites], 0}});
  one_body = merged(std::move(one_body));
  // The search needs only what a boson's operator joins, and the sign of what it mediates.
  for (Square& square : squares) {
    if (square.source == Square::kOfBosons) square.strength = -square.range / 4;
    if (square.source == Square::kOfLongRange)
      square.strength = (square.is_phase ? 0.5 : -0.5) * abs2(square.range);
  }
  std::erase_if(squares, [](const Square& square) { return square.strength == 0; });
  mixes = turns_spins(one_body, sites);
  for (const Square& square : squares) mixes = mixes || turns_spins(square.op, sites);
}

// With y = n − shift, v y_i y_j = v/2 [(y_i + y_j)² − y_i² − y_j²] for each two sites.
AllTerms AllTerms::with_all_pairs(const Hamiltonian& hamiltonian) {
  AllTerms terms(hamiltonian);
  if (hamiltonian.driven.empty()) return terms;
  const std::vector<double>& pairs = *hamiltonian.bosons->long_range.pairs;
  const double shift = hamiltonian.driven.front().shift;
  const auto add = [&](const OneBody& op, double strength) {
    if (strength == 0) return;
    terms.squares.push_back({replicated(op, terms.sites, terms.flavors),
                             shift * static_cast<double>(op.size()), strength, Square::kOfV});
  };
  for (int i = 0; i < terms.sites; ++i) {
    const auto row = std::span(pairs).subspan(Index{i} * terms.sites, terms.sites);
    add({{i, i, {1, 0}}}, -std::reduce(row.begin(), row.end()) / 2);
    for (int j = 0; j < i; ++j) add({{j, j, {1, 0}}, {i, i, {1, 0}}}, row[j] / 2);
  }
  return terms;
}

AllTerms AllTerms::weakened(double share) const {
  AllTerms terms = *this;
  for (Square& square : terms.squares) square.strength *= share;
  return terms;
}

OneBody AllTerms::fock_operator(const DensityMatrix& density) const {
  OneBody sum = one_body;
  for (const Square& square : squares) {
    add_scaled(sum, 2 * square.strength * (trace_with(square.op, density).re - square.shift),
               square.op);
    for (const Element& a : square.op) {
      for (const Element& b : square.op) {
        const Complex between =
            from_real<Complex>(a.column == b.row ? 1 : 0) - 2 * density(a.column, b.row);
        sum.push_back({a.row, b.column, square.strength * (a.value * between * b.value)});
      }
    }
  }
  return merged(std::move(sum));
}

// It is quadratic in ρ, so the trapezoid rule from the vacuum is exact.
double AllTerms::energy(const DensityMatrix& density) const {
  const OneBody in_vacuum = fock_operator([](int, int) { return Complex{}; });
  return (trace_with(in_vacuum, density) + trace_with(fock_operator(density), density)).re / 2;
}

Levels::Levels(const OneBody& op, std::vector<int> within)
    : modes(std::move(within)), vectors(modes.size() * modes.size()) {
  const auto place = [&](int mode) {
    const auto found = std::ranges::lower_bound(modes, mode);
    return found != modes.end() && *found == mode ? found - modes.begin() : -1;
  };
  for (const auto [row, column, value] : op) {
    if (const Index i = place(row), j = place(column); i >= 0 && j >= 0)
      vectors[j * count() + i] += value;
  }
  energies = diagonalize_hermitian(count(), vectors);
}

Wave Levels::wave(int level, int all_modes) const {
  Wave whole(all_modes);
  for (int place = 0; place < count(); ++place) whole[modes[place]] = amplitude(level, place);
  return whole;
}

double Levels::gap(int filled) const {
  return filled == 0 || filled == count() ? HUGE_VAL : energies[filled] - energies[filled - 1];
}

double Levels::fermi_level(int filled) const {
  if (filled == 0) return energies.front() - 1;
  return filled == count() ? energies.back() + 1 : (energies[filled] + energies[filled - 1]) / 2;
}

DensityMatrix density_of(const std::vector<Wave>& orbitals) {
  return [&orbitals](int i, int j) {
    Complex sum{};
    for (const Wave& orbital : orbitals) sum += orbital[i] * conj(orbital[j]);
    return sum;
  };
}

}  // namespace dqmc
