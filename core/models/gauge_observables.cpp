// The gauge model's observables.
#include <fmt/format.h>

#include "core/measure/gauge_field_measurement.hpp"
#include "core/measure/pairs.hpp"
#include "core/models/gauge.hpp"
#include "core/models/operators.hpp"

namespace dqmc {
namespace {

class GaugeObservables {
 public:
  explicit GaugeObservables(Catalogue& catalogue)
      : list_(catalogue),
        fermions_(catalogue.fermions()),
        sites_(catalogue.lattice().ndim),
        flavors_(fermions_->flavors()),
        grid_(catalogue.lattice().grid()),
        displaced_(catalogue.options().time_displaced) {}

  void declare() {
    list_.add("link_cos", "cos(phi_{l+1} - phi_l), mean over bonds and slices");
    if (list_.lattice().plaquettes() > 0)
      list_.add("flux_cos", "cos(curl phi), mean over plaquettes and slices");
    list_.add_mean("density", "<sum n>/N, all flavours", {density_operator(sites_)});
    list_.add_mean("kinetic_energy",
                   "<K>/N, all flavours, with the phases of the slice applied last",
                   {kinetic_operator(fermions_)});
    list_.add_mean("double_occupancy", "<sum n_1 n_2>/N, of two flavours",
                   {double_occupancy_operator(sites_)});
    list_.add_mean("internal_energy", "<H>/N, with the electric and magnetic energy",
                   {kinetic_operator(fermions_)});
    offer_probes();
    if (list_.has_group("green") && displaced_) {
      list_.add_sum(&Channel::local_in_tau,
                    list_.probe(green_operator(sites_, flavors_, own_site()), "c"), true,
                    "green_local_tau", "sum_i <c_i(tau) c+_i(0)>/N, one flavour", {list_.tau()});
    }
    if (list_.has_group("spin")) add_spin();
    if (list_.has_group("density")) add_density();
    if (list_.has_group("pair")) add_pair();
    if (list_.has_group("dimer")) add_connected("dimer", "D_i = sum_ab S^a_b(i) S^b_a(i+x)");
    if (list_.has_group("bond"))
      add_connected("bond", "B_i = sum_flavours (z c+_i c_{i+x} + h.c.)");
    if (list_.has_group("flux") && displaced_) add_flux();
    // At K = 0 it is the slowest mode, and no other scalar shows it.
    if (list_.lattice().plaquettes() > 0)
      list_.add("flux_wave",
                "the mean square of the flux's longest wave in tau, over that of a free field");
    list_.add_plan(gauge_field_measurement(list_.unwraps()));
  }

 private:
  [[nodiscard]] const Probe& probe(const std::string& name) const {
    return list_.offered().at(name);
  }

  // Σ_ab S^a_b(i) S^b_a(j) is the exchange of flavours, less n_i n_j / Nf.
  [[nodiscard]] Operator dimer_operator(const Stencil& i, const Stencil& j) const {
    constexpr int kOther = kEachFlavor - 1;
    const Operator exchange{sites_,
                            {{{1, 0},
                              {{true, kEachFlavor, i},
                               {false, kOther, i},
                               {true, kOther, j},
                               {false, kEachFlavor, j}}}}};
    const auto density = [&](const Stencil& at) {
      return bilinear(sites_, kEachFlavor, at, kEachFlavor, at);
    };
    return exchange + (-1.0 / flavors_) * (density(i) * density(j));
  }

  void offer_probes() {
    list_.offer("spin", list_.probe(spin_z_operator(sites_), "Sz"));
    // The model is half filled, so this is the density's connected part.
    Probe density = list_.probe(density_operator(sites_) + -0.5 * flavors_, "(n - Nf/2)");
    density.channel.scale *= fermions_->time.beta();
    list_.offer("density", density);
    if (grid_.lx < 2) return;
    const Steps along_x = [fermions = fermions_](int site) {
      const Step step = fermions->lattice.steps_of_hopping[0][site];
      return Step{step.bond, std::abs(step.direction)};
    };
    const auto [i, j] = ends_of(fermions_, along_x);
    const Operator hop = hop_operator(fermions_, sites_, along_x, false);
    for (const auto& [name, op] :
         {std::pair{"dimer", dimer_operator(i, j)}, std::pair{"bond", hop + adjoint(hop)}}) {
      Probe own = list_.probe(op, name);
      own.means = std::string(name) + "_site";
      own.exists = [along_x](int site) { return along_x(site).direction != 0; };
      list_.offer(name, own);
    }
  }

  void add_structure_factor(const std::string& stem, bool in_tau = false) {
    const std::string source = stem + "_r" + Catalogue::suffix(in_tau);
    list_.add(stem + "_q" + Catalogue::suffix(in_tau), "sum_r cos(q.r) " + source,
              list_.axes("q", in_tau),
              [in_r = wrapped_sum(list_, source), grid = grid_](const Means& means,
                                                                std::span<double> out) {
                Correlator values = in_r(means);
                for (Complex& value : values) value.im = 0;
                fourier_transform(grid, {}, values);
                std::ranges::transform(values, out.begin(), &Complex::re);
              });
  }

  // At q = (π, π) or (π, 0), if the lattice has that momentum.
  void add_ratio(const std::string& name, const std::string& source, bool staggered_in_y) {
    const bool along_y = staggered_in_y && grid_.ly > 1;
    if ((grid_.lx > 1 && grid_.lx % 2 != 0) || (along_y && grid_.ly % 2 != 0)) return;
    const int peak = grid_.lx / 2 * grid_.ly + (along_y ? grid_.ly / 2 : 0);
    list_.add(name,
              fmt::format("1 - S(Q + dq)/S(Q) of {} at Q = (pi, {})", source, along_y ? "pi" : "0"),
              {}, [source, peak, grid = grid_](const Means& means, std::span<double> out) {
                out[0] = correlation_ratio(grid, means[source], peak);
              });
  }

  void add_correlators(const std::string& stem) {
    for (const bool in_tau : grid_.cells() > 0 ? list_.times() : std::vector<bool>{}) {
      add_in_r(list_, stem, probe(stem), in_tau);
      add_structure_factor(stem, in_tau);
    }
  }

  void add_spin() {
    const auto add = [&](std::string Channel::* sum, bool in_tau, const char* name,
                         const char* definition) {
      list_.add_sum(sum, probe("spin"), in_tau, name, definition);
      list_.list().back().alike =
          in_tau ? std::vector<std::string>{"spin_r_tau", "spin_sum_d_tau", "spin_local_tau"}
                 : std::vector<std::string>{"spin_r", "spin_sum_d"};
    };
    add(&Channel::uniform, false, "spin_uniform", "<(sum Sz_i)^2>/N, with Sz = (n_1 - n_2)/2");
    add(&Channel::staggered, false, "spin_af",
        "<(sum eps_i Sz_i)^2>/N, with eps = +-1 on the two sublattices");
    if (displaced_) {
      add(&Channel::uniform, true, "chi_spin_uniform",
          "integral over tau of <O(tau) O(0)>/N, O = sum Sz_i");
      add(&Channel::staggered, true, "chi_spin_af",
          "integral over tau of <O(tau) O(0)>/N, O = sum eps_i Sz_i");
      list_.add_sum(&Channel::local_in_tau, probe("spin"), true, "spin_local_tau",
                    "sum_i <Sz_i(tau) Sz_i(0)>/N", {list_.tau()});
    }
    add_correlators("spin");
    if (grid_.cells() > 0) add_ratio("ratio_spin_af", "spin_q", true);
  }

  void add_density() {
    list_.add_sum(&Channel::uniform, probe("density"), false, "compressibility",
                  "beta (<(sum n)^2> - <sum n>^2)/N");
    list_.list().back().alike = {"density_r", "density_sum_d"};
    add_correlators("density");
  }

  // Gauge invariance leaves only the on-site terms of ⟨Δ†Δ⟩.
  void add_pair() {
    list_.add(
        "pair_s", "<Delta+ Delta>/N, Delta = sum c_i1 c_i2; only on-site terms are gauge invariant",
        {},
        [](const Means& means, std::span<double> out) { out[0] = means["double_occupancy"][0]; });
    if (!displaced_) return;
    list_.add_sum(&Channel::local, list_.probe(pair_operator(sites_, own_site()), "Delta"), true,
                  "chi_pair_s", "integral over tau of <Delta+(tau) Delta(0)>/N, on-site terms");
  }

  void add_connected(const std::string& stem, const std::string& definition) {
    const Probe& own = probe(stem);
    list_.add_each(own.means, fmt::format("<{}> on each site", definition), list_.axes("", false),
                   *own.channel.later);
    for (const bool in_tau : list_.times()) {
      const std::string full = stem + "_full_r" + Catalogue::suffix(in_tau);
      add_in_r(list_, stem + "_full", own, in_tau,
               fmt::format("sum_i <O_{{i+r}}{} O_i>/N for {}", in_tau ? "(tau)" : "", definition));
      derive_in_r(list_, stem, own, in_tau, "the connected part of " + full,
                  [full, site = own.means, grid = grid_, periodic = list_.crystal()->periodic()](
                      const Means& means, const Pairs& pairs) {
                    Correlator values = pairs.read(means, full);
                    pairs.subtract(averaged_within(means[site],
                                                   [&](int cell) {
                                                     return periodic ? grid.parity(cell) : cell;
                                                   }),
                                   values);
                    return values;
                  });
      add_structure_factor(stem, in_tau);
    }
    add_ratio("ratio_" + stem, stem + "_q", false);
  }

  void add_flux() {
    list_.add("flux_local_tau", "<F_p(tau) F_p(0)>, mean over plaquettes, F = sin curl phi",
              {list_.tau()});
    if (grid_.cells() == 0) return;
    Probe flux{.kinds = {"orbital", 1}, .exists = [fermions = fermions_](int cell) {
                 return fermions->lattice.plaquette_at[cell] >= 0;
               }};
    const std::string measured = list_.unwraps() ? kFluxOnSpan : "flux_q_tau";
    if (list_.unwraps()) {
      list_.add(measured, "the cosine transform of the flux's sums, for r that do not wrap round",
                unwrapped_axes(list_, flux, true));
    } else {
      list_.add(measured, "sum_r cos(q.r) flux_r_tau", list_.axes("q", true));
    }
    derive_in_r(list_, "flux", flux, true,
                "sum_p <F_{p+r}(tau) F_p(0)>/N, mean of r and -r, F = sin curl phi",
                [measured, scale = 1.0 / grid_.cells()](const Means& means, const Pairs& pairs) {
                  Correlator sums = correlator(means, measured);
                  fourier_transform(pairs.span(), {}, sums);
                  for (Complex& sum : sums) sum = {scale * sum.re, 0};
                  return pairs.of_sums(sums);
                });
    if (list_.unwraps()) add_structure_factor("flux", true);
  }

  Catalogue& list_;
  SharedFermions fermions_;
  int sites_;
  int flavors_;
  Grid grid_;
  bool displaced_;
};

}  // namespace

void declare_gauge_observables(Catalogue& catalogue) { GaugeObservables(catalogue).declare(); }

}  // namespace dqmc
