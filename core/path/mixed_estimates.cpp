#include "core/path/mixed_estimates.hpp"

#include <fmt/ranges.h>

#include "core/measure/exact/exact_measurement.hpp"
#include "core/measure/row_kernels.hpp"
#include "core/path/populations.hpp"

namespace dqmc {
namespace {

constexpr const char* kMixedSums = "mixed_sums";

std::vector<Observable> scalars_named(const std::vector<std::string>& names) {
  std::vector<Observable> list(names.size());
  for (std::size_t k = 0; k < names.size(); ++k) list[k].name = names[k];
  return list;
}

class MixedMeasurement final : public Measurement {
 public:
  MixedMeasurement(Walkers& walkers, WalkerValues& values, const std::vector<std::string>& names,
                   const std::vector<Channel>& channels)
      : backend_(walkers.setting().backend),
        populations_(dynamic_cast<Populations&>(*walkers.contents())),
        layout_{static_cast<int>(names.size())},
        energies_(scalars_named(names)),
        of_turn_(backend_, energies_, {0, populations_.turn()}, 1),
        sums_(backend_, walkers.count() * layout_.size()),
        out_(values.output(kMixedSums)) {
    WalkerSetting place = walkers.setting();
    place.walkers = populations_.turn();
    meter_ = exact_measurement(place, walkers.fermions(), walkers.is_complex(), channels, of_turn_);
    populations_.measure_with(layout_, [this, &profile = place.profile](const AnyGreenView& view) {
      profile.time("measurements", [&] {
        of_turn_.rows().zero();
        meter_->observe(view);
      });
      return of_turn_.rows().download();
    });
  }

  void add(RandomStream /*random*/) override {
    sums_.upload(populations_.mixed_sums());
    backend_.for_elements(sums_.size(), CollectRows{layout_.size(), sums_.data(), out_});
  }

 private:
  Backend& backend_;
  Populations& populations_;
  MixedSums layout_;
  ObservableSet energies_;
  WalkerValues of_turn_;
  std::unique_ptr<Measurement> meter_;
  Buffer<double> sums_;
  Output out_;
};

// Of two columns of the sums, in each row from this one on.
Derive ratios_from(int row, MixedSums layout, int above, int below = MixedSums::kWeight) {
  return [=](const Means& means, std::span<double> out) {
    const std::span<const double> sums = means[kMixedSums];
    for (Index first = Index{row} * layout.columns(); double& value : out) {
      value = sums[first + above] / sums[first + below];
      first += layout.columns();
    }
  };
}

}  // namespace

void use_mixed_energies(Catalogue& catalogue, double release) {
  std::vector<std::string> names;
  std::vector<std::string> definitions;
  std::vector<Channel> channels;
  for (const char* name : {"energy", "internal_energy"}) {
    if (!catalogue.has(name)) continue;
    names.emplace_back(name);
    definitions.push_back(std::ranges::find(catalogue.list(), name, &Observable::name)->definition);
    std::ranges::move(catalogue.take_mean(name), std::back_inserter(channels));
  }
  const MixedSums layout{static_cast<int>(names.size())};
  catalogue.add_statistic(kMixedSums,
                          fmt::format("sums of the weight, its modulus, and the weight times {}: "
                                      "in a sweep, and at each release_time",
                                      fmt::join(names, " and ")),
                          {{"stage", MixedSums::kRows}, {"sum", layout.columns()}});
  catalogue.add_plan([=](Walkers& walkers, WalkerValues& values) {
    return std::make_unique<MixedMeasurement>(walkers, values, names, channels);
  });

  const Axis course{"release", kReleasePoints + 1};
  for (int k = 0; k < layout.energies; ++k) {
    const int column = MixedSums::kFirstEnergy + k;
    catalogue.add(names[k], definitions[k] + "; the mixed estimate of the constrained path", {},
                  ratios_from(0, layout, column));
    catalogue.add(names[k] + "_released", names[k] + " at the last release_time", {},
                  ratios_from(MixedSums::kRows - 1, layout, column));
    catalogue.add(names[k] + "_in_release", names[k] + " at each release_time", {course},
                  ratios_from(1, layout, column));
  }
  catalogue.add("sign_in_release", "the mean sign at each release_time", {course},
                ratios_from(1, layout, MixedSums::kWeight, MixedSums::kModulus));
  const PathShape shape(*catalogue.fermions(), {.release = release});
  catalogue.add("release_time", "the time in tau since the constraint was lifted", {course},
                [shape, dtau = catalogue.fermions()->time.dtau](const Means& /*means*/,
                                                                std::span<double> out) {
                  for (int point = 0; double& time : out)
                    time = dtau * shape.release_until(point++);
                });
}

}  // namespace dqmc
