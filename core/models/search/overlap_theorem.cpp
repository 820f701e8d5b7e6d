#include "core/models/search/overlap_theorem.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/linked_sets.hpp"
#include "core/base/random.hpp"

namespace dqmc {
namespace {

// Whether the commutators of these operators give every traceless matrix of so many modes, which
// leave no subspace alone. It may say no where they do.
//
// With a diagonal D among them, commutators split an operator by the values of D_i − D_j. An
// element with a value of its own is thereby a c†_i c_j alone, which adds n_i − n_j to the
// diagonals.
bool generate_all_matrices(const std::vector<OneBody>& operators, int modes) {
  std::vector<double> diagonal(modes);
  Index draws = 0;
  const auto draw = [&] {
    return RandomStream{1, 0}.uniform(Purpose::kSymmetryTest, 2, draws++).first;
  };
  const auto is_on_diagonal = [](const Element& own) { return own.row == own.column; };
  for (const OneBody& op : operators) {
    if (!std::ranges::all_of(op, is_on_diagonal)) continue;
    const double factor = draw();
    for (const auto [row, column, value] : op) diagonal[row] += factor * value.re;
  }
  LinkedSets joined(modes);
  for (int apart = modes, before = 0; apart > 1;) {
    if (std::exchange(before, apart) == apart) return false;
    for (const OneBody& op : operators) {
      std::vector<std::pair<double, Bond>> steps{{0, {0, 0}}};
      for (const auto [row, column, value] : op) {
        if (row < column)
          steps.emplace_back(std::abs(diagonal[row] - diagonal[column]), Bond{row, column});
      }
      std::ranges::stable_sort(steps, {}, &std::pair<double, Bond>::first);
      const auto is_apart = [&](std::size_t k) {
        return k == steps.size() || steps[k].first - steps[k - 1].first > 1e-12;
      };
      for (std::size_t k = 1; k < steps.size(); ++k) {
        const auto [i, j] = steps[k].second;
        if (!is_apart(k) || !is_apart(k + 1) || !joined.link(i, j)) continue;
        --apart;
        const double factor = draw();
        diagonal[i] += factor;
        diagonal[j] -= factor;
      }
    }
  }
  return true;
}

bool slices_keep_no_subspace(const Hamiltonian& hamiltonian, const Decoupling& decoupling) {
  const ModeLayout layout = decoupling.slice.layout;
  const Squares squares = squares_of(hamiltonian, decoupling.channels, false);
  OneBody fixed = hamiltonian.kinetic();
  add_scaled(fixed, 1, hamiltonian.fields);
  // Site energies beside hoppings change no element off the diagonal.
  std::erase_if(fixed, [](const Element& own) { return own.row == own.column; });
  // Protected flavours are images of the first.
  const auto in_first = [&](OneBody op) {
    std::erase_if(op, [&](const Element& own) { return layout.matrix_of(own.row) > 0; });
    return merged(std::move(op));
  };
  std::vector<OneBody> operators{in_first(std::move(fixed))};
  for (const Square& square : squares.list) {
    if (square.strength != 0 || square.source == Square::kOfBosons)
      operators.push_back(in_first(square.op));
  }
  return generate_all_matrices(operators, layout.modes);
}

}  // namespace

OverlapTheorem::OverlapTheorem(const Hamiltonian& hamiltonian, const Decoupling& decoupling,
                               bool has_list) {
  const Symmetry& symmetry = decoupling.symmetry;
  const bool is_positive = symmetry.protection != Protection::kNone && !decoupling.slice.mixes;
  // With spin rotations, the most even numbers hold a member of every multiplet.
  const bool has_right_numbers = has_list || hamiltonian.has_spin_symmetry();
  const bool are_alike = symmetry.mirror || decoupling.slice.layout.matrices == 1;
  const bool has_holes = symmetry.mirror && Sector{1, 0, *symmetry.mirror}.swaps_holes();
  lowest_sector_is_protected =
      is_positive && are_alike && hamiltonian.flavors > 1 && (has_right_numbers || has_holes);
  holds = is_positive && are_alike && has_right_numbers &&
          slices_keep_no_subspace(hamiltonian, decoupling);
}

}  // namespace dqmc
