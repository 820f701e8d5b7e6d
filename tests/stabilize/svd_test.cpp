#include <fstream>

#include "core/stabilize/jacobi_svd.hpp"
#include "tests/support.hpp"

namespace dqmc::test {
namespace {

// A batch of matrices b · diag(e^log_d), and their SVDs.
template <class Scalar>
struct Decomposed {
  Decomposed(MatrixBatch batch, const std::vector<Scalar>& b, const std::vector<double>& log_d) {
    JacobiSvd<Scalar> svd(device(), batch);
    Factors<Scalar> factors(device(), batch);
    svd.set_identity(factors);
    factors.u.upload(b);
    factors.log_s.upload(log_d);
    svd.decompose(factors);
    u = factors.u.download();
    log_s = factors.log_s.download();
    v = factors.v.download();
  }

  std::vector<Scalar> u, v;
  std::vector<double> log_s;
};

// Every pair of the first few and the last few columns, and a spread of others.
std::vector<Index> some_columns(Index n) {
  std::vector<Index> columns;
  for (Index j = 0; j < n; ++j) {
    if (j < 20 || j >= n - 20 || j % 37 == 0) columns.push_back(j);
  }
  return columns;
}

template <class Scalar>
double distance_from_unitary(Index n, const Scalar* q) {
  double worst = 0;
  for (const Index j : some_columns(n)) {
    for (const Index k : some_columns(n)) {
      Wide product = j == k ? -1 : 0;
      for (Index i = 0; i < n; ++i) product += std::conj(wide(q[j * n + i])) * wide(q[k * n + i]);
      keep_worst(worst, std::abs(product));
    }
  }
  return worst;
}

// With u and v unitary, an error of ε in each column of b moves each singular value by at most
// ε · cond(b) of itself (Demmel and Veselić, 1992).
template <class Scalar>
void check_batch(int n, double log_range) {
  CAPTURE(n, log_range);
  const MatrixBatch batch{n, n > 300 ? 1 : 3};
  Random random(n);
  std::vector<Scalar> b = random.values<Scalar>(batch.elements(), 0.3 / std::sqrt(n));
  for (Index j = 0; j < batch.columns(); ++j) b[j * n + j % n] += from_real<Scalar>(1);
  const std::vector<double> log_d = random.values<double>(batch.columns(), log_range);
  const Decomposed<Scalar> svd(batch, b, log_d);

  for (Index m = 0; m < batch.count; ++m) {
    const Scalar* u = &svd.u[m * batch.area()];
    const Scalar* v = &svd.v[m * batch.area()];
    const double* log_s = &svd.log_s[m * n];
    CHECK(std::is_sorted(log_s, log_s + n, std::greater()));
    CHECK(distance_from_unitary(n, u) < 1e-13);
    CHECK(distance_from_unitary(n, v) < 1e-13);
    double worst = 0;
    for (const Index j : some_columns(n)) {
      std::vector<Wide> column(n);
      for (Index k = 0; k < n; ++k) {
        const long double scale = std::exp(static_cast<long double>(log_s[k]) - log_d[m * n + j]);
        const Wide weight = scale * std::conj(wide(v[k * n + j]));
        for (Index i = 0; i < n; ++i) column[i] += wide(u[k * n + i]) * weight;
      }
      long double error = 0;
      for (Index i = 0; i < n; ++i) error += std::norm(column[i] - wide(b[(m * n + j) * n + i]));
      keep_worst(worst, std::sqrt(error));
    }
    CHECK(worst < 3e-13);
  }
}

// Columns scaled from e^200 to e^−200, with singular values from 400-digit arithmetic.
struct GradedReference {
  GradedReference() {
    std::ifstream file("data/graded_svd.txt");
    REQUIRE(file >> n);
    b.resize(Index{n} * n);
    log_d.resize(n);
    log_s.resize(n);
    for (Complex& z : b) file >> z.re >> z.im;
    for (double& value : log_d) file >> value;
    for (double& value : log_s) file >> value;
    REQUIRE(file);
  }

  int n = 0;
  std::vector<Complex> b;
  std::vector<double> log_d, log_s;
};

}  // namespace

TEST_CASE("complex singular values graded over e^±200 are right to 1e-12", "[svd]") {
  const GradedReference reference;
  const Decomposed<Complex> svd({reference.n, 1}, reference.b, reference.log_d);
  CHECK(largest_difference(svd.log_s, reference.log_s) < 1e-12);
}

TEST_CASE("real singular values graded over e^±200 are right to 1e-12", "[svd]") {
  // A complex matrix written as 2 × 2 real blocks has each singular value twice.
  const GradedReference reference;
  const Index n = 2 * Index{reference.n};
  std::vector<double> b(n * n);
  std::vector<double> log_d(n);
  std::vector<double> log_s(n);
  for (Index j = 0; j < n; ++j) {
    log_d[j] = reference.log_d[j / 2];
    log_s[j] = reference.log_s[j / 2];
    for (Index i = 0; i < n; ++i) {
      const Complex z = reference.b[j / 2 * reference.n + i / 2];
      b[j * n + i] = i % 2 == j % 2 ? z.re : static_cast<double>(i % 2 - j % 2) * z.im;
    }
  }
  CHECK(largest_difference(Decomposed<double>({2 * reference.n, 1}, b, log_d).log_s, log_s) <
        1e-12);
}

TEST_CASE("the SVD reproduces every column relative to its own size", "[svd]") {
  const int n = GENERATE(1, 2, 3, 7, 32, 33, 100, 256);
  const double log_range = GENERATE(0.0, 200.0);
  check_batch<double>(n, log_range);
  check_batch<Complex>(n, log_range);
}

TEST_CASE("the SVD holds for columns too long for a GPU's registers", "[svd][large]") {
  check_batch<Complex>(GENERATE(270, 520), 200);
  check_batch<double>(530, 200);
}

TEST_CASE("singular values beyond the range of a double are kept", "[svd]") {
  const std::vector<double> b{2, 0, 1, 1};
  const Decomposed<double> svd({2, 1}, b, {-3000, 3000});
  CHECK(std::abs(svd.log_s[0] - (3000 + std::log(2.0) / 2)) < 1e-11);
  CHECK(std::abs(svd.log_s[1] - (-3000 + std::log(2.0) / 2)) < 1e-11);
}

}  // namespace dqmc::test
