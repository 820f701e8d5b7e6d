#include "tests/wide_matrix.hpp"

namespace dqmc::test {
namespace {

template <class Scalar>
struct Inverted {
  Inverted(MatrixBatch batch, const std::vector<Scalar>& matrices) {
    Buffer<Scalar> a(device(), matrices);
    Buffer<Scalar> result(device(), matrices);
    Buffer<LogDeterminant<Scalar>> logs(device(), batch.count);
    device().dense<Scalar>().invert(batch, a.data(), result.data(), logs.data());
    inverse = result.download();
    determinants = logs.download();
  }

  std::vector<Scalar> inverse;
  std::vector<LogDeterminant<Scalar>> determinants;
};

// A triangular matrix times a reflection, with its rows rotated: its determinant is known, and the
// diagonal is no place for pivots.
template <class Scalar>
void check_inverse(Index n) {
  Random random(n);
  const std::vector<Scalar> normal = random.values<Scalar>(n);
  double square = 0;
  for (const Scalar& value : normal) square += abs2(value);
  std::vector<Scalar> matrices;
  std::vector<Wide> logs;
  for (const Index rotation : {Index{1}, n / 2}) {
    std::vector<Scalar> a = random.values<Scalar>(n * n, 1 / std::sqrt(n));
    Wide log = std::log(Wide(rotation * (n - 1) % 2 == 0 ? -1 : 1));
    for (Index j = 0; j < n; ++j) {
      Scalar* column = &a[j * n];
      std::fill(column + j + 1, column + n, Scalar{});
      column[j] += from_real<Scalar>(j % 3 == 0 ? -2 : 3);
      log += std::log(wide(column[j]));
      Scalar overlap{};
      for (Index i = 0; i < n; ++i) overlap += conj(normal[i]) * column[i];
      for (Index i = 0; i < n; ++i) column[i] += (-2 / square) * (normal[i] * overlap);
      std::rotate(column, column + rotation, column + n);
    }
    matrices.insert(matrices.end(), a.begin(), a.end());
    logs.push_back(log);
  }

  const Inverted<Scalar> result({static_cast<int>(n), 2}, matrices);
  for (Index m = 0; m < 2; ++m) {
    const auto apply = [&](const std::vector<Scalar>& all, const Matrix& in) {
      Matrix out(n);
      for (Index k = 0; k < n * n; ++k) out[k % n] += wide(all[m * n * n + k]) * in[k / n];
      return out;
    };
    Matrix probe(n);
    for (Wide& value : probe) value = random.uniform();
    const Matrix back = apply(result.inverse, apply(matrices, probe));
    double worst = 0;
    for (Index i = 0; i < n; ++i) keep_worst(worst, std::abs(back[i] - probe[i]));
    CHECK(worst < 1e-12);
    const auto [log_abs, phase] = result.determinants[m];
    // The logarithm is a sum of n terms, which is as large as n.
    CHECK(std::abs(std::exp(wide(log_abs) - logs[m]) * wide(phase) - 1.0L) <
          1e-11 * std::max(1.0, std::pow(n / 1030.0, 1.5)));
  }
}

}  // namespace

TEST_CASE("inverses and determinants are right at every kind of size", "[inverse]") {
  // On a GPU: in registers with each number of tiles, in strips, with narrow panels, and with two
  // columns to a thread.
  const Index n = GENERATE(1, 2, 7, 20, 33, 64, 65, 96, 100, 127, 144, 150, 384, 520, 700, 1030);
  CAPTURE(n);
  check_inverse<double>(n);
  check_inverse<Complex>(n);
}

TEST_CASE("a GPU inverts matrices with many columns to a thread", "[.][against_cpu]") {
  check_inverse<Complex>(2100);
  check_inverse<Complex>(4200);
  check_inverse<double>(4200);
  check_inverse<double>(8300);
}

TEST_CASE("a singular matrix has no finite log|det|", "[inverse]") {
  const Inverted<double> result({2, 2}, {1, 2, 2, 4, 0, 2, 1, 0});
  CHECK_FALSE(std::isfinite(result.determinants[0].log_abs));
  CHECK(std::abs(result.determinants[1].log_abs - std::log(2)) < 1e-15);
  CHECK(result.determinants[1].phase == -1);
}

}  // namespace dqmc::test
