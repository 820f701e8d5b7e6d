// A block eliminates a panel of rows in its registers, a column to a thread, choosing each row's
// pivot among the columns. One matrix product then applies the panel to all other rows. Columns are
// never exchanged: the inverse builds up in place, permuted, and is put in order at the end.
//
// Those products have a low rank, so memory limits them. A larger matrix is therefore cut into
// strips of rows: the panels work within their strip, which is then applied like one tall panel.
#include <array>

#include "core/parallel/time_split.hpp"
#include "gpu/inverse.hpp"
#include "gpu/launch.cuh"
#include "gpu/panel_transposer.cuh"
#include "gpu/partial_pivoting.cuh"

namespace dqmc::gpu {
namespace {

constexpr int kWidestBlock = 1024;
// Up to so many threads, the panel may be a whole strip, which then needs no product.
constexpr int kNarrowBlock = 384;
constexpr int kOrderThreads = 128;

template <class Scalar>
struct Elimination {
  Matrices<Scalar> a;  // the strip
  int origin;          // its first row
  // a += left · right† finishes the panel's work.
  Matrices<Scalar> left;
  Matrices<Scalar> right;
  int* pivot_column;  // of each row
  int* pivot_row;     // of each column, or −1
  LogDeterminant<Scalar>* determinants;

  [[nodiscard]] DQMC_HOST_DEVICE bool is_in_place() const {
    return a.columns <= kNarrowBlock && left.columns == a.rows;
  }
};

template <class Scalar, int kRows, int kColumnBits>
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
template <class Scalar, class State>
__device__ __forceinline__ void take_pivot_columns(const Elimination<Scalar>& work, int first,
                                                   const State& state) {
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

// A thread has kColumns columns, a block's width apart. Each step moves their rows up by one and
// puts the pivot's last, so that all steps have the same instructions.
template <class Scalar, int kRows, int kColumns, int kThreads>
struct EliminatePanel {
  static constexpr int kMostThreads = kThreads;
  static constexpr int kLeastBlocks = 0;
  static constexpr bool kIsNarrow = kThreads <= kNarrowBlock;

  Elimination<Scalar> work;
  int first;

  static void start(const Elimination<Scalar>& work, int first) {
    const int threads = whole_warps(work.a.columns, kWidestBlock);
    launch(EliminatePanel{work, first}, work.a.count, threads,
           kIsNarrow ? threads * Transposer<Scalar, kRows>::kBytesOfThread : 0);
  }
  __device__ __forceinline__ void operator()() const;
};

template <class Scalar, int kRows, int kColumns, int kThreads>
__device__ __forceinline__ void EliminatePanel<Scalar, kRows, kColumns, kThreads>::operator()()
    const {
  constexpr int kColumnBits = kColumns == 1 ? 10 : 14;
  __shared__ PanelState<Scalar, kRows, kColumnBits> state;
  const Index matrix = blockIdx.x;
  const int n = work.a.columns;
  const int rows = work.left.columns;
  const int own = static_cast<int>(threadIdx.x);
  Scalar columns[kColumns][kRows];
  unsigned unused = 0;  // a bit for each column
#pragma unroll
  for (int c = 0; c < kColumns; ++c) {
    const int j = own + c * kThreads;
    if (j < n && work.pivot_row[matrix * n + j] < 0) unused |= 1U << c;
    if constexpr (kIsNarrow) {
      Transposer<Scalar, kRows>(work.a, first, {first, rows}).load(columns[c]);
    } else {
#pragma unroll
      for (int k = 0; k < kRows; ++k)
        columns[c][k] = j < n && k < rows ? work.a(matrix, first + k, j) : Scalar{};
    }
  }
  bool odd = false;  // these columns' share of the permutation's inversions
  if (own < rows) state.best[own] = 0;
  __syncthreads();

#pragma unroll 1
  for (int row = 0; row < rows; ++row) {
    unsigned key = 0;
#pragma unroll
    for (int c = 0; c < kColumns; ++c) {
      if ((unused >> c & 1U) != 0)
        key = max(key, pivot_key<kColumnBits>(columns[c][0], own + c * kThreads));
    }
    key = warp_max(key);
    if (own % kWarp == 0) atomicMax(&state.best[row], key);
    __syncthreads();
    const int winner = state.winner(row);
#pragma unroll
    for (int c = 0; c < kColumns; ++c) {
      if (own + c * kThreads != winner) continue;
      unused &= ~(1U << c);
      state.pivots[row] = columns[c][0];
#pragma unroll
      for (int k = 0; k < kRows; ++k) {
        state.column[k] = columns[c][k];
        columns[c][k] = from_real<Scalar>(k == 0 ? -1 : 0);
      }
    }
    __syncthreads();
    // Scaled first, so that a complex pivot's square stays in range.
    const double scale = kIsComplex<Scalar> ? 1 / rough_size(state.column[0]) : 1;
    const Scalar inverse = reciprocal(scale * state.column[0]);
#pragma unroll
    for (int c = 0; c < kColumns; ++c) {
      odd = odd != ((unused >> c & 1U) != 0 && own + c * kThreads < winner);
      const Scalar factor = -(scale * columns[c][0]) * inverse;
#pragma unroll
      for (int k = 1; k < kRows; ++k)
        columns[c][k - 1] = multiply_add(factor, state.column[k], columns[c][k]);
      columns[c][kRows - 1] = factor;
    }
  }

  const bool negative = __syncthreads_count(odd ? 1 : 0) % 2 == 1;
  if (kIsNarrow && work.is_in_place()) {
    if constexpr (kIsNarrow)
      Transposer<Scalar, kRows>(work.a, rows - kRows, {0, rows}).store(columns[0]);
  } else {
#pragma unroll
    for (int c = 0; c < kColumns; ++c) {
#pragma unroll
      for (int k = 0; k < kRows; ++k) {
        if (own + c * kThreads < n && k + rows >= kRows)
          work.right(matrix, own + c * kThreads, k + rows - kRows) = conj(columns[c][k]);
      }
    }
    take_pivot_columns(work, first, state);
  }
  if (own >= kWarp) return;

  for (int row = own; row < rows; row += kWarp) {
    work.pivot_column[matrix * n + work.origin + first + row] = state.winner(row);
    work.pivot_row[matrix * n + state.winner(row)] = work.origin + first + row;
  }
  const LogDeterminant<Scalar> part = product_of_pivots(state.pivots, rows, negative);
  if (own > 0) return;
  LogDeterminant<Scalar>& whole = work.determinants[matrix];
  whole = work.origin + first == 0
              ? part
              : LogDeterminant<Scalar>{whole.log_abs + part.log_abs, whole.phase * part.phase};
}

// Moves a finished strip's pivot columns of all other rows into `left`. A block for each of them.
template <class Scalar>
struct TakeColumnsOfStrip {
  static constexpr int kMostThreads = kOrderThreads;
  static constexpr int kLeastBlocks = 0;

  Elimination<Scalar> work;
  Matrices<Scalar> whole;
  Matrices<Scalar> left;

  __device__ __forceinline__ void operator()() const {
    const Index matrix = blockIdx.x;
    const int k = static_cast<int>(blockIdx.y);
    const int column = work.pivot_column[matrix * whole.rows + work.origin + k];
    BlockTeam{}.each(whole.rows - work.a.rows, [&](Index other) {
      const int row = static_cast<int>(other < work.origin ? other : other + work.a.rows);
      left(matrix, row, k) = whole(matrix, row, column);
      whole(matrix, row, column) = {};
    });
  }
};

// A block for a few columns of one matrix.
template <class Scalar>
struct PutInOrder {
  static constexpr int kMostThreads = kOrderThreads;
  static constexpr int kLeastBlocks = 0;

  Elimination<Scalar> work;
  Matrices<Scalar> inverse;
  int columns;

  __device__ __forceinline__ void operator()() const {
    const int n = inverse.rows;
    const Index matrix = blockIdx.x;
    const int first = static_cast<int>(blockIdx.y) * columns;
    BlockTeam{}.each(min(columns, n - first), n, [&](int k, int row) {
      inverse(matrix, row, first + k) = work.a(matrix, work.pivot_row[matrix * n + row],
                                               work.pivot_column[matrix * n + first + k]);
    });
  }
};

template <class Scalar>
struct PanelKernel {
  void (*start)(const Elimination<Scalar>&, int);
  int rows;
};

// Most of a block's registers hold the panel.
template <class Scalar, int kColumns = 1>
PanelKernel<Scalar> panel_kernel_for(int n) {
  constexpr int kRows = GaussJordan<Scalar>::kLargest / (kColumns * kWidestBlock);
  if constexpr (kColumns == 1) {
    constexpr int kMiddleBlock = 640;
    if (n <= kNarrowBlock)
      return {EliminatePanel<Scalar, 4 * kRows, 1, kNarrowBlock>::start, 4 * kRows};
    if (n <= kMiddleBlock)
      return {EliminatePanel<Scalar, 2 * kRows, 1, kMiddleBlock>::start, 2 * kRows};
  }
  if constexpr (kRows > 1) {
    if (n > kColumns * kWidestBlock) return panel_kernel_for<Scalar, 2 * kColumns>(n);
  }
  return {EliminatePanel<Scalar, kRows, kColumns, kWidestBlock>::start, kRows};
}

int rows_of_strip(int n) { return n <= kNarrowBlock ? 64 : 128; }

}  // namespace

template <class Scalar>
int GaussJordan<Scalar>::factor_columns(int n) {
  const int panel = panel_kernel_for<Scalar>(n).rows;
  const int strip = rows_of_strip(n);
  return std::max(panel < strip ? 2 * panel : 0, strip);
}

template <class Scalar>
void GaussJordan<Scalar>::invert(MatrixBatch batch, Scalar* a, Scalar* inverse,
                                 LogDeterminant<Scalar>* determinants) {
  DenseAlgebra<Scalar>& dense = backend_.dense<Scalar>();
  const int n = batch.n;
  const PanelKernel<Scalar> panel = panel_kernel_for<Scalar>(n);
  const int height = panel.rows;
  const int strip = rows_of_strip(n);
  Scalar* factors = factors_.reserve(factor_columns(n) * batch.columns());
  int* order = order_.reserve(2 * batch.columns());
  fill_bytes(order, 0xFF, batch.columns() * sizeof(int));  // −1

  const Matrices<Scalar> whole = batch.at(a);
  Elimination<Scalar> work{{}, 0, {}, {}, order + batch.columns(), order, determinants};
  for (; work.origin < n; work.origin += strip) {
    work.a = whole.row_range(work.origin, std::min(strip, n - work.origin));
    for (int first = 0; first < work.a.rows; first += height) {
      const int rows = std::min(height, work.a.rows - first);
      work.left = Matrices<Scalar>::packed(factors, batch.count, work.a.rows, rows);
      work.right =
          Matrices<Scalar>::packed(factors + height * batch.columns(), batch.count, n, rows);
      panel.start(work, first);
      if (!work.is_in_place()) dense.multiply(work.left, work.right.adjoint(), work.a, 1, 1);
    }
    const auto left = Matrices<Scalar>::packed(factors, batch.count, n, work.a.rows);
    launch(TakeColumnsOfStrip<Scalar>{work, whole, left}, dim3(batch.count, work.a.rows),
           kOrderThreads);
    const int below = work.origin + work.a.rows;
    for (const auto [first, count] : std::array{Range{0, work.origin}, Range{below, n - below}}) {
      if (count > 0)
        dense.multiply(left.row_range(first, count), work.a, whole.row_range(first, count), 1, 1);
    }
  }
  work.a = whole;
  const int columns = static_cast<int>(ceil_div(4 * kOrderThreads, n));
  launch(PutInOrder<Scalar>{work, batch.at(inverse), columns},
         dim3(batch.count, ceil_div(n, columns)), kOrderThreads);
}

template class GaussJordan<double>;
template class GaussJordan<Complex>;

}  // namespace dqmc::gpu
