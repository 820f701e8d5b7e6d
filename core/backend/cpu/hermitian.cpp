#include "core/backend/cpu/hermitian.hpp"

#include <algorithm>

#include "core/backend/cpu/lapack.hpp"
#include "core/base/error.hpp"

namespace dqmc {
namespace {

template <class Scalar>
std::vector<double> eigensystem(int n, std::vector<Scalar>& matrix) {
  constexpr int kLargestSide = 32000;  // LAPACK counts its workspace with an int
  if (n > kLargestSide) throw RunError("a matrix of over 32000 modes cannot be diagonalized");
  constexpr int kBlock = 64;
  const int real_length = (2 * n + kBlock) * n;
  const int whole_length = 5 * n + 3;
  std::vector<double> levels(n);
  std::vector<double> real_work(real_length);
  std::vector<int> whole_work(whole_length);
  int info = 0;
  if constexpr (kIsComplex<Scalar>) {
    const int length = (n + 2 * kBlock) * n + 2 * kBlock * kBlock;
    std::vector<Complex> work(length);
    lapack::zheevd_("V", "L", &n, matrix.data(), &n, levels.data(), work.data(), &length,
                    real_work.data(), &real_length, whole_work.data(), &whole_length, &info, 1, 1);
  } else {
    lapack::dsyevd_("V", "L", &n, matrix.data(), &n, levels.data(), real_work.data(), &real_length,
                    whole_work.data(), &whole_length, &info, 1, 1);
  }
  if (info != 0) throw RunError("LAPACK could not diagonalize a one-body operator");
  return levels;
}

}  // namespace

std::vector<double> diagonalize_hermitian(int side, std::vector<double>& matrix) {
  return eigensystem(side, matrix);
}

std::vector<double> diagonalize_hermitian(int side, std::vector<Complex>& matrix) {
  if (std::ranges::count(matrix, 0, &Complex::im) < std::ssize(matrix))
    return eigensystem(side, matrix);
  std::vector<double> real_part(matrix.size());
  std::ranges::transform(matrix, real_part.begin(), &Complex::re);
  std::vector<double> levels = eigensystem(side, real_part);
  std::ranges::transform(real_part, matrix.begin(), from_real<Complex>);
  return levels;
}

}  // namespace dqmc
