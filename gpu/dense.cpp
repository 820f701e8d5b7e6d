#include "gpu/dense.hpp"

#include "gpu/jacobi.hpp"

namespace dqmc::gpu {
namespace {

cublasOperation_t operation(Form form) {
  return form == Form::kAdjoint ? CUBLAS_OP_C : CUBLAS_OP_N;
}

}  // namespace

template <class Scalar>
typename GpuDense<Scalar>::Native* const* GpuDense<Scalar>::addresses(
    MatrixBatch batch, std::initializer_list<const Scalar*> firsts) {
  std::vector<const Scalar*> list;
  for (const Scalar* first : firsts) {
    for (Index m = 0; m < batch.count; ++m) list.push_back(first + m * batch.area());
  }
  void* on_device = static_cast<void*>(addresses_.reserve(std::ssize(list)));
  backend_.copy(on_device, static_cast<const void*>(list.data()), list.size() * sizeof(void*));
  return static_cast<Native* const*>(on_device);
}

template <class Scalar>
void GpuDense<Scalar>::multiply(MatrixBatch batch, Form form_a, const Scalar* a, Form form_b,
                                const Scalar* b, Scalar* product) {
  const auto gemm = routine_for<Scalar>(cublasDgemmStridedBatched, cublasZgemmStridedBatched);
  const auto one = from_real<Scalar>(1);
  const Scalar zero{};
  const int n = batch.n;
  check(gemm(blas_, operation(form_a), operation(form_b), n, n, n, native(&one), native(a), n,
             batch.area(), native(b), n, batch.area(), native(&zero), native(product), n,
             batch.area(), batch.count));
}

template <class Scalar>
void GpuDense<Scalar>::factorize(MatrixBatch batch, Scalar* a, int* pivots) {
  const auto getrf = routine_for<Scalar>(cublasDgetrfBatched, cublasZgetrfBatched);
  int* zero_pivots = flags_.reserve(batch.count);  // they show as log|det| = −∞
  check(getrf(blas_, batch.n, addresses(batch, {a}), batch.n, pivots, zero_pivots, batch.count));
}

template <class Scalar>
void GpuDense<Scalar>::solve(MatrixBatch batch, const Scalar* lu, const int* pivots,
                             Scalar* right) {
  const auto getrs = routine_for<Scalar>(cublasDgetrsBatched, cublasZgetrsBatched);
  Native* const* both = addresses(batch, {lu, right});
  int bad_argument = 0;
  check(getrs(blas_, CUBLAS_OP_N, batch.n, batch.n, both, batch.n, pivots, both + batch.count,
              batch.n, &bad_argument, batch.count));
}

template <class Scalar>
int GpuDense<Scalar>::orthogonalize(MatrixBatch batch, Scalar* x, const int* exponents, Scalar* v) {
  return jacobi_sweeps(batch, x, exponents, v, flags_.reserve(batch.count + 1));
}

template class GpuDense<double>;
template class GpuDense<Complex>;

}  // namespace dqmc::gpu
