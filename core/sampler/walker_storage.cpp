// Between the walkers' fields on the device and the one array that a run stores.
#include <algorithm>
#include <cmath>

#include "core/field/continuous_values.hpp"
#include "core/field/discrete_values.hpp"
#include "core/sampler/walkers.hpp"

namespace dqmc {
namespace {

// Some components of each slice of the stored array.
struct Components {
  Index first;
  Index count;
  Index of_all;

  [[nodiscard]] Index place_of(Index k) const { return k / count * of_all + first + k % count; }

  template <class T>
  void put(const std::vector<T>& values, std::vector<double>& all) const {
    for (Index k = 0; k < std::ssize(values); ++k) all[place_of(k)] = values[k];
  }
  [[nodiscard]] std::vector<double> take(const std::vector<double>& all) const {
    std::vector<double> values(all.size() / of_all * count);
    for (Index k = 0; k < std::ssize(values); ++k) values[k] = all[place_of(k)];
    return values;
  }
};

// Those of the discrete field, which may be none, and then those of each continuous one.
std::vector<Components> components_of(Walkers& walkers) {
  std::vector<Components> parts{
      {0, walkers.has_discrete() ? std::ssize(walkers.discrete().kind().vertices) : 0, 0}};
  for (int k = 0; k < walkers.continuous_fields(); ++k)
    parts.push_back(
        {parts.back().first + parts.back().count, walkers.continuous(k).kind().components, 0});
  for (Components& part : parts) part.of_all = parts.back().first + parts.back().count;
  return parts;
}

}  // namespace

void Walkers::load(const StoredField::Values& values, const std::vector<Insertion>& insertions) {
  const Ranks& ranks = setting_.ranks;
  if (insertions_.size() > 0) {
    bool are_stored = !insertions.empty();
    ranks.all.broadcast_value(are_stored);
    insertions_.upload(are_stored ? ranks.all.scatter(insertions, count())
                                  : std::vector<Insertion>(count()));
  }
  const TimeSplit time{fermions_.time.ltrot, ranks.along_time};
  const std::vector<Components> parts = components_of(*this);
  const Index length = Index{count()} * time.ltrot * parts.front().of_all;
  if (continuous_.empty()) {
    discrete_->values_to_change().upload(
        ranks.all.scatter(std::get<StoredField::Discrete>(values), length));
  } else {
    std::vector<double> all;
    if (ranks.along_time.leads())
      all = ranks.across_walkers.scatter(std::get<StoredField::Continuous>(values), length);
    ranks.along_time.broadcast(all);
    all = time.cut(all, parts.front().of_all);
    for (int k = 0; k < continuous_fields(); ++k)
      continuous(k).values_to_change().upload(parts[k + 1].take(all));
    if (discrete_) {
      StoredField::Discrete rounded;
      for (const double value : parts.front().take(all))
        rounded.push_back(
            static_cast<std::int8_t>(std::copysign(std::abs(value) > 1 ? 2 : 1, value)));
      discrete_->values_to_change().upload(rounded);
    }
  }
  if (discrete_) discrete_->follow_moments(true);
}

StoredField::Values Walkers::values() {
  const Ranks& ranks = setting_.ranks;
  if (continuous_.empty()) return ranks.all.gather(discrete_->values().download());
  const TimeSplit time{fermions_.time.ltrot, ranks.along_time};
  const std::vector<Components> parts = components_of(*this);
  std::vector<double> all(Index{count()} * time.slices().count * parts.front().of_all);
  if (discrete_) parts.front().put(discrete_->values().download(), all);
  for (int k = 0; k < continuous_fields(); ++k)
    parts[k + 1].put(continuous(k).values().download(), all);
  all = time.join(std::move(all), parts.front().of_all);
  if (!ranks.along_time.leads()) return StoredField::Continuous{};
  return ranks.across_walkers.gather(std::move(all));
}

void Walkers::load(const StoredField& stored) {
  contents_ ? contents_->load(stored) : load(stored.values, stored.insertions);
}

void Walkers::store(StoredField& stored) {
  if (contents_) return contents_->store(stored);
  stored.values = values();
  if (insertions_.size() > 0) stored.insertions = setting_.ranks.all.gather(insertions_.download());
}

void Walkers::count_into(MomentCounts& counts) {
  if (!discrete_) return;
  const Components vertices = components_of(*this).front();
  const std::vector<std::int64_t> sums = setting_.ranks.all.sum(discrete_->take_moment_counts());
  counts.turns.resize(vertices.of_all);
  counts.sweeps_up.resize(vertices.of_all);
  for (Index i = 0; i < vertices.count; ++i) {
    counts.turns[i] += sums[i];
    counts.sweeps_up[i] += sums[vertices.count + i];
  }
}

}  // namespace dqmc
