#include "core/measure/gauge_measurement.hpp"

#include "core/measure/correlators.hpp"
#include "core/measure/fermion_kernels.hpp"
#include "core/measure/gauge_kernels.hpp"

namespace dqmc {

GaugeMeasurement::GaugeMeasurement(Backend& backend, const Config& config, WalkerValues& values,
                                   U1Gauge& model, GreenFunctions<Complex>& green)
    : backend_(backend),
      config_(config),
      values_(values),
      model_(model),
      green_(green),
      walkers_(model.op().walkers),
      grid_(config.lattice.grid()),
      sublattice_(backend, config.lattice.sublattice_signs()),
      along_x_(backend,
               config.lattice.crystal ? config.lattice.steps_of_hopping[0] : std::vector<Step>{}),
      plaquette_at_(backend, config.lattice.plaquette_at),
      roots_x_(backend, roots_of_unity(grid_.lx)),
      roots_y_(backend, roots_of_unity(grid_.ly)),
      flux_q_(backend, output("flux_q_tau").wanted() ? walkers_ * model.op().volume() : 0) {}

void GaugeMeasurement::measure_gauge_field(const double* field) {
  const GaugeGeometry& geometry = model_.geometry();
  backend_.for_teams({walkers_, geometry.field_length()},
                     GaugeScalars{geometry, field, output("link_cos"), output("flux_cos")});
  const Output local = output("flux_local_tau");
  if (!local.wanted()) return;
  const int ltrot = geometry.ltrot;
  const double* flux = model_.plaquette_sines(field);
  backend_.for_teams({walkers_ * (ltrot + 1), Index{ltrot} * geometry.plaquettes / 4},
                     LocalFluxCorrelator{ltrot, geometry.plaquettes, flux, local});
  const Grid grid = grid_;
  backend_.for_elements(flux_q_.size(),
                        FluxToMomentum{grid, geometry.plaquettes, plaquette_at_.data(),
                                       roots_x_.data(), roots_y_.data(), flux, flux_q_.data()});
  backend_.for_elements(walkers_ * (ltrot + 1) * grid.cells(),
                        FluxCorrelator{ltrot, grid.cells(), flux_q_.data(), output("flux_q_tau")});
}

void GaugeMeasurement::measure_equal_time(const GreenView<Complex>& view) {
  const Index ndim = model_.op().ndim;
  const EqualTimeSlice slice{model_.op(), config_.model.flavors, view.l, view.equal_time,
                             1.0 / green_.segments()};
  backend_.for_teams(
      {walkers_, ndim * ndim / 4},
      EqualTimeScalars{slice, config_.model.t, config_.time.beta(), sublattice_.data(),
                       output("density"), output("kinetic_energy"), output("double_occupancy"),
                       output("spin_uniform"), output("spin_af"), output("compressibility")});
  const Grid grid = grid_;
  backend_.for_teams(
      {walkers_ * grid.cells(), ndim},
      EqualTimeCorrelators{slice, grid, along_x_.data(), output("spin_r"), output("density_r"),
                           output("dimer_full_r"), output("dimer_site"), output("bond_full_r"),
                           output("bond_site")});
}

void GaugeMeasurement::measure_displaced(const GreenView<Complex>& view) {
  const int ndim = model_.op().ndim;
  const DisplacedSlice slice{ndim, view.l, view.particle, view.hole};
  const bool end = view.l == 0 || view.l == config_.time.ltrot;
  backend_.for_teams(
      {walkers_, Index{ndim} * ndim / 4},
      DisplacedScalars{slice, (end ? 0.5 : 1) * config_.time.dtau, sublattice_.data(),
                       output("green_local_tau"), output("spin_local_tau"),
                       output("chi_spin_uniform"), output("chi_spin_af"), output("chi_pair_s")});
  if (const Output spin = output("spin_r_tau"); spin.wanted()) {
    backend_.for_teams({walkers_ * ndim, ndim}, DisplacedSpinCorrelator{slice, grid_, spin});
  }
}

GreenFunctions<Complex>::Reports GaugeMeasurement::measure(const double* field) {
  values_.rows().zero();
  measure_gauge_field(field);
  model_.set_operator(field);
  green_.forget_field();
  return green_.visit(config_.measure.time_displaced, [&](const GreenView<Complex>& view) {
    if (view.sampled) measure_equal_time(view);
    if (view.particle != nullptr) measure_displaced(view);
  });
}

}  // namespace dqmc
