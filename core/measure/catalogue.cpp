#include "core/measure/catalogue.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/measure/exact/exact_measurement.hpp"
#include "core/measure/stochastic/stochastic_measurement.hpp"

namespace dqmc {

Catalogue::Catalogue(SharedFermions fermions, MeasureOptions options)
    : fermions_(std::move(fermions)), options_(std::move(options)) {
  if (const auto& crystal = lattice().crystal) crystal_ = std::make_shared<const Crystal>(*crystal);
}

bool Catalogue::has(std::string_view name) const {
  return std::ranges::count(list_, name, &Observable::name) > 0;
}

std::vector<Axis> Catalogue::axes(const std::string& kind, bool in_tau, const Axis& kinds) const {
  std::vector<Axis> result;
  if (in_tau) result.push_back(tau());
  if (kinds.length > 1) result.insert(result.end(), 2, kinds);
  for (int axis = 0; axis < crystal_->dimensions(); ++axis)
    result.push_back({kind + "xyz"[axis], crystal_->grid.sides().at(axis)});
  return result;
}

Channel Catalogue::channel_of(const Operator& op) const {
  const Grid chain{op.anchors, 1};
  return {.later = std::make_shared<const Operator>(op),
          .cells = chain,
          .span = chain,
          .scale = 1.0 / lattice().ndim};
}

Probe Catalogue::probe(const Operator& op, const std::string& symbol) const {
  Probe probe{channel_of(op), symbol, symbol, fermions_->is_complex()};
  probe.channel.earlier = probe.channel.later;
  if (crystal_) probe.channel.cells = probe.channel.span = crystal_->grid;
  probe.kinds.length = probe.channel.kinds();
  probe.anchors.length = op.anchors;
  return probe;
}

void Catalogue::add(const std::string& name, const std::string& definition, std::vector<Axis> axes,
                    Derive derive) {
  list_.push_back({name, definition, std::move(axes), std::move(derive)});
}

void Catalogue::add_statistic(const std::string& name, const std::string& definition,
                              std::vector<Axis> axes) {
  add(name, definition, std::move(axes));
  list_.back().sign_weighted = false;
}

void Catalogue::add_mean(const std::string& name, const std::string& definition,
                         const std::vector<Operator>& parts, int count) {
  add(name, definition);
  for (const Operator& op : parts) {
    Channel& channel = channels_.emplace_back(channel_of(op));
    channel.local = name;
    if (count > 0) channel.scale = 1.0 / count;
    list_.back().poles = std::max(list_.back().poles, op.degree() / 2);
  }
}

std::vector<Channel> Catalogue::take_mean(const std::string& name) {
  const auto is_own = [&](const Channel& channel) { return channel.local == name; };
  std::vector<Channel> taken;
  std::ranges::copy_if(channels_, std::back_inserter(taken), is_own);
  std::erase_if(channels_, is_own);
  std::erase_if(list_, [&](const Observable& own) { return own.name == name; });
  return taken;
}

void Catalogue::add_each(const std::string& name, const std::string& definition,
                         std::vector<Axis> axes, const Operator& op) {
  add(name, definition, std::move(axes));
  list_.back().poles = op.degree() / 2;
  channels_.emplace_back(channel_of(op)).each = name;
}

// Sums of one correlator share a channel, and so its work.
void Catalogue::add_sum(std::string Channel::* sum, const Probe& probe, bool in_tau,
                        const std::string& name, const std::string& definition,
                        const std::vector<Axis>& axes) {
  const Channel& own = probe.channel;
  auto channel = std::ranges::find_if(channels_, [&](const Channel& other) {
    return other.later == own.later && other.earlier == own.earlier && other.displaced == in_tau &&
           other.span == own.span && (other.*sum).empty();
  });
  if (channel == channels_.end()) channel = channels_.insert(channel, own);
  channel->displaced = in_tau;
  (*channel).*sum = name;
  const int poles = (own.later->degree() + own.earlier->degree()) / 2;
  add(name, definition, axes);
  list_.back().poles = poles;
  if (!probe.is_complex || (sum != &Channel::correlator && sum != &Channel::pairs)) return;
  add(name + "_imag", "the imaginary part of " + name, axes);
  list_.back().poles = poles;
}

std::vector<MeasurementPlan> Catalogue::plans(const Sampler& sampler) const {
  std::vector<MeasurementPlan> all = plans_;
  all.push_back(options_.estimator == Estimator::kStochastic
                    ? stochastic_measurement(fermions_, channels_, options_.noise_vectors)
                    : exact_measurement(sampler, channels_));
  all.insert(all.end(), last_plans_.begin(), last_plans_.end());
  return all;
}

}  // namespace dqmc
