// The bridge by enumeration. Each field of a tiny system gets a walker, so sums over the walkers
// are exact, and a sweep can be followed in a table of weights.
#include "core/run/chains.hpp"
#include "core/sampler/bridge_kernels.hpp"
#include "core/sampler/exact_weight.hpp"
#include "tests/sampler/discrete_fields.hpp"
#include "tests/sampler/small_chain.hpp"

namespace dqmc::test {
namespace {

struct TinyCase {
  Overrides overrides;
  std::vector<int> measured_slices;
  unsigned trial = 0;
};

// They have one matrix or two, and one to three flavours for each.
std::vector<TinyCase> tiny_cases() {
  const std::string ground = "time={dtau: 0.3, theta: 0.3, window: 0.3}";
  const std::string trial =
      "trial: [{operator: [{}], strength: -2, cells: [0]}, {operator: [{}], strength: -1, cells: "
      "[1]}]";
  const std::string moves = "sampler.global_moves=2";
  return {
      {{"model={type: hubbard, U: 5, mu: 1.3}", moves}, {0, 2}},
      {{"model={type: hubbard, U: -4, mu: 0.5}", moves}, {0, 2}},
      {{"model={type: hubbard, U: 5}", "lattice.boundary=open"}, {0, 2}},
      {{"model={type: t_v, V: 2.5, mu: 0.7}", "sampler.decouple_V=bond"}, {0, 2}},
      {{"model={type: hubbard, flavors: 3, U: -2, mu: 0.4}", "lattice.size=2", "time.ltrot=2",
        "stabilization.interval=1"},
       {0, 1}},
      {{"model={type: hubbard, U: 5, particles: [2, 1], " + trial + "}", ground, moves},
       {1, 2},
       0b001'011},
      {{"model={type: hubbard, U: -4, particles: [1, 1], " + trial + "}", ground, moves},
       {1, 2},
       0b001'001},
  };
}

Config tiny_config(const Overrides& overrides) {
  return parse_config(
      "lattice: {type: chain, size: 3, boundary: 0.7}\n"
      "model: {type: hubbard, U: 0}\n"
      "time: {dtau: 0.3, ltrot: 3}\n"
      "sampler: {global_moves: 0}\n"
      "stabilization: {interval: 2, method: qr}\n"
      "measure: {time_displaced: true}\n",
      "tiny", overrides);
}

// Neither the shear nor the scale is the one that a run starts with.
const ChainState& tuned_state() {
  static const ChainState kState = [] {
    ChainState tuned;
    tuned.of<BridgeTuner>() = {.log_share = -0.4, .sum = 2, .sweeps = 3};
    return tuned;
  }();
  return kState;
}

// The same with odds for worms, which differ by their kind and time.
ChainState state_with_worms(const Fermions& fermions) {
  ChainState state = tuned_state();
  WormTuner& tuner = state.of<WormTuner>() = {.without_worm = 0.6, .sweeps = 1};
  const std::vector<Worm> kinds = worm_kinds(fermions);
  for (int k = 0; k < std::ssize(kinds) * (fermions.time.window() + 1); ++k)
    tuner.factors.push_back((kinds.front() == Worm::kParity ? 0.01 : 100) * (1 + 0.3 * k));
  return state;
}

Sweep sweep_number(std::uint32_t number, const ChainState& state = tuned_state()) {
  return {{7, number}, 0, state};
}

std::vector<double> weights_of(Walkers& walkers, const ChainState& state = tuned_state()) {
  std::vector<double> weights = walkers.action(sweep_number(0, state));
  for (double& weight : weights) weight = std::exp(-weight);
  return weights;
}

// A walker in each field.
struct EveryField {
  EveryField(Config given, bool updates)
      : config(std::move(given)),
        profile(device()),
        chains({device(), profile, {}, static_cast<int>(field_count(config)), config.algorithm()},
               *config.model.sampler, config.catalogue(), 0, 1, updates) {
    chains.walkers().load(all_fields(config));
  }

  std::vector<double> rows() { return chains.values().rows().download(); }

  // Adds what a sweep measures, as often as an endless run would draw each walker's state.
  void add(std::uint32_t number, const std::vector<double>& weights,
           const ChainState& state = tuned_state()) {
    const Outcomes outcomes = chains.advance(sweep_number(number, state), Measuring::kEverything);
    const std::vector<double> samples = rows();
    sums.resize(chains.observables().measured_length());
    for (std::size_t k = 0; k < samples.size(); ++k)
      sums[k % sums.size()] += weights[k / sums.size()] * samples[k];
    total = std::inner_product(weights.begin(), weights.end(), outcomes.of(kSampleWeight).begin(),
                               total);
  }

  std::vector<double> means() {
    const Index sign = chains.observables().find("sign")->offset;
    const double signed_total = config.fermions().has_phase ? sums[sign] : total;
    for (double& sum : sums) sum /= signed_total;
    sums[sign] = signed_total / total;
    return chains.observables().completed(sums);
  }

  std::vector<double> sums;
  double total = 0;
  Config config;
  Profile profile;
  Chains chains;
};

// Those of one time, in the order in which they are drawn from.
std::vector<Insertion> insertions_before(int l, const Fermions& fermions) {
  const auto [shear, double_shear] = tuned_state().of<BridgeTuner>().shears(fermions);
  const Candidates<double> candidates{.l = l, .shear = shear, .double_shear = double_shear};
  std::vector<Insertion> list;
  for (int j = 0; j < fermions.modes(); ++j) {
    for (int i = 0; i < fermions.modes(); ++i) {
      for (int kind = 0; kind < kInsertionKinds && i != j; ++kind)
        list.push_back(candidates.insertion(i, j, kind));
    }
  }
  return list;
}

// The weight of each field with no insertion, which is state 0, and with each one. They come from
// determinants of whole products with a fixed insertion, while the bridge finds their ratios from
// G.
class JointWeights {
 public:
  JointWeights(const Config& config, const std::vector<int>& measured) {
    const Values fields = all_fields(config);
    const int count = static_cast<int>(field_count(config));
    const Index length = std::ssize(fields) / count;
    for (int k = 0; k < count; ++k)
      numbers_[Values(fields.begin() + k * length, fields.begin() + (k + 1) * length)] = k;
    DiscreteField description =
        config.model.sampler->discrete.value();  // NOLINT(*-optional-access)
    Profile profile(device());
    const auto add = [&](Insertion insertion, double eta) {
      description.insertions = {insertion};
      description.insertions[0].l %= config.time.ltrot;
      const auto sampler = local_sampler(config.model.fermions, description, {});
      Walkers walkers({device(), profile, {}, count, without_bridge(config).algorithm()}, *sampler);
      walkers.load(fields);
      states.push_back(insertion);
      for (double& weight : table.emplace_back(weights_of(walkers))) weight *= eta;
    };
    add({}, 1);
    std::vector<int> places = measured;
    if (config.time.is_thermal()) places.push_back(config.time.ltrot);
    for (const int l : places) {
      const std::vector<Insertion> list = insertions_before(l, config.fermions());
      const double share =
          (l % config.time.ltrot == 0 ? 0.5 : 1) / static_cast<double>(measured.size());
      for (const Insertion& insertion : list)
        add(insertion,
            BridgeTuner::odds(config.fermions()) * share / static_cast<double>(list.size()));
    }
  }

  // From the products of walkers that hold them, while the bridge finds their ratios from G(τ, 0).
  void add_worms(const Config& config, const ChainState& state) {
    const int times = config.time.window() - (config.time.is_thermal() ? 1 : 0);
    const int modes = config.fermions().modes();
    WalkersOf holders(config, static_cast<int>(field_count(config)));
    const auto weights_with = [&](Insertion worm) {
      holders.walkers.load(all_fields(config), std::vector(field_count(config), worm));
      return weights_of(holders.walkers, state);
    };
    const double of_spare_modes = weights_with({}).front() / table[0][0];
    for (const Worm kind : worm_kinds(config.fermions())) {
      for (int k = 0; k < times * modes * modes; ++k) {
        states.push_back({.l = config.time.projection + 1 + k / modes / modes,
                          .i = k % modes,
                          .j = k / modes % modes,
                          .worm = kind});
        for (double& weight : table.emplace_back(weights_with(states.back())))
          weight /= of_spare_modes * modes * modes;
      }
    }
  }

  [[nodiscard]] int number_of(const Values& field) const { return numbers_.at(field); }
  [[nodiscard]] double of(const Values& field, Index state) const {
    return table[state][number_of(field)];
  }

  [[nodiscard]] std::vector<double> of_fields_alone() const {
    std::vector<double> sums(numbers_.size());
    for (const std::vector<double>& weights : table)
      std::ranges::transform(sums, weights, sums.begin(), std::plus());
    return sums;
  }

  // The chance of none, among that and the insertions at slice l.
  [[nodiscard]] double vacancy(int field, int l) const {
    double sum = table[0][field];
    for (std::size_t k = 0; k < states.size(); ++k)
      sum += states[k].l == l && states[k].worm == Worm::kNone ? table[k][field] : 0;
    return table[0][field] / sum;
  }

  // By a heat bath among those.
  [[nodiscard]] Index redrawn(int field, Index state, int l, RandomPair uniform) const {
    if (state != 0 && (states[state].l != l || states[state].worm != Worm::kNone)) return state;
    const double chance = vacancy(field, l);
    if (uniform.first < chance) return 0;
    double rest = uniform.second * table[0][field] * (1 / chance - 1);
    state = 0;
    while (rest >= 0) {
      if (states[++state].l == l) rest -= table[state][field];
    }
    return state;
  }

  std::vector<Insertion> states;
  std::vector<std::vector<double>> table;  // [state, field]

 private:
  std::map<Values, int> numbers_;
};

// One walker's sweep by Metropolis tests of those weights, with the program's random numbers.
void follow_sweep(Values& field, Index& state, const Config& config, const JointWeights& weights,
                  const std::vector<int>& measured, RandomStream random, Index walker) {
  const std::vector<Vertex>& vertices = vertices_of(config);
  const Index count = std::ssize(vertices);
  const auto test = [&](const Values& proposal, double uniform) {
    if (uniform * weights.of(field, state) < weights.of(proposal, state)) field = proposal;
  };
  for (int attempt = 0; attempt < config.algorithm().global_moves(); ++attempt) {
    const double place = random.uniform(Purpose::kMoveProposal, walker, attempt).first;
    Values proposal = field;
    for (auto k = static_cast<Index>(place * static_cast<double>(count)); k < std::ssize(field);
         k += count)
      proposal[k] = static_cast<std::int8_t>(-field[k]);
    test(proposal, random.uniform(Purpose::kMoveTest, walker, attempt).first);
  }
  const bool goes_up = random.sweep % 2 == 0;
  int last_time = -1;
  for (const Index k :
       order_of_flips(vertices, config.time.ltrot, goes_up ? Direction::kUp : Direction::kDown)) {
    const int time = static_cast<int>(k / count) + (goes_up ? 0 : 1);
    if (std::exchange(last_time, time) != time &&
        std::ranges::count(measured, time % config.time.ltrot) > 0)
      state = weights.redrawn(weights.number_of(field), state, time,
                              random.uniform(Purpose::kInsertion, walker, time));
    const auto [uniform, choice] = random.uniform(Purpose::kFlipTest, walker, k);
    const auto [value, hastings] = proposal_for(vertices[k % count], field[k], choice);
    Values proposal = field;
    proposal[k] = static_cast<std::int8_t>(value);
    test(proposal, uniform / hastings);
  }
}

// The mean sign under |W|, from the walkers of a run without a bridge.
double plain_sign(const Config& config) {
  EveryField plain(without_bridge(config), false);
  const std::vector<double> weights = weights_of(plain.chains.walkers());
  if (!config.fermions().has_phase) return 1;
  plain.chains.advance(sweep_number(0), Measuring::kEverything);
  const std::vector<double> rows = plain.rows();
  const ObservableSet& observables = plain.chains.observables();
  double sum = 0;
  for (Index k = 0; k < std::ssize(weights); ++k)
    sum += weights[k] * rows[k * observables.measured_length() + observables.find("sign")->offset];
  return sum / std::reduce(weights.begin(), weights.end());
}

void check_exact(EveryField& all, const TinyCase& tiny) {
  auto exact = SmallChain(all.config, tiny.trial).observables(tiny.measured_slices);
  exact["sign"] = {plain_sign(all.config)};
  const std::vector<double> means = all.means();
  int checked = 0;
  for (const auto& [name, values] : exact) {
    INFO(name);
    const Observable* observable = all.chains.observables().find(name);
    const auto first = means.begin() + observable->offset;
    CHECK(largest_difference({first, first + observable->size()}, values) < 1e-10);
    ++checked;
  }
  CHECK(checked > 3);
}

// Every other walker holds an insertion.
std::vector<Index> mixed_states(const JointWeights& weights, int count) {
  std::vector<Index> states(count);
  for (Index w = 1; w < count; w += 2) states[w] = w * 37 % std::ssize(weights.states);
  return states;
}

std::vector<Insertion> insertions_of(const JointWeights& weights,
                                     const std::vector<Index>& states) {
  std::vector<Insertion> list(states.size());
  std::ranges::transform(states, list.begin(), [&](Index state) { return weights.states[state]; });
  return list;
}

bool agree_to_rounding(const Insertion& a, const Insertion& b) {
  return a.l == b.l && a.i == b.i && a.j == b.j && a.worm == b.worm &&
         largest_difference<double>({a.ii, a.ij, a.ji, a.jj}, {b.ii, b.ij, b.ji, b.jj}) < 1e-14;
}

struct Shown {
  int l;
  std::vector<Wide> factors;
  std::vector<Wide> numbers;  // of each matrix: G, and the phase of its determinant
};

template <class Scalar>
Shown copy_of(const GreenView<Scalar>& view, const Walkers& walkers) {
  const auto downloaded = []<class T>(const T* data, Index count) {
    std::vector<T> values(count);
    device().copy(values.data(), data, count * sizeof(T));
    return values;
  };
  const Fermions& fermions = walkers.fermions();
  const Index matrices = Index{walkers.count()} * fermions.matrices();
  const int side = fermions.modes();
  const Index area = Index{side} * side;
  const auto green = downloaded(view.equal_time, matrices * area);
  Shown shown{view.l + fermions.time.projection, std::vector<Wide>(walkers.count(), 1)};
  for (Index m = 0; const auto determinant : downloaded(view.determinants, matrices)) {
    for (Index k = 0; k < area; ++k) {
      if (std::max(k / side, k % side) < fermions.model_modes())
        shown.numbers.push_back(wide(green[m * area + k]));
    }
    shown.numbers.push_back(wide(determinant.phase));
    ++m;
  }
  if (view.factors != nullptr)
    std::ranges::transform(downloaded(view.factors, walkers.count()), shown.factors.begin(),
                           [](Scalar factor) { return wide(factor); });
  return shown;
}

// In the order of a pass that changes no value; and its largest wrap error.
std::pair<std::map<int, Shown>, double> shown_by_pass(WalkersOf& of_config, std::uint32_t number) {
  Walkers& walkers = of_config.walkers;
  std::map<int, Shown> all;
  Sweep sweep = sweep_number(number);
  sweep.observer = [&](const AnyGreenView& any) {
    std::visit(
        [&](const auto& view) {
          if (view.weight > 0) all.emplace(all.size(), copy_of(view, walkers));
        },
        any);
  };
  const Update::Step pass = bind_exact(walkers, [](auto& weight) -> Update::Step {
    return [&weight](const Sweep& now, Outcomes& outcomes) {
      weight.update_slices(now, {.at_layer = [](int, int, auto) {}}, outcomes);
    };
  });
  Buffer<double> rows(device(), 0);
  const Outcomes outcomes =
      walkers.run_sweep(sweep, [&](Outcomes& own) { pass(sweep, own); }, rows);
  return {all, std::ranges::max(outcomes.of(kWrapError))};
}

}  // namespace

TEST_CASE("a pass of its own gives the exact observables, summed over all fields", "[bridge]") {
  const TinyCase tiny = GENERATE(from_range(tiny_cases()));
  CAPTURE(tiny.overrides);
  EveryField all(tiny_config(tiny.overrides), false);
  REQUIRE(all.config.measure.reweights);
  all.add(0, JointWeights(all.config, tiny.measured_slices).of_fields_alone());
  check_exact(all, tiny);
}

TEST_CASE("so it does where walkers hold worms", "[bridge]") {
  const TinyCase tiny = GENERATE(from_range(tiny_cases()));
  CAPTURE(tiny.overrides);
  EveryField all(tiny_config(tiny.overrides), false);
  const ChainState state = state_with_worms(all.config.fermions());
  JointWeights weights(all.config, tiny.measured_slices);
  const std::vector<double> without = weights.of_fields_alone();
  weights.add_worms(all.config, state);
  const std::vector<double> with = weights.of_fields_alone();
  const double gain =
      std::reduce(with.begin(), with.end()) / std::reduce(without.begin(), without.end());
  CHECK((gain > 1.02 || worm_kinds(all.config.fermions()).empty()));
  all.add(0, with, state);
  check_exact(all, tiny);
}

TEST_CASE("a pass in tau draws among all insertions by their weights", "[bridge]") {
  constexpr int kDraws = 20000;
  constexpr int kField = 11;
  const TinyCase tiny = tiny_cases()[GENERATE(0, 3, 6)];
  CAPTURE(tiny.overrides);
  const Config config = tiny_config(tiny.overrides);
  const ChainState state = state_with_worms(config.fermions());
  JointWeights weights(config, tiny.measured_slices);
  weights.add_worms(config, state);
  const Values fields = all_fields(config);
  const Index length = std::ssize(fields) / field_count(config);
  Values copies;
  for (int w = 0; w < kDraws; ++w)
    std::copy_n(&fields[kField * length], length, std::back_inserter(copies));
  WalkersOf all(config, kDraws);
  all.walkers.load(copies);
  Sweep sweep = sweep_number(0, state);
  sweep.observer = [](const AnyGreenView&) {};
  Buffer<double> rows(device(), 0);
  all.walkers.run_sweep(
      sweep, [&](Outcomes& own) { all.walkers.determinant().measure(sweep, own); }, rows);

  // Single insertions of one time are many, so they count by their modes alone.
  const auto class_of = [](const Insertion& own) {
    return std::tuple(own.l, own.i, own.j, own.worm);
  };
  std::map<decltype(class_of({})), std::pair<double, int>> counts;
  const double total = weights.of_fields_alone()[kField];
  for (std::size_t k = 0; k < weights.states.size(); ++k)
    counts[class_of(weights.states[k])].first += kDraws * weights.table[k][kField] / total;
  for (const Insertion& drawn : all.walkers.insertions().download())
    ++counts.at(class_of(drawn)).second;
  double squares = 0;
  for (const auto& [key, count] : counts)
    squares += abs2(count.second - count.first) / std::max(count.first, 5.0);
  const auto classes = static_cast<double>(counts.size());
  CHECK(squares < classes + 4 * std::sqrt(2 * classes));
}

TEST_CASE("a pass shows the plain G, with the weight that makes up for the insertions",
          "[bridge]") {
  TinyCase tiny = GENERATE(from_range(tiny_cases()));
  const std::uint32_t number = GENERATE(0, 1);
  CAPTURE(tiny.overrides, number);
  const Config config = tiny_config(tiny.overrides);
  const JointWeights weights(config, tiny.measured_slices);
  const int count = static_cast<int>(field_count(config));
  const Values fields = all_fields(config);
  WalkersOf plain(without_bridge(config), count);
  plain.walkers.load(fields);
  const std::map<int, Shown> expected = shown_by_pass(plain, number).first;

  WalkersOf bridged(config, count);
  std::vector<Index> states = mixed_states(weights, count);
  bridged.walkers.load(fields, insertions_of(weights, states));
  // Tempering swaps fields by this weight.
  const std::vector<double> claimed = weights_of(bridged.walkers);
  const double of_spare_modes = claimed[0] / weights.table[0][0];
  const auto candidates = static_cast<double>(insertions_before(0, config.fermions()).size());
  double worst = 0;
  for (int w = 0; w < count; ++w)
    keep_worst(worst, std::abs(claimed[w] / of_spare_modes / weights.table[states[w]][w] /
                                   (states[w] > 0 ? candidates : 1) -
                               1));
  CHECK(worst < 1e-9);

  const auto [shown, wrap_error] = shown_by_pass(bridged, number);
  CHECK(wrap_error < 1e-10);
  REQUIRE(shown.size() ==
          (BridgeTuner::measures_in_pass(config.fermions()) ? tiny.measured_slices.size() : 0));
  for (const auto& [step, view] : shown) {
    const Shown& without = expected.at(step);
    const std::size_t length = view.numbers.size() / count;
    for (int w = 0; w < count; ++w) {
      const int held = weights.states[states[w]].l;
      const double chance = held >= 0 && held != view.l ? 0 : weights.vacancy(w, view.l);
      keep_worst(worst, std::abs(view.factors[w] - 1.5L * chance * without.factors[w]));
      for (std::size_t k = w * length; k < (w + 1) * length && chance > 0; ++k)
        keep_worst(worst, chance * std::abs(view.numbers[k] - without.numbers[k]));
      states[w] =
          weights.redrawn(w, states[w], view.l,
                          sweep_number(number).random.uniform(Purpose::kInsertion, w, view.l));
    }
  }
  CHECK(worst < 1e-9);
}

TEST_CASE("a sweep draws its insertions and accepts its moves by those weights", "[bridge]") {
  TinyCase tiny = GENERATE(from_range(tiny_cases()));
  tiny.overrides.emplace_back(
      GENERATE("measure.time_displaced=false", "stabilization.keep_every=2"));
  CAPTURE(tiny.overrides);
  EveryField all(tiny_config(tiny.overrides), true);
  Walkers& walkers = all.chains.walkers();
  JointWeights weights(all.config, tiny.measured_slices);
  // Only a sweep that measures would draw them anew.
  const bool has_worms = all.config.measure.time_displaced;
  const ChainState state = has_worms ? state_with_worms(all.config.fermions()) : tuned_state();
  if (has_worms) weights.add_worms(all.config, state);
  const Index length = std::ssize(vertices_of(all.config)) * all.config.time.ltrot;
  Values fields = all_fields(all.config);
  std::vector<Index> states = mixed_states(weights, walkers.count());
  walkers.load(fields, insertions_of(weights, states));
  for (const std::uint32_t number : {0, 1, 2, 3}) {
    CAPTURE(number);
    all.chains.advance(sweep_number(number, state),
                       number < 2 && !has_worms ? Measuring::kEverything : Measuring::kNothing);
    const Values before = fields;
    for (Index w = 0; w < walkers.count(); ++w) {
      Values field(fields.begin() + w * length, fields.begin() + (w + 1) * length);
      follow_sweep(field, states[w], all.config, weights, tiny.measured_slices,
                   sweep_number(number).random, w);
      std::ranges::copy(field, fields.begin() + w * length);
    }
    CHECK((fields != before));
    REQUIRE((std::get<StoredField::Discrete>(walkers.values()) == fields));
    REQUIRE(std::ranges::equal(walkers.insertions().download(), insertions_of(weights, states),
                               agree_to_rounding));
  }
}

}  // namespace dqmc::test
