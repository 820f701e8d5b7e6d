// Error checks and device facts. All kernels go to the default stream, in order.
#pragma once

#include <cuda_runtime.h>

#include <memory>
#include <optional>
#include <string>

#include "core/backend/buffer.hpp"
#include "core/base/error.hpp"
#include "gpu/cublas.hpp"

namespace dqmc::gpu {

constexpr int kWarp = 32;
constexpr unsigned kWholeWarp = 0xFFFFFFFFU;

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw RunError(std::string("CUDA: ") + cudaGetErrorString(status));
}

inline void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw RunError(std::string("cuBLAS: ") + cublas().status_text(status));
  }
}

inline int attribute(cudaDeviceAttr which) {
  int device = 0;
  int value = 0;
  check(cudaGetDevice(&device));
  check(cudaDeviceGetAttribute(&value, which, device));
  return value;
}

inline int multiprocessors() {
  static const int kCount = attribute(cudaDevAttrMultiProcessorCount);
  return kCount;
}

// What a block may have in all: the device's limit, or DQMC_SHARED_MEMORY_KB if that is lower.
int shared_memory_of_block();

// The dynamic shared memory that a block may ask for, leaving room for its static arrays.
inline Index shared_memory_limit() {
  constexpr int kStaticBytes = 8192;
  static const int kLimit = shared_memory_of_block() - kStaticBytes;
  return kLimit;
}

// Beyond 48 KiB in all, a kernel must opt in.
template <class Kernel>
void allow_shared_memory(Kernel* kernel, Index bytes) {
  constexpr Index kAlwaysAllowed = 40960;
  if (bytes <= kAlwaysAllowed) return;
  if (bytes > shared_memory_limit()) {
    throw RunError("a kernel needs " + std::to_string(bytes) +
                   " bytes of shared memory, which is more than this GPU has; use --device cpu");
  }
  check(cudaFuncSetAttribute(reinterpret_cast<const void*>(kernel),
                             cudaFuncAttributeMaxDynamicSharedMemorySize,
                             static_cast<int>(shared_memory_limit())));
}

inline int whole_warps(Index lanes, int most) {
  return static_cast<int>(std::clamp<Index>(kWarp * ceil_div(lanes, kWarp), kWarp, most));
}

// Device memory that grows to the largest size asked for. Growing makes it all zeros.
template <class T>
class Scratch {
 public:
  explicit Scratch(Backend& backend) : backend_(backend) {}

  T* reserve(Index size) {
    if (!buffer_ || buffer_->size() < size) buffer_.emplace(backend_, size);
    return buffer_->data();
  }

 private:
  Backend& backend_;
  std::optional<Buffer<T>> buffer_;
};

using BlasHandle = std::unique_ptr<cublasContext, decltype(&cublasDestroy)>;

inline BlasHandle make_blas_handle() {
  cublasHandle_t handle = nullptr;
  check(cublas().create(&handle));
  return {handle, cublas().destroy};
}

using Event = std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)>;
using Stream = std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)>;

inline Event make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  return {event, cudaEventDestroy};
}

// One that does not wait for the default stream.
inline Stream make_free_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return {stream, cudaStreamDestroy};
}

// The libraries' own name for a pointer to our scalars; the layouts are the same.
inline double* native(double* values) { return values; }
inline const double* native(const double* values) { return values; }
inline cuDoubleComplex* native(Complex* values) {
  return reinterpret_cast<cuDoubleComplex*>(values);
}
inline const cuDoubleComplex* native(const Complex* values) {
  return reinterpret_cast<const cuDoubleComplex*>(values);
}

}  // namespace dqmc::gpu
