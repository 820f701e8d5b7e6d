// The observables of the Hubbard model and its extensions.
#include <fmt/format.h>

#include <algorithm>

#include "core/measure/magnetic_charge.hpp"
#include "core/measure/pairs.hpp"
#include "core/models/cell_fields.hpp"
#include "core/models/energy_operators.hpp"
#include "core/models/hubbard.hpp"
#include "core/models/operators.hpp"
#include "core/models/phonons.hpp"
#include "core/models/transport.hpp"

namespace dqmc {
namespace {

class HubbardObservables {
 public:
  HubbardObservables(Catalogue& catalogue, const ModelOptions& options, bool has_further_currents)
      : list_(catalogue),
        options_(options),
        has_further_currents_(has_further_currents),
        fermions_(catalogue.fermions()),
        crystal_(catalogue.crystal()),
        sites_(catalogue.lattice().ndim),
        signs_(catalogue.lattice().staggered_signs()) {}

  void declare() {
    const bool aims_at_density = options_.density.has_value();
    if (aims_at_density)
      list_.add_statistic("mu", "the chemical potential, tuned in warm-up to reach model.density");
    add_energies();
    offer_probes();
    if (list_.has_group("green")) add_green();
    if (list_.has_group("spin")) add_spin();
    if (list_.has_group("density") || aims_at_density)
      add_sum(&Channel::uniform, "density", false, "number_squared", "sum n_i");
    if (list_.has_group("density")) add_density();
    if (list_.has_group("pair")) add_pair();
    if (list_.has_group("current")) add_current();
    if (fermions_->layers.oscillators > 0)
      declare_phonon_observables(list_, phonon_families(list_.lattice(), options_));
    if (list_.has_group("green") && list_.options().time_displaced && !fermions_->time.is_thermal())
      add_removal();
    if (list_.options().transport != TotalCurrents::kNone) declare_transport(list_, options_);
  }

 private:
  [[nodiscard]] const Probe& probe(const std::string& name) const {
    return list_.offered().at(name);
  }

  [[nodiscard]] bool has_flux() const { return crystal_ && crystal_->has_flux(); }
  // Whether its correlator may be summed over sites. In a magnetic field, that of an operator which
  // carries a charge changes with the gauge.
  [[nodiscard]] bool has_sums(const std::string& name) const {
    return list_.offered().contains(name) &&
           (!has_flux() || is_neutral(*crystal_, *probe(name).channel.later));
  }
  [[nodiscard]] bool averages_spins() const {
    return fermions_->has_spin_symmetry && has_sums("spin_xx");
  }

  void add_energies() {
    const std::string all = options_.flavors == 2 ? "both spins" : "all flavours";
    const Operator kinetic = kinetic_operator(fermions_);
    list_.add_mean("density", "<sum n>/N, " + all, {density_operator(sites_)});
    list_.add_mean("kinetic_energy", "<K>/N, " + all, {kinetic});
    if (options_.flavors > 1) {
      list_.add_mean("double_occupancy", "<sum n_up n_down>/N",
                     {double_occupancy_operator(sites_)});
      list_.list().back().alike = {"energy", "internal_energy"};
    }
    if (options_.flavors == 2 && options_.v == 0 && options_.h == 0 && options_.potential.empty() &&
        !options_.disorder && fields_of(list_.lattice(), options_).empty() &&
        options_.interactions.empty() && options_.terms.empty() && !options_.long_range &&
        fermions_->layers.oscillators == 0) {
      list_.add_mean(
          "energy", "<K + sum U n_up n_down + sum energy n>/N",
          {kinetic,
           weighted_by(double_occupancy_operator(sites_), fermions_, &Lattice::interaction) +
               weighted_by(density_operator(sites_), fermions_, &Lattice::energy)});
    }
    list_.add_mean("internal_energy", "<H>/N, without the term in mu",
                   energy_operators(fermions_, options_));
  }

  // A twist is spread over the cells, which makes G periodic, and put back on each displacement.
  [[nodiscard]] Probe green_probe() const {
    Probe plain = list_.probe(green_operator(sites_, options_.flavors, own_site()), "c+");
    plain.later_symbol = "c";
    const Vector twist = crystal_ ? crystal_->angles(0, true) : Vector{};
    if (twist == Vector{}) return plain;
    const auto phase = [twist, grid = crystal_->grid](int cell) {
      const auto [x, y, z] = grid.coordinates(cell);
      return unit_phase(dot(twist, {1.0 * x, 1.0 * y, 1.0 * z}));
    };
    const Stencil untwisted =
        make_stencil(1, [phase, orbitals = crystal_->orbitals()](int, int site) {
          return Tap{site, conj(phase(site / orbitals))};
        });
    Probe periodic = plain;
    periodic.channel = list_.probe(green_operator(sites_, options_.flavors, untwisted), "").channel;
    for (int r = 0; r < crystal_->grid.cells(); ++r) periodic.channel.factors.push_back(phase(r));
    periodic.twist = twist;
    periodic.untwisted_from = plain.channel.later;
    return periodic;
  }

  // ½ Σ f(δ) c_{i+δ} over the four neighbours, less those past an open edge.
  [[nodiscard]] Stencil neighbours(double along_y) const {
    return make_stencil(4, [along_y, crystal = crystal_](int k, int site) {
      constexpr std::array<Offset, 4> kSteps{{{1, 0}, {-1, 0}, {0, 1}, {0, -1}}};
      const auto image =
          crystal->image(site, {0, 0, kSteps.at(k)}).value_or(Crystal::Image{site, {}});
      return Tap{image.cell, (k < 2 ? 0.5 : 0.5 * along_y) * image.phase};
    });
  }

  void offer_probes() {
    list_.offer("green", green_probe());

    Probe density = list_.probe(density_operator(sites_), "n");
    density.means = "density_site";
    list_.offer("density", density);
    if (options_.flavors == 1) return;
    list_.offer("spin_zz", list_.probe(spin_z_operator(sites_), "Sz"));
    list_.offer("spin_xx", list_.probe(spin_x_operator(sites_), "Sx"));
    const auto offer_pair = [&](const char* name, const Stencil& partner) {
      Probe pair = list_.probe(pair_operator(sites_, partner), "Delta");
      pair.later_symbol += "+";
      list_.offer(name, pair);
    };
    offer_pair("pair_s", own_site());
    if (!crystal_ || !crystal_->square || has_flux()) return;
    offer_pair("pair_d", neighbours(-1));
    offer_pair("pair_extended_s", neighbours(1));
  }

  static std::string sum_definition(bool in_tau, const std::string& operation) {
    return (in_tau ? "integral over tau of <O+(tau) O(0)>/N, O = " : "<O+ O>/N, O = ") + operation;
  }

  void add_sum(std::string Channel::* sum, const std::string& stem, bool in_tau,
               const std::string& name, const std::string& operation) {
    list_.add_sum(sum, probe(stem), in_tau, (in_tau ? "chi_" : "") + name,
                  sum_definition(in_tau, operation));
    for (const char* kind : {"r", "ij", "d", "sum_d"})
      list_.list().back().alike.push_back(fmt::format("{}_{}{}{}", stem,
                                                      probe(stem).means.empty() ? "" : "full_",
                                                      kind, Catalogue::suffix(in_tau)));
  }

  void add_ratio(const std::string& name, const std::string& stem, bool staggered) {
    const std::vector<int> signs = staggered ? signs_ : std::vector(sites_, 1);
    if (signs.empty() || crystal_->grid.cells() == 1 || !signs_repeat(*crystal_, signs)) return;
    list_.add(name,
              fmt::format("1 - S(Q + dq)/S(Q) of {}_r at {}", stem,
                          staggered ? "the AF vector" : "Q = 0"),
              {},
              [signs, crystal = crystal_, in_r = wrapped_sum(list_, stem + "_r")](
                  const Means& means, std::span<double> out) {
                out[0] = correlation_ratio(*crystal, signs, in_r(means));
              });
  }

  void add_green() {
    const Probe& green = probe("green");
    if (list_.options().time_displaced)
      list_.add_sum(&Channel::local_in_tau, green, true, "green_local_tau",
                    "sum_i <c_i(tau) c+_i(0)>/N, one spin", {list_.tau()});
    if (!crystal_ || !has_sums("green")) return;
    for (const bool in_tau : list_.times()) {
      add_in_r(list_, "green", green, in_tau);
      add_in_q(list_, "green", green, in_tau, true);
    }
    const Index cells = crystal_->grid.cells();
    const Index orbitals = crystal_->orbitals();
    add_array(list_, "n_k", "<c+_{k,b} c_{k,a}> = 1 - green_k, one spin",
              list_.axes("k", false, green.kinds), orbitals > 1, [=](const Means& means) {
                Correlator values = correlator(means, "green_k");
                for (Index k = 0; k < std::ssize(values); ++k)
                  values[k] =
                      from_real<Complex>(k / cells % (orbitals + 1) == 0 ? 1 : 0) - values[k];
                return values;
              });
  }

  // At a temperature, G near β has this side of the spectrum.
  void add_removal() {
    Probe removal = probe("green");
    std::swap(removal.later_symbol, removal.earlier_symbol);
    Channel& channel = removal.channel;
    channel.later = channel.earlier = std::make_shared<const Operator>(adjoint(*channel.later));
    for (Complex& factor : channel.factors) factor = conj(factor);
    for (double& angle : removal.twist) angle = -angle;
    list_.add_sum(&Channel::local_in_tau, removal, true, "green_removal_local_tau",
                  "sum_i <c+_i(tau) c_i(0)>/N, one spin", {list_.tau()});
    if (!crystal_ || !has_sums("green")) return;
    add_in_r(list_, "green_removal", removal, true);
    add_array(
        list_, "green_removal_k_tau", "<c+_{k,b}(tau) c_{k,a}(0)>, one spin",
        list_.axes("k", true, removal.kinds), removal.kinds.length > 1,
        [crystal = crystal_, in_r = wrapped_sum(list_, "green_removal_r_tau")](const Means& means) {
          Correlator values = in_r(means);
          for (Complex& value : values) value = conj(value);
          fourier_transform(crystal->grid, crystal->angles(0, true), values);
          return values;
        });
  }

  static Correlator spin_average(Correlator along, const Correlator& across) {
    for (std::size_t k = 0; k < along.size(); ++k)
      along[k] = (1.0 / 3) * (along[k] + 2 * across[k]);
    return along;
  }

  // Of the scalars PREFIX_zz_ORDER and PREFIX_xx_ORDER.
  void add_spin_average(const std::string& prefix, const std::string& order) {
    if (!averages_spins()) return;
    const std::string zz = prefix + "_zz_" + order;
    const std::string xx = prefix + "_xx_" + order;
    add_array(list_, prefix + "_" + order, fmt::format("({} + 2 {})/3", zz, xx), {}, false,
              [=](const Means& means) {
                return spin_average(correlator(means, zz), correlator(means, xx));
              });
  }

  void add_spin_average_in_r(bool in_tau) {
    if (!averages_spins()) return;
    const std::string zz = "spin_zz_r" + Catalogue::suffix(in_tau);
    const std::string xx = "spin_xx_r" + Catalogue::suffix(in_tau);
    derive_in_r(list_, "spin", probe("spin_zz"), in_tau, fmt::format("({} + 2 {})/3", zz, xx),
                [=](const Means& means, const Pairs& pairs) {
                  return spin_average(pairs.read(means, zz), pairs.read(means, xx));
                });
  }

  void add_spin() {
    const Probe& along = probe("spin_zz");
    for (const bool in_tau : list_.times()) {
      for (const std::string order : {"uniform", "af"}) {
        if ((order == "af" && signs_.empty()) || (in_tau && !list_.integrates())) continue;
        const auto sum = order == "af" ? &Channel::staggered : &Channel::uniform;
        const std::string operation = order == "af" ? "sum eps_i " : "sum ";
        add_sum(sum, "spin_zz", in_tau, "spin_zz_" + order, operation + "Sz_i");
        if (has_sums("spin_xx"))
          add_sum(sum, "spin_xx", in_tau, "spin_xx_" + order, operation + "Sx_i");
        add_spin_average(in_tau ? "chi_spin" : "spin", order);
      }
      if (!crystal_) continue;
      for (const char* stem : {"spin_zz", "spin_xx"}) {
        if (has_sums(stem)) add_in_r(list_, stem, probe(stem), in_tau);
      }
      add_spin_average_in_r(in_tau);
      for (const std::string stem : {"spin_zz", "spin_xx", "spin"}) {
        if (list_.has(stem + "_r")) add_in_q(list_, stem, along, in_tau);
      }
    }
    if (list_.has("spin_r")) add_ratio("ratio_spin_af", "spin", true);
  }

  void add_density() {
    const Probe& density = probe("density");
    list_.add_each("density_site", "<n> on each site", {density.anchors}, density_operator(sites_));
    for (const bool in_tau : list_.times_of_sums()) {
      if (!signs_.empty())
        add_sum(&Channel::staggered, "density", in_tau, "density_af", "sum eps_i n_i");
    }
    if (fermions_->time.is_thermal())
      list_.add("compressibility", "beta (<(sum n)^2> - <sum n>^2)/N", {},
                [sites = sites_, beta = fermions_->time.beta()](const Means& means,
                                                                std::span<double> out) {
                  out[0] = beta * (means["number_squared"][0] - sites * abs2(means["density"][0]));
                });
    if (!crystal_) return;
    for (const bool in_tau : list_.times()) {
      const std::string full = "density_full_r" + Catalogue::suffix(in_tau);
      add_in_r(list_, "density_full", density, in_tau);
      const int classes = list_.cells_are_alike() ? crystal_->orbitals() : sites_;
      derive_in_r(list_, "density", density, in_tau, "the connected part of " + full,
                  [full, classes](const Means& means, const Pairs& pairs) {
                    Correlator values = pairs.read(means, full);
                    pairs.subtract(averaged_within(means["density_site"],
                                                   [&](int site) { return site % classes; }),
                                   values);
                    return values;
                  });
      add_in_q(list_, "density", density, in_tau);
    }
    add_ratio("ratio_density_af", "density", true);
  }

  void add_pair() {
    for (const bool in_tau : list_.times_of_sums())
      add_sum(&Channel::uniform, "pair_s", in_tau, "pair_s", "sum c_i,up c_i,down");
    if (!crystal_) return;
    for (const std::string stem : {"pair_s", "pair_d", "pair_extended_s"}) {
      if (!list_.offered().contains(stem)) continue;
      for (const bool in_tau : list_.times()) {
        add_in_r(list_, stem, probe(stem), in_tau);
        add_in_q(list_, stem, probe(stem), in_tau);
        if (stem == "pair_s" || (in_tau && !list_.integrates())) continue;
        const std::string name = (in_tau ? "chi_" : "") + stem;
        list_.add(name, sum_definition(in_tau, "1/2 sum f(delta) c_i,up c_i+delta,down"), {},
                  [source = name + "_q"](const Means& means, std::span<double> out) {
                    out[0] = means[source][0];
                  });
      }
      add_ratio("ratio_" + stem, stem, false);
    }
  }

  void add_current() {
    const std::vector<int> kinds = list_.lattice().hoppings_along_x();
    const int count = static_cast<int>(kinds.size());
    const Grid grid = crystal_->grid;
    const Operator hop = hop_operator(
        fermions_, count * grid.cells(),
        [=, fermions = fermions_](int anchor) {
          return fermions->lattice.steps_of_hopping[kinds[anchor % count]][anchor / count];
        },
        true);
    list_.add_mean(
        "kinetic_energy_x", "<K_x>/N, K_x = -d^2 K/dA^2 for a vector potential along x",
        {weighted(hop + adjoint(hop), [=, crystal = crystal_](int anchor) {
          return -abs2(crystal->reach_along_x(crystal->cell.hoppings[kinds[anchor % count]]));
        })});
    const Operator flow = Complex{0, 1} * hop;
    Probe current = list_.probe(flow + adjoint(flow), "J");
    current.kinds.name = "current_bond";
    current.exists = [=, fermions = fermions_](int anchor) {
      return fermions->lattice.steps_of_hopping[kinds[anchor % count]][anchor / count].direction !=
             0;
    };
    add_in_r(list_, "current", current, true,
             "sum_i <J_{i+r}(tau) J_i>/cells, J = i (t z c+ c - h.c.) on a bond");
    list_.add("current_q_tau", "<j+_q(tau) j_q(0)>/N, j = -dK/dA for a vector potential along x",
              list_.axes("q", true),
              [kinds, crystal = crystal_, in_r = wrapped_sum(list_, "current_r_tau")](
                  const Means& means, std::span<double> out) {
                total_current(*crystal, kinds, in_r(means), out);
              });
    add_integral(list_, "chi_current_q", "current_q_tau", list_.axes("q", false));
    if (!list_.integrates() || has_further_currents_ || grid.lx == 1 || grid.ly == 1 ||
        crystal_->boundaries[0].open || crystal_->boundaries[1].open)
      return;
    list_.add("superfluid_stiffness",
              "(-kinetic_energy_x - chi_current_q at qx = 0, qy = 2 pi/Ly)/4", {},
              [grid](const Means& means, std::span<double> out) {
                out[0] = -(means["kinetic_energy_x"][0] + means["chi_current_q"][grid.lz]) / 4;
              });
  }

  Catalogue& list_;
  const ModelOptions& options_;
  bool has_further_currents_;
  SharedFermions fermions_;
  std::shared_ptr<const Crystal> crystal_;
  int sites_;
  std::vector<int> signs_;
};

}  // namespace

void declare_hubbard_observables(Catalogue& catalogue, const ModelOptions& options,
                                 bool has_further_currents) {
  HubbardObservables(catalogue, options, has_further_currents).declare();
}

}  // namespace dqmc
