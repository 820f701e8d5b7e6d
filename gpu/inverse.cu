// A block eliminates a panel of rows in its registers, a column to a thread, choosing each row's
// pivot among the columns. One matrix product then applies the panel to all other rows. Columns are
// never exchanged: the inverse builds up in place, permuted, and is put in order at the end.
#include "gpu/block_team.cuh"
#include "gpu/inverse.hpp"

namespace dqmc::gpu {
namespace {

constexpr int kColumnBits = 10;
constexpr int kOrderThreads = 128;

template <class Scalar>
struct Elimination {
  Matrices<Scalar> a;
  // a += left · right† finishes the panel's work.
  Matrices<Scalar> left;
  Matrices<Scalar> right;
  int* pivot_column;  // of each row
  int* pivot_row;     // of each column, or −1
  LogDeterminant<Scalar>* determinants;
};

__device__ __forceinline__ double rough_size(double value) { return fabs(value); }
__device__ __forceinline__ double rough_size(Complex value) {
  return fabs(value.re) + fabs(value.im);
}

// Orders candidates by the leading bits of their size. It is never 0, so even NaN yields a pivot.
__device__ __forceinline__ unsigned pivot_key(double size) {
  const unsigned leading = (static_cast<unsigned>(__double2hiint(size)) << 1U) >> (kColumnBits + 1);
  return (leading + 1) << kColumnBits | threadIdx.x;
}

__device__ __forceinline__ unsigned warp_max(unsigned value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(kWholeWarp, value);
#else
  for (int distance = kWarp / 2; distance > 0; distance /= 2) {
    value = max(value, __shfl_xor_sync(kWholeWarp, value, distance));
  }
  return value;
#endif
}

template <class Scalar, int kRows>
struct PanelState {
  alignas(16) Scalar column[kRows];
  Scalar pivots[kRows];
  unsigned best[kRows];

  [[nodiscard]] __device__ __forceinline__ int winner(int row) const {
    return static_cast<int>(best[row] & ((1U << kColumnBits) - 1));
  }
};

// Moves the pivot columns into `left`, with the identity for the panel's rows, and clears both in
// a.
template <class Scalar, int kRows>
__device__ __forceinline__ void take_pivot_columns(const Elimination<Scalar>& work, int first,
                                                   const PanelState<Scalar, kRows>& state) {
  constexpr int kInFlight = 8;
  const Index matrix = blockIdx.x;
  const int rows = work.left.columns;
  const int own = static_cast<int>(threadIdx.x);
  const bool in_panel = own >= first && own < first + rows;
  for (int begin = 0; begin < rows && own < work.a.rows; begin += kInFlight) {
    Scalar values[kInFlight];
#pragma unroll
    for (int k = 0; k < kInFlight; ++k) {
      values[k] = from_real<Scalar>(own - first == begin + k ? 1 : 0);
      if (begin + k < rows && !in_panel) values[k] = work.a(matrix, own, state.winner(begin + k));
    }
#pragma unroll
    for (int k = 0; k < kInFlight; ++k) {
      if (begin + k >= rows) continue;
      work.left(matrix, own, begin + k) = values[k];
      if (!in_panel) work.a(matrix, own, state.winner(begin + k)) = {};
    }
  }
  BlockTeam{}.each(work.a.columns, rows,
                   [&](int column, int row) { work.a(matrix, first + row, column) = {}; });
}

template <class Scalar, int kRows, int kThreads>
__global__ void __launch_bounds__(kThreads) eliminate_panel(Elimination<Scalar> work, int first) {
  __shared__ PanelState<Scalar, kRows> state;
  const Index matrix = blockIdx.x;
  const int n = work.a.rows;
  const int rows = work.left.columns;
  const int own = static_cast<int>(threadIdx.x);
  Scalar column[kRows];
#pragma unroll
  for (int k = 0; k < kRows; ++k) {
    column[k] = own < n && k < rows ? work.a(matrix, first + k, own) : Scalar{};
  }
  bool unused = own < n && work.pivot_row[matrix * n + own] < 0;
  bool odd = false;  // this column's share of the permutation's inversions
  if (own < kRows) state.best[own] = 0;
  __syncthreads();

#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    if (row >= rows) break;
    const unsigned key = warp_max(unused ? pivot_key(rough_size(column[row])) : 0);
    if (own % kWarp == 0) atomicMax(&state.best[row], key);
    __syncthreads();
    const int winner = state.winner(row);
    if (own == winner) {
      unused = false;
      state.pivots[row] = column[row];
#pragma unroll
      for (int k = 0; k < kRows; ++k) {
        state.column[k] = column[k];
        column[k] = from_real<Scalar>(k == row ? -1 : 0);
      }
    }
    __syncthreads();
    odd = odd != (unused && own < winner);
    // Scaled first, so that a complex pivot's square stays in range.
    const double scale = kIsComplex<Scalar> ? 1 / rough_size(state.column[row]) : 1;
    const Scalar factor = -(scale * column[row]) * reciprocal(scale * state.column[row]);
#pragma unroll
    for (int k = 0; k < kRows; ++k) {
      column[k] = k == row ? factor : multiply_add(factor, state.column[k], column[k]);
    }
  }

#pragma unroll
  for (int k = 0; k < kRows; ++k) {
    if (own < n && k < rows) work.right(matrix, own, k) = conj(column[k]);
  }
  const bool negative = __syncthreads_count(odd ? 1 : 0) % 2 == 1;
  take_pivot_columns(work, first, state);
  if (own >= kWarp) return;

  LogDeterminant<Scalar> part{0, from_real<Scalar>(own == 0 && negative ? -1 : 1)};
  if (own < rows) {
    work.pivot_column[matrix * n + first + own] = state.winner(own);
    work.pivot_row[matrix * n + state.winner(own)] = first + own;
    part.include(state.pivots[own]);
  }
  for (int distance = kWarp / 2; distance > 0; distance /= 2) {
    part.phase = part.phase * from_lane(part.phase, distance);
  }
  part.log_abs = warp_sum(part.log_abs);
  if (own > 0) return;
  LogDeterminant<Scalar>& whole = work.determinants[matrix];
  whole = first == 0
              ? part
              : LogDeterminant<Scalar>{whole.log_abs + part.log_abs, whole.phase * part.phase};
}

// A block for a few columns of one matrix.
template <class Scalar>
__global__ void put_in_order(Elimination<Scalar> work, Matrices<Scalar> inverse, int columns) {
  const int n = inverse.rows;
  const Index matrix = blockIdx.x;
  const int first = static_cast<int>(blockIdx.y) * columns;
  BlockTeam{}.each(min(columns, n - first), n, [&](int k, int row) {
    inverse(matrix, row, first + k) =
        work.a(matrix, work.pivot_row[matrix * n + row], work.pivot_column[matrix * n + first + k]);
  });
}

}  // namespace

template <class Scalar>
void GaussJordan<Scalar>::invert(MatrixBatch batch, Scalar* a, Scalar* inverse,
                                 LogDeterminant<Scalar>* determinants) {
  // Half of a block's registers hold the panel.
  constexpr int kTall = 256 / sizeof(Scalar);
  const int n = batch.n;
  const bool tall = n <= kLargest / 2;
  const int height = tall ? kTall : kTall / 2;
  const auto kernel = tall ? eliminate_panel<Scalar, kTall, kLargest / 2>
                           : eliminate_panel<Scalar, kTall / 2, kLargest>;
  Scalar* factors = factors_.reserve(2 * height * batch.columns());
  int* order = order_.reserve(2 * batch.columns());
  check(cudaMemsetAsync(order, -1, batch.columns() * sizeof(int)));

  Elimination<Scalar> work{batch.at(a), {}, {}, order + batch.columns(), order, determinants};
  for (int first = 0; first < n; first += height) {
    const int rows = std::min(height, n - first);
    work.left = Matrices<Scalar>::packed(factors, batch.count, n, rows);
    work.right = Matrices<Scalar>::packed(factors + height * batch.columns(), batch.count, n, rows);
    kernel<<<batch.count, whole_warps(n, kLargest)>>>(work, first);
    check(cudaGetLastError());
    backend_.dense<Scalar>().multiply(work.left, work.right.adjoint(), work.a, 1, 1);
  }
  const int columns = static_cast<int>(ceil_div(4 * kOrderThreads, n));
  put_in_order<<<dim3(batch.count, ceil_div(n, columns)), kOrderThreads>>>(work, batch.at(inverse),
                                                                           columns);
  check(cudaGetLastError());
}

template class GaussJordan<double>;
template class GaussJordan<Complex>;

}  // namespace dqmc::gpu
