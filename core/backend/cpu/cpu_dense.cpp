#include "core/backend/cpu/cpu_dense.hpp"

#include <algorithm>
#include <vector>

#include "core/backend/cpu/cpu_jacobi.hpp"
#include "core/backend/cpu/lapack.hpp"
#include "core/backend/cpu/parallel.hpp"

namespace dqmc {
namespace {

// Inside a parallel region an OpenMP BLAS runs on one thread, so its rounding does not follow the
// thread count. It never threads a tiny matrix.
template <class Body>
void for_matrices(MatrixBatch batch, const Body& body) {
  parallel_for(batch.count, batch.n > 8 || batch.count > 32, body);
}

const char* letter(Form form) { return form == Form::kAdjoint ? "C" : "N"; }

}  // namespace

template <class Scalar>
void CpuDense<Scalar>::multiply(MatrixBatch batch, Form form_a, const Scalar* a, Form form_b,
                                const Scalar* b, Scalar* product) {
  const auto gemm = routine_for<Scalar>(lapack::dgemm_, lapack::zgemm_);
  const auto one = from_real<Scalar>(1);
  const Scalar zero{};
  const int* n = &batch.n;
  for_matrices(batch, [&](Index m) {
    const Index at = m * batch.area();
    gemm(letter(form_a), letter(form_b), n, n, n, &one, a + at, n, b + at, n, &zero, product + at,
         n, 1, 1);
  });
}

template <class Scalar>
void CpuDense<Scalar>::factorize(MatrixBatch batch, Scalar* a, int* pivots) {
  const auto getrf = routine_for<Scalar>(lapack::dgetrf_, lapack::zgetrf_);
  for_matrices(batch, [&](Index m) {
    int zero_pivot = 0;  // shows as log|det| = −∞
    getrf(&batch.n, &batch.n, a + m * batch.area(), &batch.n, pivots + m * batch.n, &zero_pivot);
  });
}

template <class Scalar>
void CpuDense<Scalar>::solve(MatrixBatch batch, const Scalar* lu, const int* pivots,
                             Scalar* right) {
  const auto getrs = routine_for<Scalar>(lapack::dgetrs_, lapack::zgetrs_);
  const int* n = &batch.n;
  for_matrices(batch, [&](Index m) {
    const Index at = m * batch.area();
    int bad_argument = 0;
    getrs("N", n, n, lu + at, n, pivots + m * batch.n, right + at, n, &bad_argument, 1);
  });
}

template <class Scalar>
int CpuDense<Scalar>::orthogonalize(MatrixBatch batch, Scalar* x, const int* exponents, Scalar* v) {
  std::vector<int> sweeps(batch.count);
  for_matrices(batch, [&](Index m) {
    const Index at = m * batch.area();
    sweeps[m] = jacobi_sweeps(batch.n, x + at, exponents + m * batch.n, v + at);
  });
  return std::ranges::max(sweeps);
}

template class CpuDense<double>;
template class CpuDense<Complex>;

}  // namespace dqmc
