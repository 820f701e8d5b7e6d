#pragma once

#include "core/config/config.hpp"
#include "core/model/fermion_matrix.hpp"
#include "core/model/hmc_model.hpp"
#include "core/model/u1_gauge_kernels.hpp"

namespace dqmc {

// Nf flavours of fermions coupled to one angle on each bond and slice.
class U1Gauge final : public HmcModel {
 public:
  U1Gauge(Backend& backend, const Config& config, int walkers);

  [[nodiscard]] int components() const override { return geometry_.bonds; }
  [[nodiscard]] int pseudofermions() const override { return model_.flavors / 2; }
  [[nodiscard]] FreeAction free_action() const override;
  [[nodiscard]] std::vector<double> background() const override;

  [[nodiscard]] const SliceOperator<Complex>& op() const override { return matrix_.op(); }
  void set_operator(const double* field) override;

  std::vector<double> action(const double* field) override;
  void action_gradient(const double* field, double* gradient) override;
  void fermion_gradient(const Complex* x, double* gradient) override;

  void propose(int kind, RandomStream random, int attempt, const double* field,
               double* proposal) override;

  FermionMatrix<Complex>& matrix() { return matrix_; }
  [[nodiscard]] const GaugeGeometry& geometry() const { return geometry_; }
  // sin curl φ as [walkers, ltrot, plaquettes], valid until the next call or gradient.
  const double* plaquette_sines(const double* field);

 private:
  struct Memberships {
    std::vector<int> begin{0};
    std::vector<Membership> list;
  };
  U1Gauge(Backend& backend, const Config& config, int walkers, const Memberships& memberships);
  static Memberships memberships_of(const Lattice& lattice);

  Backend& backend_;
  Lattice lattice_;
  ModelConfig model_;
  double dtau_;
  GaugeCouplings couplings_;
  FermionMatrix<Complex> matrix_;
  Buffer<int> plaquette_begin_;
  Buffer<Step> plaquette_steps_;
  Buffer<int> membership_begin_;
  Buffer<Membership> memberships_;
  GaugeGeometry geometry_;
  Buffer<Complex> phase_gradient_;
  Buffer<double> sines_;
  Buffer<double> actions_;
  Buffer<GaugeMove> moves_;
};

// M of the gauge model, with all phases still zero.
FermionMatrix<Complex> gauge_fermion_matrix(Backend& backend, const Config& config, int walkers);

// With each `auto` resolved to what is safe for every gauge field.
StabilizationConfig gauge_stabilization(const Config& config);

}  // namespace dqmc
