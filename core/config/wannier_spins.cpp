// Which two of a file's functions are the spins of one orbital.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/config/wannier_matrix.hpp"

namespace dqmc {
namespace {

// Of a file that lists all up functions, and then all down ones.
WannierMatrix from_spin_blocks(const WannierMatrix& matrix) {
  const int functions = matrix.functions;
  const auto listed = [&](int function) { return function / 2 + function % 2 * (functions / 2); };
  WannierMatrix result = matrix;
  for (auto& [vector, block] : result.blocks) {
    const std::vector<Complex>& given = matrix.blocks.at(vector);
    for (int k = 0; k < functions * functions; ++k)
      block[k] = given[listed(k / functions) * functions + listed(k % functions)];
  }
  return result;
}

bool are_alike(const WannierMatrix& a, const WannierMatrix& b) {
  return std::ranges::equal(a.blocks, b.blocks, [](const auto& first, const auto& second) {
    return std::ranges::equal(first.second, second.second, [](Complex x, Complex y) {
      return magnitude(x - y) <= kWannierRounding;
    });
  });
}

// Norms of parts of H with interleaved spins, over that of all but its diagonal.
struct SpinParts {
  explicit SpinParts(const WannierMatrix& matrix) {
    const int functions = matrix.functions;
    double hopping = abs2(kWannierRounding);
    for (const auto& [vector, block] : matrix.blocks) {
      for (int k = 0; k < functions * functions; ++k) {
        const int row = k / functions;
        const int column = k % functions;
        const bool flips = row % 2 != column % 2;
        // Time reversal is i σ_y and conjugation.
        const Complex image = conj(block[(row ^ 1) * functions + (column ^ 1)]);
        odd_in_time += abs2(flips ? block[k] + image : block[k] - image) / 4;
        flipping += flips ? abs2(block[k]) : 0;
        hopping += row != column || vector != Offset{} ? abs2(block[k]) : 0;
      }
    }
    odd_in_time = std::sqrt(odd_in_time / hopping);
    flipping = std::sqrt(flipping / hopping);
  }

  // Fits of crystals without magnetism break time reversal by up to 2%, and the wrong order by over
  // 50%. An order that keeps S^z better than this one keeps time reversal may be that of a magnet.
  [[nodiscard]] bool is_clearly_better_than(const SpinParts& other) const {
    constexpr double kLargestNoise = 0.03;
    constexpr double kMargin = 10;
    return odd_in_time <= kLargestNoise && odd_in_time <= other.flipping &&
           other.odd_in_time > kMargin * std::max(odd_in_time, kWannierRounding);
  }

  double odd_in_time = 0;
  double flipping = 0;
};

}  // namespace

WannierMatrix with_spins_interleaved(WannierMatrix matrix, const Value& section) {
  WannierMatrix reordered = from_spin_blocks(matrix);
  if (const Value* order = section.find("spin_order"))
    return order->choice({"interleaved", "blocks"}) == "blocks" ? reordered : matrix;
  const SpinParts as_listed(matrix);
  const SpinParts as_blocks(reordered);
  if (are_alike(matrix, reordered) || as_listed.is_clearly_better_than(as_blocks)) return matrix;
  if (as_blocks.is_clearly_better_than(as_listed)) return reordered;
  section.fail_at(
      "spin_order",
      fmt::format("is needed, because time reversal does not show the order of the spins in {}. "
                  "Write interleaved if each orbital's up function is followed by its down one, as "
                  "from Quantum ESPRESSO or VASP 6 (time reversal is then broken by {:.1f}%), or "
                  "blocks if all up functions come first, as from VASP 5 ({:.1f}%).",
                  section.at("file").text(), 100 * as_listed.odd_in_time,
                  100 * as_blocks.odd_in_time));
}

}  // namespace dqmc
