// A PivotStep in place, which reads and writes each element of g once, and skips the pivots that
// were not taken. A block has a strip of 64 columns. It forms R = V g_{S,strip} in shared memory,
// and then subtracts g_{:,S} R. All strips read the columns S, so the last block to finish does
// those too.
//
// A complex matrix counts as a real one with twice the rows. The tensor cores form the transposed
// product, which leaves neighbouring rows in the same lane.
#include "gpu/block_team.cuh"
#include "gpu/fused.hpp"
#include "gpu/launch.cuh"
#include "gpu/taken_pivots.cuh"
#include "gpu/tensor_product.cuh"

namespace dqmc::gpu {
namespace {

constexpr int kThreads = 256;
constexpr int kRowsOfWarp = 2 * kTensorWidth;
constexpr int kRowsOfBlock = kRowsOfWarp * kThreads / kWarp;

// Part of one matrix, in real numbers.
struct Columns {
  double* data;
  int rows;
  int pitch;
  int count;
};

// A warp's 16 rows of a strip. The square has one plane for each of the kParts of a number, with a
// line for each taken pivot. Only even sides keep two real rows aligned.
template <int kParts, bool kAligned>
struct WarpTile {
  static constexpr int kAcross = kSquareSide / 16;

  int top;
  // At the columns 16 across + 2 g + h, and the rows top + 8 down + 2 t and the next.
  double2 sums[kAcross][2][2];

  [[nodiscard]] __device__ __forceinline__ int row(int down) const {
    return top + down * kTensorWidth + 2 * lane_t();
  }

  // body(sum, address, rows that exist from there on)
  template <class Body>
  __device__ __forceinline__ void each_in(Columns matrix, const Body& body) {
    double* first = settled(matrix.data + (2 * lane_g() * matrix.pitch + row(0)));
#pragma unroll
    for (int k = 0; k < 2 * kAcross; ++k) {
      const int column = k / 2 * 16 + k % 2;
      double* own = settled(first + column * matrix.pitch);
      const int rows = column < matrix.count - 2 * lane_g() ? matrix.rows - row(0) : 0;
#pragma unroll
      for (int down = 0; down < 2; ++down)
        body(sums[k / 2][down][k % 2], own + down * kTensorWidth, rows - down * kTensorWidth);
    }
  }
  __device__ __forceinline__ void load(Columns matrix) {
    each_in(matrix, [](double2& sum, const double* address, int rows) {
      if (kAligned && rows > 0) sum = *reinterpret_cast<const double2*>(address);
      if (!kAligned && rows > 0) sum.x = address[0];
      if (!kAligned && rows > 1) sum.y = address[1];
    });
  }
  __device__ __forceinline__ void store(Columns matrix) {
    each_in(matrix, [](const double2& sum, double* address, int rows) {
      if (kAligned && rows > 0) *reinterpret_cast<double2*>(address) = sum;
      if (!kAligned && rows > 0) address[0] = sum.x;
      if (!kAligned && rows > 1) address[1] = sum.y;
    });
  }

  // body(two sums side by side, their row from `first`, their column, where they lie in the square
  // or null), for the rows first … first + count − 1.
  template <class Body>
  __device__ __forceinline__ void each_of_pivots(int first, int count, const TakenPivots& taken,
                                                 double* square, const Body& body) {
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      const int own = row(k / 2) + k % 2 - first;
      if (own < 0 || own >= count) continue;
      const int place = taken.places[own / kParts];
      auto* line = reinterpret_cast<double2*>(
          square + (k % kParts * kSquareSide + max(place, 0)) * kSquarePitch + 2 * lane_g());
#pragma unroll
      for (int across = 0; across < kAcross; ++across) {
        double2(&both)[2] = sums[across][k / 2];
        body(k % 2 == 0 ? both[0].x : both[0].y, k % 2 == 0 ? both[1].x : both[1].y, own,
             16 * across + 2 * lane_g(), place >= 0, line[across * kTensorWidth]);
      }
    }
  }

  // The taken columns of `first`, times the square. They are fetched several steps ahead.
  __device__ __forceinline__ void add_product(Columns first, const TakenPivots& taken,
                                              const double* square) {
    constexpr int kAhead = 6;
    const int count = taken.count;
    const double* rows[2];
    for (int down = 0; down < 2; ++down)
      rows[down] = settled(first.data + min(top + down * kTensorWidth + lane_g(), first.rows - 1));
    double fetched[kAhead][2]{};
    const auto fetch = [&](int line, double (&factors)[2]) {
      if (line >= count) return;
      const int offset = taken.list[line + lane_t()] * first.pitch;
      for (int down = 0; down < 2; ++down) factors[down] = __ldcg(rows[down] + offset);
    };
    const auto* lines =
        reinterpret_cast<const double2*>(square + lane_t() * kSquarePitch) + lane_g();
    const auto use = [&](int line, const double (&factors)[2]) {
#pragma unroll
      for (int across = 0; across < kAcross; ++across) {
        const double2 own = lines[line * kSquarePitch / 2 + across * kTensorWidth];
        for (int down = 0; down < 2; ++down)
          add_tensor_product(own, factors[down], sums[across][down]);
      }
    };
#pragma unroll
    for (int step = 0; step < kAhead; ++step) fetch(step * kTensorDepth, fetched[step]);
    // If this were unrolled, the compiler would put off each read until its use.
#pragma unroll 1
    for (int line = 0; line < count;) {
#pragma unroll
      for (double (&factors)[2] : fetched) {
        if (line < count) use(line, factors);
        if (kParts == 2 && line < count) {
          for (double& factor : factors)  // times i
            factor = from_lane(lane_g() % 2 == 0 ? factor : -factor, 4);
          use(kSquareSide + line, factors);
        }
        fetch(line + kAhead * kTensorDepth, factors);
        line += kTensorDepth;
      }
    }
  }
};

template <class Scalar, bool kAligned>
class Strips {
 public:
  __device__ __forceinline__ Strips(const PivotStep<Scalar>& step, Index matrix, TakenPivots& taken)
      : step_(step), matrix_(matrix), taken_(taken) {}

  __device__ __forceinline__ void update(int first, int count) const {
    const Columns strip = columns_of(step_.green, first, count);
    const Columns pivots = columns_of(step_.green, step_.first, size());
    const bool is_cleared = inverts() && first == step_.first;
    const int top = static_cast<int>(threadIdx.x / kWarp) * kRowsOfWarp;
    gather_rows(top, strip, is_cleared);
    if (taken_.count == 0 && !inverts()) return;
    weigh_rows(top);
#pragma unroll 1
    for (int own = top; own < strip.rows; own += kRowsOfBlock) {
      Tile tile{own};
      if (!is_cleared) tile.load(strip);
      tile.add_product(pivots, taken_, square());
      if (own < kParts * (step_.first + size()) && own + kRowsOfWarp > kParts * step_.first)
        mend_rows_of_pivots(tile);
      tile.store(strip);
    }
  }

 private:
  static constexpr int kParts = kIsComplex<Scalar> ? 2 : 1;
  using Tile = WarpTile<kParts, kAligned>;

  [[nodiscard]] __device__ __forceinline__ int size() const { return step_.weights.rows; }
  [[nodiscard]] __device__ __forceinline__ bool inverts() const {
    return step_.kind == Elimination::kInverse;
  }
  static __device__ __forceinline__ double* square() { return dynamic_shared_memory<double>(); }
  [[nodiscard]] __device__ __forceinline__ Columns columns_of(const Matrices<Scalar>& all,
                                                              int first, int count) const {
    return {reinterpret_cast<double*>(&all(matrix_, 0, first)), kParts * all.rows,
            kParts * all.pitch, count};
  }

  // The square gets the taken rows of g, and zeros to fill up the last step of a product.
  __device__ __forceinline__ void gather_rows(int top, Columns strip, bool is_cleared) const {
    Tile tile{top};
    if (!is_cleared && top < kParts * size())
      tile.load({strip.data + kParts * step_.first, kParts * size(), strip.pitch, strip.count});
    if (threadIdx.x < kWarp) taken_.find(&step_.taken(matrix_, 0, 0), size());
    __syncthreads();
    tile.each_of_pivots(
        0, kParts * size(), taken_, square(),
        [&](double left, double right, int row, int column, bool is_taken, double2& in_square) {
          if (is_cleared) {
            left = row == kParts * column ? 1 : 0;
            right = row == kParts * (column + 1) ? 1 : 0;
          }
          if (is_taken) in_square = {left, right};
        });
    const int line = taken_.count + static_cast<int>(threadIdx.x / kSquareSide);
    for (int part = 0; part < kParts && line < kSquareSide; ++part)
      square()[(part * kSquareSide + line) * kSquarePitch + threadIdx.x % kSquareSide] = 0;
    __syncthreads();
  }

  // They become −R.
  __device__ __forceinline__ void weigh_rows(int top) const {
    Tile tile{top};
    if (top < kParts * size())
      tile.add_product(columns_of(step_.weights, 0, size()), taken_, square());
    __syncthreads();
    tile.each_of_pivots(0, kParts * size(), taken_, square(),
                        [](double left, double right, int, int, bool is_taken, double2& in_square) {
                          if (is_taken) in_square = {-left, -right};
                        });
    __syncthreads();
  }

  // For the 1 of 1 − g.
  __device__ __forceinline__ void mend_rows_of_pivots(Tile& tile) const {
    tile.each_of_pivots(
        kParts * step_.first, kParts * size(), taken_, square(),
        [&](double& left, double& right, int, int, bool is_taken, const double2& in_square) {
          const double2 own = is_taken ? in_square : double2{0, 0};
          left = (inverts() ? 0 : left) - own.x;
          right = (inverts() ? 0 : right) - own.y;
        });
  }

  const PivotStep<Scalar>& step_;
  Index matrix_;
  TakenPivots& taken_;
};

// The strips that lie before the columns S, and all but those of S.
struct StripCounts {
  int before;
  int others;
};

template <class Scalar, bool kAligned>
struct UpdateStrips {
  static constexpr int kMostThreads = kThreads;
  static constexpr int kLeastBlocks = 2;

  PivotStep<Scalar> step;
  StripCounts strips;
  unsigned* finished;

  __device__ __forceinline__ void operator()() const {
    __shared__ TakenPivots taken;
    const int blocks = max(strips.others, 1);
    const Index matrix = blockIdx.x / blocks;
    const int strip = static_cast<int>(blockIdx.x % blocks);
    const int size = step.weights.rows;
    const bool is_before = strip < strips.before;
    int first =
        is_before ? strip * kSquareSide : step.first + size + (strip - strips.before) * kSquareSide;
    int count = min(kSquareSide, (is_before ? step.first : step.green.columns) - first);
#pragma unroll 1
    for (bool is_last = strips.others == 0;; is_last = true) {
      Strips<Scalar, kAligned>(step, matrix, taken)
          .update(is_last ? step.first : first, is_last ? size : count);
      if (is_last) return;
      __syncthreads();
      const bool leads = threadIdx.x == 0;
      if (leads) __threadfence();
      if (__syncthreads_or(leads && atomicInc(finished + matrix, blocks - 1) == blocks - 1) == 0)
        return;
    }
  }
};

template <class Scalar>
bool is_aligned(const Matrices<Scalar>& matrices, int first) {
  return (matrices.rows | matrices.pitch | matrices.stride | first) % 2 == 0 &&
         reinterpret_cast<std::uintptr_t>(matrices.data) % sizeof(double2) == 0;
}

}  // namespace

template <class Scalar>
void fused_pivot_step(const PivotStep<Scalar>& step, unsigned* finished) {
  if constexpr (!kIsComplex<Scalar>) {
    if (is_aligned(step.green, 0) && stream_pivot_step(step)) return;
  }
  const int size = step.weights.rows;
  const auto strips_in = [](int columns) {
    return static_cast<int>(ceil_div(columns, kSquareSide));
  };
  const int before = strips_in(step.first);
  const StripCounts strips{before, before + strips_in(step.green.columns - step.first - size)};
  const int blocks = step.green.count * std::max(strips.others, 1);
  if (is_aligned(step.green, step.first | size)) {
    launch(UpdateStrips<Scalar, true>{step, strips, finished}, blocks, kThreads,
           kSquareBytes<Scalar>);
  } else {
    launch(UpdateStrips<Scalar, kIsComplex<Scalar>>{step, strips, finished}, blocks, kThreads,
           kSquareBytes<Scalar>);
  }
}

template void fused_pivot_step(const PivotStep<double>&, unsigned*);
template void fused_pivot_step(const PivotStep<Complex>&, unsigned*);

}  // namespace dqmc::gpu
