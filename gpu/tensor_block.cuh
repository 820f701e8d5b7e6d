// A ChoiceBlock in the sums of the tensor cores. A warp holds 16 real or 8 complex rows, in tiles
// of 8 columns. The warp that has a panel's corner does its steps there alone, which leaves the V
// of the chosen pivots. After one barrier, all warps subtract columns · V · rows. That moves the
// tiles on by one, so that the panel's is always the first.
#pragma once

#include "core/backend/pivot_block.hpp"
#include "gpu/tensor_product.cuh"

namespace dqmc::gpu {

template <class Scalar, Elimination kElimination>
class TensorBlock {
 public:
  static_assert(kChoicePanel == kTensorWidth && kElimination != Elimination::kTriangular);

  explicit __device__ __forceinline__ TensorBlock(void* scratch)
      : shared_(static_cast<Scalar*>(scratch)) {}

  template <class Body>
  __device__ __forceinline__ void fill(int size, const Body& value) {
    each_element(
        [&](int i, int j, Scalar& own) { own = i < size && j < size ? value(i, j) : Scalar{}; });
  }
  __device__ __forceinline__ void take_from_one() {
    each_element([&](int i, int j, Scalar& own) { own = identity(i, j) - own; });
  }
  template <class Body>
  __device__ __forceinline__ void drain(int begin, int end, const Body& body) {
    each_element([&](int i, int j, Scalar own) {
      if (i >= begin && i < end && j >= begin && j < end) body(i, j, own);
    });
  }

  template <int kBlocks, class Choose>
  static __device__ __forceinline__ std::uint64_t eliminate_chosen(TensorBlock (&blocks)[kBlocks],
                                                                   int size, const Choose& choose) {
    return eliminate(
        blocks, size,
        [&](int step, int index, const Pair(&corners)[kBlocks], Scalar(&gains)[kBlocks]) {
          Scalar pivots[kBlocks];
#pragma unroll
          for (int block = 0; block < kBlocks; ++block)
            pivots[block] = element_of(corners[block], step, step);
          return choose(min(index, size - 1), pivots, gains) & (index < size);
        });
  }
  // They must be whole panels.
  template <class Choose>
  static __device__ __forceinline__ void eliminate_pairs(TensorBlock (&block)[1], int size,
                                                         const Choose& choose) {
    Scalar both[2]{};
    eliminate(block, size, [&](int step, int index, const Pair(&corner)[1], Scalar(&gain)[1]) {
      if (step % 2 == 0) {
        Scalar square[4];
#pragma unroll
        for (int k = 0; k < 4; ++k) square[k] = element_of(corner[0], step + k % 2, step + k / 2);
        choose(index / 2, square, both);
      }
      gain[0] = both[step % 2];
      return true;
    });
  }

  // Good to the last bit or so, and with no branch for extreme values, which would lengthen each
  // step.
  static __device__ __forceinline__ Scalar reciprocal_of(Scalar value) {
    const double divisor = kIsComplex<Scalar> ? abs2(value) : real(value);
    double inverse = 0;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(divisor));
    const double miss = fma(-divisor, inverse, 1.0);
    inverse = fma(inverse, fma(miss, miss, miss), inverse);
    return kIsComplex<Scalar> ? inverse * conj(value) : from_real<Scalar>(inverse);
  }

 private:
  static constexpr int kTiles = kLargestBlock / kTensorWidth;
  static constexpr int kHalves = kIsComplex<Scalar> ? 1 : 2;
  static constexpr bool kInverts = kElimination == Elimination::kInverse;
  static_assert(kChoiceLanes<Scalar> == kWarp * kTiles / kHalves);
  // The columns 2 t and 2 t + 1 of the row g.
  struct alignas(16) Pair {
    Scalar at[2];
  };
  using Tile = Pair[kHalves];

  // The shuffle tells the compiler that no branch on it divides a warp.
  static __device__ __forceinline__ int warp() {
    return __shfl_sync(kWholeWarp, static_cast<int>(threadIdx.x / kWarp), 0);
  }
  static __device__ __forceinline__ int column(int k) { return 2 * lane_t() + k; }
  static __device__ __forceinline__ Scalar identity(int i, int j) {
    return from_real<Scalar>(i == j ? 1 : 0);
  }
  static __device__ __forceinline__ bool has(unsigned bits, int k) { return (bits >> k & 1U) != 0; }
  static __device__ __forceinline__ Scalar of_lane(Scalar value, int g, int t) {
    if constexpr (kIsComplex<Scalar>) {
      return {__shfl_sync(kWholeWarp, value.re, 4 * g + t),
              __shfl_sync(kWholeWarp, value.im, 4 * g + t)};
    } else {
      return __shfl_sync(kWholeWarp, value, 4 * g + t);
    }
  }
  static __device__ __forceinline__ Scalar element_of(const Pair& corner, int i, int j) {
    return of_lane(corner.at[j % 2], i, j / 2);
  }
  template <class Body>
  __device__ __forceinline__ void each_element(const Body& body) {
    const int top = warp() * kHalves * kTensorWidth + lane_g();
#pragma unroll
    for (int n = 0; n < 2 * kTiles * kHalves; ++n) {
      const int tile = n / kHalves / 2;
      const int k = n / kHalves % 2;
      body(top + n % kHalves * kTensorWidth,
           (first_tile_ + tile) % kTiles * kTensorWidth + column(k),
           tiles_[tile][n % kHalves].at[k]);
    }
  }

  // The panel's rows, and V as one more tile of them, column by column.
  [[nodiscard]] __device__ __forceinline__ Scalar* shared_tile(int panel, int tile) const {
    return shared_ + panel % 2 * kSharedForPanel + tile * kTensorWidth * kTensorWidth;
  }
  [[nodiscard]] __device__ __forceinline__ unsigned& chosen_in(int panel) const {
    return *reinterpret_cast<unsigned*>(shared_tile(panel, kTiles + 1));
  }

  template <int kBlocks, class Choose>
  static __device__ __forceinline__ std::uint64_t eliminate(TensorBlock (&blocks)[kBlocks],
                                                            int size, const Choose& choose) {
    const int own = warp();
    std::uint64_t all = 0;
#pragma unroll 1
    for (int panel = 0; panel * kTensorWidth < size; ++panel) {
      if (own == panel / kHalves) lead(blocks, panel, choose);
      __syncthreads();
      const unsigned chosen = blocks[0].chosen_in(panel);
      all |= std::uint64_t{chosen} << (panel * kTensorWidth);
#pragma unroll
      for (TensorBlock& block : blocks) {
        if (own * kHalves * kTensorWidth < size) block.follow(own, panel, chosen);
        block.first_tile_ = panel + 1;
      }
    }
    return all;
  }

  // Steps of the kind kInverse. They have no branch, so all that one waits for is its pivot.
  template <int kBlocks, class Choose>
  static __device__ __forceinline__ void lead(TensorBlock (&blocks)[kBlocks], int panel,
                                              const Choose& choose) {
    Pair corners[kBlocks];
#pragma unroll
    for (int block = 0; block < kBlocks; ++block)
      corners[block] = blocks[block].row_of_panel(panel, 0);
    unsigned chosen = 0;
#pragma unroll
    for (int step = 0; step < kTensorWidth; ++step) {
      Scalar gains[kBlocks];
      const bool is_chosen = choose(step, panel * kTensorWidth + step, corners, gains);
      chosen |= is_chosen ? 1U << step : 0;
#pragma unroll
      for (int block = 0; block < kBlocks; ++block) {
        Pair& corner = corners[block];
        const Scalar in_column = of_lane(corner.at[step % 2], lane_g(), step / 2);
#pragma unroll
        for (int k = 0; k < 2; ++k) {
          const Scalar in_row = of_lane(corner.at[k], step, lane_t());
          const Scalar product = (lane_g() == step ? from_real<Scalar>(1) : -in_column) *
                                 (column(k) == step ? from_real<Scalar>(1) : in_row);
          const Scalar kept = lane_g() == step || column(k) == step ? Scalar{} : corner.at[k];
          corner.at[k] = is_chosen ? multiply_add(gains[block], product, kept) : corner.at[k];
        }
      }
    }
#pragma unroll
    for (int block = 0; block < kBlocks; ++block)
      blocks[block].publish(panel, chosen, corners[block]);
    if (threadIdx.x % kWarp == 0) blocks[0].chosen_in(panel) = chosen;
  }

  // In the warp that leads it.
  [[nodiscard]] __device__ __forceinline__ Pair row_of_panel(int panel, int tile) const {
    const Pair upper = tiles_[tile][0];
    const Pair lower = tiles_[tile][kHalves - 1];
    const bool is_upper = panel % kHalves == 0;
    return {{is_upper ? upper.at[0] : lower.at[0], is_upper ? upper.at[1] : lower.at[1]}};
  }

  __device__ __forceinline__ void publish(int panel, unsigned chosen, const Pair& corner) const {
#pragma unroll
    for (int k = 0; k < 2; ++k) {
      const int place = column(k) * kTensorWidth + lane_g();
      const Scalar one = identity(lane_g(), column(k));
#pragma unroll
      for (int tile = 0; tile < kTiles; ++tile) {
        Scalar value = row_of_panel(panel, tile).at[k];
        if (tile == 0 && has(chosen, column(k))) value = kInverts ? one : value - one;
        shared_tile(panel, tile)[place] = value;
      }
      shared_tile(panel, kTiles)[place] =
          has(chosen, lane_g()) && has(chosen, column(k)) ? -corner.at[k] : Scalar{};
    }
  }

  // A tile's sums lie in the lanes as a first factor does, with the depths 2 t + k in step k.
  __device__ __forceinline__ void add_product(const Tile& left, int panel, int tile,
                                              Tile& to) const {
    const Pair right = reinterpret_cast<const Pair*>(shared_tile(panel, tile))[threadIdx.x % kWarp];
    if constexpr (kIsComplex<Scalar>) {
      double2 sums[2] = {{to[0].at[0].re, to[0].at[1].re}, {to[0].at[0].im, to[0].at[1].im}};
#pragma unroll
      for (int k = 0; k < 2; ++k) {
        const Complex own = left[0].at[k];
        add_tensor_products({own.re, own.im}, right.at[k].re, {-own.im, own.re}, right.at[k].im,
                            sums);
      }
      to[0] = {{{sums[0].x, sums[1].x}, {sums[0].y, sums[1].y}}};
    } else {
      double2 sums[2] = {{to[0].at[0], to[0].at[1]}, {to[1].at[0], to[1].at[1]}};
      add_tensor_products({left[0].at[0], left[1].at[0]}, right.at[0],
                          {left[0].at[1], left[1].at[1]}, right.at[1], sums);
#pragma unroll
      for (int half = 0; half < 2; ++half) to[half] = {{sums[half].x, sums[half].y}};
    }
  }

  __device__ __forceinline__ void follow(int warp, int panel, unsigned chosen) {
    Tile columns;
    Tile first;
#pragma unroll
    for (int half = 0; half < kHalves; ++half) {
      columns[half] = tiles_[0][half];
      if (kInverts && warp * kHalves + half == panel && has(chosen, lane_g())) {
        columns[half] = {{-identity(lane_g(), column(0)), -identity(lane_g(), column(1))}};
#pragma unroll
        for (Tile& tile : tiles_) tile[half] = {};
      }
#pragma unroll
      for (int k = 0; k < 2; ++k)
        first[half].at[k] = kInverts && has(chosen, column(k)) ? Scalar{} : tiles_[0][half].at[k];
    }
    Tile weighted{};
    add_product(columns, panel, kTiles, weighted);
#pragma unroll
    for (int tile = 0; tile < kTiles; ++tile) {
#pragma unroll
      for (int half = 0; half < kHalves; ++half)
        tiles_[tile][half] = tile + 1 < kTiles ? tiles_[(tile + 1) % kTiles][half] : first[half];
      add_product(weighted, panel, (tile + 1) % kTiles, tiles_[tile]);
    }
  }

  Scalar* shared_;
  unsigned first_tile_ = 0;
  Tile tiles_[kTiles];
};

}  // namespace dqmc::gpu
