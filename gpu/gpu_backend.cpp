#include <fmt/core.h>

#include <bit>

#include "core/backend/square.hpp"
#include "gpu/cr.hpp"
#include "gpu/dense.hpp"
#include "gpu/gpu.hpp"
#include "gpu/portable_kernels.hpp"

namespace dqmc::gpu {
namespace {

class GpuBackend final : public Backend {
 public:
  [[nodiscard]] std::string description() const override {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, 0));
    return fmt::format("GPU, {}", static_cast<const char*>(properties.name));
  }
  [[nodiscard]] bool uses_host_memory() const override { return false; }
  [[nodiscard]] double free_bytes() const override {
    // Left for the libraries' workspaces and for rounding in the allocator.
    constexpr double kReserve = 0x1p28;
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total));
    return std::max(static_cast<double>(free) - kReserve, 0.0);
  }
  [[nodiscard]] int saturating_systems(Index volume) const override {
    constexpr Index kVolumeForEachMultiprocessor = 5000;
    constexpr int kMostWalkers = 1024;
    const Index wanted = kVolumeForEachMultiprocessor * multiprocessors() / volume;
    return static_cast<int>(
        std::bit_floor<std::size_t>(std::clamp<Index>(wanted, 1, kMostWalkers)));
  }
  [[nodiscard]] int saturating_matrices(int n) const override {
    constexpr int kColumnsForEachMultiprocessor = 1024;
    return multiprocessors() * std::clamp(kColumnsForEachMultiprocessor / n, 1, 16);
  }
  [[nodiscard]] int square_size() const override { return kLargestSquare; }

  void* allocate(std::size_t bytes) override {
    void* memory = nullptr;
    check(cudaMalloc(&memory, bytes));
    return memory;
  }
  void release(void* memory) noexcept override { cudaFree(memory); }
  void copy(void* to, const void* from, std::size_t bytes) override {
    check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
  }
  void zero(void* memory, std::size_t bytes) override { check(cudaMemsetAsync(memory, 0, bytes)); }
  void synchronize() override { check(cudaDeviceSynchronize()); }

  std::unique_ptr<CrIteration> make_cr(const SliceOperator<Complex>& op,
                                       int systems_per_walker) override {
    if (resident_cr_fits(op)) return make_resident_cr(*this, op, systems_per_walker);
    return make_streaming_cr(*this, op, systems_per_walker);
  }

 private:
  void run_elements(Index count, ElementKernel kernel) override { launch_elements(count, kernel); }
  void run_teams(TeamLaunch launch, TeamKernel kernel) override {
    launch_teams(launch, kernel, overflow_);
  }
  DenseAlgebra<double>& real_algebra() override { return real_; }
  DenseAlgebra<Complex>& complex_algebra() override { return complex_; }

  BlasHandle blas_ = make_blas_handle();
  Scratch<Complex> overflow_{*this};
  GpuDense<double> real_{*this, blas_.get()};
  GpuDense<Complex> complex_{*this, blas_.get()};
};

}  // namespace
}  // namespace dqmc::gpu

namespace dqmc {

std::unique_ptr<Backend> make_gpu_backend() {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) throw NoGpu("there is no NVIDIA driver");
  try {
    gpu::check(cudaSetDevice(0));
    gpu::check(gpu::probe_kernels());
    return std::make_unique<gpu::GpuBackend>();
  } catch (const RunError& error) {
    throw NoGpu(error.what());
  }
}

}  // namespace dqmc
