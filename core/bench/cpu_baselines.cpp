#include "core/backend/cpu/lapack.hpp"
#include "core/bench/baselines.hpp"
#include "core/solver/fermion_kernels.hpp"

namespace dqmc {
namespace {

class CpuBaselines final : public Baselines {
 public:
  explicit CpuBaselines(Backend& backend) : backend_(backend) {}

  [[nodiscard]] std::string cr_name() const override { return "M, M† and BLAS calls"; }
  void apply_normal_matrix(const SliceOperator<Complex>& op, const Complex* in,
                           Complex* out) override {
    half_.resize(op.volume());
    apply(op, false, in, half_.data());
    apply(op, true, half_.data(), out);
  }
  double dot(int length, const Complex* a, const Complex* b) override {
    const int reals = 2 * length;
    return lapack::ddot_(&reals, &a->re, &kUnitStride, &b->re, &kUnitStride);
  }
  void add_scaled(int length, double factor, const Complex* in, Complex* out) override {
    const int reals = 2 * length;
    lapack::daxpy_(&reals, &factor, &in->re, &kUnitStride, &out->re, &kUnitStride);
  }
  void scale(int length, double factor, Complex* values) override {
    const int reals = 2 * length;
    lapack::dscal_(&reals, &factor, &values->re, &kUnitStride);
  }

  [[nodiscard]] std::string inverse_name() const override {
    return "LAPACK getrf and getrs, as is ours";
  }
  void invert(MatrixBatch batch, double* a, double* inverse,
              LogDeterminant<double>* determinants) override {
    backend_.dense<double>().invert(batch, a, inverse, determinants);
  }
  void invert(MatrixBatch batch, Complex* a, Complex* inverse,
              LogDeterminant<Complex>* determinants) override {
    backend_.dense<Complex>().invert(batch, a, inverse, determinants);
  }

  [[nodiscard]] std::string svd_name(bool complex) const override {
    return complex ? "LAPACK zgesvj" : "LAPACK dgesvj";
  }
  std::vector<double> svd(int n, double* matrix) override { return gesvj(n, matrix); }
  std::vector<double> svd(int n, Complex* matrix) override { return gesvj(n, matrix); }

 private:
  static constexpr int kUnitStride = 1;

  void apply(const SliceOperator<Complex>& op, bool adjoint, const Complex* in, Complex* out) {
    const ApplyFermionMatrix m{op, 1, {.adjoint = adjoint}, in, out};
    backend_.for_teams(m.launch(), m);
    const Index last = op.volume() - op.ndim;
    add_scaled(op.ndim, 1, in + (adjoint ? last : 0), out + (adjoint ? 0 : last));
  }

  template <class Scalar>
  static std::vector<double> gesvj(int n, Scalar* a) {
    const int length = 2 * n + 6;
    std::vector<double> values(n);
    std::vector<double> work(length);
    std::vector<Scalar> v(Index{n} * n);
    int info = 0;
    if constexpr (kIsComplex<Scalar>) {
      std::vector<Complex> complex_work(length);
      lapack::zgesvj_("G", "U", "V", &n, &n, a, &n, values.data(), &n, v.data(), &n,
                      complex_work.data(), &length, work.data(), &length, &info, 1, 1, 1);
    } else {
      lapack::dgesvj_("G", "U", "V", &n, &n, a, &n, values.data(), &n, v.data(), &n, work.data(),
                      &length, &info, 1, 1, 1);
    }
    for (double& value : values) value *= work[0];
    return values;
  }

  Backend& backend_;
  std::vector<Complex> half_;
};

}  // namespace

std::unique_ptr<Baselines> make_cpu_baselines(Backend& backend) {
  return std::make_unique<CpuBaselines>(backend);
}

}  // namespace dqmc
