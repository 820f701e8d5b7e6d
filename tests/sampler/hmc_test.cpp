#include "core/sampler/hmc.hpp"

#include "core/model/u1_gauge.hpp"
#include "tests/support.hpp"

namespace dqmc::test {
namespace {

struct Chains {
  Chains(const std::vector<std::string>& overrides, int walkers)
      : config(gauge_config(overrides)),
        model(device(), config, walkers),
        profile(device()),
        hmc(device(), profile, model, config.solver),
        field(device(), walkers * model.field_length()) {
    hmc.draw_start(7, field);
  }

  Config config;
  U1Gauge model;
  Profile profile;
  Hmc hmc;
  Buffer<double> field;
};

constexpr RandomStream kRandom{7, 1};

}  // namespace

TEST_CASE("the forces are the finite differences of the action", "[hmc]") {
  const std::string variant =
      GENERATE("model.compact=true", "model.compact=false", "model.flavors=6",
               "lattice.size=[2, 4]", "lattice.boundary=open", "time.ltrot=2");
  CAPTURE(variant);
  Chains chains({variant, "solver.tolerance=1e-13", "solver.force_tolerance=1e-13"}, 2);
  Hmc& hmc = chains.hmc;
  hmc.refresh(kRandom, chains.field);
  const std::vector<double> start = chains.field.download();
  const std::vector<double> fermion_gradient = hmc.fermion_gradient().download();
  Buffer<double> gradient(device(), chains.field.size());
  chains.model.action_gradient(chains.field.data(), gradient.data());
  const std::vector<double> gauge_gradient = gradient.download();

  constexpr double kStep = 1e-4;
  for (Index k = 0; k < std::ssize(start); k += std::ssize(start) / 29) {
    const Index walker = k / chains.model.field_length();
    double total = 0;
    double gauge = 0;
    for (const double side : {1.0, -1.0}) {
      std::vector<double> moved = start;
      moved[k] += side * kStep;
      hmc.position().upload(moved);
      total += side * hmc.energy()[walker] / (2 * kStep);
      gauge += side * chains.model.action(hmc.position().data())[walker] / (2 * kStep);
    }
    CHECK(std::abs(gauge - gauge_gradient[k]) < 1e-6);
    CHECK(std::abs(total - gauge - fermion_gradient[k]) < 1e-6);
    CHECK(fermion_gradient[k] != 0);
  }
}

TEST_CASE("the pseudofermion action starts at one for each component", "[hmc]") {
  constexpr int kWalkers = 40;
  Chains chains({"model.flavors=4"}, kWalkers);
  const std::vector<double> start = chains.hmc.refresh(kRandom, chains.field);
  CHECK(largest_difference(start, chains.hmc.energy()) < 1e-7);
  chains.hmc.momentum().zero();
  const std::vector<double> total = chains.hmc.energy();
  const std::vector<double> gauge = chains.model.action(chains.field.data());
  const double components = 2.0 * kWalkers * static_cast<double>(chains.model.op().volume());
  double sum = 0;
  for (int w = 0; w < kWalkers; ++w) sum += total[w] - gauge[w];
  CHECK(std::abs(sum / components - 1) < 4 / std::sqrt(components));
}

TEST_CASE("a trajectory is reversible, even with loose solves", "[hmc]") {
  Chains chains({GENERATE("model.compact=true", "model.compact=false")}, 3);
  Hmc& hmc = chains.hmc;
  hmc.refresh(kRandom, chains.field);
  const std::vector<double> momentum = hmc.momentum().download();
  for (int leg = 0; leg < 2; ++leg) {
    hmc.integrate({5, 0.3});
    if (leg == 0)
      CHECK(largest_difference(hmc.position().download(), chains.field.download()) > 0.5);
    std::vector<double> flipped = hmc.momentum().download();
    for (double& p : flipped) p = -p;
    hmc.momentum().upload(flipped);
  }
  CHECK(largest_difference(hmc.position().download(), chains.field.download()) < 1e-9);
  CHECK(largest_difference(hmc.momentum().download(), momentum) < 1e-9);
}

TEST_CASE("ΔH falls as the square of the step", "[hmc]") {
  Chains chains(
      {GENERATE("model.compact=true", "model.compact=false"), "solver.force_tolerance=1e-10"}, 6);
  const auto typical_delta_h = [&](int steps) {
    const std::vector<double> before = chains.hmc.refresh(kRandom, chains.field);
    chains.hmc.integrate({steps, 1.0 / steps});
    const std::vector<double> after = chains.hmc.energy();
    double sum = 0;
    for (std::size_t w = 0; w < after.size(); ++w) sum += abs2(after[w] - before[w]);
    return std::sqrt(sum);
  };
  const double coarse = typical_delta_h(16);
  const double middle = typical_delta_h(32);
  const double fine = typical_delta_h(64);
  CHECK(std::abs(coarse / middle - 4) < 0.3);
  CHECK(std::abs(middle / fine - 4) < 0.1);
}

TEST_CASE("a reflection is its own inverse and keeps the electric action", "[hmc]") {
  Chains chains({"model.K=0"}, 30);
  Buffer<double> once(device(), chains.field.size());
  Buffer<double> twice(device(), chains.field.size());
  chains.model.propose(0, kRandom, 0, chains.field.data(), once.data());
  chains.model.propose(0, kRandom, 0, once.data(), twice.data());
  CHECK(largest_difference(once.download(), chains.field.download()) > 0.1);
  CHECK(largest_difference(twice.download(), chains.field.download()) < 1e-14);
  CHECK(largest_difference(chains.model.action(once.data()),
                           chains.model.action(chains.field.data())) < 1e-10);
}

}  // namespace dqmc::test
