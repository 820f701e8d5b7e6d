// A ChoiceBlock in the sums of the tensor cores. A warp holds 16 real or 8 complex rows, in tiles
// of 8 columns. The warp that has a panel's corner does its steps there alone, which leaves the V
// of the chosen pivots. After one barrier, all warps subtract columns · V · rows.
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
    std::uint64_t all = 0;
#pragma unroll
    for (int panel = 0; panel < kTiles; ++panel) {
      if (panel * kTensorWidth >= size) break;
      if (warp() == panel / kHalves) lead(blocks, panel, size, choose);
      __syncthreads();
      const unsigned chosen = blocks[0].chosen_in(panel);
      all |= std::uint64_t{chosen} << (panel * kTensorWidth);
      if (chosen == 0 || warp() * kHalves * kTensorWidth >= size) continue;
#pragma unroll
      for (TensorBlock& block : blocks) block.follow(panel, chosen, size);
    }
    return all;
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

  static __device__ __forceinline__ int warp() { return static_cast<int>(threadIdx.x / kWarp); }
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
  template <class Body>
  __device__ __forceinline__ void each_element(const Body& body) {
#pragma unroll
    for (int n = 0; n < 2 * kTiles * kHalves; ++n) {
      const int tile = n / kHalves / 2;
      const int k = n / kHalves % 2;
      body((warp() * kHalves + n % kHalves) * kTensorWidth + lane_g(),
           tile * kTensorWidth + column(k), tiles_[tile][n % kHalves].at[k]);
    }
  }

  // The panel's rows, and V as one more tile of them, column by column.
  [[nodiscard]] __device__ __forceinline__ Scalar* shared_tile(int panel, int tile) const {
    return shared_ + panel % 2 * kSharedForPanel + tile * kTensorWidth * kTensorWidth;
  }
  [[nodiscard]] __device__ __forceinline__ unsigned& chosen_in(int panel) const {
    return *reinterpret_cast<unsigned*>(shared_tile(panel, kTiles + 1));
  }

  // One step of the kind kInverse, at the pivot 2 t + k.
  static __device__ __forceinline__ void eliminate(Pair& corner, int t, int k, Scalar gain) {
    const int pivot = 2 * t + k;
    const Scalar in_column = of_lane(corner.at[k], lane_g(), t);
    const Scalar factor = lane_g() == pivot ? gain : -gain * in_column;
#pragma unroll
    for (int n = 0; n < 2; ++n) {
      const Scalar in_row = of_lane(corner.at[n], pivot, lane_t());
      const bool is_pivot = n == k && lane_t() == t;
      corner.at[n] = multiply_add(factor, is_pivot ? from_real<Scalar>(1) : in_row,
                                  is_pivot || lane_g() == pivot ? Scalar{} : corner.at[n]);
    }
  }

  template <int kBlocks, class Choose>
  static __device__ __forceinline__ void lead(TensorBlock (&blocks)[kBlocks], int panel, int size,
                                              const Choose& choose) {
    Pair corners[kBlocks];
#pragma unroll
    for (int block = 0; block < kBlocks; ++block)
      corners[block] = blocks[block].tiles_[panel][panel % kHalves];
    unsigned chosen = 0;
#pragma unroll 1
    for (int t = 0; t < kTensorWidth / 2; ++t) {
#pragma unroll
      for (int k = 0; k < 2; ++k) {
        const int index = panel * kTensorWidth + 2 * t + k;
        Scalar pivots[kBlocks];
        Scalar gains[kBlocks];
#pragma unroll
        for (int block = 0; block < kBlocks; ++block)
          pivots[block] = of_lane(corners[block].at[k], 2 * t + k, t);
        if (index >= size || !choose(index, pivots, gains)) continue;
        chosen |= 1U << (2 * t + k);
#pragma unroll
        for (int block = 0; block < kBlocks; ++block) eliminate(corners[block], t, k, gains[block]);
      }
    }
#pragma unroll
    for (int block = 0; block < kBlocks; ++block)
      blocks[block].publish(panel, chosen, corners[block]);
    if (threadIdx.x % kWarp == 0) blocks[0].chosen_in(panel) = chosen;
  }

  __device__ __forceinline__ void publish(int panel, unsigned chosen, const Pair& corner) const {
#pragma unroll
    for (int k = 0; k < 2; ++k) {
      const int place = column(k) * kTensorWidth + lane_g();
      const Scalar one = identity(lane_g(), column(k));
#pragma unroll
      for (int tile = 0; tile < kTiles; ++tile) {
        Scalar value = tiles_[tile][panel % kHalves].at[k];
        if (tile == panel && has(chosen, column(k))) value = kInverts ? one : value - one;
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
        add_tensor_product({own.re, own.im}, right.at[k].re, sums);
        add_tensor_product({-own.im, own.re}, right.at[k].im, sums);
      }
      to[0] = {{{sums[0].x, sums[1].x}, {sums[0].y, sums[1].y}}};
    } else {
      double2 sums[2] = {{to[0].at[0], to[0].at[1]}, {to[1].at[0], to[1].at[1]}};
#pragma unroll
      for (int k = 0; k < 2; ++k)
        add_tensor_product({left[0].at[k], left[1].at[k]}, right.at[k], sums);
#pragma unroll
      for (int half = 0; half < 2; ++half) to[half] = {{sums[half].x, sums[half].y}};
    }
  }

  __device__ __forceinline__ void follow(int panel, unsigned chosen, int size) {
    const int half = panel % kHalves;
    const bool clears_row = kInverts && warp() == panel / kHalves && has(chosen, lane_g());
#pragma unroll
    for (int n = 0; n < 2 * kTiles && clears_row; ++n) tiles_[n / 2][half].at[n % 2] = {};
    Tile columns;
#pragma unroll
    for (int n = 0; n < 2 * kHalves; ++n) {
      Scalar& own = tiles_[panel][n / 2].at[n % 2];
      columns[n / 2].at[n % 2] =
          clears_row && n / 2 == half ? -identity(lane_g(), column(n % 2)) : own;
      if (kInverts && has(chosen, column(n % 2))) own = {};
    }
    Tile weighted{};
    add_product(columns, panel, kTiles, weighted);
    // The next panel's corner comes first.
#pragma unroll
    for (int n = 1; n <= kTiles; ++n) {
      const int tile = (panel + n) % kTiles;
      if (tile * kTensorWidth < size) add_product(weighted, panel, tile, tiles_[tile]);
    }
  }

  Scalar* shared_;
  Tile tiles_[kTiles];
};

}  // namespace dqmc::gpu
