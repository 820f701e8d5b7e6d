#include "core/stabilize/time_boundary.hpp"

#include "core/backend/matrix_kernels.hpp"
#include "core/stabilize/trial_orbitals.hpp"

namespace dqmc {
namespace {

// With K as in green_matrices.hpp:
//
//   G(τ, 0) = A_R K⁻¹ C_L†        −G(0, τ) = C_R K⁻¹ A_L†
template <class Scalar>
class Trace final : public TimeBoundary<Scalar> {
 public:
  Trace(Backend& backend, int modes) : backend_(backend), modes_(modes) {}

  [[nodiscard]] ProductShape shape() const override { return ProductShape::thermal(modes_); }

  void start(Product<Scalar>& product) override {
    set_identity(backend_, product.basis());
    add_identity(backend_, product.c());
  }

  void renew_displaced(GreenMatrices<Scalar>& green, Product<Scalar>& left, Product<Scalar>& right,
                       bool is_zero) override {
    DenseAlgebra<Scalar>& dense = backend_.dense<Scalar>();
    const MatrixBatch batch = green.batch;
    const Matrices<Scalar> work = batch.at(green.right_by_inverse.data());
    green.profile.time("Green's functions", cost_of<Scalar>(batch, 6.0 * batch.n, 12), [&] {
      dense.multiply(work, left.c().adjoint(), batch.at(green.fresh.data()), 1, 0);
      green.replace(green.particle, !is_zero);
      dense.multiply(right.c(), batch.at(green.inverse.data()), work, 1, 0);
      dense.multiply(left.a(), work.adjoint(), batch.at(green.fresh.data()), 1, 0);
      green.replace(green.hole, !is_zero);
    });
  }

 private:
  Backend& backend_;
  int modes_;
};

// G(τ, τ) is a projector. The displaced functions start from it, and it takes out of them what
// rounding has added on the way.
template <class Scalar>
class TrialBoundary final : public TimeBoundary<Scalar> {
 public:
  TrialBoundary(Backend& backend, int modes, const TrialState& trial)
      : backend_(backend),
        shape_(ProductShape::of(trial, modes)),
        orbitals_(trial_orbitals<Scalar>(backend, trial, modes)) {}

  [[nodiscard]] ProductShape shape() const override { return shape_; }

  void start(Product<Scalar>& product) override {
    const int matrices = static_cast<int>(orbitals_.size() / shape_.area());
    for (int m = 0; m < matrices; ++m) {
      const Matrices<Scalar> to = product.basis().every(m, matrices);
      copy_blocks<Scalar>(
          backend_,
          {orbitals_.data() + m * shape_.area(), to.count, to.rows, to.columns, to.pitch, 0}, to);
    }
  }

  void renew_displaced(GreenMatrices<Scalar>& green, Product<Scalar>& /*left*/,
                       Product<Scalar>& /*right*/, bool is_zero) override {
    DenseAlgebra<Scalar>& dense = backend_.dense<Scalar>();
    const auto at = [&](Buffer<Scalar>& buffer) { return green.batch.at(buffer.data()); };
    const Cost cost = cost_of<Scalar>(green.batch, 4.0 * green.batch.n, 12);
    green.profile.time("Green's functions", cost, [&] {
      if (is_zero) {
        set_identity(backend_, at(green.particle));
        set_identity(backend_, at(green.hole));
      }
      dense.multiply(at(green.equal_time), at(green.particle), at(green.fresh), 1, 0);
      green.replace(green.particle, !is_zero);
      green.fresh.copy_from(green.hole.data());
      dense.multiply(at(green.equal_time).adjoint(), at(green.hole), at(green.fresh), -1, 1);
      green.replace(green.hole, !is_zero);
    });
  }

 private:
  Backend& backend_;
  ProductShape shape_;
  Buffer<Scalar> orbitals_;  // the bases of one walker
};

}  // namespace

template <class Scalar>
std::unique_ptr<TimeBoundary<Scalar>> TimeBoundary<Scalar>::of(
    Backend& backend, int modes, const std::optional<TrialState>& trial) {
  if (trial) return std::make_unique<TrialBoundary<Scalar>>(backend, modes, *trial);
  return std::make_unique<Trace<Scalar>>(backend, modes);
}

template class TimeBoundary<double>;
template class TimeBoundary<Complex>;

}  // namespace dqmc
