// The keys of `measure` that name operators.
#include <fmt/ranges.h>

#include <algorithm>

#include "core/base/error.hpp"
#include "core/config/sections.hpp"

namespace dqmc {
namespace {

constexpr std::size_t kMostCorrelators = 256;

class OperatorReader {
 public:
  OperatorReader(OperatorBook& book, Config& config)
      : config_(config), measure_(config.measure), book_(book) {}

  void read(const Value& section) {
    for (const Value& item : operators_in(section.or_empty("operators"))) measured(item, {});
    read_correlators(section.or_empty("correlators"));
    for (const auto& [key, names] : {std::pair{"site_resolved", &measure_.site_resolved},
                                     {"unwrapped", &measure_.unwrapped},
                                     {"vertex", &measure_.vertex}}) {
      const std::vector<Value> items = operators_in(section.or_empty(key));
      if (items.empty()) continue;
      const std::vector<std::string> built_in = built_in_names();
      for (const Value& item : items) names->insert(measured(item, built_in));
    }
    for (const Value& entry : section.or_empty("ratios").entries()) read_ratio(entry);
    for (const Value& item : operators_in(section.or_empty("means"))) {
      const std::string name = book_.name_of(item);
      const OperatorDefinition definition = book_.definition_of(item);
      book_.require_gauge_invariance(item, definition);
      if (!measure_.operators.contains(name)) measure_.means.emplace(name, definition);
    }
  }

 private:
  // A list of names and lists of terms, or just one of those.
  static std::vector<Value> operators_in(const Value& value) {
    if (value.is_empty()) return {};
    const bool is_several =
        value.is_list() && (value.items().empty() || !value.items().front().is_map());
    return is_several ? value.items() : std::vector{value};
  }

  [[nodiscard]] std::vector<std::string> built_in_names() const {
    const Catalogue own = catalogue_of(config_.model, {}, {}, false);
    std::vector<std::string> names;
    for (const auto& [name, probe] : own.offered()) names.push_back(name);
    return names;
  }

  void read_correlators(const Value& value) {
    if (value.is_empty() || value.items().empty()) return;
    const bool is_one = !value.items().front().is_list();
    const std::vector<Value> pairs = is_one ? std::vector{value} : value.items();
    if (pairs.size() > kMostCorrelators)
      value.fail(fmt::format("there may be at most {}", kMostCorrelators));
    for (const Value& pair : pairs) {
      if (!pair.is_list() || pair.items().size() != 2)
        pair.fail("expected two operators, as in [[a, b]]");
      const std::string later = measured(pair.items()[0], {});
      measure_.correlators.emplace(later, measured(pair.items()[1], {}));
    }
  }

  void read_ratio(const Value& entry) {
    constexpr double kOffTheGrid = 1e-6;
    const OperatorDefinition* found = book_.find(entry.name());
    if (found == nullptr) entry.fail("there is no such operator under the top-level key operators");
    book_.require_gauge_invariance(entry, *found);
    measure_.operators.emplace(entry.name(), *found);
    const Vector wave = measure_.ratios[entry.name()] = read_wave(entry, config_.lattice);
    const Offset sides = config_.lattice.grid().sides();
    for (int axis = 0; axis < 3; ++axis) {
      if (std::abs(std::remainder(wave.at(axis) * sides.at(axis), 1)) > kOffTheGrid)
        entry.fail(fmt::format("{} is no multiple of 1/{}, so this lattice lacks that wave vector",
                               wave.at(axis), sides.at(axis)));
    }
  }

  // Returns its name.
  std::string measured(const Value& item, const std::vector<std::string>& built_in) {
    const std::string name = book_.name_of(item);
    const OperatorDefinition* found = book_.find(name);
    if (found == nullptr) {
      if (std::ranges::count(built_in, name) == 0) book_.refuse_unknown(item, built_in);
      return name;
    }
    book_.require_gauge_invariance(item, *found);
    measure_.operators.emplace(name, *found);
    return name;
  }

  const Config& config_;
  MeasureOptions& measure_;
  OperatorBook& book_;
};

}  // namespace

void read_measured_operators(const Value& section, OperatorBook& book, Config& config) {
  OperatorReader(book, config).read(section);
  read_totals(section.or_empty("totals"), book, config);
  const MeasureOptions& measure = config.measure;
  if (!measure.has_own_observables()) return;
  if (const std::string key = measure.key_for_exact_green();
      !key.empty() && measure.estimator == Estimator::kStochastic)
    throw Refusal(key, "needs the exact G; leave out measure.estimator: stochastic");
  std::ignore = config.catalogue();
  // A name must not clash with those of the groups that are off, either. A canonical ensemble
  // would refuse some of those in τ.
  const MeasureOptions widest{.time_displaced = config.couplings.canonical.empty(),
                              .groups = possible_groups(config),
                              .operators = measure.operators,
                              .correlators = measure.correlators,
                              .means = measure.means,
                              .ratios = measure.ratios};
  std::ignore = catalogue_of(config.model, config.sampler, widest, true);
}

}  // namespace dqmc
