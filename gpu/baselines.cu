// The usual way to write CR, an inverse and an SVD in CUDA, for `dqmc bench` alone.
#include <cusolverDn.h>

#include "gpu/block_team.cuh"
#include "gpu/dense.hpp"
#include "gpu/gpu.hpp"
#include "gpu/shared_library.hpp"

namespace dqmc::gpu {
namespace {

using gpu::check;

void check(cusolverStatus_t status) {
  if (status != CUSOLVER_STATUS_SUCCESS)
    throw RunError("cuSOLVER: error " + std::to_string(status));
}

// Loaded at its first use: it is large, and no other command needs it.
const SharedLibrary& cusolver() {
  static const SharedLibrary kLibrary("libcusolver.so." + std::to_string(CUSOLVER_VER_MAJOR));
  return kLibrary;
}
#define DQMC_CUSOLVER(name) cusolver().function<decltype(name)>(#name)

struct SvdHandles {
  SvdHandles() {
    check(DQMC_CUSOLVER(cusolverDnCreate)(&solver));
    check(DQMC_CUSOLVER(cusolverDnCreateGesvdjInfo)(&settings));
  }
  SvdHandles(const SvdHandles&) = delete;
  SvdHandles& operator=(const SvdHandles&) = delete;
  ~SvdHandles() {
    destroy_settings(settings);
    destroy_solver(solver);
  }

  decltype(&cusolverDnDestroy) destroy_solver = DQMC_CUSOLVER(cusolverDnDestroy);
  decltype(&cusolverDnDestroyGesvdjInfo) destroy_settings =
      DQMC_CUSOLVER(cusolverDnDestroyGesvdjInfo);
  cusolverDnHandle_t solver = nullptr;
  gesvdjInfo_t settings = nullptr;
};

// The terms of (M†M v)_l = v_l − corner B_{l−1} v_{l−1} − corner B_l† v_{l+1} + B_l† B_l v_l.
enum class Term : unsigned char { kB, kAdjoint, kBoth };

// One block for each slice.
__global__ void apply_term(SliceOperator<Complex> op, Term term, const Complex* in, Complex* out) {
  const BlockTeam team;
  const int l = static_cast<int>(blockIdx.x);
  const int slice = term == Term::kB ? op.previous(l) : l;
  const Complex* source = in + Index{term == Term::kAdjoint ? op.next(l) : slice} * op.ndim;
  Complex* work = dynamic_shared_memory<Complex>();
  team.each(op.ndim, [&](Index i) { work[i] = source[i]; });
  team.sync();
  if (term != Term::kAdjoint) apply_slice(team, op, 0, slice, {}, work);
  if (term != Term::kB) apply_slice(team, op, 0, slice, {.adjoint = true}, work);
  const double sign = term == Term::kBoth ? 1 : -op.corner(slice);
  team.each(op.ndim, [&](Index i) { out[Index{l} * op.ndim + i] = sign * work[i]; });
}

class GpuBaselines final : public Baselines {
 public:
  explicit GpuBaselines(Backend& backend)
      : backend_(backend), vectors_(backend), work_(backend), values_(backend), info_(backend, 1) {}

  [[nodiscard]] std::string cr_name() const override {
    return "3 launches, copies and cuBLAS calls";
  }
  void apply_normal_matrix(const SliceOperator<Complex>& op, const Complex* in,
                           Complex* out) override {
    const Index bytes = op.ndim * Index{sizeof(Complex)};
    if (bytes > shared_memory_limit())
      throw InputError("the CR baseline can't hold a slice this large");
    allow_shared_memory(apply_term, bytes);
    Complex* part = vectors_.reserve(op.volume());
    backend_.copy(out, in, op.ltrot * bytes);
    for (const Term term : {Term::kB, Term::kAdjoint, Term::kBoth}) {
      apply_term<<<op.ltrot, whole_warps(op.longest_family, 256), bytes>>>(op, term, in, part);
      gpu::check(cudaGetLastError());
      add_scaled(static_cast<int>(op.volume()), 1, part, out);
    }
  }
  double dot(int length, const Complex* a, const Complex* b) override {
    Complex result{};
    gpu::check(
        gpu::cublas().zdotc(blas_.get(), length, native(a), 1, native(b), 1, native(&result)));
    return result.re;
  }
  void add_scaled(int length, double factor, const Complex* in, Complex* out) override {
    const Complex alpha{factor, 0};
    gpu::check(
        gpu::cublas().zaxpy(blas_.get(), length, native(&alpha), native(in), 1, native(out), 1));
  }
  void scale(int length, double factor, Complex* values) override {
    gpu::check(gpu::cublas().zdscal(blas_.get(), length, &factor, native(values), 1));
  }

  [[nodiscard]] std::string inverse_name() const override {
    return "cuBLAS batched getrf and getrs";
  }
  void invert(MatrixBatch batch, double* a, double* inverse,
              LogDeterminant<double>* determinants) override {
    real_lu_.invert(batch, a, inverse, determinants);
  }
  void invert(MatrixBatch batch, Complex* a, Complex* inverse,
              LogDeterminant<Complex>* determinants) override {
    complex_lu_.invert(batch, a, inverse, determinants);
  }

  [[nodiscard]] std::string svd_name(bool complex) const override {
    return complex ? "cusolverDnZgesvdj" : "cusolverDnDgesvdj";
  }
  std::vector<double> svd(int n, double* matrix) override { return gesvdj(n, matrix); }
  std::vector<double> svd(int n, Complex* matrix) override { return gesvdj(n, matrix); }

 private:
  template <class Scalar>
  std::vector<double> gesvdj(int n, Scalar* a) {
    const auto size_of_work = routine_for<Scalar>(DQMC_CUSOLVER(cusolverDnDgesvdj_bufferSize),
                                                  DQMC_CUSOLVER(cusolverDnZgesvdj_bufferSize));
    const auto decompose =
        routine_for<Scalar>(DQMC_CUSOLVER(cusolverDnDgesvdj), DQMC_CUSOLVER(cusolverDnZgesvdj));
    if (!svd_) svd_ = std::make_unique<SvdHandles>();
    auto* u = native(reinterpret_cast<Scalar*>(vectors_.reserve(Index{2} * n * n)));
    auto* v = u + Index{n} * n;
    double* s = values_.reserve(n);
    int length = 0;
    check(size_of_work(svd_->solver, CUSOLVER_EIG_MODE_VECTOR, 0, n, n, native(a), n, s, u, n, v, n,
                       &length, svd_->settings));
    check(decompose(svd_->solver, CUSOLVER_EIG_MODE_VECTOR, 0, n, n, native(a), n, s, u, n, v, n,
                    native(reinterpret_cast<Scalar*>(work_.reserve(length))), length, info_.data(),
                    svd_->settings));
    std::vector<double> values(n);
    backend_.copy(values.data(), s, n * sizeof(double));
    return values;
  }

  Backend& backend_;
  BlasHandle blas_ = make_blas_handle();
  std::unique_ptr<SvdHandles> svd_;
  LibraryInverse<double> real_lu_{backend_, blas_.get()};
  LibraryInverse<Complex> complex_lu_{backend_, blas_.get()};
  Scratch<Complex> vectors_;
  Scratch<Complex> work_;
  Scratch<double> values_;
  Buffer<int> info_;
};

}  // namespace
}  // namespace dqmc::gpu

namespace dqmc {

std::unique_ptr<Baselines> make_gpu_baselines(Backend& backend) {
  return std::make_unique<gpu::GpuBaselines>(backend);
}

}  // namespace dqmc
