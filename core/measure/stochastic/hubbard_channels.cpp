// The Hubbard model's observables, for the stochastic estimator.
#include <array>

#include "core/measure/hubbard_links.hpp"
#include "core/measure/stochastic/polynomial.hpp"
#include "core/model/hubbard.hpp"

namespace dqmc {
namespace {

// An operator Σ amplitude · c_site, with what the down spin's lines need in its place.
struct Place {
  std::array<Stencil, 2> of_spin;
  bool later = true;

  [[nodiscard]] Place earlier() const { return {of_spin, false}; }
};

class HubbardChannels {
 public:
  explicit HubbardChannels(const Config& config)
      : config_(config),
        lattice_(config.lattice),
        n_(lattice_.ndim),
        particle_hole_(spin_symmetry(config) == SpinSymmetry::kParticleHole),
        signs_(lattice_.sublattice_signs()),
        site_(scaled([](int) { return Complex{1, 0}; })) {}

  std::vector<Channel> build() && {
    add_one_body();
    for (const bool displaced : {false, true}) {
      noise_.displaced = displaced;
      add_green();
      add_site_correlators();
      add_bond_pairs();
    }
    add_currents();
    return std::move(channels_);
  }

 private:
  // The two ends of a link for each anchor; the second has the amplitude.
  struct Ends {
    Place from;
    Place to;
  };

  [[nodiscard]] Place place(int width, int anchors, const std::function<Tap(int, int)>& tap) const {
    const auto down = [&](int k, int anchor) {
      const Tap up = tap(k, anchor);
      // The down spin's lines are conjugated; exchanging particle and hole undoes that for these.
      return Tap{up.site, particle_hole_ ? signs_[up.site] * up.amplitude : conj(up.amplitude)};
    };
    return {{make_stencil(width, anchors, tap), make_stencil(width, anchors, down)}};
  }
  [[nodiscard]] Place scaled(const std::function<Complex(int)>& amplitude) const {
    return place(1, n_, [&](int, int site) { return Tap{site, amplitude(site)}; });
  }
  [[nodiscard]] Ends ends(int anchors, const std::function<Link<Complex>(int)>& link) const {
    return {place(1, anchors, [&](int, int k) { return Tap{link(k).i, {1, 0}}; }),
            place(1, anchors, [&](int, int k) { return Tap{link(k).j, link(k).amplitude}; })};
  }

  [[nodiscard]] Lines<Polynomial> lines(const Place& i, const Place& j) const {
    const auto at = [](const Place& own, int spin) {
      return NoiseLines::Site{own.of_spin.at(spin), own.later};
    };
    const Polynomial particle = conj(noise_.particle(at(i, 1), at(j, 1)));
    const Polynomial hole = conj(noise_.hole(at(i, 1), at(j, 1)));
    return {{noise_.particle(at(i, 0), at(j, 0)), particle_hole_ ? hole : particle},
            {noise_.hole(at(i, 0), at(j, 0)), particle_hole_ ? particle : hole}};
  }
  // Σ c†_i c_j over the spins, with this sign for the down one.
  [[nodiscard]] Polynomial bilinear(const Place& i, const Place& j, double down = 1) const {
    const Lines<Polynomial> own = lines(i, j);
    return own.hole[0] + down * own.hole[1];
  }
  [[nodiscard]] Polynomial both_ways(const Ends& link, double sign) const {
    return bilinear(link.from, link.to) + sign * bilinear(link.to, link.from);
  }

  void add_mean(Polynomial polynomial, int anchors, const char* name, const char* each = "") {
    channels_.push_back(
        {.polynomial = std::move(polynomial), .anchors = anchors, .local = name, .each = each});
  }
  void add(Polynomial polynomial, const std::string& stem, const std::string& uniform = "",
           const std::string& staggered = "") {
    const auto named = [&](const std::string& name) {
      return noise_.displaced && !name.empty() ? "chi_" + name : name;
    };
    channels_.push_back({std::move(polynomial), n_, noise_.displaced,
                         stem + (noise_.displaced ? "_r_tau" : "_r"), named(uniform),
                         named(staggered)});
  }

  void add_one_body() {
    const Place with_u = scaled([&](int i) { return Complex{lattice_.interaction[i], 0}; });
    const Place with_energy = scaled([&](int i) { return Complex{lattice_.energy[i], 0}; });
    add_mean(bilinear(site_, site_), n_, "density", "density_site");
    add_mean(lines(site_, site_).pair(), n_, "double_occupancy");
    add_mean(
        lines(site_, with_u).hole[0] * lines(site_, site_).hole[1] + bilinear(site_, with_energy),
        n_, "energy");
    const Ends bonds =
        ends(lattice_.bonds(), [&](int b) { return link_of<Complex>(lattice_, {b, 1}); });
    for (const char* name : {"kinetic_energy", "energy"})
      add_mean(-both_ways(bonds, 1), lattice_.bonds(), name);
  }

  // A twist is spread over the cells, which makes G periodic, and put back on each displacement.
  void add_green() {
    std::vector<Complex> phases;
    const Vector twist = lattice_.crystal ? lattice_.crystal->angles(0, true) : Vector{};
    for (int cell = 0; cell < lattice_.grid().cells(); ++cell) {
      const Offset at = lattice_.grid().coordinates(cell);
      phases.push_back(unit_phase(twist[0] * at[0] + twist[1] * at[1] + twist[2] * at[2]));
    }
    const Place untwisted =
        phases.empty() ? site_
                       : scaled([&](int i) { return conj(phases[i / (n_ / phases.size())]); });
    add(lines(untwisted, untwisted.earlier()).green(), "green");
    channels_.back().phases = phases;
    if (noise_.displaced) channels_.back().local_in_tau = "green_local_tau";
  }

  void add_site_correlators() {
    const Place j = site_.earlier();
    const Lines<Polynomial> between = lines(site_, j);
    const auto product = [&](double down) {
      return bilinear(site_, site_, down) * bilinear(j, j, down) + between.exchange();
    };
    add(0.25 * product(-1), "spin_zz", "spin_zz_uniform", "spin_zz_af");
    add(between.spin_xx(), "spin_xx", "spin_xx_uniform", "spin_xx_af");
    add(product(1), "density_full", "number_squared");
    add(between.pair(), "pair_s", "pair_s");
  }

  void add_bond_pairs() {
    const auto neighbours = square_neighbours<Complex>(lattice_);
    if (neighbours.empty()) return;
    for (const double along_y : {-1.0, 1.0}) {
      const Place around = place(4, n_, [&](int k, int site) {
        const Link<Complex>& link = neighbours[k * n_ + site];
        return Tap{link.j, (k < 2 ? 0.5 : 0.5 * along_y) * link.amplitude};
      });
      add(lines(site_, site_.earlier()).hole[0] * lines(around, around.earlier()).hole[1],
          along_y < 0 ? "pair_d" : "pair_extended_s");
    }
  }

  void add_currents() {
    const auto links = current_links<Complex>(config_);
    const int count = static_cast<int>(links.size());
    if (count == 0) return;
    const int cells = lattice_.grid().cells();
    const auto at = [&](int anchor) {
      return links[anchor % (count / cells) * cells + anchor / (count / cells)];
    };
    const Ends a = ends(count, [&](int k) { return at(k).link; });
    const Ends b{a.from.earlier(), a.to.earlier()};
    // The connected part of ⟨c†_p c_q c†_r c_s⟩.
    const auto loop = [&](const Place& p, const Place& q, const Place& r, const Place& s) {
      return lines(p, s).hole[0] * lines(q, r).particle[0] +
             lines(p, s).hole[1] * lines(q, r).particle[1];
    };
    const auto with_b = [&](const Place& p, const Place& q) {
      return loop(p, q, b.from, b.to) - loop(p, q, b.to, b.from);
    };
    channels_.push_back(
        {-(both_ways(a, -1) * both_ways(b, -1) + with_b(a.from, a.to) - with_b(a.to, a.from)),
         count, true, "current_r_tau"});

    noise_.displaced = false;
    const Ends weighted = ends(count, [&](int k) {
      return Link<Complex>{at(k).link.i, at(k).link.j, abs2(at(k).reach) * at(k).link.amplitude};
    });
    add_mean(-both_ways(weighted, 1), count, "kinetic_energy_x");
  }

  const Config& config_;
  const Lattice& lattice_;
  int n_;
  bool particle_hole_;
  std::vector<int> signs_;
  Place site_;
  NoiseLines noise_{false};
  std::vector<Channel> channels_;
};

}  // namespace

std::vector<Channel> hubbard_channels(const Config& config) {
  return HubbardChannels(config).build();
}

}  // namespace dqmc
