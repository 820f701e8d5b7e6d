#include "core/field/discrete_values.hpp"
#include "core/stabilize/segments.hpp"
#include "tests/wide_matrix.hpp"

namespace dqmc::test {
namespace {

// The same Markov chain, with both spins' determinants computed afresh for every proposal.
class PlainChain {
 public:
  PlainChain(const Config& config, Index walker, std::span<const std::int8_t> values)
      : config_(config),
        n_(config.lattice.ndim),
        walker_(walker),
        values(values.begin(), values.end()) {}

  void sweep(RandomStream random, Direction direction) {
    for (int step = 0; step < config_.time.ltrot; ++step) {
      const Index l = direction == Direction::kUp ? step : config_.time.ltrot - 1 - step;
      for (Index k = l * n_; k < (l + 1) * n_; ++k) {
        propose({k}, random.uniform(Purpose::kFlipTest, walker_, k).first);
      }
    }
  }

  int move_world_lines(RandomStream random, int attempts) {
    int accepted = 0;
    for (int attempt = 0; attempt < attempts; ++attempt) {
      const double place = random.uniform(Purpose::kMoveProposal, walker_, attempt).first;
      std::vector<Index> line;
      for (auto k = static_cast<Index>(place * n_); k < std::ssize(values); k += n_)
        line.push_back(k);
      if (propose(line, random.uniform(Purpose::kMoveTest, walker_, attempt).first)) ++accepted;
    }
    return accepted;
  }

  // Those sites are lone whose U is far above the band's width.
  int redraw_lone_lines(RandomStream random, int attempts) {
    std::vector<Index> lone;
    for (Index i = 0; i < n_; ++i)
      if (std::abs(config_.lattice.interaction[i]) > 10) lone.push_back(i);
    int accepted = 0;
    for (int attempt = attempts; attempt < 2 * attempts && !lone.empty(); ++attempt) {
      const double place = random.uniform(Purpose::kMoveProposal, walker_, attempt).first;
      const Index site = lone[static_cast<Index>(place * static_cast<double>(lone.size()))];
      RandomStream of_line = random;
      of_line.strand = attempt;
      const std::array tilts{-lambda(site), 0.0, 0.0, lambda(site)};
      const auto chance = [&](const std::vector<std::int8_t>& field) {
        long double sum = 0;
        for (const double tilt : tilts) {
          long double product = 1;
          for (Index k = site; k < std::ssize(field); k += n_)
            product *= (1 + field[k] * std::tanh(tilt)) / 2;
          sum += product;
        }
        return sum;
      };
      const double pick = of_line.uniform(Purpose::kRedrawnLine, walker_, 0).second;
      const double up = (1 + std::tanh(tilts[static_cast<int>(4 * pick)])) / 2;
      std::vector<std::int8_t> drawn = values;
      std::vector<Index> changed;
      for (Index l = 0; l < config_.time.ltrot; ++l) {
        const Index k = l * n_ + site;
        drawn[k] = of_line.uniform(Purpose::kRedrawnLine, walker_, l).first < up ? 1 : -1;
        if (drawn[k] != values[k]) changed.push_back(k);
      }
      const double test = random.uniform(Purpose::kMoveTest, walker_, attempt).first;
      if (propose(changed, test * static_cast<double>(chance(drawn) / chance(values)))) ++accepted;
    }
    return accepted;
  }

  // Of one spin; leaves its G in `green`.
  Wide determinant(int spin, Matrix& green) const {
    const Lattice& lattice = config_.lattice;
    std::vector<Complex> zep(lattice.bonds());
    std::ranges::transform(lattice.hopping, zep.begin(),
                           [](Complex t) { return (1 / magnitude(t)) * t; });
    green = identity_matrix(n_);
    std::vector<Complex> diagonal(n_);
    for (Index l = 0; l < config_.time.ltrot; ++l) {
      for (Index i = 0; i < n_; ++i) {
        const int side = spin == 1 && lattice.interaction[i] > 0 ? -1 : 1;
        diagonal[i].re = std::exp(side * lambda(i) * values[l * n_ + i] +
                                  config_.time.dtau * (config_.couplings.mu - lattice.energy[i]));
      }
      for (Index j = 0; j < n_; ++j) {
        apply_b(lattice, config_.time.dtau, zep.data(), diagonal.data(), false, &green[j * n_]);
      }
    }
    for (Index i = 0; i < n_; ++i) green[i * n_ + i] += 1;
    return invert(n_, green);
  }

 private:
  [[nodiscard]] double lambda(Index site) const {
    return std::acosh(
        std::exp(config_.time.dtau * std::abs(config_.lattice.interaction[site]) / 2));
  }

  [[nodiscard]] long double weight() const {
    Matrix unused;
    long double own = 0;
    for (Index k = 0; k < std::ssize(values); ++k) {
      if (config_.lattice.interaction[k % n_] < 0) own -= lambda(k % n_) * values[k];
    }
    return std::abs(determinant(0, unused) * determinant(1, unused)) * std::exp(own);
  }

  bool propose(const std::vector<Index>& places, double uniform) {
    const auto flip = [&] {
      for (const Index k : places) values[k] = static_cast<std::int8_t>(-values[k]);
    };
    const long double before = weight();
    flip();
    if (uniform < weight() / before) return true;
    flip();
    return false;
  }

  const Config& config_;
  Index n_;
  Index walker_;

 public:
  std::vector<std::int8_t> values;
};

template <class Scalar>
struct Sampling : WalkersOf {
  Sampling(Config config, int count, Stabilization method, int attempts)
      : WalkersOf(with(std::move(config), method, attempts), count) {
    for (const auto& update : this->config.model.sampler->updates)
      steps.push_back(update->bind(walkers));
    walkers.draw_start({1, 0});
  }

  static Config with(Config config, Stabilization method, int attempts) {
    config.stabilization = {method, 3};
    config.sampler.global_moves = attempts;
    return without_bridge(std::move(config));
  }

  // Even sweeps go up. The last view is kept.
  Outcomes sweep(RandomStream random, bool with_moves) {
    const ChainState state;
    const Sweep own{random, 0, state,
                    [&](const AnyGreenView& view) { last = std::get<GreenView<Scalar>>(view); }};
    Buffer<double> rows(device(), 0);
    return walkers.run_sweep(
        own,
        [&](Outcomes& outcomes) {
          if (with_moves) steps[0](own, outcomes);
          steps[1](own, outcomes);
        },
        rows);
  }

  std::vector<Update::Step> steps;
  GreenView<Scalar> last{};
};

template <class Scalar>
void check_against_plain_chain(const Config& config, Stabilization method) {
  constexpr int kWalker = 1;
  constexpr int kAttempts = 30;
  Sampling<Scalar> own(config, kWalker + 1, method, kAttempts);
  const Index n = config.lattice.ndim;
  const Index volume = n * config.time.ltrot;
  const auto values = [&] {
    const std::vector<std::int8_t> all = own.walkers.discrete().values().download();
    return std::vector(all.end() - volume, all.end());
  };
  PlainChain plain(config, kWalker, values());
  int moves = 0;
  // Up, down without moves, so that the stack is used again, and down once more.
  for (const std::uint32_t sweep : {0, 1, 3}) {
    const RandomStream random{7, sweep};
    const int attempts = sweep == 1 ? 0 : kAttempts;
    const int turned = plain.move_world_lines(random, attempts);
    const int accepted = turned + plain.redraw_lone_lines(random, attempts);
    moves += turned;
    plain.sweep(random, sweep == 0 ? Direction::kUp : Direction::kDown);
    Outcomes outcomes = own.sweep(random, sweep != 1);
    CHECK(outcomes[{"accepted world_line"}][kWalker] == accepted);
    CHECK(outcomes[kWrapError][kWalker] < 1e-12);
    REQUIRE(values() == plain.values);
    const int spins = config.fermions().matrices();
    for (int spin = 0; spin < spins; ++spin) {
      const Index m = kWalker * spins + spin;
      Matrix expected;
      const Wide determinant = plain.determinant(spin, expected);
      LogDeterminant<Scalar> found{};
      device().copy(&found, own.last.determinants + m, sizeof(found));
      CHECK(std::abs(std::exp(wide(found.log_abs)) * wide(found.phase) / determinant - 1.0L) <
            1e-12);
      CHECK(difference(own.last.equal_time + m * n * n, expected) < 1e-12);
    }
  }
  CHECK(moves > 0);
  CHECK(moves < 2 * kAttempts);
}

template <class Scalar>
void check_delayed_updates(const Config& config) {
  Sampling<Scalar> own(config, 2, Stabilization::kQr, 0);
  for (const std::uint32_t sweep : {0, 1}) {
    Outcomes outcomes = own.sweep({7, sweep}, false);
    for (const double error : outcomes[kWrapError]) CHECK(error < 1e-11);
    CHECK(outcomes[kAcceptance][1] > 1.0 / 3);
  }
}

enum class SpinSymmetry : std::uint8_t { kNone, kEqual, kParticleHole };

SpinSymmetry spin_symmetry(const Config& config) {
  const std::vector<Sector>& sectors = config.fermions().sectors;
  if (sectors.size() == 1) return SpinSymmetry::kEqual;
  return sectors[1].mirror == Mirror::kParticleHole ? SpinSymmetry::kParticleHole
                                                    : SpinSymmetry::kNone;
}

}  // namespace

TEST_CASE("local and global updates make the moves that fresh determinants make", "[local]") {
  const std::string mixed =
      "lattice={type: custom, size: 3, vectors: [[1]], orbitals: [{name: a, position: [0], U: "
      "-12}, "
      "{name: b, position: [0.5], energy: 0.4}], hoppings: [{from: a, to: b}, {from: b, to: a, "
      "offset: [1], phase: 0.5}]}";
  const auto [overrides, symmetry] = GENERATE_COPY(table<Overrides, SpinSymmetry>({
      {{"lattice.boundary=[0.7, -1.1]", "model.mu=0.6"}, SpinSymmetry::kNone},
      {{"lattice.boundary=[0.7, -1.1]", "model.mu=0.6", "model.U=-4"}, SpinSymmetry::kEqual},
      {{"lattice.size=[4, 2]", "lattice.boundary=[0.7, open]"}, SpinSymmetry::kParticleHole},
      {{"lattice.boundary=antiperiodic"}, SpinSymmetry::kNone},
      {{"lattice.size=[2, 3]", "model.U=-5", "model.mu=-1"}, SpinSymmetry::kEqual},
      {{"lattice={type: honeycomb, size: 2}"}, SpinSymmetry::kParticleHole},
      {{mixed}, SpinSymmetry::kNone},
      {{"lattice={type: chain, size: 4}", "model.U=14"}, SpinSymmetry::kParticleHole},
      {{"lattice={type: chain, size: 4}", "model.U=-14", "model.mu=-1"}, SpinSymmetry::kEqual},
  }));
  const auto method = GENERATE(Stabilization::kQr, Stabilization::kJacobiSvd);
  CAPTURE(overrides, method);
  const Config config = hubbard_config(overrides);
  REQUIRE(spin_symmetry(config) == symmetry);
  if (config.lattice.is_complex()) {
    check_against_plain_chain<Complex>(config, method);
  } else {
    check_against_plain_chain<double>(config, method);
  }
}

TEST_CASE("G updated in several blocks of sites equals the recomputed one", "[local]") {
  const std::string kinetic = GENERATE("model.kinetic=checkerboard", "model.kinetic=exact");
  const std::string coupling = GENERATE("model.U=4", "model.U=-4");
  CAPTURE(kinetic, coupling);
  check_delayed_updates<double>(
      hubbard_config({"lattice.size=[15, 9]", "model.t2=-0.3", kinetic, coupling}));
  check_delayed_updates<Complex>(
      hubbard_config({"lattice.size=[9, 8]", "lattice.boundary=0.4", kinetic, coupling}));
}

TEST_CASE("updates hold on a lattice too large for a GPU's shared memory",
          "[.][against_cpu][large]") {
  check_delayed_updates<double>(hubbard_config({"lattice.size=40", "time.ltrot=2"}));
}

}  // namespace dqmc::test
