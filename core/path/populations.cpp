#include "core/path/populations.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "core/base/linked_sets.hpp"
#include "core/path/back_propagation.hpp"

namespace dqmc {
namespace {

// The random numbers of a sweep's parts.
constexpr std::uint32_t kStrandOfRelease = 1;
constexpr std::uint32_t kStrandOfPrelude = 2;
constexpr std::uint32_t kFirstStrandOfStart = 3;

template <class Scalar>
class PopulationsOf final : public Populations {
 public:
  PopulationsOf(Walkers& walkers, const DiscreteField& field, const PathRules& rules)
      : setting_(walkers.setting()),
        fermions_(walkers.fermions()),
        shape_(fermions_, setting_.algorithm.sampler),
        rules_(rules),
        count_(setting_.walkers),
        stepper_(setting_, fermions_, field, shape_, rules),
        trees_(setting_, shape_, static_cast<int>(field.vertices.size()), stepper_,
               rules.particles_down),
        back_propagation_(setting_, shape_, fermions_, stepper_),
        copy_(setting_.backend),
        walkers_(stepper_.make_determinants(Index{count_} * shape_.members)),
        tallies_(setting_.backend, walkers_.count()),
        nearness_(setting_.backend, Index{walkers_.count()} * fermions_.matrices()),
        minus_i_(setting_.backend, std::vector(stepper_.room(), narrowed<Scalar>({0, -1}))) {}

  void start() override { trees_.start(); }
  void load(const StoredField& stored) override { offset_ = trees_.load(stored); }
  void store(StoredField& stored) override { trees_.store(stored, offset_); }

  [[nodiscard]] int turn() const override { return stepper_.room(); }
  void measure_with(MixedSums layout, EnergyMeter meter) override {
    layout_ = layout;
    meter_ = std::move(meter);
  }
  [[nodiscard]] const std::vector<double>& mixed_sums() const override { return sums_; }

  void sweep(const Sweep& sweep, Outcomes& outcomes) override {
    if (trees_.slices() == 0) fill_memory(sweep, outcomes);
    advance(sweep, outcomes);
    if (!sweep.is_warming()) return;
    constexpr double kLearningRate = 0.5;
    offset_ += kLearningRate * mean_log_weight().second;
  }

  void collect_density() override { back_propagation_.collect_density(); }
  std::vector<std::vector<Complex>> density() override { return back_propagation_.density(); }

 private:
  enum class Stage : std::uint8_t { kPrelude, kWindow, kRelease };
  // Some walkers of each population, on one leg.
  struct Leg {
    const std::vector<int>& slots;
    int slices;
    Stage stage;
    bool measures;
    RandomStream random;
    int slice_of_sweep;
  };
  struct Walked {
    std::vector<Census> censuses;
    std::vector<Complex> energies;
    std::vector<int> stops;
  };

  [[nodiscard]] double log_weight(int population, int sweeps) {
    return trees_.lineages()[population].log_weight(sweeps * shape_.legs_in_window()) -
           1.0 * sweeps / shape_.memory * offset_;
  }
  [[nodiscard]] double log_weight(int population) { return log_weight(population, shape_.memory); }
  [[nodiscard]] double log_weight_of_energy(int population) {
    return log_weight(population, shape_.memory_of_energy);
  }
  // The number of populations on all ranks, and that mean, which is the same on any number of them.
  std::pair<double, double> mean_log_weight() {
    std::vector<double> own(count_);
    for (int p = 0; p < count_; ++p) own[p] = log_weight(p);
    const std::vector<double> all = setting_.ranks.all.gather_everywhere(own);
    const auto count = static_cast<double>(all.size());
    return {count, std::accumulate(all.begin(), all.end(), 0.0) / count};
  }

  // One walker from its end becomes each population's ancestor.
  void walk_prelude(RandomStream random) {
    constexpr int kThinning = 8;
    random.strand = kStrandOfPrelude;
    const int each = std::max(shape_.members / kThinning, kSmallestPopulation);
    std::vector<int> slots;
    for (int p = 0; p < count_; ++p)
      std::ranges::copy(consecutive(p * shape_.members, each), std::back_inserter(slots));
    std::vector<Complex> weights(slots.size(), {1, 0});
    find_walkers();
    for (int done = 0; const int slices : shape_.legs_of(kSweepsOfPrelude * shape_.window)) {
      const Leg leg{slots, slices, Stage::kPrelude,
                    false, random, std::exchange(done, done + slices)};
      comb(leg, walk(leg, weights), weights, [](int /*p*/, const std::vector<int>& /*parents*/) {});
    }
    trees_.drop_before(0, walkers_);
  }

  // A path as long as the back-propagation, and all the growth that a weight remembers.
  void fill_memory(const Sweep& sweep, Outcomes& outcomes) {
    if (!setting_.backend.computes()) return;
    walk_prelude(sweep.random);
    for (int k = 0; k < shape_.memory; ++k) {
      Sweep before{sweep.random, sweep.warmup, sweep.state};
      before.random.strand = kFirstStrandOfStart + k;
      advance(before, outcomes);
    }
    offset_ += mean_log_weight().second;
  }

  void advance(const Sweep& sweep, Outcomes& outcomes) {
    const bool measures = static_cast<bool>(sweep.observer);
    sums_.assign(count_ * layout_.size(), 0);
    find_walkers();
    walk_window(sweep.random, measures, outcomes);
    std::vector<double> weights(count_);
    const auto [all, mean] = mean_log_weight();
    for (int p = 0; p < count_; ++p) {
      weights[p] = std::exp(log_weight(p, shape_.memory_of_others));
      outcomes[kWeightVariance][p] =
          all > 1 ? all / (all - 1) * abs2(log_weight(p) - mean) : abs2(mean);
    }
    if (measures) release(sweep.random);
    const int dropped = setting_.backend.computes() ? trees_.slices() - shape_.back : 0;
    if (dropped < 0) return;
    const std::vector<int> holders = trees_.grow(dropped, walkers_);
    if (measures)
      outcomes[kPopulationWeight] =
          back_propagation_.show(sweep, weights, trees_, walkers_, holders);
    trees_.drop_before(dropped, walkers_);
  }

  void find_walkers() {
    const std::vector<int> holders = trees_.grow(trees_.slices(), walkers_);
    // From the end, since an eldest comes before its copies.
    for (int end = walkers_.count(); end > 0; end -= stepper_.room()) {
      const int first = std::max(end - stepper_.room(), 0);
      stepper_.in_hand().take(copy_, walkers_, Slots(holders).subspan(first, end - first), {});
      stepper_.normalize(end - first);
      walkers_.take(copy_, stepper_.in_hand(), {}, consecutive(first, end - first));
    }
  }

  Walked walk(const Leg& leg, const std::vector<Complex>& weights) {
    const bool is_constrained = rules_.is_constrained && leg.stage != Stage::kRelease;
    const Index each = std::ssize(leg.slots) / count_;
    const int matrices = fermions_.matrices();
    Walked walked{.stops = std::vector<int>(count_)};
    stepper_.in_turns(std::ssize(leg.slots), [&](Index first, int count) {
      const Slots slots = Slots(leg.slots).subspan(first, count);
      RandomStream random = leg.random;
      random.first_walker = random.first_walker * each + first;
      stepper_.in_hand().take(copy_, walkers_, slots, {});
      stepper_.walk(count, leg.slices, is_constrained, random, leg.slice_of_sweep,
                    tallies_.data() + first);
      walkers_.take(copy_, stepper_.in_hand(), {}, slots);
      if (leg.stage == Stage::kWindow) trees_.keep_fields(slots, leg.slices);
      if (!is_constrained) stepper_.find_nearness(count, nearness_.data() + first * matrices);
      if (leg.measures) add_energies(count, kIsComplex<Scalar> && !is_constrained, walked.energies);
    });
    const std::vector<Tally<Scalar>> tallies = tallies_.download();
    const auto nearness =
        is_constrained ? std::vector<LogDeterminant<Scalar>>() : nearness_.download();
    for (Index p = 0; p < count_; ++p) {
      std::vector<WalkerWeight> own;
      for (Index k = p * each; k < (p + 1) * each; ++k) {
        const auto [log_abs, phase] = tallies[k].gain;
        own.push_back({weights[k] * Complex{real(phase), imag(phase)}, log_abs});
        for (int m = 0; m < matrices && !is_constrained; ++m)
          own.back().log_nearness += fermions_.copies() * nearness[k * matrices + m].log_abs / 2;
        walked.stops[p] += tallies[k].stops;
      }
      walked.censuses.emplace_back(own);
    }
    return walked;
  }

  // Of the walkers in hand. Only a complex weight needs their imaginary parts.
  void add_energies(int count, bool needs_both_parts, std::vector<Complex>& energies) {
    GreenView<Scalar> view = stepper_.mixed_green(count);
    const std::vector<double> real_parts = meter_(view);
    view.factors = minus_i_.data();
    const std::vector<double> others =
        needs_both_parts ? meter_(view) : std::vector<double>(real_parts.size());
    for (int k = 0; k < count * layout_.energies; ++k)
      energies.push_back({real_parts[k], others[k]});
  }

  std::span<double> row_of_sums(Index population, int row) {
    return std::span(sums_).subspan(population * layout_.size() + Index{row} * layout_.columns(),
                                    layout_.columns());
  }
  void add_to_sums(const Walked& walked, Index population, double scale, int row) {
    const std::span<double> sums = row_of_sums(population, row);
    const std::vector<Complex>& weights = walked.censuses[population].weights;
    for (Index k = 0; k < std::ssize(weights); ++k) {
      const Complex weight = scale / static_cast<double>(weights.size()) * weights[k];
      if (abs2(weight) == 0) continue;
      sums[MixedSums::kWeight] += weight.re;
      sums[MixedSums::kModulus] += magnitude(weight);
      const Complex* energies =
          &walked.energies[(population * std::ssize(weights) + k) * layout_.energies];
      for (Index e = 0; e < layout_.energies; ++e)
        sums[MixedSums::kFirstEnergy + e] += real(weight * energies[e]);
    }
  }

  // Combs each population among the leg's slots, and calls keep(population, parents).
  template <class Keep>
  std::pair<std::vector<int>, std::vector<int>> comb(const Leg& leg, const Walked& walked,
                                                     std::vector<Complex>& weights,
                                                     const Keep& keep) {
    const int each = static_cast<int>(leg.slots.size()) / count_;
    std::vector<int> originals;
    std::vector<int> copies;
    for (int p = 0; p < count_; ++p) {
      const Census& census = walked.censuses[p];
      const std::vector<int> parents = places_after(
          census.comb(each, leg.random.uniform(Purpose::kComb, p, leg.slice_of_sweep).first));
      for (int k = 0; k < each; ++k) {
        weights[p * each + k] = census.picked_weight(parents[k]);
        if (parents[k] == k) continue;
        originals.push_back(leg.slots[p * each + parents[k]]);
        copies.push_back(leg.slots[p * each + k]);
      }
      keep(p, parents);
    }
    walkers_.take(copy_, walkers_, originals, copies);
    return {originals, copies};
  }

  void walk_window(RandomStream random, bool measures, Outcomes& outcomes) {
    const std::vector<int> slots = consecutive(0, walkers_.count());
    const std::vector<int> legs = shape_.legs_of(shape_.window);
    const auto count = static_cast<double>(legs.size());
    std::vector<Complex> weights;
    for (const Lineage& lineage : trees_.lineages())
      weights.insert(weights.end(), lineage.weights.begin(), lineage.weights.end());
    std::vector<double>& dead = outcomes[kDeadPopulation];
    std::vector<double>& effective = outcomes[kEffectiveWalkers] = std::vector<double>(count_);
    std::vector<double>& stops = outcomes[kConstraintRate] = std::vector<double>(count_);
    for (int done = 0; const int slices : legs) {
      const Leg leg{slots,    slices, Stage::kWindow,
                    measures, random, std::exchange(done, done + slices)};
      const Walked walked = walk(leg, weights);
      const auto [originals,
                  copies] = comb(leg, walked, weights, [&](int p, const std::vector<int>& parents) {
        const Census& census = walked.censuses[p];
        Lineage& lineage = trees_.lineages()[p];
        lineage.descend(trees_.slices(), slices, parents,
                        census.is_alive() ? census.log_mean_guide : 0);
        std::copy_n(&weights[Index{p} * shape_.members], shape_.members, lineage.weights.begin());
        dead[p] += census.is_alive() ? 0 : 1;
        effective[p] += census.effective_walkers / shape_.members / count;
        stops[p] += walked.stops[p] / (shape_.members * shape_.window * fermions_.time.dtau);
        if (!measures) return;
        const double weight = std::exp(log_weight_of_energy(p));
        add_to_sums(walked, p, weight / count, 0);
        if (done == shape_.window) add_to_sums(walked, p, weight, 1);
      });
      trees_.lengthen(slices, originals, copies);
    }
    outcomes[kAcceptance] = effective;
  }

  // It uses the walkers up, and forgets no growth.
  void release(RandomStream random) {
    constexpr Index kBeforeAllLegs = -1;
    random.strand = kStrandOfRelease;
    std::vector<int> slots;
    std::vector<Complex> weights;
    std::vector<double> logs(count_);
    for (int p = 0; p < count_; ++p) {
      const double uniform = random.uniform(Purpose::kComb, p, kBeforeAllLegs).first;
      for (int k = 0; k < shape_.released; ++k) {
        const int walker = static_cast<int>((k + uniform) / shape_.released * shape_.members);
        slots.push_back(p * shape_.members + walker);
        weights.push_back(trees_.lineages()[p].weights[walker]);
      }
      logs[p] = log_weight_of_energy(p);
      if (shape_.release == 0) std::ranges::copy(row_of_sums(p, 0), row_of_sums(p, 1).begin());
    }
    const double growth_of_slice = offset_ / (shape_.memory * shape_.window);
    stepper_.begin_release();
    for (int point = 1, done = 0; point <= kReleasePoints; ++point) {
      const int end = shape_.release_until(point);
      for (int p = 0; p < count_ && done == end; ++p)
        std::ranges::copy(row_of_sums(p, point), row_of_sums(p, point + 1).begin());
      for (const int slices : shape_.legs_of(end - done)) {
        const Leg leg{slots,           slices,
                      Stage::kRelease, done + slices == end,
                      random,          std::exchange(done, done + slices)};
        const Walked walked = walk(leg, weights);
        comb(leg, walked, weights, [&](int p, const std::vector<int>& /*parents*/) {
          // With another trial state it would scatter widely, and any start is good for a release.
          if (!rules_.trial_of_release || leg.slice_of_sweep > 0)
            logs[p] += walked.censuses[p].log_mean_guide - slices * growth_of_slice;
          if (leg.measures) add_to_sums(walked, p, std::exp(logs[p]), point + 1);
        });
      }
    }
    stepper_.end_release();
  }

  const WalkerSetting& setting_;
  const Fermions& fermions_;
  PathShape shape_;
  const PathRules& rules_;
  int count_;
  Stepper<Scalar> stepper_;
  FamilyTrees<Scalar> trees_;
  BackPropagation<Scalar> back_propagation_;
  ListedCopy copy_;
  Determinants<Scalar> walkers_;
  Buffer<Tally<Scalar>> tallies_;
  Buffer<LogDeterminant<Scalar>> nearness_;
  Buffer<Scalar> minus_i_;
  // It keeps the populations' weights near 1, and is fixed after the warm-up.
  double offset_ = 0;
  MixedSums layout_;
  EnergyMeter meter_;
  std::vector<double> sums_;
};

}  // namespace

std::shared_ptr<Populations> make_populations(Walkers& walkers, const DiscreteField& field,
                                              const PathRules& rules) {
  if (field.is_complex) return std::make_shared<PopulationsOf<Complex>>(walkers, field, rules);
  return std::make_shared<PopulationsOf<double>>(walkers, field, rules);
}

}  // namespace dqmc
