// A config's bosons, its long-range interaction and its fixed numbers of particles, laid on the
// lattice. Each becomes a field that multiplies some one-body operators.
#pragma once

#include "core/field/field_polynomial.hpp"
#include "core/models/hamiltonian.hpp"

namespace dqmc {

// What multiplies one of Hamiltonian::driven.
struct Drive {
  enum class Kind : std::uint8_t { kOfBosons, kOfLongRange, kOfNumber };

  Kind kind;
  FieldPolynomial function;  // of the bosons' coordinates
  int number = 0;            // the long-range field's site, or which number of particles it fixes
  OneBody op;                // that it multiplies
};

// The matrix that a Gaussian field takes over from an interaction between densities.
struct DensityField {
  std::vector<double> strengths;  // the sizes of its eigenvalues
  std::vector<double> vectors;
  bool attracts = false;
  std::shared_ptr<const std::vector<double>> pairs;  // that matrix off its diagonal
};

// A coordinate is boson · cells + cell.
struct BosonSystem {
  std::vector<Boson> kinds;
  int cells = 0;
  FieldPolynomial potential;  // with the couplings to half-filled fermions
  std::vector<Drive> drives;
  std::vector<std::vector<int>> stars;  // the spins on the bonds round a site
  DensityField long_range;
  int fixed_numbers = 0;
  std::vector<double> couplings_at;  // their size on each site
  std::vector<std::string> explanation;

  [[nodiscard]] int coordinates() const { return static_cast<int>(kinds.size()) * cells; }
  [[nodiscard]] const Boson& kind_of(int coordinate) const { return kinds[coordinate / cells]; }
  // They come first.
  [[nodiscard]] int scalars() const {
    return static_cast<int>(std::ranges::count(kinds, false, &Boson::is_spin)) * cells;
  }
  // It numbers the square.
  void add(Hamiltonian& hamiltonian, Square square, Drive drive);
};

// Throws Refusal.
void add_bosons(Hamiltonian& hamiltonian, const ModelOptions& options);

// Their terms of H, but for the spins' transverse fields.
std::vector<Operator> boson_energies(const Lattice& lattice, const ModelOptions& options);
// It needs `internal_energy` in the catalogue, and the sampler's field.
void declare_boson_observables(Catalogue& catalogue, const ModelOptions& options,
                               const Sampler& sampler);

}  // namespace dqmc
