#include "core/measure/counting/total_blocks.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/backend/cpu/hermitian.hpp"
#include "core/base/linked_sets.hpp"
#include "core/measure/user_operator.hpp"

namespace dqmc {
namespace {

// Relative to the largest element or level.
constexpr double kNegligibleLevel = 1e-10;

// M of c† M c, between the modes flavour · ndim + site.
using SparseMatrix = std::map<std::pair<int, int>, Complex>;

std::pair<double, SparseMatrix> matrix_of(const Fermions& fermions, const TotalOptions& total) {
  const Lattice& lattice = fermions.lattice;
  const Crystal crystal = cells_of(lattice);
  const UserOperator expanded = expand(lattice, total.op);
  double constant = 0;
  SparseMatrix matrix;
  for (const int cell : total.cells.value_or(consecutive(0, crystal.grid.cells()))) {
    if (!expanded.exists(cell)) continue;
    const auto [x, y, z] = crystal.grid.coordinates(cell);
    const double weight = std::cos(2 * kPi * dot(total.wave, {1.0 * x, 1.0 * y, 1.0 * z}));
    constant += weight * total.op.constant();
    for (const Term& term : expanded.op.terms) {
      if (term.ladders.empty()) continue;
      const Tap to = term.ladders[0].stencil->tap(0, cell);
      const bool is_summed = term.ladders[0].flavor == kEachFlavor;
      for (int k = 0; k < term.ladders[1].stencil->width; ++k) {
        const Tap from = term.ladders[1].stencil->tap(k, cell);
        for (int flavor = 0; flavor < (is_summed ? fermions.flavors() : 1); ++flavor) {
          const auto mode = [&](const Ladder& own, Tap tap) {
            return (is_summed ? flavor : own.flavor) * lattice.ndim + tap.site;
          };
          matrix[{mode(term.ladders[0], to), mode(term.ladders[1], from)}] +=
              weight * (conj(to.amplitude) * from.amplitude);
        }
      }
    }
  }
  double largest = 0;
  for (const LadderProduct& product : total.op.products)
    largest = std::max(largest, magnitude(product.coefficient));
  std::erase_if(
      matrix, [&](const auto& own) { return magnitude(own.second) < kNegligibleLevel * largest; });
  return {constant, std::move(matrix)};
}

struct SparseBlock {
  std::vector<ComputedMode> modes;
  SparseMatrix matrix;  // between places in those
  int copies = 1;

  [[nodiscard]] bool is_like(const SparseBlock& other) const {
    return modes == other.modes &&
           std::ranges::equal(matrix, other.matrix, [](const auto& a, const auto& b) {
             return a.first == b.first && abs2(a.second - b.second) == 0;
           });
  }

  // Under c → ε c†, the operator becomes Tr M − c† ε Mᵀ ε c. A single flavour then reads the
  // computed G as it is, and mirrored flavours often turn out equal. Returns that trace.
  double undo_mirror() {
    if (modes.front().block != modes.back().block) return 0;
    for (ComputedMode& mode : modes) mode.block = 0;
    if (modes.front().sign == 0) return 0;
    double trace = 0;
    for (const auto& [place, value] : std::exchange(matrix, {})) {
      const auto [row, column] = place;
      matrix[{column, row}] = -1.0 * modes[row].sign * modes[column].sign * value;
      trace += row == column ? value.re : 0;
    }
    for (ComputedMode& mode : modes) mode.sign = 0;
    return trace;
  }
};

// Flavours belong together if G or the matrix joins them.
std::vector<SparseBlock> blocks_of(const SparseMatrix& matrix,
                                   const std::vector<ComputedMode>& modes) {
  LinkedSets joined(modes.back().block + 1);
  std::map<int, std::set<int>> touched;  // in each of G's blocks
  for (const auto& [place, value] : matrix) {
    joined.link(modes[place.first].block, modes[place.second].block);
    touched[modes[place.first].block].insert(place.first);
  }
  std::vector<SparseBlock> blocks;
  for (const std::vector<int>& together : joined.sets()) {
    std::map<int, int> places;
    SparseBlock block;
    for (const int number : together) {
      for (const int mode : touched[number]) {
        places.emplace(mode, places.size());
        block.modes.push_back(modes[mode]);
      }
    }
    for (const auto& [mode, row] : places) {
      for (auto own = matrix.lower_bound({mode, 0});
           own != matrix.end() && own->first.first == mode; ++own)
        block.matrix[{row, places.at(own->first.second)}] = own->second;
    }
    if (!places.empty()) blocks.push_back(std::move(block));
  }
  return blocks;
}

// Each set of modes that the matrix joins is diagonalized by itself.
TotalBlock diagonalized(const SparseBlock& sparse) {
  const int count = static_cast<int>(sparse.modes.size());
  LinkedSets joined(count);
  bool is_diagonal = true;
  for (const auto& [place, value] : sparse.matrix)
    is_diagonal = !joined.link(place.first, place.second) && is_diagonal;
  TotalBlock block{.modes = sparse.modes, .copies = sparse.copies};
  for (const std::vector<int>& set : joined.sets()) {
    const int side = static_cast<int>(set.size());
    std::vector<Complex> dense;
    for (const int column : set) {
      for (const int row : set) {
        const auto found = sparse.matrix.find({row, column});
        dense.push_back(found != sparse.matrix.end() ? found->second : Complex{});
      }
    }
    const std::vector<double> levels = diagonalize_hermitian(side, dense);
    for (int k = 0; k < side; ++k) {
      if (std::abs(levels[k]) < kNegligibleLevel * std::max(-levels.front(), levels.back()))
        continue;
      block.levels.push_back(levels[k]);
      if (is_diagonal) continue;
      block.vectors.resize(block.levels.size() * count);
      for (int n = 0; n < side; ++n)
        block.vectors[(block.levels.size() - 1) * count + set[n]] = dense[Index{k} * side + n];
    }
  }
  return block;
}

}  // namespace

TotalBlocks::TotalBlocks(const Fermions& fermions, const TotalOptions& total, bool has_real_green) {
  SparseMatrix matrix;
  std::tie(constant, matrix) = matrix_of(fermions, total);
  std::vector<ComputedMode> modes = computed_modes(fermions);
  for (ComputedMode& mode : modes) mode.conjugated = mode.conjugated && !has_real_green;
  std::vector<SparseBlock> distinct;
  for (SparseBlock& block : blocks_of(matrix, modes)) {
    constant += block.undo_mirror();
    const auto twin =
        std::ranges::find_if(distinct, [&](const SparseBlock& own) { return own.is_like(block); });
    if (twin == distinct.end()) {
      distinct.push_back(std::move(block));
    } else {
      ++twin->copies;
    }
  }
  std::ranges::transform(distinct, std::back_inserter(blocks), diagonalized);
}

bool TotalBlocks::is_constant(const Fermions& fermions, const TotalOptions& total) {
  return matrix_of(fermions, total).second.empty();
}

bool TotalBlocks::is_complex() const {
  return std::ranges::any_of(blocks, [](const TotalBlock& block) {
    return std::ranges::any_of(block.vectors, [](Complex own) { return own.im != 0; });
  });
}

// Their step is the greatest common divisor of the levels.
std::vector<double> TotalBlocks::values() const {
  constexpr double kOffTheStep = 1e-8;
  double lowest = constant;
  double range = 0;
  double step = 0;
  for (const TotalBlock& block : blocks) {
    for (const double level : block.levels) {
      lowest += block.copies * std::min(level, 0.0);
      range += block.copies * std::abs(level);
      for (double rest = std::abs(level); rest > kOffTheStep * std::abs(level);)
        rest = std::abs(std::remainder(std::exchange(step, rest), rest));
    }
  }
  if (!(range < (kMostValues - 0.5) * step)) return {};
  std::vector<double> all(std::lround(range / step) + 1);
  const auto steps = static_cast<double>(all.size() - 1);
  for (std::size_t k = 0; k < all.size(); ++k)
    all[k] = lowest + range * static_cast<double>(k) / steps;
  return all;
}

}  // namespace dqmc
