// cuBLAS is loaded when a GPU is first used, so the program starts at once, and also without it.
#pragma once

#include <cublas_v2.h>

namespace dqmc::gpu {

struct Cublas {
  decltype(&cublasCreate) create;
  decltype(&cublasDestroy) destroy;
  decltype(&cublasSetStream) set_stream;
  decltype(&cublasGetStatusString) status_text;
  decltype(&cublasDgemmBatched) dgemm_listed;
  decltype(&cublasZgemmBatched) zgemm_listed;
  decltype(&cublasDgemmStridedBatched) dgemm_strided;
  decltype(&cublasZgemmStridedBatched) zgemm_strided;
  decltype(&cublasDgetrfBatched) dgetrf;
  decltype(&cublasZgetrfBatched) zgetrf;
  decltype(&cublasDgetrsBatched) dgetrs;
  decltype(&cublasZgetrsBatched) zgetrs;
  decltype(&cublasZdotc) zdotc;
  decltype(&cublasZaxpy) zaxpy;
  decltype(&cublasZdscal) zdscal;
};

// Throws NoGpu, with the cure.
const Cublas& cublas();

}  // namespace dqmc::gpu
