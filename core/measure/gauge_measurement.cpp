#include "core/measure/gauge_measurement.hpp"

#include "core/measure/fermion_kernels.hpp"

namespace dqmc {

GaugeMeasurement::GaugeMeasurement(Backend& backend, const Config& config,
                                   const SliceOperator<Complex>& op, WalkerValues& values)
    : backend_(backend),
      config_(config),
      values_(values),
      op_(op),
      grid_(config.lattice.grid()),
      sublattice_(backend, config.lattice.sublattice_signs()),
      along_x_(backend,
               config.lattice.crystal ? config.lattice.steps_of_hopping[0] : std::vector<Step>{}),
      green_at_zero_(backend, config.measure.time_displaced
                                  ? MatrixBatch{op.ndim, op.walkers}.elements()
                                  : 0) {}

void GaugeMeasurement::add_equal_time(const GreenView<Complex>& view, double weight) {
  const Index ndim = op_.ndim;
  const GaugeSlice slice{op_, config_.model.flavors, view.l, {op_.ndim, view.equal_time}, weight};
  backend_.for_teams(
      {op_.walkers, ndim * ndim / 4},
      EqualTimeScalars{slice, config_.model.t, config_.time.beta(), sublattice_.data(),
                       output("density"), output("kinetic_energy"), output("double_occupancy"),
                       output("spin_uniform"), output("spin_af"), output("compressibility")});
  backend_.for_teams(
      {Index{op_.walkers} * grid_.cells(), ndim},
      GaugeCorrelators{slice, grid_, along_x_.data(), output("spin_r"), output("density_r"),
                       output("dimer_full_r"), output("bond_full_r"), output("dimer_site"),
                       output("bond_site")});
}

void GaugeMeasurement::add_displaced(const GreenView<Complex>& view) {
  const Index ndim = op_.ndim;
  if (view.l == 0) green_at_zero_.copy_from(view.equal_time);
  const bool end = view.l == 0 || view.l == config_.time.ltrot;
  GaugeSlice slice{op_,
                   config_.model.flavors,
                   view.l,
                   {op_.ndim, view.equal_time, green_at_zero_.data(), view.particle, view.hole},
                   (end ? 0.5 : 1) * config_.time.dtau};
  backend_.for_teams({op_.walkers, ndim * ndim / 4},
                     DisplacedScalars{slice, sublattice_.data(), output("green_local_tau"),
                                      output("spin_local_tau"), output("chi_spin_uniform"),
                                      output("chi_spin_af"), output("chi_pair_s")});
  slice.weight = 1;
  const auto in_tau = [&](const std::string& name) { return output(name + "_tau", view.l * ndim); };
  backend_.for_teams(
      {Index{op_.walkers} * grid_.cells(), ndim},
      GaugeCorrelators{slice, grid_, along_x_.data(), in_tau("spin_r"), in_tau("density_r"),
                       in_tau("dimer_full_r"), in_tau("bond_full_r")});
}

void GaugeMeasurement::add(const GreenView<Complex>& view, int segments) {
  if (view.sampled) add_equal_time(view, 1.0 / segments);
  if (view.particle != nullptr) add_displaced(view);
}

}  // namespace dqmc
