// A Chain, with one block for each matrix, which it reads and writes once. A warp takes 16 real or
// 8 complex vectors through all the links in its registers. It multiplies their transposes from the
// right, because a product's sum then lies in the lanes as the next product's first factor.
#include <vector>

#include "gpu/block_team.cuh"
#include "gpu/fused.hpp"
#include "gpu/launch.cuh"
#include "gpu/tensor_product.cuh"

namespace dqmc::gpu {
namespace {

constexpr int kThreads = 128;
constexpr int kSteps = kSquareSide / kTensorDepth;
constexpr int kTiles = kSquareSide / kTensorWidth;
constexpr int kArea = kSquareSide * kSquareSide;

// What a lane reads of a fixed matrix at once: two real elements, or a complex one.
template <class Scalar>
constexpr int kInPair = sizeof(double2) / sizeof(Scalar);

// Lane 4 g + t has the vector g and, if they are real, g + 8, at the modes 4 step + t.
template <class Scalar>
struct Vectors {
  static constexpr int kCount = kTensorWidth * kInPair<Scalar>;
  static_assert(ChainLink<Scalar>::kSide == kSquareSide);

  double2 pairs[kSteps];

  // body(pair, k, its element in memory), for those that exist. `first` is the lane's first
  // element.
  template <class Body>
  __device__ __forceinline__ void each_in(Scalar* first, int mode_stride, int vector_stride,
                                          int modes, int vectors, const Body& body) {
#pragma unroll
    for (int k = 0; k < kInPair<Scalar>; ++k) {
      Scalar* own = first + k * kTensorWidth * vector_stride;
      const int limit = k * kTensorWidth + lane_g() < vectors ? modes - lane_t() : 0;
#pragma unroll
      for (int step = 0; step < kSteps; ++step) {
        if (step * kTensorDepth < limit)
          body(pairs[step], k, own[step * kTensorDepth * mode_stride]);
      }
    }
  }

  __device__ __forceinline__ void multiply(const Scalar* matrix) {
    const double2* own = settled(reinterpret_cast<const double2*>(matrix) + threadIdx.x % kWarp);
    double2 sums[kTiles][2]{};
#pragma unroll
    for (int step = 0; step < kSteps; step += kInPair<Scalar>) {
      const double2 pair = pairs[step];
      const double2 other = kIsComplex<Scalar> ? double2{-pair.y, pair.x} : pairs[step | 1];
#pragma unroll
      for (int tile = 0; tile < kTiles; ++tile, own += kWarp) {
        const double2 factors = __ldg(own);
        add_tensor_products(pair, factors.x, other, factors.y, sums[tile]);
      }
    }
#pragma unroll
    for (int tile = 0; tile < kTiles; ++tile) {
      pairs[2 * tile] = {sums[tile][0].x, sums[tile][1].x};
      pairs[2 * tile + 1] = {sums[tile][0].y, sums[tile][1].y};
    }
  }

  // Each lane works out two of the factors, and the warp shares them.
  __device__ __forceinline__ void scale(const Scalar* diagonal, ChainLink<Scalar> link, int modes) {
    __shared__ Scalar of_warps[kThreads / kWarp][kSquareSide];
    Scalar* factors = of_warps[threadIdx.x / kWarp];
    const int lane = static_cast<int>(threadIdx.x % kWarp);
    Scalar own[2];
    for (int half = 0; half < 2; ++half) own[half] = diagonal[min(half * kWarp + lane, modes - 1)];
    __syncwarp();
    for (int half = 0; half < 2; ++half) {
      const Scalar factor = link.inverted ? reciprocal(own[half]) : own[half];
      factors[half * kWarp + lane] = link.conjugated ? conj(factor) : factor;
    }
    __syncwarp();
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      const Complex product =
          factors[step * kTensorDepth + lane_t()] * Complex{pairs[step].x, pairs[step].y};
      pairs[step] = {product.re, product.im};
    }
  }
};

__device__ __forceinline__ void take(double2& pair, int k, double value, bool /*conjugates*/) {
  (k == 0 ? pair.x : pair.y) = value;
}
__device__ __forceinline__ void take(double2& pair, int /*k*/, Complex value, bool conjugates) {
  pair = {value.re, conjugates ? -value.im : value.im};
}
__device__ __forceinline__ void give(double2 pair, int k, double& value, bool /*conjugates*/) {
  value = k == 0 ? pair.x : pair.y;
}
__device__ __forceinline__ void give(double2 pair, int /*k*/, Complex& value, bool conjugates) {
  value = {pair.x, conjugates ? -pair.y : pair.y};
}

// The vectors are the columns, or on the right the conjugate rows.
template <bool kRight, class Scalar>
__device__ __forceinline__ void apply_side(const Chain<Scalar>& chain, Scalar* in, int in_pitch,
                                           Scalar* out, int out_pitch) {
  constexpr int kCount = Vectors<Scalar>::kCount;
  const int modes = chain.in.rows;
  const ChainLink<Scalar>* links = chain.links + (kRight ? chain.left_links : 0);
#pragma unroll 1
  for (int first = static_cast<int>(threadIdx.x / kWarp) * kCount; first < chain.in.columns;
       first += kThreads / kWarp * kCount) {
    Vectors<Scalar> vectors{};
    const auto each_in = [&](Scalar* matrix, int pitch, const auto& body) {
      const int mode_stride = kRight ? pitch : 1;
      const int vector_stride = kRight ? 1 : pitch;
      vectors.each_in(matrix + (lane_t() * mode_stride + (first + lane_g()) * vector_stride),
                      mode_stride, vector_stride, modes, chain.in.columns - first, body);
    };
    each_in(in, in_pitch, [](double2& pair, int k, Scalar value) { take(pair, k, value, kRight); });
#pragma unroll 1
    for (int n = 0; n < (kRight ? chain.right_links : chain.left_links); ++n) {
      const ChainLink<Scalar> link = links[n];
      if (link.fixed != nullptr) {
        vectors.multiply(link.fixed + blockIdx.x % chain.variants * kArea);
      } else {
        vectors.scale(chain.diagonals + blockIdx.x * chain.diagonal_stride + link.diagonal, link,
                      modes);
      }
    }
    each_in(out, out_pitch,
            [](double2 pair, int k, Scalar& value) { give(pair, k, value, kRight); });
  }
}

template <class Scalar, bool kBothSides>
struct ApplyLinks {
  static constexpr int kMostThreads = kThreads;
  static constexpr int kLeastBlocks = 3;

  Chain<Scalar> chain;

  __device__ __forceinline__ void operator()() const {
    Scalar* in = &chain.in(blockIdx.x, 0, 0);
    Scalar* out = &chain.out(blockIdx.x, 0, 0);
    if constexpr (kBothSides) {
      Scalar* square = dynamic_shared_memory<Scalar>();
      apply_side<false>(chain, in, chain.in.pitch, square, kSquarePitch);
      __syncthreads();
      apply_side<true>(chain, square, kSquarePitch, out, chain.out.pitch);
    } else {
      apply_side<false>(chain, in, chain.in.pitch, out, chain.out.pitch);
    }
  }
};

}  // namespace

// In the order in which Vectors::multiply reads them.
template <class Scalar>
std::shared_ptr<const void> arranged_links(Backend& backend, const Scalar* fixed, int count) {
  std::vector<Scalar> plain(count * kArea);
  backend.copy(plain.data(), fixed, plain.size() * sizeof(Scalar));
  std::vector<Scalar> arranged;
  for (int first = 0; first < count * kSteps; first += kInPair<Scalar>) {
    for (int k = 0; k < kTiles * kWarp * kInPair<Scalar>; ++k) {
      const int step = first + k % kInPair<Scalar>;
      const int lane = k / kInPair<Scalar> % kWarp;
      const int g = lane / 4;
      const int row = k / kInPair<Scalar> / kWarp * kTensorWidth + g % 2 * kTensorDepth + g / 2;
      arranged.push_back(plain[(step * kTensorDepth + lane % 4) * kSquareSide + row]);
    }
  }
  return shared_table(std::as_bytes(std::span(arranged)));
}

template <class Scalar>
void fused_chain(const Chain<Scalar>& chain) {
  if (chain.right_links > 0) {
    launch(ApplyLinks<Scalar, true>{chain}, chain.in.count, kThreads, kSquareBytes<Scalar>);
  } else {
    launch(ApplyLinks<Scalar, false>{chain}, chain.in.count, kThreads);
  }
}

template std::shared_ptr<const void> arranged_links(Backend&, const double*, int);
template std::shared_ptr<const void> arranged_links(Backend&, const Complex*, int);
template void fused_chain(const Chain<double>&);
template void fused_chain(const Chain<Complex>&);

}  // namespace dqmc::gpu
