#include <fmt/format.h>

#include <bit>
#include <deque>

#include "core/backend/pivot_block.hpp"
#include "gpu/cr.hpp"
#include "gpu/dense.hpp"
#include "gpu/devices.hpp"
#include "gpu/gpu.hpp"
#include "gpu/portable_kernels.hpp"
#include "gpu/queue.hpp"

namespace dqmc::gpu {
namespace {

// The scratch of one member of an ensemble, or of work that is alone.
struct Workspace {
  Workspace(Backend& backend, Blas& blas)
      : overflow(backend), real(backend, blas), complex(backend, blas) {}

  Scratch<Complex> overflow;
  GpuDense<double> real;
  GpuDense<Complex> complex;
};

class GpuEnsemble final : public Ensemble {
 public:
  GpuEnsemble(Backend& backend, Blas& blas) : backend_(backend), blas_(blas) {}

 private:
  [[nodiscard]] bool pays(Index /*members*/, double share) const override {
    return share < 1 && can_share_launches();
  }
  void run_together(Index members, double share, const Job& job) override {
    // Below this, the launches take longer than the work.
    constexpr double kBusy = 0.4;
    while (std::ssize(places_) < members)
      places_.push_back(&workspaces_.emplace_back(backend_, blas_));
    queue().run(std::span(places_).first(members), job,
                static_cast<double>(members) * share >= kBusy);
  }

  Backend& backend_;
  Blas& blas_;
  std::deque<Workspace> workspaces_;
  std::vector<void*> places_;
};

class GpuBackend final : public Backend {
 public:
  [[nodiscard]] std::string description() const override {
    int device = 0;
    check(cudaGetDevice(&device));
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, device));
    return fmt::format("GPU, {}", static_cast<const char*>(properties.name));
  }
  [[nodiscard]] std::uint64_t identity() const override { return device_identity(); }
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
    constexpr int kColumnsForEachMultiprocessor = 1536;
    // Whole waves of the kernels that have a block for each matrix, of which 3 or 6 fit at once.
    constexpr int kMost = 18;
    return multiprocessors() * std::clamp(kColumnsForEachMultiprocessor / n, 1, kMost);
  }
  [[nodiscard]] int pivot_block_size() const override { return kLargestBlock; }
  [[nodiscard]] Index fast_scratch_bytes() const override { return shared_memory_limit(); }
  [[nodiscard]] int work_vectors_of_cr(int systems) const override {
    return kStreamingCrVectors * systems;
  }

  void* allocate(std::size_t bytes) override { return allocate_bytes(bytes); }
  void release(void* memory) noexcept override { release_bytes(memory); }
  void copy(void* to, const void* from, std::size_t bytes) override { copy_bytes(to, from, bytes); }
  void zero(void* memory, std::size_t bytes) override { fill_bytes(memory, 0, bytes); }
  void synchronize() override { queue().wait(); }
  std::unique_ptr<Ensemble> make_ensemble() override {
    return std::make_unique<GpuEnsemble>(*this, blas_);
  }

  void mark() override { check(cudaEventRecord(mark_.get())); }
  void wait_for_mark() override { check(cudaEventSynchronize(mark_.get())); }
  void copy_aside(void* to, const void* from, std::size_t bytes) override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, aside_.get()));
    check(cudaStreamSynchronize(aside_.get()));
  }
  std::shared_ptr<std::byte> allocate_pinned(std::size_t bytes) override {
    void* memory = nullptr;
    check(cudaMallocHost(&memory, bytes));
    return {static_cast<std::byte*>(memory), cudaFreeHost};
  }

  std::unique_ptr<CrIteration<double>> make_cr(const Operator<double>& op, int systems_per_walker,
                                               TimePreconditioner preconditioner) override {
    return choose_cr(op, systems_per_walker, preconditioner);
  }
  std::unique_ptr<CrIteration<float>> make_cr(const Operator<float>& op, int systems_per_walker,
                                              TimePreconditioner preconditioner) override {
    return choose_cr(op, systems_per_walker, preconditioner);
  }

 private:
  template <class Real>
  std::unique_ptr<CrIteration<Real>> choose_cr(const Operator<Real>& op, int systems_per_walker,
                                               TimePreconditioner preconditioner) {
    const auto make = resident_cr_fits(op) ? make_resident_cr<Real> : make_streaming_cr<Real>;
    return make(*this, op, systems_per_walker, preconditioner);
  }

  void run_elements(Index count, AnyKernel kernel) override {
    element_kernels().at(kernel.type)(count, kernel.body);
  }
  void run_teams(TeamLaunch launch, AnyKernel kernel) override {
    team_kernels().at(kernel.type)(launch, kernel.body, workspace().overflow);
  }
  DenseAlgebra<double>& real_algebra() override { return workspace().real; }
  DenseAlgebra<Complex>& complex_algebra() override { return workspace().complex; }

  Workspace& workspace() {
    void* of_member = queue().place();
    return of_member != nullptr ? *static_cast<Workspace*>(of_member) : workspace_;
  }

  Event mark_ = make_event();
  Stream aside_ = make_free_stream();
  Blas blas_{*this};
  Workspace workspace_{*this, blas_};
};

}  // namespace
}  // namespace dqmc::gpu

namespace dqmc {

std::unique_ptr<Backend> make_gpu_backend(int rank_on_node) {
  gpu::select_device(rank_on_node);
  gpu::cublas();
  try {
    return std::make_unique<gpu::GpuBackend>();
  } catch (const RunError& error) {
    throw NoGpu(
        fmt::format("{}; check with nvidia-smi that the card has free memory", error.what()), true);
  }
}

}  // namespace dqmc
