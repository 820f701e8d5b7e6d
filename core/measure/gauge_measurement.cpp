#include "core/measure/gauge_measurement.hpp"

#include "core/backend/vector_kernels.hpp"
#include "core/measure/correlators.hpp"
#include "core/measure/fermion_kernels.hpp"
#include "core/measure/gauge_kernels.hpp"

namespace dqmc {

GaugeMeasurement::GaugeMeasurement(Backend& backend, const Config& config,
                                   const ObservableSet& observables, U1Gauge& model,
                                   GreenFunctions<Complex>& green, int groups)
    : backend_(backend),
      config_(config),
      observables_(observables),
      model_(model),
      green_(green),
      walkers_(model.op().walkers),
      translations_(config.lattice.translations.value_or(Translations{})),
      sublattice_(backend, config.lattice.sublattice_signs()),
      along_x_(backend, translations_.along_x),
      plaquette_at_(backend, translations_.plaquette_at),
      roots_x_(backend, roots_of_unity(translations_.grid.lx)),
      roots_y_(backend, roots_of_unity(translations_.grid.ly)),
      flux_q_(backend,
              observables.find("flux_q_tau") != nullptr ? walkers_ * model.op().volume() : 0),
      values_(backend, walkers_ * observables.measured_length()),
      sums_(backend, groups * observables.measured_length()) {}

Output GaugeMeasurement::output(std::string_view name) {
  const Observable* observable = observables_.find(name);
  if (observable == nullptr) return {};
  return {values_.data() + observable->offset, observables_.measured_length()};
}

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
  const Grid grid = translations_.grid;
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
  const Grid grid = translations_.grid;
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
    backend_.for_teams({walkers_ * ndim, ndim},
                       DisplacedSpinCorrelator{slice, translations_.grid, spin});
  }
}

GreenFunctions<Complex>::Pass GaugeMeasurement::measure(const double* field) {
  values_.zero();
  measure_gauge_field(field);
  model_.set_operator(field);
  return green_.visit(config_.measure.time_displaced, [&](const GreenView<Complex>& view) {
    if (view.equal_time != nullptr) measure_equal_time(view);
    if (view.particle != nullptr) measure_displaced(view);
  });
}

std::vector<double> GaugeMeasurement::group_sums() {
  const Index length = observables_.measured_length();
  backend_.for_elements(sums_.size(), SumWalkerGroups{length, walkers_, sums_.size() / length,
                                                      values_.data(), sums_.data()});
  return sums_.download();
}

}  // namespace dqmc
