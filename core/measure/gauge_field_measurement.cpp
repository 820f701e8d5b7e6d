#include "core/measure/gauge_field_measurement.hpp"

#include <cmath>

#include "core/field/continuous_values.hpp"
#include "core/field/gauge_action.hpp"
#include "core/measure/fourier.hpp"
#include "core/measure/gauge_field_kernels.hpp"
#include "core/measure/pairs.hpp"

namespace dqmc {
namespace {

// The electric action of one step in τ, averaged over a free rotor's or particle's steps. The
// electric energy is what the real average falls short of it, over dτ.
double free_step_action(GaugeCouplings couplings) {
  constexpr double kLargestForBessel = 500;
  const double kappa = couplings.electric;
  if (!couplings.compact) return 0.5;
  if (kappa > kLargestForBessel) return 0.5 + (1 + (1 + 25 / (16 * kappa)) / kappa) / (8 * kappa);
  return kappa * (1 - std::cyl_bessel_i(1, kappa) / std::cyl_bessel_i(0, kappa));
}

Grid flux_grid(const Lattice& lattice, bool unwraps) {
  return unwraps && lattice.crystal ? unwrapped_span(*lattice.crystal) : lattice.grid();
}

// −1 where there is none.
std::vector<int> plaquettes_on(Grid span, const Lattice& lattice) {
  std::vector<int> places(span.cells(), -1);
  for (int cell = 0; cell < std::ssize(lattice.plaquette_at); ++cell) {
    const auto [x, y, z] = lattice.grid().coordinates(cell);
    places[x * span.ly + y] = lattice.plaquette_at[cell];
  }
  return places;
}

class GaugeFieldMeasurement final : public Measurement {
 public:
  GaugeFieldMeasurement(Walkers& walkers, WalkerValues& values, bool unwraps)
      : backend_(walkers.setting().backend),
        field_(walkers.continuous()),
        action_(dynamic_cast<GaugeAction&>(field_.own_action())),
        fermions_(walkers.fermions()),
        link_cos_(values.output("link_cos")),
        flux_cos_(values.output("flux_cos")),
        flux_wave_(values.output("flux_wave")),
        internal_energy_(values.output("internal_energy")),
        flux_local_tau_(values.output("flux_local_tau")),
        flux_q_tau_(values.output(unwraps ? kFluxOnSpan : "flux_q_tau")),
        walkers_(action_.time().ranks.leads() ? walkers.setting().walkers : 0),
        geometry_(action_.geometry()),
        grid_(flux_grid(fermions_.lattice, unwraps)),
        plaquette_at_(backend_, plaquettes_on(grid_, fermions_.lattice)),
        roots_x_(backend_, roots_of_unity(grid_.lx)),
        roots_y_(backend_, roots_of_unity(grid_.ly)),
        flux_(backend_, flux_local_tau_.wanted()
                            ? walkers_ * fermions_.time.ltrot * geometry_.plaquettes
                            : 0),
        flux_q_(backend_,
                flux_q_tau_.wanted() ? walkers_ * fermions_.time.ltrot * grid_.cells() : 0) {
    geometry_.ltrot = fermions_.time.ltrot;
  }

  void add(RandomStream /*random*/) override {
    const double* whole_field = field_.whole(field_.values());
    const double scale = 1 / (fermions_.time.beta() * fermions_.lattice.ndim);
    const double offset = scale * static_cast<double>(geometry_.field_length()) *
                          free_step_action(action_.couplings());
    backend_.for_teams({walkers_, geometry_.field_length()},
                       GaugeScalars{geometry_, action_.couplings(), offset, scale, whole_field,
                                    link_cos_, flux_cos_, flux_wave_, internal_energy_});
    if (flux_.size() == 0) return;

    const int ltrot = geometry_.ltrot;
    backend_.for_elements(flux_.size(), PlaquetteSines{geometry_, whole_field, flux_.data()});
    backend_.for_teams(
        {walkers_ * (ltrot + 1), Index{ltrot} * geometry_.plaquettes / 4},
        LocalFluxCorrelator{ltrot, geometry_.plaquettes, flux_.data(), flux_local_tau_});
    backend_.for_elements(
        flux_q_.size(),
        FluxToMomentum{grid_, geometry_.plaquettes, plaquette_at_.data(), roots_x_.data(),
                       roots_y_.data(), flux_.data(), flux_q_.data()});
    backend_.for_elements(walkers_ * (ltrot + 1) * grid_.cells(),
                          FluxCorrelator{ltrot, grid_.cells(), flux_q_.data(), flux_q_tau_});
  }

 private:
  Backend& backend_;
  ContinuousValues& field_;
  GaugeAction& action_;
  const Fermions& fermions_;
  Output link_cos_;
  Output flux_cos_;
  Output flux_wave_;
  Output internal_energy_;
  Output flux_local_tau_;
  Output flux_q_tau_;
  Index walkers_;           // none but on the first of the ranks that split τ
  GaugeGeometry geometry_;  // of all of τ
  Grid grid_;
  Buffer<int> plaquette_at_;
  Buffer<Complex> roots_x_;
  Buffer<Complex> roots_y_;
  Buffer<double> flux_;
  Buffer<Complex> flux_q_;
};

}  // namespace

MeasurementPlan gauge_field_measurement(bool unwraps) {
  return [unwraps](Walkers& walkers, WalkerValues& values) {
    return std::make_unique<GaugeFieldMeasurement>(walkers, values, unwraps);
  };
}

}  // namespace dqmc
