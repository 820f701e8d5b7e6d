#include "core/measure/hubbard_measurement.hpp"

#include "core/measure/hubbard_correlator_kernels.hpp"
#include "core/measure/hubbard_links.hpp"
#include "core/model/hubbard.hpp"

namespace dqmc {
namespace {

std::vector<int> signs_or_zeros(const Lattice& lattice) {
  std::vector<int> signs = lattice.sublattice_signs();
  signs.resize(lattice.ndim);
  return signs;
}

template <class Scalar>
std::vector<Link<Scalar>> hoppings_of(const Lattice& lattice) {
  std::vector<Link<Scalar>> links(lattice.bonds());
  for (int b = 0; b < lattice.bonds(); ++b) links[b] = link_of<Scalar>(lattice, {b, 1});
  return links;
}

std::vector<SiteTerms> terms_of(const Lattice& lattice) {
  std::vector<SiteTerms> terms(lattice.ndim);
  for (int i = 0; i < lattice.ndim; ++i) terms[i] = {lattice.interaction[i], lattice.energy[i]};
  return terms;
}

// Past a boundary, c is its phase times c on this side.
template <class Scalar>
std::vector<Scalar> crossing_phases(const Lattice& lattice) {
  std::vector<Scalar> phases(8, from_real<Scalar>(1));
  for (unsigned crossings = 0; lattice.crystal && crossings < phases.size(); ++crossings) {
    for (unsigned axis = 0; axis < 3; ++axis) {
      if ((crossings >> axis & 1U) == 0) continue;
      phases[crossings] =
          phases[crossings] * narrowed<Scalar>(lattice.crystal->boundaries[axis].phase());
    }
  }
  return phases;
}

}  // namespace

template <class Scalar>
HubbardMeasurement<Scalar>::HubbardMeasurement(Backend& backend, const Config& config, int walkers,
                                               WalkerValues& values)
    : backend_(backend),
      config_(config),
      values_(values),
      walkers_(walkers),
      symmetry_(spin_symmetry(config)),
      batch_{config.lattice.ndim, walkers * spins_of(symmetry_)},
      grid_(config.lattice.grid()),
      sublattice_(backend, signs_or_zeros(config.lattice)),
      hoppings_(backend, hoppings_of<Scalar>(config.lattice)),
      terms_(backend, terms_of(config.lattice)),
      crossing_phases_(backend, crossing_phases<Scalar>(config.lattice)),
      neighbours_(backend, square_neighbours<Scalar>(config.lattice)),
      current_links_(backend, current_links<Scalar>(config)),
      hole_(backend, batch_.elements()),
      later_{{backend, walkers_ * batch_.n}, {backend, walkers_ * current_links_.size()}},
      earlier_{{backend, later_.sites.size()}, {backend, later_.flows.size()}} {}

template <class Scalar>
void HubbardMeasurement<Scalar>::add_one_body(const SpinWick<Scalar>& wick, double weight) {
  const auto out = [&](const char* name) { return weight > 0 ? values_.output(name) : Output{}; };
  backend_.for_teams(
      {walkers_, batch_.n},
      OneBodySums<Scalar>{wick, weight, config_.lattice.bonds(), hoppings_.data(), terms_.data(),
                          static_cast<int>(current_links_.size()), current_links_.data(),
                          later_.sites.data(), later_.flows.data(), out("sign"), out("density"),
                          out("density_site"), out("kinetic_energy"), out("kinetic_energy_x"),
                          out("double_occupancy"), out("energy")});
}

template <class Scalar>
void HubbardMeasurement<Scalar>::add_sums(const SpinWick<Scalar>& wick, double weight,
                                          const std::string& prefix, Output green_local) {
  const auto out = [&](const char* name) { return values_.output(prefix + name); };
  backend_.for_teams({walkers_, batch_.area() / 32},
                     PairSums<Scalar>{wick, weight, out("number_squared"), out("spin_zz_uniform"),
                                      out("spin_zz_af"), out("spin_xx_uniform"), out("spin_xx_af"),
                                      out("pair_s"), green_local});
}

template <class Scalar>
void HubbardMeasurement<Scalar>::add_correlators(const SpinWick<Scalar>& wick, double weight,
                                                 const std::string& suffix, int l) {
  if (grid_.cells() == 0) return;
  const Index length = batch_.area() / grid_.cells();
  const auto out = [&](const char* name) { return values_.output(name + suffix, l * length); };
  backend_.for_elements(walkers_ * length,
                        SiteCorrelators<Scalar>{wick, weight, grid_, crossing_phases_.data(),
                                                out("green_r"), out("spin_zz_r"), out("spin_xx_r"),
                                                out("density_full_r"), out("pair_s_r")});
  if (const Output pair_d = out("pair_d_r"); pair_d.wanted()) {
    backend_.for_elements(walkers_ * length,
                          BondPairCorrelators<Scalar>{wick, weight, grid_, neighbours_.data(),
                                                      pair_d, out("pair_extended_s_r")});
  }
}

template <class Scalar>
void HubbardMeasurement<Scalar>::add_displaced(const SpinWick<Scalar>& wick, int l) {
  const bool end = l == 0 || l == config_.time.ltrot;
  add_sums(wick, (end ? 0.5 : 1) * config_.time.dtau, "chi_", values_.output("green_local_tau", l));
  add_correlators(wick, 1, "_tau", l);
  if (current_links_.size() == 0) return;
  const int kinds = static_cast<int>(current_links_.size() / grid_.cells());
  const Index length = kinds * current_links_.size();
  backend_.for_elements(walkers_ * length,
                        CurrentCorrelators<Scalar>{wick, grid_, kinds, current_links_.data(),
                                                   later_.flows.data(), earlier_.flows.data(),
                                                   values_.output("current_r_tau", l * length)});
}

template <class Scalar>
void HubbardMeasurement<Scalar>::add(const GreenView<Scalar>& view, int segments) {
  const bool displaced = view.particle != nullptr;
  if (!view.sampled && !displaced) return;
  const HoleOfGreen<Scalar> transpose{batch_, view.equal_time, hole_.data()};
  backend_.for_teams(transpose.launch(), transpose);
  SpinWick<Scalar> wick{batch_.n,        symmetry_,    sublattice_.data(),  view.determinants,
                        view.equal_time, hole_.data(), later_.sites.data(), later_.sites.data()};
  const double weight = view.sampled ? 1.0 / segments : 0;
  add_one_body(wick, weight);
  if (view.sampled) {
    add_sums(wick, weight, "", {});
    add_correlators(wick, weight, "", 0);
  }
  if (!displaced) return;
  if (view.l == 0) {
    earlier_.sites.copy_from(later_.sites.data());
    earlier_.flows.copy_from(later_.flows.data());
  }
  wick.particle = view.particle;
  wick.hole = view.hole;
  wick.earlier = earlier_.sites.data();
  add_displaced(wick, view.l);
}

template class HubbardMeasurement<double>;
template class HubbardMeasurement<Complex>;

}  // namespace dqmc
