// The keys that mean something else under the constrained path, and those that it refuses.
#include <fmt/format.h>

#include "core/config/sections.hpp"
#include "core/path/path_shape.hpp"

namespace dqmc {
namespace {

constexpr const char* kSampler = "sampler.type: constrained_path";

void refuse_if_used(const Value& root, const char* section, std::initializer_list<const char*> keys,
                    std::string_view cause) {
  for (const char* key : keys) {
    const Value* value = root.or_empty(section).find(key);
    if (value != nullptr && !value->is_empty() &&
        std::ranges::none_of(std::array{"", "0", "false", "none"},
                             [&](const char* off) { return value->is(off); }))
      value->fail(fmt::format("{} {}", kSampler, cause));
  }
}

}  // namespace

void check_path_keys(const Value& root, const Config& config) {
  const Value& sampler = root.or_empty("sampler");
  if (!config.sampler.has_populations()) {
    for (const char* key : {"populations", "release", "trial_axis"}) {
      if (const Value* value = sampler.find(key)) value->fail(fmt::format("needs {}", kSampler));
    }
    return;
  }
  const Value& time = root.at("time");
  if (config.time.is_thermal()) {
    const Value* length =
        time.find("temperature") != nullptr ? time.find("temperature") : time.find("beta");
    (length != nullptr ? *length : time)
        .fail(fmt::format("{} finds a ground state, and has no temperature; give time.temperature: "
                          "0, or time.theta",
                          kSampler));
  }
  const Value* window = time.find("window");
  if (window != nullptr && window->number(0, HUGE_VAL) == 0)
    window->fail(
        fmt::format("must be positive, since under {} it is the length of a sweep", kSampler));
  const char* of_bosons = "takes fermions alone, and no bosons or phonons";
  if (!config.couplings.bosons.empty())
    root.at("bosons").fail(fmt::format("{} {}", kSampler, of_bosons));
  refuse_if_used(root, "model", {"phonons"}, of_bosons);
  if (config.couplings.has_phonons())
    root.at("model").at("type").fail(fmt::format("{} {}", kSampler, of_bosons));
  refuse_if_used(root, "measure", {"time_displaced", "transport"}, "gives no functions of tau");
  refuse_if_used(root, "measure", {"regions", "mutual_information", "thermodynamics"},
                 "gives no entropies");
  refuse_if_used(root, "run", {"save_fields", "fields_from", "start_from"},
                 "has no fields that stand by themselves");
  refuse_if_used(root, "run", {"replica"}, "has no weights by which tempered replicas could swap");
}

// A run's chains are the populations, while run.walkers counts the determinants of all.
void read_populations(const Value& root, Config& config) {
  std::optional<int>& populations = config.run.walkers;
  const std::optional<int> walkers = std::exchange(populations, std::nullopt);
  if (const Value* value = root.or_empty("sampler").find("populations"))
    populations = value->integer_or_auto(1, kMostWalkers / kSmallestPopulation);
  if (!walkers) return;
  populations = populations.value_or(
      std::clamp(*walkers / population_for(config.fermions()), 1, kUsualPopulations));
  if (*walkers < kSmallestPopulation * *populations) {
    root.at("run").at("walkers").fail(
        fmt::format("must be at least {}, since under {} each population needs {}",
                    kSmallestPopulation * *populations, kSampler, kSmallestPopulation));
  }
  config.sampler.population = *walkers / *populations;
}

}  // namespace dqmc
