#include "gpu/cublas.hpp"

#include <fmt/format.h>

#include "gpu/gpu.hpp"
#include "gpu/shared_library.hpp"

// The header renames some functions by macros, which the second step has expanded.
#define DQMC_QUOTED(name) #name
#define DQMC_FROM_LIBRARY(name) library.function<decltype(name)>(DQMC_QUOTED(name))

namespace dqmc::gpu {
namespace {

Cublas load_cublas() {
  try {
    const SharedLibrary library("libcublas.so." + std::to_string(CUBLAS_VER_MAJOR));
    return {DQMC_FROM_LIBRARY(cublasCreate),
            DQMC_FROM_LIBRARY(cublasDestroy),
            DQMC_FROM_LIBRARY(cublasSetStream),
            DQMC_FROM_LIBRARY(cublasGetStatusString),
            DQMC_FROM_LIBRARY(cublasDgemmBatched),
            DQMC_FROM_LIBRARY(cublasZgemmBatched),
            DQMC_FROM_LIBRARY(cublasDgemmStridedBatched),
            DQMC_FROM_LIBRARY(cublasZgemmStridedBatched),
            DQMC_FROM_LIBRARY(cublasDgetrfBatched),
            DQMC_FROM_LIBRARY(cublasZgetrfBatched),
            DQMC_FROM_LIBRARY(cublasDgetrsBatched),
            DQMC_FROM_LIBRARY(cublasZgetrsBatched),
            DQMC_FROM_LIBRARY(cublasZdotc),
            DQMC_FROM_LIBRARY(cublasZaxpy),
            DQMC_FROM_LIBRARY(cublasZdscal)};
  } catch (const RunError& error) {
    throw NoGpu(fmt::format("cuBLAS cannot be loaded ({}); run pip install 'dqmc[cuda]', or load "
                            "the module of CUDA {}, or name its folder in CUDA_HOME",
                            error.what(), CUBLAS_VER_MAJOR),
                true);
  }
}

}  // namespace

const Cublas& cublas() {
  static const Cublas kLoaded = load_cublas();
  return kLoaded;
}

}  // namespace dqmc::gpu
