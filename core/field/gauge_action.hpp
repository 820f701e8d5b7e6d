#pragma once

#include "core/field/gauge_field.hpp"
#include "core/field/gauge_kernels.hpp"
#include "core/field/gauge_moves.hpp"
#include "core/field/integrated_action.hpp"
#include "core/parallel/halo.hpp"

namespace dqmc {

// The electric and the magnetic action of the angles.
class GaugeAction final : public IntegratedAction {
 public:
  GaugeAction(const FieldSetting& setting, const GaugeParameters& parameters);

  [[nodiscard]] FreeAction free_action() const override;
  [[nodiscard]] std::vector<double> background() const override;

  std::vector<double> value(const double* field) override;
  void gradient(const double* field, double* out) override;
  Proposed propose(const MoveRequest& move, const Buffer<double>& field,
                   Buffer<double>& proposal) override;

  [[nodiscard]] const GaugeGeometry& geometry() const { return geometry_; }
  [[nodiscard]] const GaugeCouplings& couplings() const { return couplings_; }

 private:
  const Lattice& lattice_;
  GaugeParameters parameters_;
  GaugeCouplings couplings_;
  Buffer<int> plaquette_begin_;
  Buffer<Step> plaquette_steps_;
  DeviceLists<Membership> memberships_;
  GaugeGeometry geometry_;
  Buffer<double> sines_;
  Buffer<double> slice_actions_;
  GaugeMoves moves_;
  Halo earlier_;
  Halo later_;
};

}  // namespace dqmc
