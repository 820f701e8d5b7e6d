#pragma once

#include "core/model/hmc_model.hpp"
#include "core/model/u1_gauge_kernels.hpp"

namespace dqmc {

// Nf flavours of fermions coupled to one angle on each bond and slice.
class U1Gauge final : public HmcModel {
 public:
  U1Gauge(Backend& backend, const Config& config, int walkers, const Communicator& along_time = {});

  [[nodiscard]] FreeAction free_action() const override;
  [[nodiscard]] std::vector<double> background() const override;

  void set_operator(const double* field) override;
  std::vector<double> action(const double* field) override;
  void action_gradient(const double* field, double* gradient) override;
  void fermion_gradient(const Complex* x, const Complex* m_x, double* gradient) override;
  void propose(int kind, RandomStream random, int attempt, const double* whole_field,
               double* proposal) override;

  [[nodiscard]] const GaugeGeometry& geometry() const { return geometry_; }

 private:
  struct Memberships {
    std::vector<int> begin{0};
    std::vector<Membership> list;
  };
  U1Gauge(Backend& backend, const Config& config, int walkers, const Communicator& along_time,
          const Memberships& memberships);
  static Memberships memberships_of(const Lattice& lattice);

  const Lattice& lattice_;
  const ModelConfig& model_;
  double dtau_;
  GaugeCouplings couplings_;
  Buffer<int> plaquette_begin_;
  Buffer<Step> plaquette_steps_;
  Buffer<int> membership_begin_;
  Buffer<Membership> memberships_;
  GaugeGeometry geometry_;
  Buffer<Complex> phase_gradient_;
  Buffer<double> sines_;
  Buffer<double> slice_actions_;
  Buffer<GaugeMove> moves_;
  Halo earlier_;
  Halo later_;
};

}  // namespace dqmc
