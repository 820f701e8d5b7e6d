#include "core/sampler/kink_count.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/field/continuous_values.hpp"
#include "core/field/polynomial_table.hpp"

namespace dqmc {
namespace {

// A bit for each boson that has a kink.
constexpr Column kKinks{"kinks"};

// For each boson, of the fields with a kink.
struct KinkCounts {
  std::vector<std::int64_t> warming;
  std::vector<std::int64_t> measured;
};

// Σ (1 − s s′) over the links of a slice.
FieldPolynomial kinks_of(const FieldPolynomial& transverse) {
  FieldPolynomial sum;
  for (const auto& [link, coefficient] : transverse) {
    if (link.empty()) continue;
    add_product(sum, link, -1);
    add_product(sum, {}, 1);
  }
  return sum;
}

}  // namespace

Update::Step KinkCount::bind(Walkers& walkers) const {
  std::vector<std::shared_ptr<PolynomialTable>> tables;
  const TimeGrid time = walkers.fermions().time;
  for (const FieldPolynomial& own : spins_->transverse)
    tables.push_back(std::make_shared<PolynomialTable>(walkers.setting().backend, time,
                                                       walkers.continuous().kind().components,
                                                       std::vector{kinks_of(own)}));
  return [this, &walkers, tables, time](const Sweep& /*sweep*/, Outcomes& outcomes) {
    std::vector<double>& bits = outcomes[kKinks];
    for (int k = 0; k < std::ssize(tables); ++k) {
      if (spins_->transverse[k].empty()) continue;
      const std::vector<double> sums =
          tables[k]
              ->sum_on_slices(walkers.count(), walkers.continuous().values().data())
              .download();
      for (Index w = 0; w < walkers.count(); ++w) {
        const auto own = std::span(sums).subspan(w * time.ltrot + time.projection, time.window());
        if (std::ranges::count(own, 0) < time.window()) bits[w] += std::exp2(k);
      }
    }
  };
}

void KinkCount::conclude(const Sweep& sweep, const Algorithm& /*algorithm*/,
                         const Outcomes& outcomes, ChainState& state) const {
  auto& [warming, measured] = state.of<KinkCounts>();
  std::vector<std::int64_t>& counts = sweep.is_warming() ? warming : measured;
  counts.resize(spins_->names.size());
  for (const double bits : outcomes.of(kKinks)) {
    for (std::size_t k = 0; k < counts.size(); ++k)
      counts[k] += static_cast<std::int64_t>(static_cast<std::uint64_t>(bits) >> k & 1U);
  }
}

std::string KinkCount::with_few(const std::vector<std::int64_t>& counts, int enough) const {
  for (std::size_t k = 0; k < counts.size(); ++k) {
    if (!spins_->transverse[k].empty() && counts[k] < enough) return spins_->names[k];
  }
  return "";
}

// The measurements are longer than a warm-up that has had to grow.
bool KinkCount::is_settled(const Algorithm& /*algorithm*/, const ChainState& state,
                           int /*walkers*/) const {
  constexpr int kEnough = 100;
  return with_few(state.of<KinkCounts>().warming, kEnough).empty();
}

std::vector<StoredNumber> KinkCount::stored(const Algorithm& /*algorithm*/,
                                            ChainState& state) const {
  using List = StoredNumber::List<std::int64_t>;
  auto& [warming, measured] = state.of<KinkCounts>();
  return {{"/state/kinks", List{&warming, std::ssize(spins_->names)}},
          {"/diagnostics/kinks", List{&measured, std::ssize(spins_->names)}, true}};
}

void KinkCount::warn_of_run(const JudgedRun& run, Warnings& warnings) const {
  constexpr int kEnough = 50;
  if (const std::string name = with_few(run.state.of<KinkCounts>().measured, kEnough);
      !name.empty())
    warnings.push_back(
        fmt::format("{}: the spins {} turned over along tau in fewer than {} samples, so "
                    "{}_transverse and its error may "
                    "be far too small; raise run.sweeps",
                    run.name, name, kEnough, name));
}

}  // namespace dqmc
