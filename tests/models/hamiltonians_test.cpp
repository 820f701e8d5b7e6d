// The decoupling and the updates, on random Hamiltonians.
#include <regex>

#include "core/field/discrete_values.hpp"
#include "core/sampler/determinant.hpp"
#include "tests/models/random_hamiltonian.hpp"
#include "tests/sampler/discrete_fields.hpp"

namespace dqmc::test {
namespace {

struct Evaluated {
  Wide weight;
  Matrix green;  // of all computed matrices, one after the other
};

// Weights and Green's functions of any fields, computed afresh.
template <class Scalar>
class Evaluator : public WalkersOf {
 public:
  Evaluator(Config config, int count) : WalkersOf(without_bridge(std::move(config)), count) {}

  // Of the fields that the walkers have, after an update if there is one.
  std::vector<Evaluated> now(const Update::Step& step = {}, RandomStream random = {}) {
    std::vector<Evaluated> result;
    const ChainState state;
    const Sweep sweep{
        random, 0, state,
        [&](const AnyGreenView& view) { result = read(std::get<GreenView<Scalar>>(view)); }, true};
    Buffer<double> rows(device(), 0);
    const auto work = [&](Outcomes& own) {
      if (step) step(sweep, own);
      walkers.determinant().measure(sweep, own);
    };
    outcomes = walkers.run_sweep(sweep, work, rows);
    return result;
  }

  std::vector<Evaluated> of(const Values& values) {
    walkers.load(values);
    return now();
  }

  Outcomes outcomes{0};

 private:
  template <class T>
  static std::vector<T> downloaded(const T* data, Index count) {
    std::vector<T> values(count);
    device().copy(values.data(), data, count * sizeof(T));
    return values;
  }

  std::vector<Evaluated> read(const GreenView<Scalar>& view) {
    const Fermions& fermions = config.fermions();
    if (view.l < fermions.time.window()) return {};
    const Index walkers = this->walkers.count();
    const Index area = Index{fermions.matrices()} * fermions.modes() * fermions.modes();
    const auto determinants = downloaded(view.determinants, walkers * fermions.matrices());
    const auto green = downloaded(view.equal_time, walkers * area);
    const auto phases = view.factors != nullptr ? downloaded(view.factors, walkers)
                                                : std::vector(walkers, from_real<Scalar>(1));
    const Values values = this->walkers.discrete().values().download();
    const std::vector<Vertex>& vertices = this->walkers.discrete().kind().vertices;
    const Index length = std::ssize(values) / walkers;
    std::vector<Evaluated> result(walkers);
    for (Index w = 0; w < walkers; ++w) {
      Wide& weight = result[w].weight = wide(phases[w]);
      for (Index k = 0; k < length; ++k)
        weight *= std::exp(
            vertices[k % vertices.size()].log_weights[state_of(values[w * length + k])].re);
      for (const Sector& sector : fermions.sectors) {
        const auto [log_abs, phase] = determinants[w * fermions.matrices() + sector.matrix];
        weight *=
            std::pow(std::exp(wide(log_abs)) * wide(sector.is_conjugated() ? conj(phase) : phase),
                     sector.copies());
      }
      for (Index k = 0; k < area; ++k) result[w].green.push_back(wide(green[w * area + k]));
    }
    return result;
  }
};

Config config_of(const std::string& text, double dtau, int ltrot, Overrides overrides = {}) {
  overrides.insert(overrides.end(),
                   {fmt::format("time={{dtau: {}, ltrot: {}}}", dtau, std::max(ltrot, 2)),
                    "stabilization={interval: 2, method: qr}"});
  Config config = parse_config(text, "random", overrides);
  config.time.ltrot = ltrot;
  config.make_model();
  return config;
}

// With one slice at each end to project.
Config ground_state_of(const std::string& text, double dtau, int ltrot, Overrides overrides = {}) {
  overrides.insert(overrides.end(), {fmt::format("time={{dtau: {0}, theta: {0}, window: {1}}}",
                                                 dtau, (ltrot - 2) * dtau),
                                     "stabilization={interval: 2, method: qr}"});
  return parse_config(std::regex_replace(text, std::regex(", mu: [^,}]*"), ""), "random",
                      overrides);
}

// The largest error of G, summed over every field.
template <class Scalar>
double error_of_sum(const Config& config, const Matrix& exact) {
  const int fields = static_cast<int>(field_count(config));
  const Values values = all_fields(config);
  const std::vector<Evaluated> all = Evaluator<Scalar>(config, fields).of(values);
  Wide total = 0;
  Matrix sum(all.front().green.size());
  for (const auto& [weight, green] : all) {
    total += weight;
    add_to(sum, weight, green);
  }
  const Index modes = config.fermions().modes();
  const Index side = Index{config.lattice.ndim} * config.fermions().flavors();
  double worst = 0;
  for (Index k = 0; k < std::ssize(sum); ++k) {
    const Index first = k / (modes * modes) * modes;
    keep_worst(worst, std::abs(sum[k] / total -
                               exact[(first + k / modes % modes) * side + first + k % modes]));
  }
  return worst;
}

// The reference computes every flavour afresh for each proposal.
template <class Scalar>
void check_chain(const Config& config, const Config& without_symmetry) {
  const int slices = config.time.ltrot;
  Evaluator<Scalar> own(config, 2);
  Evaluator<Scalar> plain(without_symmetry, 1);
  const Update::Step flips = own.config.model.sampler->updates.back()->bind(own.walkers);
  const std::vector<Vertex>& vertices = own.walkers.discrete().kind().vertices;
  const Index count = std::ssize(vertices);
  const auto last_walker = [&] {
    const Values all = own.walkers.discrete().values().download();
    return Values(all.end() - count * slices, all.end());
  };
  const std::vector<Index> order = order_of_flips(vertices, slices, Direction::kDown);

  own.walkers.draw_start({1, 0});
  Values values = last_walker();
  Evaluated current = plain.of(values).front();
  const Wide scale = own.now().back().weight / current.weight;
  for (std::uint32_t sweep = 0; sweep < 2; ++sweep) {
    for (const Index k : order) {
      if (vertices[k % count].values == 0) continue;
      const auto [test, choice] = RandomStream{7, sweep}.uniform(Purpose::kFlipTest, 1, k);
      const auto [value, hastings] = proposal_for(vertices[k % count], values[k], choice);
      const std::int8_t old = std::exchange(values[k], value);
      const Evaluated proposed = plain.of(values).front();
      if (test < hastings * std::abs(proposed.weight / current.weight)) {
        current = proposed;
      } else {
        values[k] = old;
      }
    }
    const Evaluated updated = own.now(flips, {7, sweep}).back();
    REQUIRE(last_walker() == values);
    CHECK(own.outcomes[kWrapError][1] < 1e-10);
    CHECK(std::abs(updated.weight / current.weight / std::abs(scale) - 1.0L) < 1e-10);
  }
}

template <class Work>
auto with_scalar_of(const Config& config, const Work& work) {
  return config.model.sampler->is_complex() ? work(Complex{}) : work(double{});
}

void check_chain(const std::string& text, decltype(config_of)* read,
                 const Overrides& overrides = {}) {
  Overrides plain = overrides;
  plain.emplace_back("sampler.symmetry=false");
  const Config config = read(text, 0.15, 3, overrides);
  with_scalar_of(config, [&]<class Scalar>(Scalar) {
    check_chain<Scalar>(config, read(text, 0.15, 3, plain));
  });
}

}  // namespace

// The error of one symmetric slice is of order dτ³, which makes that of a whole β of order dτ².
TEST_CASE("the sum over all fields gives the many-body trace", "[models]") {
  constexpr double kMostFields = 5000;
  std::array<int, 3> with_slices{};
  for (unsigned seed = 0; seed < 90; ++seed) {
    const RandomHamiltonian hamiltonian(seed);
    CAPTURE(seed, hamiltonian.text());
    int ltrot = 3;
    while (ltrot > 0 && field_count(config_of(hamiltonian.text(), 0.01, ltrot)) > kMostFields)
      --ltrot;
    if (ltrot == 0) continue;
    ++with_slices.at(ltrot - 1);
    const auto error_at = [&](double dtau) {
      const Config config = config_of(hamiltonian.text(), dtau, ltrot);
      return with_scalar_of(config, [&]<class Scalar>(Scalar) {
        return error_of_sum<Scalar>(config, hamiltonian.green(config.time.beta()));
      });
    };
    const double coarse = error_at(0.02);
    CHECK(coarse < 1e-4);
    CHECK(error_at(0.01) < coarse / 7 + 1e-13);
  }
  CHECK(std::ranges::min(with_slices) >= 10);
}

// The trial state has each flavour's particles on the first sites.
TEST_CASE("the sum over all fields gives the many-body projection", "[models]") {
  constexpr double kMostFields = 5000;
  int checked = 0;
  for (unsigned seed = 0; seed < 90; ++seed) {
    const RandomHamiltonian hamiltonian(seed);
    CAPTURE(seed, hamiltonian.text());
    const Config thermal = config_of(hamiltonian.text(), 0.01, 2);
    const bool mixes = thermal.fermions().sectors.front().mixes;
    const int sites = thermal.lattice.ndim;
    std::vector<unsigned> particles;
    unsigned state = 0;
    for (int flavor = 0; flavor < thermal.couplings.flavors; ++flavor) {
      particles.push_back(mixes ? 1 : std::array{1U, 1U, 2U, 1U, 0U}.at((seed + flavor) % 5));
      state |= ((1U << particles.back()) - 1) << flavor * sites;
    }
    const auto config_at = [&](double dtau) {
      return ground_state_of(
          hamiltonian.text(), dtau, 2,
          {"model.trial=[{from: o0, amplitude: -2}, {from: o1, amplitude: -1}]",
           mixes ? "model.particles=2" : fmt::format("model.particles={}", particles)});
    };
    if (field_count(config_at(0.01)) > kMostFields) continue;
    ++checked;
    const auto error_at = [&](double dtau) {
      const Config config = config_at(dtau);
      return with_scalar_of(config, [&]<class Scalar>(Scalar) {
        return error_of_sum<Scalar>(config, hamiltonian.green(2 * dtau, state));
      });
    };
    const double coarse = error_at(0.02);
    CHECK(coarse < 1e-4);
    CHECK(error_at(0.01) < coarse / 7 + 1e-13);
  }
  CHECK(checked >= 30);
}

TEST_CASE("updates of any vertices make the moves that fresh determinants make", "[models]") {
  const RandomHamiltonian hamiltonian(GENERATE(range(0U, 48U)));
  CAPTURE(hamiltonian.text());
  check_chain(hamiltonian.text(), config_of);
  check_chain(hamiltonian.text(), ground_state_of, {"model.particles=2"});
}

// Random terms hardly ever have a symmetry.
TEST_CASE("a flavour that follows from another has the weight that it has when computed",
          "[models]") {
  const std::string with_spin =
      "lattice: {type: custom, size: 6, vectors: [[1]], orbitals: [{name: a, position: [0]}], "
      "hoppings: [{from: a, to: a, offset: [1]}, {from: a, to: a, offset: [2], scale: t2, "
      "amplitude: [0, 1]";
  const auto [text, mirror] = GENERATE_COPY(table<std::string, Mirror>({
      {with_spin + ", spin: z}]}\nmodel: {type: hubbard, t2: 0.3, U: 3}", Mirror::kParticleHole},
      {with_spin + ", spin: z}]}\nmodel: {type: hubbard, t2: 0.3, U: -3, V: -1, mu: 1}",
       Mirror::kConjugate},
      {with_spin + "}]}\nmodel: {type: hubbard, t2: 0.3, U: 3}", Mirror::kTransposedHole},
      {"lattice: {type: chain, size: 4, boundary: 0.5}\nmodel: {type: hubbard, U: 3, V: 1, h: 0.4}",
       Mirror::kParticleHole},
      {"lattice: {type: chain, size: 4, boundary: 0.5}\nmodel: {type: hubbard, U: 3, V: 1, "
       "flavors: 4}",
       Mirror::kSame},
      {"lattice: {type: chain, size: 4}\nmodel: {type: hubbard, U: 3, interactions: {square: "
       "{offset: [1]}, strength: -0.2}}",
       Mirror::kParticleHole},
  }));
  CAPTURE(text);
  const Config config = config_of(text, 0.15, 2);
  REQUIRE(config.fermions().matrices() == 1);
  REQUIRE(config.fermions().sectors.back().mirror == mirror);
  check_chain(text, config_of);
  // Some of these shells are open.
  const Overrides even{fmt::format("model.particles={}",
                                   std::vector(config.couplings.flavors, config.lattice.ndim / 2))};
  REQUIRE(ground_state_of(text, 0.15, 2, even).fermions().matrices() == 1);
  check_chain(text, ground_state_of, even);
}

// The updated G is compared with the recomputed one, which any error in a group's V would spoil.
// On a GPU, the first three are wrapped by dense chains.
TEST_CASE("updates hold for matrices of one block, and in groups of blocks", "[models]") {
  const std::string text = GENERATE(
      "lattice: {type: square, size: 7}\nmodel: {type: hubbard, U: 4, h: 0.3, kinetic: exact}",
      "lattice: {type: honeycomb, size: 5, boundary: 0.4}\nmodel: {type: t_v, V: 1}",
      "lattice: {type: square, size: 8}\nmodel: {type: hubbard, flavors: 3, U: 3, V: -0.5}",
      "lattice: {type: square, size: [20, 21]}\nmodel: {type: hubbard, U: 4, mu: 0.3}",
      "lattice: {type: honeycomb, size: 14, boundary: 0.4}\nmodel: {type: t_v, V: 1}",
      "lattice: {type: chain, size: 390}\nmodel: {type: hubbard, flavors: 3, U: 3, V: -0.5}");
  CAPTURE(text);
  for (const Config& config : {config_of(text, 0.1, 2), ground_state_of(text, 0.1, 2)}) {
    with_scalar_of(config, [&]<class Scalar>(Scalar) {
      Evaluator<Scalar> own(config, 1);
      own.walkers.draw_start({1, 0});
      own.now(config.model.sampler->updates.back()->bind(own.walkers), {7, 0});
      CHECK(own.outcomes[kWrapError][0] < 1e-10);
      CHECK(own.outcomes[kAcceptance][0] > 0.3);
    });
  }
}

}  // namespace dqmc::test
