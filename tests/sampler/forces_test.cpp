// Trajectories of phonons, of scalars and the long-range field, and of the gauge field with exact
// forces.
#include "core/field/continuous_values.hpp"
#include "core/sampler/guided_weight.hpp"
#include "core/sampler/hmc.hpp"
#include "core/sampler/patch_walkers.hpp"
#include "core/sampler/square_root.hpp"
#include "tests/wide_matrix.hpp"

namespace dqmc::test {
namespace {

constexpr RandomStream kSecondSweep{3, 1};
constexpr const char* kSolved = "sampler={type: hmc, hasenbusch_mass: 0}";
constexpr const char* kBonds = "model.type=ssh";
constexpr const char* kGround = "time={theta: 0.4, window: 0.3, dtau: 0.1}";

Config phonon_config(const Overrides& overrides) {
  return parse_config(
      "lattice: {type: square, size: [4, 3], boundary: [periodic, open]}\n"
      "model: {type: holstein, omega: 1.3, g: 0.5}\n"
      "time: {dtau: 0.1, ltrot: 9}\n"
      "stabilization: {interval: 4}\n"
      "solver: {tolerance: 1e-13, force_tolerance: 1e-13}\n",
      "test", overrides);
}

// Anharmonic, with springs and two masses.
Config scalar_config(const std::string& term, const Overrides& overrides) {
  return parse_config(
      "lattice: {type: square, size: [4, 3], boundary: [periodic, open]}\n"
      "bosons: {X: {type: scalar, mass: 0.7}, Y: {type: scalar, mass: 2}}\n"
      "operators: {hop: [{offset: [1, 0]}]}\n"
      "time: {dtau: 0.1, ltrot: 9}\n"
      "stabilization: {interval: 4}\n"
      "solver: {tolerance: 1e-13, force_tolerance: 1e-13}\n"
      "model:\n"
      "  type: hubbard\n"
      "  terms:\n"
      "    - X^2 + Y^2 + 0.3 * (X[1, 0] - Y)^4 + 0.2 * X\n"
      "    - -0.4 * X * Y[0, 1]\n"
      "    - " +
          term,
      "test", overrides);
}

// At the start of a trajectory. Under a bridge, the walkers hold insertions.
struct Started : WalkersOf {
  explicit Started(Config own) : WalkersOf(std::move(own), 2) {
    walkers.draw_start({3, 0});
    if (!field.kind().starts_at_random) {
      PhasePoint point(device(), 2, field.length());
      action.make_motion(point)->draw_start({3, 0}, field.values_to_change());
    }
    if (const int last = config.time.ltrot - config.time.projection;
        walkers.insertions().size() > 0) {
      const int first = config.time.is_thermal() ? 4 : config.time.projection;
      walkers.insertions().upload(
          std::vector<Insertion>{{first, 1, 5, 1, 2, 0, 1}, {last, 7, 2, 0.5, -1, 0.5, 1}});
    }
    const ChainState state;
    Buffer<double> rows(device(), 0);
    walkers.run_sweep({kSecondSweep, 0, state}, [](Outcomes&) {}, rows);
    energies = hmc.refresh(kSecondSweep, field.values());
  }

  ContinuousValues& field = walkers.continuous();
  Action& action = field.own_action();
  Hmc hmc{device(), action, walkers.weight_of(0, config.sampler.has_exact_forces()), 2,
          field.length()};
  std::vector<double> energies;
};

void check_fermion_force(Started& start, bool all_are_felt = true) {
  constexpr double kStep = 1e-4;
  const std::vector<double> field = start.field.values().download();
  const std::vector<double> gradient = start.hmc.fermion_gradient(Weight::kLight).download();
  for (Index k = 0; k < std::ssize(field); k += std::ssize(field) / 23) {
    const Index walker = 2 * k / std::ssize(field);
    double slope = 0;
    for (const double side : {1.0, -1.0}) {
      std::vector<double> moved = field;
      moved[k] += side * kStep;
      start.hmc.position().upload(moved);
      const double own = start.action.value(start.hmc.position().data())[walker];
      slope += side * (start.hmc.energy()[walker] - own) / (2 * kStep);
    }
    CHECK(std::abs(slope - gradient[k]) < 1e-6 * std::max(1.0, std::abs(slope)));
    CHECK((gradient[k] != 0 || !all_are_felt));
  }
  CHECK(std::ranges::count(gradient, 0) < std::ssize(gradient) / 2);
}

// |det(1 + B_ltrot ⋯ B_1)| of one gauge field, with e^{±mass} on the sublattices before each slice.
long double massive_determinant(const Config& config, const double* angles, long double mass) {
  const Lattice& lattice = config.lattice;
  const Index n = lattice.ndim;
  const std::vector<int> signs = lattice.sublattice_signs();
  Matrix product = identity_matrix(n);
  std::vector<Complex> zep(lattice.bonds());
  for (Index l = 0; l < config.time.ltrot; ++l) {
    std::ranges::transform(std::span(angles + l * lattice.bonds(), zep.size()), zep.begin(),
                           [](double angle) { return unit_phase(angle); });
    for (Index k = 0; k < n * n; ++k) product[k] *= std::exp(signs[k % n] * mass);
    for (Index column = 0; column < n; ++column)
      apply_b<Complex>(lattice, config.time.dtau, zep.data(), nullptr, false, &product[column * n]);
  }
  for (Index i = 0; i < n; ++i) product[i * n + i] += 1;
  long double determinant = std::abs(invert(n, product));
  for (const int sign : signs) determinant *= std::exp(-sign * mass * config.time.ltrot / 2);
  return determinant;
}

}  // namespace

TEST_CASE("the force on a phonon is the finite difference of the action", "[forces]") {
  const Overrides variant =
      GENERATE(Overrides{}, Overrides{kBonds, "model.mu=0.3", "stabilization.keep_every=2"},
               Overrides{"model.U=2", "lattice.boundary=[0.7, open]"},
               Overrides{kBonds, "model.U=3", "model.V=0.5", "model.kinetic=exact"},
               Overrides{"model.phonons={operator: [{spin: x}, {offset: [1, 0], spin: y}], omega: "
                         "2, g: 0.4, shift: 0.2}"},
               Overrides{kGround, "model.particles=[7, 4]", "model.U=1"},
               Overrides{kBonds, "lattice.size=[18, 17]", "time.ltrot=2", "model.flavors=3"},
               Overrides{kSolved, "model.flavors=4"},
               Overrides{kSolved, "model.U=-1", "model.kinetic=exact"},
               Overrides{kSolved, kBonds, "model.U=1"},
               Overrides{kSolved, kBonds, "model.t=-0.8",
                         "model.phonons={operator: [{}, {offset: [1, 0]}], omega: 2, g: 0.4}"});
  CAPTURE(variant);
  Started start(phonon_config(variant));
  check_fermion_force(start);
}

TEST_CASE("forces on scalars and the long-range field are finite differences", "[forces]") {
  const char* on_bonds = "0.4 * (X[1, 0] - Y) * hop + 0.2 * X * Y * n";
  const char* with_spin =
      "0.3 * Y * n + (0.5 * I * X * (cd(up) * c(down)[1, 0] + cd(down) * c(up)[1, 0]) + h.c.)";
  const char* weak = "0.01 * X * Y * n";
  const auto [term, variant] = GENERATE_COPY(table<const char*, Overrides>(
      {{on_bonds, {"model.mu=0.3", "model.U=1"}},
       {on_bonds, {kGround, "model.particles=[7, 4]", "lattice.boundary=[0.7, open]"}},
       {on_bonds, {"model.U=3", "model.long_range=1/r", "model.mu=0.5"}},
       {weak, {"model.flavors=3", "model.long_range=-1/r", "model.U=-2"}},
       {with_spin, {"model.phonons={operator: [{}], omega: 2, g: 0.4}"}},
       {on_bonds, {kSolved, "model.U=-1"}},
       {"0.4 * X * Y * hop", {kSolved, "model.U=3", "model.long_range=1/r"}},
       {with_spin, {kSolved}}}));
  CAPTURE(term, variant);
  Started start(scalar_config(term, variant));
  check_fermion_force(start, false);

  // The error of ΔH falls as the step's square only if the bosons' own force is right too.
  const auto delta_h = [&](int steps) {
    Started own(scalar_config(term, variant));
    own.hmc.integrate({steps, 0.3 / steps});
    const double error = largest_difference(own.energies, own.hmc.energy());
    own.hmc.integrate({steps, -0.3 / steps});
    CHECK(largest_difference(own.hmc.position().download(), own.field.values().download()) < 1e-8);
    return error;
  };
  CHECK(std::abs(delta_h(6) / delta_h(12) - 4) < 0.5);
}

TEST_CASE("Zolotarev's factors give a square root", "[forces]") {
  const std::vector<RootFactor> factors = factors_of_square_root(1e-7, 20, 1e-5);
  std::vector<double> ratios;
  for (int k = 0; k <= 1000; ++k) {
    const double x = 1e-7 * std::pow(2e8, k / 1000.0);
    double& ratio = ratios.emplace_back(1 / std::sqrt(x));
    for (const auto [low, high] : factors) ratio *= (x + low) / (x + high);
  }
  CHECK(std::ranges::max(ratios) / std::ranges::min(ratios) < 1 + 2e-5);
  CHECK(factors.size() <= 15);
}

// With a bridge, the weight is that of the guide.
TEST_CASE("the exact force on a gauge field is the finite difference of the action", "[forces]") {
  Overrides variant = GENERATE(Overrides{"model.flavors=4"}, Overrides{"lattice.boundary=open"},
                               Overrides{"lattice={type: square, size: [3, 5], boundary: open}"},
                               Overrides{"lattice.size=18", "time.ltrot=2"});
  variant.emplace_back("stabilization={interval: 4, method: qr}");
  CAPTURE(variant);
  Started start(gauge_config(variant));
  check_fermion_force(start);
}

TEST_CASE("a gauge field's sample counts by its weight over that of massive fermions", "[forces]") {
  Overrides variant = GENERATE(Overrides{"model.flavors=4"},
                               Overrides{"lattice={type: square, size: [3, 5], boundary: open}"});
  variant.emplace_back("stabilization.interval=1");
  CAPTURE(variant);
  WalkersOf own(gauge_config(variant), 2);
  const Config& config = own.config;
  Buffer<double>& values = own.walkers.continuous().values_to_change();
  const std::vector<double> angles = Random(5).values<double>(values.size(), kPi);
  values.upload(angles);
  ChainState state;
  const GuideMass& mass = state.of<GuideMass>() = {.log_share = -0.5};
  std::vector<double> logs;
  for (const SampleWeight weight : own.walkers.sample_weights({{}, 0, state}))
    logs.push_back(std::log(weight.size));
  for (std::size_t w = 0; w < logs.size(); ++w) {
    const double* field = &angles[w * angles.size() / 2];
    const long double ratio =
        massive_determinant(config, field, 0) /
        massive_determinant(config, field, mass.value(config.fermions()) * config.time.dtau);
    CHECK(std::abs(logs[w] - config.fermions().flavors() * std::log(ratio)) < 1e-10);
    CHECK((-2 < logs[w] && logs[w] < -0.1));
  }
}

TEST_CASE("a trajectory of oscillators is reversible, and exact if they are free", "[forces]") {
  Overrides variant = GENERATE(Overrides{}, Overrides{kGround}, Overrides{kBonds, "model.U=2"},
                               Overrides{"sampler.type=hmc"});
  CAPTURE(variant);
  const auto delta_h = [&](int steps) {
    Started start(phonon_config(variant));
    start.hmc.integrate({steps, 1.5 / steps});
    const double error = largest_difference(start.energies, start.hmc.energy());
    CHECK(largest_difference(start.hmc.position().download(), start.field.values().download()) > 1);
    start.hmc.integrate({steps, -1.5 / steps});
    CHECK(largest_difference(start.hmc.position().download(), start.field.values().download()) <
          1e-9);
    return error;
  };
  CHECK(std::abs(delta_h(12) / delta_h(24) - 4) < 0.2);
  variant.emplace_back("model.g=0");
  CHECK(delta_h(1) < 1e-9);
}

TEST_CASE("the trials of a winding move report what they add to the action", "[forces]") {
  // Without hopping, the action that screens them is the field's own.
  Started start(gauge_config({"model.t=0", "model.J=9", "stabilization.interval=4"}));
  Buffer<double> proposal(device(), start.field.values().size());
  const auto [log_bias, accepted] =
      start.action.propose({0, kSecondSweep, 0, 700}, start.field.values(), proposal);
  const std::vector<double> before = start.action.value(start.field.values().data());
  const std::vector<double> after = start.action.value(proposal.data());
  for (std::size_t w = 0; w < before.size(); ++w) {
    CHECK(accepted[w] > 5);
    CHECK(std::abs(after[w] - before[w] - log_bias[w]) < 1e-9);
  }
}

TEST_CASE("patches foretell what their windings add to the whole action", "[forces]") {
  const auto miss_with = [](const std::string& hopping) {
    Started start(gauge_config({hopping, "model.J=9", "lattice.size=[14, 12]", "time.ltrot=8",
                                "stabilization.interval=4"}));
    const ChainState state;
    const Sweep sweep{kSecondSweep, 0, state};
    PatchWalkers patches(start.walkers, *start.field.kind().patches);
    Buffer<double> proposal(device(), start.field.values().size());
    std::vector<double> acceptances(start.walkers.count());
    const auto [log_bias, accepted] =
        patches.propose(sweep, {0, kSecondSweep, 0, 600}, 6, proposal, acceptances);
    const std::vector<double> before = start.walkers.action(sweep);
    start.field.values_to_change().copy_from(proposal.data());
    const std::vector<double> after = start.walkers.action(sweep);
    double miss = 0;
    for (std::size_t w = 0; w < before.size(); ++w) {
      CHECK(accepted[w] > 20);
      miss = std::max(miss, std::abs(after[w] - before[w] - log_bias[w]));
    }
    return miss;
  };
  // Without hopping nothing reaches past a margin, so a miss would show cores that touch.
  CHECK(miss_with("model.t=0") < 1e-9);
  CHECK(miss_with("model.t=1") < 0.05);
}

}  // namespace dqmc::test
