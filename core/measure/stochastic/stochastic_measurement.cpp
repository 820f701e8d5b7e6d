#include "core/measure/stochastic/stochastic_measurement.hpp"

#include <algorithm>

#include "core/measure/stochastic/noise_vectors.hpp"
#include "core/measure/wick.hpp"

namespace dqmc {
namespace {

// Ordered pairs, each with two more vectors. The first `vectors` tuples begin with each one once.
std::vector<NoiseTuple> noise_tuples(int vectors) {
  constexpr int kMostPartners = 15;
  const int others = vectors - 1;
  std::vector<NoiseTuple> tuples;
  for (int partner = 0; partner < std::min(others, kMostPartners); ++partner) {
    for (int a = 0; a < vectors; ++a) {
      const auto other = [&](int k) { return (a + 1 + (partner + k) % others) % vectors; };
      tuples.push_back({{a, other(0), other(1), other(others / 2 + 1)}});
    }
  }
  return tuples;
}

// A factor before its arrays exist. One with no kind is a table's amplitudes.
struct Leg {
  std::optional<NoiseKind> kind;
  int line;
  bool conjugated;
  int table;
};

// A channel's contraction with each line split into two legs: G ≈ (solution)(noise)†.
class SplitChannel {
 public:
  SplitChannel(Wick& wick, const Channel& channel) : wick_(wick), displaced_(channel.displaced) {
    for (const PairTerm& term : wick.contract(channel)) {
      int line = 0;
      std::vector<Leg> later;
      std::vector<Leg> earlier;
      for (const Line& own : term.across) {
        const auto [left, right] = displaced_ ? split_across(own, line) : split(own, line, false);
        later.push_back(left);
        earlier.push_back(right);
        ++line;
      }
      const Range later_sum = add_sum(term.coefficient, term.later, later, displaced_, line);
      terms.push_back({add_sum({1, 0}, term.earlier, earlier, false, line), later_sum});
      most_lines = std::max(most_lines, line);
    }
  }

  std::vector<ContractionTerm> terms;
  std::vector<FactorProduct> products;
  std::vector<Leg> legs;
  int most_lines = 0;

 private:
  static std::pair<Leg, Leg> split(const Line& own, int line, bool at_tau) {
    const NoiseKind noise = at_tau ? NoiseKind::kNoiseAtTau : NoiseKind::kNoise;
    if (own.hole) {
      return {{noise, line, !own.conjugated, own.left},
              {at_tau ? NoiseKind::kRestAtTau : NoiseKind::kRest, line, own.conjugated, own.right}};
    }
    return {
        {at_tau ? NoiseKind::kParticleAtTau : NoiseKind::kParticle, line, own.conjugated, own.left},
        {noise, line, !own.conjugated, own.right}};
  }
  static std::pair<Leg, Leg> split_across(const Line& own, int line) {
    const bool conjugated = own.conjugated != own.hole;
    return {{own.hole ? NoiseKind::kHoleAcross : NoiseKind::kParticleAcross, line, conjugated,
             own.left},
            {NoiseKind::kNoise, line, !conjugated, own.right}};
  }

  // A profile times some legs. Its own lines take the noise vectors from `next_line` on.
  Range add_sum(Complex coefficient, int profile, const std::vector<Leg>& shared, bool at_tau,
                int& next_line) {
    static const Polynomial kOne{0, {{}}, {{1, 0}}};
    const Polynomial& own = profile == kUnity ? kOne : wick_.profile(profile);
    const Range sum{static_cast<int>(products.size()), static_cast<int>(own.monomials.size())};
    const int first_line = next_line;
    for (int m = 0; m < sum.count; ++m) {
      const Monomial& monomial = own.monomials[m];
      const int first = static_cast<int>(legs.size());
      legs.insert(legs.end(), shared.begin(), shared.end());
      int line = first_line;
      for (const Line& within : monomial.lines) {
        const auto [left, right] = split(within, line++, at_tau);
        legs.insert(legs.end(), {left, right});
      }
      for (const LinkPhase& link : monomial.links)
        legs.push_back({at_tau ? NoiseKind::kPhasesAtTau : NoiseKind::kPhases, 0, link.conjugated,
                        link.bonds});
      if (monomial.weight != kUnity) legs.push_back({std::nullopt, 0, false, monomial.weight});
      products.push_back(
          {coefficient * own.coefficients[m], {first, static_cast<int>(legs.size()) - first}});
      next_line = std::max(next_line, line);
    }
    return sum;
  }

  const Wick& wick_;
  bool displaced_;
};

class StochasticMeasurement final : public Measurement {
 public:
  StochasticMeasurement(Walkers& walkers, const std::vector<Channel>& channels, const Wick& wick,
                        const std::vector<SplitChannel>& split, int vectors, WalkerValues& values)
      : backend_(walkers.setting().backend),
        walkers_(walkers.setting().walkers),
        dtau_(walkers.fermions().time.dtau),
        noise_(walkers, vectors, kinds_in(split)),
        tuples_(backend_, noise_tuples(vectors)),
        signs_(backend_, walkers.fermions().lattice.staggered_signs()),
        sums_(backend_, walkers_ * (walkers.linear_system().op().ltrot + 1)),
        earlier_(backend_, 0),
        modes_(backend_, 0) {
    Index earlier = 0;
    Index modes = 0;
    for (std::size_t k = 0; k < channels.size(); ++k) {
      const ChannelView& own = add_channel(channels[k], wick, split[k], vectors, values).view;
      earlier =
          std::max(earlier, walkers_ * own.tuple_count * own.term_count * own.earlier_length());
      modes = std::max(modes,
                       (channels[k].displaced ? sums_.size() : walkers_) * own.kinds * own.modes());
    }
    earlier_ = {backend_, earlier};
    modes_ = {backend_, modes};
    for (DeviceChannel& channel : channels_) channel.view.earlier = earlier_.data();
  }

  void add(RandomStream random) override {
    noise_.refresh(random);
    const SourceSlices& slices = noise_.slices();
    for (const DeviceChannel& channel : channels_) {
      if (channel.displaced) {
        contract(channel, slices);
      } else if (slices.own.holds(slices.source)) {
        contract(channel, {slices.ltrot, slices.source, {slices.source, 1}, 1});
      }
    }
  }

 private:
  struct DeviceChannel {
    ChannelView view;
    bool displaced;
    double scale;
    const Complex* factors;
    Output correlator, pairs, each, local, uniform, staggered, local_in_tau;
  };

  static std::set<NoiseKind> kinds_in(const std::vector<SplitChannel>& channels) {
    std::set<NoiseKind> kinds;
    for (const SplitChannel& channel : channels) {
      for (const Leg& leg : channel.legs) {
        if (leg.kind) kinds.insert(*leg.kind);
      }
    }
    return kinds;
  }

  template <class T>
  const T* keep(const std::vector<T>& values) {
    auto buffer = std::make_shared<const Buffer<T>>(backend_, values);
    tables_.push_back(buffer);
    return buffer->data();
  }

  const Tap* taps_of(const Wick& wick, int number) {
    const auto [entry, is_new] = taps_.emplace(number, nullptr);
    if (!is_new) return entry->second;
    const TapTable& table = wick.table(number);
    std::vector<Tap> taps(Index{table.width} * table.anchors);
    for (Index k = 0; k < std::ssize(taps); ++k) taps[k] = table.at(k);
    return entry->second = keep(taps);
  }

  const DeviceChannel& add_channel(const Channel& channel, const Wick& wick,
                                   const SplitChannel& split, int vectors, WalkerValues& values) {
    std::vector<Factor> factors(split.legs.size());
    std::ranges::transform(split.legs, factors.begin(), [&](const Leg& leg) {
      return Factor{leg.kind ? noise_.array(*leg.kind) : NoiseArray{}, leg.line, leg.conjugated,
                    wick.table(leg.table).width, taps_of(wick, leg.table)};
    });
    const bool transforms = !channel.correlator.empty();
    const FourierTables fourier(transforms ? channel.span : Grid{1, 1});
    const ChannelView view{
        channel.anchors(),
        transforms ? channel.kinds() : 0,
        split.most_lines > 1 ? static_cast<int>(tuples_.size()) : vectors,
        static_cast<int>(split.terms.size()),
        tuples_.data(),
        keep(split.terms),
        keep(split.products),
        keep(factors),
        channel.staggered.empty() ? nullptr : signs_.data(),
        channel.cells,
        channel.span,
        {static_cast<int>(fourier.roots.size()), static_cast<int>(fourier.passes.size()),
         keep(fourier.passes), keep(fourier.sources), keep(fourier.roots)}};
    return channels_.emplace_back(DeviceChannel{
        view, channel.displaced, channel.scale, keep(channel.factors),
        values.output(channel.correlator), values.output(channel.pairs),
        values.output(channel.each), values.output(channel.local), values.output(channel.uniform),
        values.output(channel.staggered), values.output(channel.local_in_tau)});
  }

  void contract(const DeviceChannel& channel, SourceSlices slices) {
    const ChannelView& own = channel.view;
    backend_.for_teams(
        {walkers_ * own.tuple_count * own.term_count, own.anchors, own.scratch_bytes()},
        TransformEarlier{own});
    backend_.for_teams(
        {walkers_ * slices.count, own.anchors, own.scratch_bytes()},
        ContractLater{own, slices, modes_.data(), channel.factors, channel.correlator,
                      channel.pairs, channel.each, sums_.data()});
    backend_.for_elements(
        walkers_,
        AddChannelSums{slices, channel.scale, channel.displaced ? dtau_ : 0, sums_.data(),
                       channel.local, channel.uniform, channel.staggered, channel.local_in_tau});
  }

  Backend& backend_;
  Index walkers_;
  double dtau_;
  NoiseVectors noise_;
  Buffer<NoiseTuple> tuples_;
  Buffer<int> signs_;
  std::vector<std::shared_ptr<const void>> tables_;  // what the channels point into
  std::map<int, const Tap*> taps_;
  std::vector<DeviceChannel> channels_;
  Buffer<ChannelSums> sums_;
  Buffer<Complex> earlier_;
  Buffer<Complex> modes_;
};

}  // namespace

MeasurementPlan stochastic_measurement(const SharedFermions& fermions,
                                       const std::vector<Channel>& channels, int noise_vectors) {
  return [=](Walkers& walkers, WalkerValues& values) {
    Wick wick(fermions->sectors, fermions->mirror_signs, false, fermions->lattice.ndim);
    std::vector<SplitChannel> split;
    split.reserve(channels.size());
    for (const Channel& channel : channels) split.emplace_back(wick, channel);
    return std::make_unique<StochasticMeasurement>(walkers, channels, wick, split, noise_vectors,
                                                   values);
  };
}

}  // namespace dqmc
