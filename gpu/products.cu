// The matrices of one batch are equally spaced. Those of several members are not, so cuBLAS gets a
// list of their addresses.
#include "gpu/launch.cuh"
#include "gpu/products.hpp"

namespace dqmc::gpu {
namespace {

template <class Scalar>
struct Products {
  Blas* blas;
  Matrices<Scalar> a, b, c;
  Scalar alpha, beta;
};

template <class Scalar>
struct ListAddresses {
  static constexpr int kMostThreads = 128;
  static constexpr int kLeastBlocks = 0;

  Matrices<Scalar> a, b, c;
  void** list;   // of this member's a
  Index length;  // of all members'

  __device__ __forceinline__ void operator()() const {
    for (Index m = threadIdx.x; m < c.count; m += kMostThreads) {
      list[m] = a.data + m * a.stride;
      list[length + m] = b.data + m * b.stride;
      list[2 * length + m] = c.data + m * c.stride;
    }
  }
};

// A thread for each element of c. For matrices so small, cuBLAS chooses the order of its sums by
// the size of the batch.
template <class Scalar>
struct MultiplySmall {
  static constexpr int kMostThreads = 128;
  static constexpr int kLeastBlocks = 0;
  static constexpr Index kMostTerms = 8192;

  Matrices<Scalar> a, b, c;
  int depth;
  double alpha, beta;

  __device__ __forceinline__ void operator()() const {
    const Index element = Index{blockIdx.x} * kMostThreads + threadIdx.x;
    const int area = c.rows * c.columns;
    const Index matrix = element / area;
    if (matrix >= c.count) return;
    const int within = static_cast<int>(element - matrix * area);
    const int i = within % c.rows;
    const int j = within / c.rows;
    const auto at = [matrix](const Matrices<Scalar>& factor, int row, int column) {
      return factor.form == Form::kAdjoint ? conj(factor(matrix, column, row))
                                           : factor(matrix, row, column);
    };
    Scalar sum{};
    for (int k = 0; k < depth; ++k) sum = multiply_add(at(a, i, k), at(b, k, j), sum);
    c(matrix, i, j) = beta == 0 ? alpha * sum : alpha * sum + beta * c(matrix, i, j);
  }
};

cublasOperation_t operation(Form form) {
  return form == Form::kAdjoint ? CUBLAS_OP_C : CUBLAS_OP_N;
}

template <class Scalar>
void** list_addresses(std::span<const Call* const> calls, int lane, int length) {
  using Kernel = ListAddresses<Scalar>;
  Blas& blas = *calls.front()->arguments<Products<Scalar>>().blas;
  void** list =
      blas.addresses.try_emplace(lane, blas.backend).first->second.reserve(Index{3} * length);
  std::vector<Call> launches(calls.size());
  std::vector<const Call*> all;
  for (Index first = 0; const Call* call : calls) {
    const auto& own = call->arguments<Products<Scalar>>();
    Call& listing = launches[all.size()];
    listing.set(
        {},
        Launch<Kernel>{{own.a, own.b, own.c, list + first, length}, 1, 1, Kernel::kMostThreads, 0});
    all.push_back(&listing);
    first += own.c.count;
  }
  issue_launches<Kernel>(all, lane);
  return list;
}

template <class Scalar>
void start_products(std::span<const Call* const> calls, int lane) {
  const auto& [blas, a, b, c, alpha, beta] = calls.front()->arguments<Products<Scalar>>();
  if (calls.size() == 1) {
    const auto gemm = routine_for<Scalar>(cublas().dgemm_strided, cublas().zgemm_strided);
    return check(gemm(blas->handle.get(), operation(a.form), operation(b.form), c.rows, c.columns,
                      a.depth(), native(&alpha), native(a.data), a.pitch, a.stride, native(b.data),
                      b.pitch, b.stride, native(&beta), native(c.data), c.pitch, c.stride,
                      c.count));
  }
  int length = 0;
  for (const Call* call : calls) length += call->arguments<Products<Scalar>>().c.count;
  const auto* list =
      reinterpret_cast<decltype(native(c.data))*>(list_addresses<Scalar>(calls, lane, length));
  const auto gemm = routine_for<Scalar>(cublas().dgemm_listed, cublas().zgemm_listed);
  check(gemm(blas->handle.get(), operation(a.form), operation(b.form), c.rows, c.columns, a.depth(),
             native(&alpha), list, a.pitch, list + length, b.pitch, native(&beta),
             list + Index{2} * length, c.pitch, length));
}

template <class Scalar>
void issue_products(std::span<const Call* const> calls, int lane) {
  if (lane == Lanes::kNone) return start_products<Scalar>(calls, lane);
  cublasHandle_t handle = calls.front()->arguments<Products<Scalar>>().blas->handle.get();
  check(cublas().set_stream(handle, stream_of(lane)));
  start_products<Scalar>(calls, lane);
  check(cublas().set_stream(handle, nullptr));
}

}  // namespace

template <class Scalar>
void multiply_batches(Blas& blas, Matrices<Scalar> a, Matrices<Scalar> b, Matrices<Scalar> c,
                      double alpha, double beta) {
  using Small = MultiplySmall<Scalar>;
  const Index area = Index{c.rows} * c.columns;
  if (area == 0 || c.count == 0) return;
  if (area * a.depth() <= Small::kMostTerms)
    return launch(Small{a, b, c, a.depth(), alpha, beta},
                  ceil_div(area * c.count, Small::kMostThreads), Small::kMostThreads);
  queue().submit(
      {issue_products<Scalar>,
       {a.form == Form::kAdjoint ? 1.0 : 0, b.form == Form::kAdjoint ? 1.0 : 0, 1.0 * c.rows,
        1.0 * c.columns, 1.0 * a.depth(), 1.0 * a.pitch, 1.0 * b.pitch, 1.0 * c.pitch, alpha,
        beta}},
      Products<Scalar>{&blas, a, b, c, from_real<Scalar>(alpha), from_real<Scalar>(beta)});
}

template void multiply_batches(Blas&, Matrices<double>, Matrices<double>, Matrices<double>, double,
                               double);
template void multiply_batches(Blas&, Matrices<Complex>, Matrices<Complex>, Matrices<Complex>,
                               double, double);

}  // namespace dqmc::gpu
