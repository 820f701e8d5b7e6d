#include "gpu/dense.hpp"

#include "core/backend/matrix_kernels.hpp"
#include "gpu/jacobi.hpp"
#include "gpu/queue.hpp"

namespace dqmc::gpu {

template <class Scalar>
void LibraryInverse<Scalar>::invert(MatrixBatch batch, Scalar* a, Scalar* inverse,
                                    LogDeterminant<Scalar>* determinants) {
  std::vector<Scalar*> list;
  for (Scalar* first : {a, inverse}) {
    for (Index m = 0; m < batch.count; ++m) list.push_back(first + m * batch.area());
  }
  void* addresses = static_cast<void*>(addresses_.reserve(std::ssize(list)));
  backend_.copy(addresses, static_cast<const void*>(list.data()), list.size() * sizeof(void*));
  const auto* both = static_cast<decltype(native(a))*>(addresses);
  int* pivots = pivots_.reserve(batch.columns() + batch.count);
  int* zero_pivots = pivots + batch.columns();  // they show as log|det| = −∞

  const auto getrf = routine_for<Scalar>(cublas().dgetrf, cublas().zgetrf);
  const auto getrs = routine_for<Scalar>(cublas().dgetrs, cublas().zgetrs);
  const int n = batch.n;
  queue().flush();
  check(getrf(blas_, n, both, n, pivots, zero_pivots, batch.count));
  backend_.for_elements(batch.count, DeterminantOfLu<Scalar>{batch, a, pivots, determinants});
  set_identity(backend_, batch.at(inverse));
  int bad_argument = 0;
  queue().flush();
  check(getrs(blas_, CUBLAS_OP_N, n, n, both, n, pivots, both + batch.count, n, &bad_argument,
              batch.count));
}

template <class Scalar>
void GpuDense<Scalar>::invert(MatrixBatch batch, Scalar* a, Scalar* inverse,
                              LogDeterminant<Scalar>* determinants) {
  if (batch.n <= kLargestResident<Scalar>) {
    invert_in_registers(batch, a, inverse, determinants);
  } else if (batch.n <= GaussJordan<Scalar>::kLargest) {
    own_inverse_.invert(batch, a, inverse, determinants);
  } else {
    library_inverse_.invert(batch, a, inverse, determinants);
  }
}

template <class Scalar>
int GpuDense<Scalar>::orthogonalize(MatrixBatch batch, Scalar* x, const int* exponents, Scalar* v) {
  return jacobi_sweeps(batch, x, exponents, v, flags_.reserve(batch.count + 1));
}

template <class Scalar>
bool GpuDense<Scalar>::fuses_step_of(int pivots) const {
  return pivots <= kSquareSide && kSquareBytes<Scalar> <= shared_memory_limit();
}

// Dense products cost far more operations than gates. Only tensor cores of the full rate make up
// for that, and only if the square is mostly filled.
template <class Scalar>
bool GpuDense<Scalar>::fuses_chain_of(int side) const {
  return side > kSquareSide / 2 && fuses_step_of(side) &&
         attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio) <= 2;
}

template class LibraryInverse<double>;
template class LibraryInverse<Complex>;
template class GpuDense<double>;
template class GpuDense<Complex>;

}  // namespace dqmc::gpu
