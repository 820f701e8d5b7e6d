#include "core/models/small_eigensystem.hpp"

#include <algorithm>
#include <cmath>

namespace dqmc {

std::vector<Eigenpair> eigenpairs_of(SmallMatrix matrix) {
  constexpr int kMostSweeps = 50;
  constexpr double kRounding = 1e-15;
  const int side = static_cast<int>(matrix.size());
  std::vector<Eigenpair> pairs(side, {0, std::vector<Complex>(side)});
  double size = 0;
  for (int p = 0; p < side; ++p) {
    pairs[p].vector[p].re = 1;
    for (const Complex value : matrix[p]) size += abs2(value);
  }
  const auto rotate = [&](int p, int q) {
    const double joining = magnitude(matrix[p][q]);
    const double gap = matrix[p][p].re - matrix[q][q].re;
    const double angle = std::copysign(std::atan2(2 * joining, std::abs(gap)) / 2, gap);
    const double c = std::cos(angle);
    const auto turn = [c](Complex s, Complex& first, Complex& second) {
      const Complex turned = c * first + conj(s) * second;
      second = c * second - s * first;
      first = turned;
    };
    const Complex s = std::sin(angle) / joining * matrix[p][q];
    for (int k = 0; k < side; ++k) {
      turn(s, matrix[k][p], matrix[k][q]);
      turn(s, pairs[p].vector[k], pairs[q].vector[k]);
    }
    for (int k = 0; k < side; ++k) turn(conj(s), matrix[p][k], matrix[q][k]);
  };
  bool has_rotated = true;
  for (int sweep = 0; sweep < kMostSweeps && has_rotated; ++sweep) {
    has_rotated = false;
    for (int p = 0; p < side; ++p) {
      for (int q = p + 1; q < side; ++q) {
        if (abs2(matrix[p][q]) <= abs2(kRounding) * size) continue;
        rotate(p, q);
        has_rotated = true;
      }
    }
  }
  for (int p = 0; p < side; ++p) pairs[p].value = matrix[p][p].re;
  return pairs;
}

}  // namespace dqmc
