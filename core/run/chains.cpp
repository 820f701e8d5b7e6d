#include "core/run/chains.hpp"

namespace dqmc {

Chains::Chains(const WalkerSetting& setting, const Sampler& sampler, const Catalogue& catalogue,
               int first_walker, int groups, bool updates)
    : observables_(catalogue.observables()),
      values_(setting.backend, observables_, {first_walker, setting.walkers}, groups),
      walkers_(setting, sampler),
      time_displaced_(catalogue.options().time_displaced) {
  if (updates) {
    for (const auto& update : sampler.updates) steps_.push_back(update->bind(walkers_));
  }
  for (const MeasurementPlan& plan : catalogue.plans(sampler))
    measurements_.push_back(plan(walkers_, values_));
  if (setting.ranks.along_time.leads()) values_.require_all_written();
}

void Chains::start(const StoredField& field, RandomStream random) {
  bool is_drawn = field.is_drawn();
  walkers_.setting().ranks.all.broadcast_value(is_drawn);
  is_drawn ? walkers_.load(field) : walkers_.draw_start(random);
}

Outcomes Chains::advance(Sweep sweep, Measuring what) {
  const bool measuring = what != Measuring::kNothing;
  Profile& profile = walkers_.setting().profile;
  if (measuring && walkers_.setting().algorithm.measures_exactly) {
    sweep.time_displaced = time_displaced_ && what == Measuring::kEverything;
    sweep.observer = [&](const AnyGreenView& view) {
      profile.time("measurements", [&] {
        for (const auto& measurement : measurements_) measurement->observe(view);
      });
    };
  }
  const auto work = [&](Outcomes& outcomes) {
    if (measuring) {
      values_.rows().zero();
      for (const auto& measurement : measurements_) measurement->begin(sweep);
    }
    for (const Update::Step& step : steps_) step(sweep, outcomes);
    if (!measuring) return;
    profile.time("measurements", [&] {
      if (sweep.observer) walkers_.measure(sweep, outcomes);
      for (const auto& measurement : measurements_) measurement->add(sweep.random);
    });
  };
  Outcomes outcomes = walkers_.run_sweep(sweep, work, values_.rows());
  if (const auto weights = outcomes.of(kRowFactor); measuring && !weights.empty())
    values_.weigh(weights);
  return outcomes;
}

std::deque<Chains> chains_of(const WalkerSetting& setting, const Config& config, int first_walker,
                             int groups) {
  std::deque<Chains> all;
  all.emplace_back(setting, *config.model.sampler, config.catalogue(), first_walker, groups,
                   config.run.fields_from.empty());
  for (const Companion& companion : config.model.companions.list) {
    WalkerSetting of_companion = setting;
    of_companion.walkers *= companion.replicas;
    of_companion.algorithm = companion.algorithm(setting.algorithm);
    all.emplace_back(of_companion, *companion.sampler, companion.catalogue(),
                     first_walker * companion.replicas, 1, true);
  }
  return all;
}

}  // namespace dqmc
