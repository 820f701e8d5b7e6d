// A PivotStep with one block for each matrix. A warp keeps its 32 rows of W = (1 − g)_{:,S} V in
// its registers. The columns then stream through shared memory, several strips ahead of their use,
// and each gets W times its own taken rows. So memory works all the time.
#include "gpu/block_team.cuh"
#include "gpu/launch.cuh"
#include "gpu/taken_pivots.cuh"

namespace dqmc::gpu {
namespace {

constexpr int kMostRows = 256;
constexpr int kStripColumns = 2 * kTensorWidth;
constexpr int kRowTiles = kWarp / kTensorWidth;
constexpr int kDepthSteps = kSquareSide / kTensorDepth;
constexpr int kPairs = kDepthSteps / 2;
// V lies in the last of the stages until W is known.
constexpr int kStagesOfWeights = 2;

// This keeps a lane's pairs of rows in separate banks.
DQMC_HOST_DEVICE int pitch_of_stage(int threads) { return threads + kTensorWidth; }

template <bool kInverts>
class ColumnStream {
 public:
  __device__ __forceinline__ ColumnStream(const PivotStep<double>& step, int stages,
                                          TakenPivots& taken)
      : step_(step),
        green_(settled(&step.green(blockIdx.x, 0, 0))),
        stages_(stages),
        taken_(taken) {}

  __device__ __forceinline__ void run() {
    fetch(0, 0);
    if (threadIdx.x < kWarp) taken_.find(&step_.taken(blockIdx.x, 0, 0), step_.weights.rows);
    __syncthreads();
    weigh();
    __syncthreads();
    fetch(stages_ - 2, stages_ - 2);
    for (int strip = 0, stage = 0; strip * kStripColumns < step_.green.columns; ++strip) {
      __pipeline_wait_prior(stages_ - 2);
      __syncthreads();
      fetch(strip + stages_ - 1, (stage == 0 ? stages_ : stage) - 1);
      update(strip, stage);
      stage = stage + 1 == stages_ ? 0 : stage + 1;
    }
  }

 private:
  static __device__ __forceinline__ int top() {
    return static_cast<int>(threadIdx.x / kWarp * kWarp);
  }
  static __device__ __forceinline__ int pitch() {
    return pitch_of_stage(static_cast<int>(blockDim.x));
  }
  static __device__ __forceinline__ double* memory_of(int stage) {
    return dynamic_shared_memory<double>() + stage * kStripColumns * pitch();
  }
  [[nodiscard]] __device__ __forceinline__ bool is_cleared(int k) const {
    return kInverts && k >= step_.first && k < step_.first + step_.weights.rows;
  }

  // Each half of the block takes every second column.
  __device__ __forceinline__ void fetch(int strip, int stage) const {
    const int half = 2 * threadIdx.x >= blockDim.x ? 1 : 0;
    const auto row = static_cast<int>(2 * threadIdx.x - half * blockDim.x);
    const int first = strip * kStripColumns + half;
    const int columns = row < step_.green.rows ? step_.green.columns - first : 0;
    const double* from = settled(green_ + (first * step_.green.pitch + row));
    double* to = memory_of(stage) + (half * pitch() + row);
#pragma unroll
    for (int k = 0; k < kStripColumns; k += 2) {
      if (k < columns)
        __pipeline_memcpy_async(to + k * pitch(), from + k * step_.green.pitch, sizeof(double2));
    }
    __pipeline_commit();
  }

  // The columns of V are so ordered that a product's sums lie in the lanes as second factors do.
  __device__ __forceinline__ void weigh() {
    const int count = taken_.count;
    double* weights = memory_of(stages_ - kStagesOfWeights);
    const int lane = static_cast<int>(threadIdx.x % kWarp);
    const double* all = settled(&step_.weights(blockIdx.x, 0, 0));
    for (auto depth = static_cast<int>(threadIdx.x / kWarp); depth / 2 * kTensorWidth < count;
         depth += static_cast<int>(blockDim.x / kWarp)) {
      const int row = depth * kTensorDepth + lane_t();
#pragma unroll
      for (int tile = 0; tile < kPairs; ++tile) {
        const int column = tile * kTensorWidth + lane_g() % 2 * kTensorDepth + lane_g() / 2;
        double* own = weights + (((depth / 2 * kPairs + tile) * kWarp + lane) * 2 + depth % 2);
        if (row < count && column < count) {
          __pipeline_memcpy_async(
              own, all + (taken_.list[column] * step_.weights.pitch + taken_.list[row]),
              sizeof(double));
        } else {
          *own = 0;
        }
      }
    }
    __pipeline_commit();
#pragma unroll
    for (int depth = 0; depth < kDepthSteps; ++depth)
      rows_[depth] = step_.first + taken_.list[depth * kTensorDepth + lane_t()];
#pragma unroll
    for (int down = 0; down < kRowTiles; down += 2) {
      double2 left[kDepthSteps];
#pragma unroll
      for (int depth = 0; depth < kDepthSteps; ++depth) {
        const auto element = [&](int tile) {
          const int row = min(top() + tile * kTensorWidth + lane_g(), step_.green.rows - 1);
          const bool is_read = depth * kTensorDepth < count && !is_cleared(row);
          return is_read ? __ldcg(green_ + (rows_[depth] * step_.green.pitch + row)) : 0;
        };
        left[depth] = {element(down), element(down + 1)};
      }
      if (down == 0) {
        for (int strip = 1; strip < stages_ - kStagesOfWeights; ++strip) fetch(strip, strip);
        __pipeline_wait_prior(stages_ - kStagesOfWeights - 1);
        __syncthreads();
      }
      double2 sums[kPairs][2]{};
#pragma unroll
      for (int depth = 0; depth < kDepthSteps; depth += 2) {
        if (depth * kTensorDepth >= count) break;
        const auto from_one = [&](int own) {
          const int place = rows_[own] - top() - down * kTensorWidth - lane_g();
          return double2{(place == 0 ? 1 : 0) - left[own].x,
                         (place == kTensorWidth ? 1 : 0) - left[own].y};
        };
        const double2 factors[2] = {from_one(depth), from_one(depth + 1)};
#pragma unroll
        for (int tile = 0; tile < kPairs; ++tile) {
          if (tile >= kPairs / 2 && tile * kTensorWidth >= count) break;
          const double2 both =
              reinterpret_cast<const double2*>(weights)[(depth / 2 * kPairs + tile) * kWarp + lane];
          add_tensor_products(factors[0], both.x, factors[1], both.y, sums[tile]);
        }
      }
#pragma unroll
      for (int k = 0; k < 2 * kDepthSteps; ++k) {
        const double2 pair = sums[k / 4][k % 2];
        weighted_[k / 2][down + k % 2] = k / 2 % 2 == 0 ? pair.x : pair.y;
      }
    }
  }

  // The tensor cores form the transposed product, which leaves neighbouring rows in the same lane.
  __device__ __forceinline__ void update(int strip, int stage) const {
    const int column = strip * kStripColumns + lane_g();
    const int row = top() + 2 * lane_t();
    const double* columns[2] = {memory_of(stage) + lane_g() * pitch(),
                                memory_of(stage) + (lane_g() + kTensorWidth) * pitch()};
    const bool is_pivot[2] = {is_cleared(column), is_cleared(column + kTensorWidth)};
    double2 sums[kRowTiles][2];
#pragma unroll
    for (int k = 0; k < 2 * kRowTiles; ++k) {
      const int own = row + k / 2 * kTensorWidth;
      const double2 pair = *reinterpret_cast<const double2*>(columns[k % 2] + own);
      sums[k / 2][k % 2] = {is_pivot[k % 2] || is_cleared(own) ? 0 : pair.x,
                            is_pivot[k % 2] || is_cleared(own + 1) ? 0 : pair.y};
    }
    const int count = taken_.count;
    const auto right_at = [&](int depth) {
      const auto element = [&](int half) {
        const double one = rows_[depth] == column + half * kTensorWidth ? 1 : 0;
        return is_pivot[half] ? one : columns[half][rows_[depth]];
      };
      return double2{element(0), element(1)};
    };
    double2 next[2] = {right_at(0), right_at(1)};
#pragma unroll
    for (int depth = 0; depth < kDepthSteps; depth += 2) {
      if (depth * kTensorDepth >= count) break;
      const double2 right[2] = {next[0], next[1]};
#pragma unroll
      for (int k = 0; k < 2; ++k) next[k] = right_at((depth + 2 + k) % kDepthSteps);
#pragma unroll
      for (int down = 0; down < kRowTiles; ++down)
        add_tensor_products(right[0], weighted_[depth][down], right[1], weighted_[depth + 1][down],
                            sums[down]);
    }
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const int own = column + half * kTensorWidth;
      double* to = settled(green_ + (own * step_.green.pitch + row));
      const int rows = own < step_.green.columns ? step_.green.rows - row : 0;
#pragma unroll
      for (int down = 0; down < kRowTiles; ++down) {
        if (down * kTensorWidth < rows)
          *reinterpret_cast<double2*>(to + down * kTensorWidth) = sums[down][half];
      }
    }
  }

  const PivotStep<double>& step_;
  double* green_;
  int stages_;
  TakenPivots& taken_;
  // Of the taken pivot number 4 depth + t: its row, and W at the rows 8 down + g.
  int rows_[kDepthSteps];
  double weighted_[kDepthSteps][kRowTiles];
};

template <bool kInverts>
struct StreamColumns {
  static constexpr int kMostThreads = kMostRows;
  static constexpr int kLeastBlocks = 1;

  PivotStep<double> step;
  int stages;

  __device__ __forceinline__ void operator()() const {
    __shared__ TakenPivots taken;
    ColumnStream<kInverts>(step, stages, taken).run();
  }
};

}  // namespace

bool stream_pivot_step(const PivotStep<double>& step) {
  const int threads = whole_warps(step.green.rows, kMostRows);
  // The registers of a multiprocessor hold two blocks of the smaller kind.
  const int stages = 2 * threads > kMostRows ? 6 : 5;
  const Index of_stage = Index{kStripColumns} * pitch_of_stage(threads) * sizeof(double);
  const Index bytes =
      std::max(stages * of_stage, (stages - kStagesOfWeights) * of_stage + kSquareBytes<double>);
  if (step.green.rows > kMostRows || bytes > shared_memory_limit()) return false;
  if (step.kind == Elimination::kInverse) {
    launch(StreamColumns<true>{step, stages}, step.green.count, threads, bytes);
  } else {
    launch(StreamColumns<false>{step, stages}, step.green.count, threads, bytes);
  }
  return true;
}

}  // namespace dqmc::gpu
