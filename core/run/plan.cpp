#include "core/run/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/results/limits.hpp"
#include "core/run/memory_plan.hpp"
#include "core/run/run_length.hpp"

namespace dqmc {
namespace {

// Work of order ndim³ is kept up to where it would outweigh a sweep that solves for vectors.
void resolve_estimator(Backend& backend, Config& config, Placement placement) {
  constexpr int kLargestForExact = 1024;
  if (config.measure.estimator) return;
  config.measure.estimator = Estimator::kExact;
  if (!config.model.sampler->takes("measure.estimator") ||
      !config.measure.key_for_exact_green().empty())
    return;
  if (config.sampler.has_exact_forces() && config.lattice.ndim > kLargestForExact) return;
  if (config.lattice.ndim > kLargestForExact ||
      !RunMemory(backend, config, placement).fits(config.run.walkers.value_or(1))) {
    config.measure.estimator = Estimator::kStochastic;
  }
}

WalkerCounts walkers_that_fit(Backend& backend, const Config& config, Placement placement) {
  const int groups = placement.ranks / config.time_ranks;
  auto [first, most] = wanted_walkers(backend, config, placement);
  RunMemory memory(backend, config, placement);
  while (most > groups && !memory.fits(most)) most = most / groups * 3 / 4 * groups;
  return {std::min(first, most), most};
}

// Many walkers show any drift early, and few need the usual length to be safe.
Index first_warmup(const Config& config) {
  constexpr Index kShortest = 24;
  constexpr Index kShortestWithProbes = 120;
  return std::clamp(config.model.sampler->first_samples() / config.run.walkers.value_or(1),
                    config.tunes_density() ? kShortestWithProbes : kShortest, kUsualWarmup);
}

// The config has its walkers.
RunRecord record_of_no_sweeps(const Backend& backend, const Config& requested, Config config,
                              int most_walkers) {
  config.run.automatic_warmup = config.run.automatic_sweeps = false;
  RunState state;
  state.fields = config.fields();
  state.of<Steering>().most_walkers = most_walkers;
  if (config.tunes_density())
    state.of<DensityTuner>() = DensityTuner::first_guess(config.fermions().lattice);
  for (const ChainPart* part : config.model.sampler->parts()) part->begin(state);
  const ObservableSet observables = config.catalogue().observables();
  RunRecord record{requested,   config,     backend.description(), 0, std::move(state),
                   observables, observables};
  if (requested.run.automatic_warmup) record.begin_automatic_warmup(first_warmup(config));
  record.clear_statistics();
  record.config.run.sweeps = sweeps_to_plan(record, 0);
  return record;
}

std::string what_would_fit(Backend& backend, const Config& config, Placement placement,
                           RunMemory& memory) {
  const int groups = placement.ranks / config.time_ranks;
  int most = 0;
  for (int beyond = config.run.walkers.value_or(1); most + 1 < beyond;) {
    const int middle = (most + beyond) / 2;
    (memory.fits(middle) ? most : beyond) = middle;
  }
  if (most > 0)
    return fmt::format("lower run.walkers to {}", most * config.sampler.population.value_or(1));
  const MemoryNeed one = memory.need(groups);
  const double share = backend.free_bytes() /
                       (one.device + one.reserve + (backend.uses_host_memory() ? one.host : 0));
  // The need grows with the square of the sites where matrices are kept, and otherwise in
  // proportion.
  const double sites =
      config.lattice.ndim * (config.algorithm().measures_exactly ? std::sqrt(share) : share);
  const bool has_solves = config.sampler.has_exact_forces() && !config.model.sampler->discrete;
  return fmt::format(
      "{}use fewer slices or a smaller lattice{}", has_solves ? "set sampler.type: hmc, or " : "",
      share < 1 ? fmt::format(": one walker would fit with about {:.0f} sites", std::floor(sites))
                : "");
}

void thin_to_fit(Backend& backend, Config& config, Placement placement, const char* advice) {
  const int walkers = config.run.walkers.value_or(1);
  std::optional<RunMemory> memory(std::in_place, backend, config, placement);
  if (memory->fits(walkers)) return;
  std::optional<int>& every = config.stabilization.keep_every;
  // The stack is smallest near the square root of its length.
  const Segments segments(config.time,
                          IntervalTuner().interval(config.stabilization, config.fermions()));
  if (int enough = static_cast<int>(std::lround(std::sqrt(segments.count())));
      !every && enough > 1) {
    const auto fits_with = [&](int thinning) {
      every = thinning;
      return memory.emplace(backend, config, placement).fits(walkers);
    };
    if (fits_with(enough)) {
      for (int too_few = 1; too_few + 1 < enough;) {
        const int middle = (too_few + enough) / 2;
        (fits_with(middle) ? enough : too_few) = middle;
      }
      every = enough;
      return;
    }
  }
  require_memory(backend, memory->need(walkers), config,
                 advice != nullptr ? advice : what_would_fit(backend, config, placement, *memory));
}

}  // namespace

Config with_resolved_algorithm(Config config) {
  Algorithm algorithm = config.algorithm();
  for (const ChainPart* part : config.model.sampler->parts()) part->resolve(algorithm);
  config.sampler = algorithm.sampler;
  config.stabilization = algorithm.stabilization;
  return config;
}

WalkerCounts wanted_walkers(const Backend& backend, const Config& config, Placement placement) {
  // So many independent chains give an honest error bar, however slow they are.
  constexpr int kFewest = 16;
  const int groups = placement.ranks / config.time_ranks;
  const int replicas = config.most_replicas();
  const int fewest = static_cast<int>(ceil_div(kFewest, groups));
  int own = config.model.sampler->saturating_walkers(backend, config.time_ranks);
  own = static_cast<int>(
      backend.uses_host_memory()
          ? ceil_div(fewest, own) * own
          : std::max<Index>(ceil_div(own, Index{placement.ranks_on_device} * replicas), fewest));
  own = std::max(std::min(own, kMostWalkers / replicas / groups), 1);
  if (backend.uses_host_memory() || !config.run.finds_its_length())
    return {own * groups, own * groups};
  // A sixth of what fills a GPU gets over half of its speed. They are whole groups of the bins.
  return {std::min(own, 32 * std::clamp(own / 6 / 32, 1, 4)) * groups, own * groups};
}

void fit_into_memory(Backend& backend, RunRecord& record, Placement placement, const char* advice) {
  thin_to_fit(backend, record.config, placement, advice);
  for (RunRecord& step : record.steps)
    step.config.stabilization.keep_every = record.config.stabilization.keep_every;
}

RunRecord plan_run(Backend& backend, const Config& requested, Placement placement,
                   std::optional<int> walkers_for_auto) {
  Config config = with_resolved_algorithm(requested);
  if (!config.run.walkers) config.run.walkers = walkers_for_auto;
  resolve_estimator(backend, config, placement);
  const WalkerCounts walkers = config.run.walkers ? WalkerCounts{*config.run.walkers, 0}
                                                  : walkers_that_fit(backend, config, placement);
  config.run.walkers = walkers.first;
  thin_to_fit(backend, config, placement, nullptr);
  const int most = walkers.most > walkers.first ? walkers.most : 0;
  if (!config.limits.any()) return record_of_no_sweeps(backend, requested, config, most);

  RunRecord limit{requested, config};
  for (const Config& step : requested.steps()) {
    Config own = with_resolved_algorithm(step);
    own.run.walkers = config.run.walkers;
    own.measure.estimator = config.measure.estimator;
    own.stabilization.keep_every = config.stabilization.keep_every;
    limit.steps.push_back(record_of_no_sweeps(backend, step, std::move(own), most));
  }
  take_limit(limit);
  return limit;
}

}  // namespace dqmc
