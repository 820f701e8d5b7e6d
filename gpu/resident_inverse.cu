// Gauss–Jordan elimination by a block of 16 × 16 threads, each with every 16th row and column.
// Half a warp holds whole columns, so it finds a column's pivot alone, and passes the pivot's row
// among its lanes by shuffles. That leaves one barrier for each step. Rows are never exchanged: the
// inverse builds up in place, permuted, and is put in order as it is stored.
#include "gpu/launch.cuh"
#include "gpu/partial_pivoting.cuh"
#include "gpu/resident_inverse.hpp"

namespace dqmc::gpu {
namespace {

constexpr int kSide = kWarp / 2;
constexpr int kRowBits = 8;

template <class Scalar, int kTiles>
struct InvertResident {
  static constexpr int kSize = kSide * kTiles;
  static constexpr int kMostThreads = kSide * kSide;
  // Each step waits for its pivot, so a multiprocessor needs other blocks to work on.
  static constexpr int kRegisters =
      ((kTiles + 1) * kTiles + 8) * static_cast<int>(sizeof(Scalar)) / 4;
  static constexpr int kLeastBlocks = std::clamp(256 / kRegisters, 1, 4);

  Matrices<Scalar> a;
  Matrices<Scalar> inverse;
  LogDeterminant<Scalar>* determinants;

  struct Shared {
    // The pivots' columns in two steps by turns, and at the end a column for each half warp.
    Scalar columns[kSide][kSize];
    Scalar gains[2];  // −1 over those pivots
    Scalar pivots[kSize];
    int row_of_pivot[kSize];
    int column_of_pivot[kSize];
  };
  using Elements = Scalar[kTiles][kTiles];  // by columns

  __device__ __forceinline__ void operator()() const {
    __shared__ Shared shared;
    const int n = a.rows;
    Elements elements;
#pragma unroll
    for (int c = 0; c < kTiles; ++c) {
#pragma unroll
      for (int r = 0; r < kTiles; ++r)
        elements[c][r] = row(r) < n && column(c) < n ? a(blockIdx.x, row(r), column(c)) : Scalar{};
    }
    unsigned unused = (1U << ((n - row(0) + kSide - 1) / kSide)) - 1;  // a bit for each row
#pragma unroll 1
    for (int first = 0; first < n; first += kSide) {
#pragma unroll 1
      for (int step = first; step < min(first + kSide, n); ++step) {
        if (column(0) / 2 == step % kSide / 2) lead(step, unused, elements[0], shared);
        __syncthreads();
        const int winner = shared.row_of_pivot[step];
        if (winner % kSide == row(0)) unused &= ~(1U << (winner / kSide));
        follow(step, winner, shared, elements);
      }
      rotate(elements);
    }
    store_determinant(shared);
    store(elements, shared);
  }

 private:
  static __device__ __forceinline__ int row(int r) {
    return static_cast<int>(threadIdx.x % kSide) + r * kSide;
  }
  static __device__ __forceinline__ int column(int c) {
    return static_cast<int>(threadIdx.x / kSide) + c * kSide;
  }
  static __device__ __forceinline__ Scalar from_row(Scalar value, int row) {
    if constexpr (kIsComplex<Scalar>) {
      return {__shfl_sync(kWholeWarp, value.re, row, kSide),
              __shfl_sync(kWholeWarp, value.im, row, kSide)};
    } else {
      return __shfl_sync(kWholeWarp, value, row, kSide);
    }
  }

  // By the warp of the step's column, whose other half only joins the reduction. All other warps
  // wait for this, so it leaves what it can to them.
  static __device__ __forceinline__ void lead(int step, unsigned unused, Scalar (&first)[kTiles],
                                              Shared& shared) {
    const bool leads = column(0) == step % kSide;
    Scalar* factors = shared.columns[step % 2];
    unsigned key = 0;
#pragma unroll
    for (int r = 0; r < kTiles && leads; ++r) {
      factors[row(r)] = first[r];
      key = max(key, (unused >> r & 1U) != 0 ? pivot_key<kRowBits>(first[r], r * kSide) : 0);
      first[r] = {};
    }
    const int winner = static_cast<int>(warp_max(key + row(0)) % (1U << kRowBits));
    if (!leads || row(0) != winner % kSide) return;
    const Scalar pivot = shared.pivots[step] = factors[winner];
    factors[winner] = from_real<Scalar>(-1);
    shared.row_of_pivot[step] = winner;
    shared.column_of_pivot[winner] = step;
    // Scaled first, so that a complex pivot's square stays in range.
    const double scale = kIsComplex<Scalar> ? 1 / rough_size(pivot) : 1;
    shared.gains[step % 2] = scale * reciprocal(-scale * pivot);
  }

  // It finds the winner's tile by bisection, since each branch delays the step.
  template <int kBegin = 0, int kEnd = kTiles>
  static __device__ __forceinline__ void take_row(int winner, Elements& elements,
                                                  Scalar (&in_row)[kTiles]) {
    if constexpr (constexpr int kMiddle = (kBegin + kEnd) / 2; kMiddle > kBegin) {
      winner < kMiddle* kSide ? take_row<kBegin, kMiddle>(winner, elements, in_row)
                              : take_row<kMiddle, kEnd>(winner, elements, in_row);
    } else {
#pragma unroll
      for (int c = 0; c < kTiles; ++c) {
        in_row[c] = from_row(elements[c][kBegin], winner);
        if (row(0) == winner % kSide) elements[c][kBegin] = {};
      }
    }
  }

  // The pivot's row and column are cleared, so that one formula serves all elements.
  static __device__ __forceinline__ void follow(int step, int winner, const Shared& shared,
                                                Elements& elements) {
    Scalar in_row[kTiles];
    take_row(winner, elements, in_row);
    if (column(0) == step % kSide) in_row[0] = from_real<Scalar>(1);
#pragma unroll
    for (Scalar& value : in_row) value = value * shared.gains[step % 2];
#pragma unroll
    for (int r = 0; r < kTiles; ++r) {
      const Scalar factor = shared.columns[step % 2][row(r)];
#pragma unroll
      for (int c = 0; c < kTiles; ++c)
        elements[c][r] = multiply_add(factor, in_row[c], elements[c][r]);
    }
  }

  // Registers have no running index, so the next pivot's column must always be the first.
  static __device__ __forceinline__ void rotate(Elements& elements) {
#pragma unroll
    for (int r = 0; r < kTiles; ++r) {
      const Scalar first = elements[0][r];
#pragma unroll
      for (int c = 1; c < kTiles; ++c) elements[c - 1][r] = elements[c][r];
      elements[kTiles - 1][r] = first;
    }
  }

  __device__ __forceinline__ void store_determinant(const Shared& shared) const {
    const int step = static_cast<int>(threadIdx.x);
    bool odd = false;  // this step's share of the permutation's inversions
    for (int later = step + 1; later < a.rows; ++later)
      odd = odd != (shared.row_of_pivot[later] < shared.row_of_pivot[step]);
    const bool is_odd = __syncthreads_count(odd ? 1 : 0) % 2 == 1;
    if (step >= kWarp) return;
    const LogDeterminant<Scalar> whole = product_of_pivots(shared.pivots, a.rows, is_odd);
    if (step == 0) determinants[blockIdx.x] = whole;
  }

  // Through shared memory, so that neighbouring lanes write neighbouring elements.
  __device__ __forceinline__ void store(const Elements& elements, Shared& shared) const {
    const int n = a.rows;
    Scalar* ordered = shared.columns[column(0)];
#pragma unroll
    for (int c = 0; c < kTiles; ++c) {
#pragma unroll
      for (int r = 0; r < kTiles; ++r) {
        if (row(r) < n) ordered[shared.column_of_pivot[row(r)]] = elements[c][r];
      }
      __syncwarp();
#pragma unroll
      for (int r = 0; r < kTiles; ++r) {
        if (row(r) < n && column(c) < n)
          inverse(blockIdx.x, row(r), shared.row_of_pivot[column(c)]) = ordered[row(r)];
      }
      __syncwarp();
    }
  }
};

template <class Scalar, int kTiles = 1>
void launch_smallest(Matrices<Scalar> a, Matrices<Scalar> inverse,
                     LogDeterminant<Scalar>* determinants) {
  using Kernel = InvertResident<Scalar, kTiles>;
  if constexpr (Kernel::kSize < kLargestResident<Scalar>) {
    if (a.rows > Kernel::kSize)
      return launch_smallest<Scalar, kTiles + 1>(a, inverse, determinants);
  }
  launch(Kernel{a, inverse, determinants}, a.count, Kernel::kMostThreads);
}

}  // namespace

template <class Scalar>
void invert_in_registers(MatrixBatch batch, Scalar* a, Scalar* inverse,
                         LogDeterminant<Scalar>* determinants) {
  launch_smallest(batch.at(a), batch.at(inverse), determinants);
}

template void invert_in_registers(MatrixBatch, double*, double*, LogDeterminant<double>*);
template void invert_in_registers(MatrixBatch, Complex*, Complex*, LogDeterminant<Complex>*);

}  // namespace dqmc::gpu
