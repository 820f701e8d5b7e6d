// A unit cell, repeated. Vectors have three components, the unused ones 0.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/scalar.hpp"
#include "core/lattice/spin.hpp"

namespace dqmc {

using Vector = std::array<double, 3>;
using Offset = std::array<int, 3>;

inline double dot(const Vector& a, const Vector& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

// Cells, numbered (x · ly + y) · lz + z from 0.
struct Grid {
  int lx;
  int ly;
  int lz = 1;

  [[nodiscard]] DQMC_HOST_DEVICE int cells() const { return lx * ly * lz; }
  // A displacement is numbered as the cell it takes the origin to. Sums wrap round.
  [[nodiscard]] DQMC_HOST_DEVICE int shift(int cell, int displacement) const {
    const int plane = ly * lz;
    return (cell / plane + displacement / plane) % lx * plane +
           (cell / lz + displacement / lz) % ly * lz + (cell + displacement) % lz;
  }
  [[nodiscard]] DQMC_HOST_DEVICE int parity(int cell) const {
    return (cell / (ly * lz) + cell / lz % ly + cell % lz) % 2;
  }
  friend bool operator==(const Grid&, const Grid&) = default;
  [[nodiscard]] Offset sides() const { return {lx, ly, lz}; }
  [[nodiscard]] Offset coordinates(int cell) const {
    return {cell / (ly * lz), cell / lz % ly, cell % lz};
  }
};

struct Boundary {
  bool open = false;
  double twist = 0;

  // Of a hop across it in the + direction; real where it can be.
  [[nodiscard]] Complex phase() const {
    return std::abs(twist) == kPi ? Complex{-1, 0} : unit_phase(twist);
  }
};

struct Orbital {
  std::string name;
  Vector position{};
  std::optional<double> u;  // empty for the model's
  double energy = 0;
  int sublattice = 0;  // ±1, or 0 if the bonds decide
  Vector splitting{};  // adds splitting · σ, between the orbital's two spins
};

// The model's parameter that multiplies an amplitude. V and the coupling of ssh act on the bonds
// of kT; t multiplies those of kTFar too.
enum class HoppingScale : std::uint8_t { kT, kT2, kTPerp, kTFar };

// −amplitude · c†_from c_to + h.c., where `to` lies `offset` cells further on.
struct Hopping {
  int from;
  int to;
  Offset offset;
  Complex amplitude{1, 0};
  HoppingScale scale = HoppingScale::kT;
  // A config's entry has one matrix, which its amplitude multiplies. In a crystal, the entries of
  // one bond are added up: those without a matrix in `amplitude`, and the others in `with_spin`.
  SpinMatrix spin = SpinMatrix::kIdentity;
  std::optional<SpinBlock> with_spin;
};

struct UnitCell {
  std::vector<Vector> vectors;
  std::vector<Orbital> orbitals;
  std::vector<Hopping> hoppings;
  // Along each direction, whether the orbitals' sublattices swap from one cell to the next.
  std::array<bool, 3> alternating{};
  // Whether its hoppings are those of a fitted band. Its neighbours then follow from the orbitals'
  // positions, and every hopping counts, however small the lattice.
  bool is_fitted = false;
};

const std::vector<std::string_view>& built_in_lattices();
// With unit amplitudes on first and second neighbours.
UnitCell built_in_cell(std::string_view name);

// Site = cell · orbitals + orbital.
struct Crystal {
  UnitCell cell;
  Grid grid{1, 1};
  std::array<Boundary, 3> boundaries{};
  bool square = false;
  // The quanta of a magnetic field through it: none, one number, or one for each of two flavours.
  std::vector<double> flux;

  // A cell inside the lattice, and the phase that the twists give a hop to it.
  struct Image {
    int cell;
    Complex phase;
  };

  [[nodiscard]] int dimensions() const { return static_cast<int>(cell.vectors.size()); }
  [[nodiscard]] int orbitals() const { return static_cast<int>(cell.orbitals.size()); }
  [[nodiscard]] bool has_flux() const { return !flux.empty(); }
  [[nodiscard]] bool has_different_fluxes() const { return flux.size() > 1; }
  [[nodiscard]] double flux_of(int flavor) const {
    return has_flux() ? flux.at(has_different_fluxes() ? flavor : 0) : 0;
  }
  // In every direction that has bonds.
  [[nodiscard]] bool periodic() const;
  // Whether hops can cross this direction's boundary. One cell wide, only those between different
  // orbitals do, so that such a square lattice is a chain; those of a fitted band all do.
  [[nodiscard]] bool wraps(int axis) const;
  // Whether that leaves this hopping out.
  [[nodiscard]] bool is_too_thin_for(const Hopping& hopping) const;
  // Whether this step goes round the lattice to the cell it starts from, or is 0.
  [[nodiscard]] bool returns_to_its_cell(Offset offset) const;
  // Whether it is an on-site term for that reason, and no bond.
  [[nodiscard]] bool ends_on_its_site(const Hopping& hopping) const;
  // The cell's, with those terms added to their energies and splittings.
  [[nodiscard]] std::vector<Orbital> orbitals_with_images() const;
  // Of the cell this far from another; empty past an open edge.
  [[nodiscard]] std::optional<Image> reach(int from, Offset offset) const;
  // Empty past an open edge, if the lattice is too thin, or if the hopping ends on its site.
  [[nodiscard]] std::optional<Image> image(int from, const Hopping& hopping) const;

  [[nodiscard]] Vector position(Offset offset, int orbital) const;
  [[nodiscard]] Vector displacement(Offset offset) const;
  // In units of the lattice vectors.
  [[nodiscard]] std::vector<Vector> places_of_orbitals() const;
  // The length of a hop along the first lattice vector.
  [[nodiscard]] double reach_along_x(const Hopping& hopping) const;
  // The q with q · a_k = angles[k].
  [[nodiscard]] Vector momentum(Vector angles) const;
  // Those angles for the momentum numbered as this cell; a fermion's are shifted by the twists.
  [[nodiscard]] Vector angles(int index, bool twisted) const;
  // Of the lattice vectors; 0 if they are dependent.
  [[nodiscard]] double volume() const;
};

}  // namespace dqmc
