// The bridge by enumeration. Each field of a tiny system gets a walker, so sums over the walkers
// are exact, and a sweep can be followed in a table of weights.
#include "core/run/chains.hpp"
#include "core/sampler/bridge_kernels.hpp"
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
const Tuning& tuned_bridge() {
  static const Tuning tuning{.bridge = {.log_share = -0.4, .sum = 1, .sweeps = 3}};
  return tuning;
}

Sweep sweep_number(std::uint32_t number) { return {{7, number}, 0, tuned_bridge()}; }

std::vector<double> weights_of(Walkers& walkers) {
  std::vector<double> weights = walkers.action(sweep_number(0));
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

  // What an endless run would give, if it drew each field by its weight.
  std::vector<double> means(const std::vector<double>& weights) {
    chains.advance(sweep_number(0), true);
    const std::vector<double> samples = rows();
    const ObservableSet& observables = chains.observables();
    std::vector<double> sums(observables.measured_length());
    for (std::size_t k = 0; k < samples.size(); ++k)
      sums[k % sums.size()] += weights[k / sums.size()] * samples[k];
    const double total = sums[observables.find(kBridgeWeight)->offset];
    const Index sign = observables.find("sign")->offset;
    const double signed_total = sums[sign];
    for (double& sum : sums) sum /= signed_total;
    sums[sign] = signed_total / total;
    return observables.completed(sums);
  }

  Config config;
  Profile profile;
  Chains chains;
};

// Those of one measured time, in the order in which they are drawn from.
std::vector<Insertion> insertions_before(int l, const Fermions& fermions) {
  const int modes = fermions.modes();
  const double softness = std::min(1.0, 2.0 / (fermions.matrices() * fermions.copies()));
  const Candidates<double> candidates{.l = l,
                                      .shear = tuned_bridge().bridge.shear(modes) * softness,
                                      .double_shear = 1.5 * std::sqrt(softness)};
  std::vector<Insertion> list;
  for (int j = 0; j < modes; ++j) {
    for (int i = 0; i < modes; ++i) {
      for (int kind = 0; kind < Candidates<double>::kKinds && i != j; ++kind)
        list.push_back(candidates.insertion(i, j, kind));
    }
  }
  return list;
}

// |W| of each field with each insertion, from the program's determinants of the whole product.
// The bridge itself finds their ratios from G.
class InsertedWeights {
 public:
  InsertedWeights(const Config& config, const std::vector<int>& slices) : slices_(slices) {
    const Values fields = all_fields(config);
    const int count = static_cast<int>(field_count(config));
    const Index length = std::ssize(fields) / count;
    for (int k = 0; k < count; ++k)
      numbers_[Values(fields.begin() + k * length, fields.begin() + (k + 1) * length)] = k;
    DiscreteField description = *config.model.sampler->discrete_field();
    Profile profile(device());
    const Workplace place{device(), profile, {}, count, without_bridge(config).algorithm()};
    for (const int l : slices) {
      for (const Insertion& insertion : insertions_before(l, config.fermions())) {
        description.insertions = {insertion};
        const auto sampler = local_sampler(config.model.fermions, description, {});
        const auto walkers = sampler->make_walkers(place);
        walkers->load(fields);
        table_.push_back(weights_of(*walkers));
      }
    }
  }

  [[nodiscard]] double of(const Values& field, Index insertion) const {
    return table_[insertion][numbers_.at(field)];
  }

  // |W| F of each field.
  [[nodiscard]] std::vector<double> means_over_insertions() const {
    std::vector<double> means(numbers_.size());
    for (const std::vector<double>& weights : table_) {
      for (std::size_t k = 0; k < means.size(); ++k)
        means[k] += weights[k] / static_cast<double>(table_.size());
    }
    return means;
  }

  // An insertion in proportion to its weight in this field. Each time in turn replaces the choice
  // so far, with the chance of its share of the sum so far.
  [[nodiscard]] Index draw(const Values& field, RandomStream random, Index walker) const {
    const Index at_each_time = std::ssize(table_) / std::ssize(slices_);
    Index chosen = 0;
    double sum = 0;
    for (Index time = 0; time < std::ssize(slices_); ++time) {
      std::vector<double> partial_sums(at_each_time);
      for (Index k = 0; k < at_each_time; ++k) partial_sums[k] = of(field, time * at_each_time + k);
      std::partial_sum(partial_sums.begin(), partial_sums.end(), partial_sums.begin());
      sum += partial_sums.back();
      const auto [turn, place] = random.uniform(Purpose::kBridge, walker, slices_[time]);
      if (turn * sum > partial_sums.back()) continue;
      chosen = time * at_each_time +
               (std::ranges::upper_bound(partial_sums, place * partial_sums.back()) -
                partial_sums.begin());
    }
    return chosen;
  }

 private:
  std::vector<int> slices_;
  std::map<Values, int> numbers_;
  std::vector<std::vector<double>> table_;  // [insertion, field]
};

// One walker's sweep by Metropolis tests of those weights, with the program's random numbers.
Values swept(Values field, const Config& config, const InsertedWeights& weights,
             RandomStream random, Index walker) {
  const std::vector<Vertex>& vertices = vertices_of(config);
  const Index count = std::ssize(vertices);
  const Index insertion = weights.draw(field, random, walker);
  const auto test = [&](const Values& proposal, double uniform) {
    if (uniform * weights.of(field, insertion) < weights.of(proposal, insertion)) field = proposal;
  };
  for (int attempt = 0; attempt < config.algorithm().global_moves(); ++attempt) {
    const double place = random.uniform(Purpose::kMoveProposal, walker, attempt).first;
    Values proposal = field;
    for (auto k = static_cast<Index>(place * static_cast<double>(count)); k < std::ssize(field);
         k += count)
      proposal[k] = static_cast<std::int8_t>(-field[k]);
    test(proposal, random.uniform(Purpose::kMoveTest, walker, attempt).first);
  }
  const Direction direction = random.sweep % 2 == 0 ? Direction::kUp : Direction::kDown;
  for (const Index k : order_of_flips(vertices, config.time.ltrot, direction)) {
    const auto [uniform, choice] = random.uniform(Purpose::kFlipTest, walker, k);
    const auto [value, hastings] = proposal_for(vertices[k % count], field[k], choice);
    Values proposal = field;
    proposal[k] = static_cast<std::int8_t>(value);
    test(proposal, uniform / hastings);
  }
  return field;
}

// The mean sign under |W|, from the walkers of a run without a bridge.
double plain_sign(const Config& config) {
  EveryField plain(without_bridge(config), false);
  const std::vector<double> weights = weights_of(plain.chains.walkers());
  if (!config.fermions().has_phase) return 1;
  plain.chains.advance(sweep_number(0), true);
  const std::vector<double> rows = plain.rows();
  const ObservableSet& observables = plain.chains.observables();
  double sum = 0;
  for (Index k = 0; k < std::ssize(weights); ++k)
    sum += weights[k] * rows[k * observables.measured_length() + observables.find("sign")->offset];
  return sum / std::reduce(weights.begin(), weights.end());
}

}  // namespace

TEST_CASE("the sum over all fields and insertions gives the exact observables", "[bridge]") {
  const TinyCase tiny = GENERATE(from_range(tiny_cases()));
  CAPTURE(tiny.overrides);
  EveryField all(tiny_config(tiny.overrides), false);
  REQUIRE(all.config.measure.bridge);
  const std::vector<double> weights =
      InsertedWeights(all.config, tiny.measured_slices).means_over_insertions();

  // Tempering swaps fields by this weight.
  const std::vector<double> claimed = weights_of(all.chains.walkers());
  double worst = 0;
  for (std::size_t k = 0; k < weights.size(); ++k)
    keep_worst(worst, std::abs(claimed[k] / weights[k] - 1));
  CHECK(worst < 1e-10);

  auto exact = SmallChain(all.config, tiny.trial).observables(tiny.measured_slices);
  exact["sign"] = {plain_sign(all.config)};
  const std::vector<double> means = all.means(weights);
  for (const auto& [name, values] : exact) {
    INFO(name);
    const Observable& observable = *all.chains.observables().find(name);
    const auto first = means.begin() + observable.offset;
    CHECK(largest_difference({first, first + observable.size()}, values) < 1e-10);
  }
}

TEST_CASE("a sweep draws its insertion and accepts its moves by those weights", "[bridge]") {
  constexpr std::uint32_t kMeasuredSweeps = 2;
  TinyCase tiny = GENERATE(from_range(tiny_cases()));
  tiny.overrides.emplace_back("measure.time_displaced=false");
  CAPTURE(tiny.overrides);
  EveryField all(tiny_config(tiny.overrides), true);
  EveryField afresh(all.config, false);
  const InsertedWeights weights(all.config, tiny.measured_slices);
  const Index length = std::ssize(vertices_of(all.config)) * all.config.time.ltrot;
  Values before = all_fields(all.config);
  // A measurement draws the insertions of the next sweep, which otherwise draws them itself.
  for (const std::uint32_t number : {0, 1, 2, 3}) {
    const Sweep sweep = sweep_number(number);
    all.chains.advance(sweep, number < kMeasuredSweeps);
    const auto after = std::get<Field::Discrete>(all.chains.walkers().values());
    int strays = 0;
    for (Index w = 0; w < std::ssize(after) / length; ++w) {
      const auto of_walker = [&](const Values& values) {
        return Values(values.begin() + w * length, values.begin() + (w + 1) * length);
      };
      if (swept(of_walker(before), all.config, weights, sweep.random, w) != of_walker(after))
        ++strays;
    }
    CAPTURE(number);
    CHECK(strays == 0);
    CHECK((after != before));
    before = after;
    if (number >= kMeasuredSweeps) continue;
    // It measures the new field as the sums of the test above do.
    afresh.chains.walkers().load(after);
    afresh.chains.advance(sweep, true);
    CHECK(largest_difference(all.rows(), afresh.rows()) < 1e-10);
  }
}

}  // namespace dqmc::test
