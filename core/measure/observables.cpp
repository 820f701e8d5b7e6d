#include "core/measure/observables.hpp"

#include <algorithm>
#include <stdexcept>

namespace dqmc {

Index Observable::size() const {
  Index product = 1;
  for (const Axis& axis : axes) product *= axis.length;
  return product;
}

std::vector<Index> Observable::shape() const {
  std::vector<Index> lengths(axes.size());
  std::ranges::transform(axes, lengths.begin(), &Axis::length);
  return lengths;
}

ObservableSet::ObservableSet(std::vector<Observable> list) : list_(std::move(list)) {
  for (const bool derived : {false, true}) {
    measured_length_ = length_;
    for (Observable& observable : list_) {
      if (static_cast<bool>(observable.derive) != derived) continue;
      observable.offset = length_;
      length_ += observable.size();
    }
  }
}

const Observable* ObservableSet::find(std::string_view name) const {
  const auto found = std::ranges::find(list_, name, &Observable::name);
  return found == list_.end() ? nullptr : &*found;
}

ObservableSet ObservableSet::scalars() const {
  return from_measured([](const Observable& own) { return own.axes.empty(); });
}

ObservableSet ObservableSet::summary() const {
  // Only a short formula can be a function of those, and the long ones are slow to try.
  constexpr Index kShort = 256;
  return from_measured([](const Observable& own) {
    return own.axes.empty() || (own.derive ? own.size() <= kShort : !own.sign_weighted);
  });
}

ObservableSet ObservableSet::from_measured(
    const std::function<bool(const Observable&)>& may_keep) const {
  const std::vector<double> zeros(length_);
  std::vector<Observable> kept;
  for (const Observable& observable : list_) {
    if (!may_keep(observable) || observable.from_pseudo_values) continue;
    const Means means(*this, zeros);
    std::vector<double> unused(observable.size());
    if (observable.derive) observable.derive(means, unused);
    const auto is_kept = [&](std::string_view name) {
      return std::ranges::count(kept, name, &Observable::name) > 0;
    };
    if (std::ranges::all_of(means.asked(), is_kept)) kept.push_back(observable);
  }
  return ObservableSet(std::move(kept));
}

const Observable* ObservableSet::mean_weight() const {
  const auto found = std::ranges::find_if(list_, is_mean_weight, &Observable::name);
  return found != list_.end() ? &*found : nullptr;
}

// Each formula is run once, to see what it asks for.
std::vector<Names> ObservableSet::sources() const {
  std::vector<double> values(length_);
  std::vector<Names> result;
  for (const Observable& observable : list_) {
    const Means means(*this, values);
    if (observable.derive)
      observable.derive(means, std::span(values).subspan(observable.offset, observable.size()));
    result.emplace_back(means.asked().begin(), means.asked().end());
  }
  return result;
}

ObservableSet ObservableSet::needed_for(
    const std::function<bool(const Observable&)>& chosen) const {
  std::vector<Names> all = sources();
  Names needed{"sign"};
  for (std::size_t k = list_.size(); k-- > 0;) {
    if (chosen(list_[k]) || is_mean_weight(list_[k].name)) needed.insert(list_[k].name);
    if (needed.contains(list_[k].name)) needed.merge(all[k]);
  }
  std::vector<Observable> kept = list_;
  std::erase_if(kept, [&](const Observable& own) { return !needed.contains(own.name); });
  return ObservableSet(std::move(kept));
}

Names ObservableSet::with_dependents(Names names) const {
  const std::vector<Names> all = sources();
  for (std::size_t k = 0; k < list_.size(); ++k) {
    if (std::ranges::any_of(all[k], [&](const std::string& own) { return names.contains(own); }))
      names.insert(list_[k].name);
  }
  return names;
}

std::vector<Index> ObservableSet::offsets_of(const ObservableSet& subset) const {
  std::vector<Index> offsets;
  for (const Observable& observable : subset.list()) {
    if (observable.derive) continue;
    const Index first = find(observable.name)->offset;
    for (Index k = 0; k < observable.size(); ++k) offsets.push_back(first + k);
  }
  return offsets;
}

std::vector<Index> ObservableSet::offsets_of_scalars() const {
  std::vector<Index> offsets;
  for (const Observable& observable : list_) {
    if (!observable.derive && observable.axes.empty()) offsets.push_back(observable.offset);
  }
  return offsets;
}

std::vector<double> ObservableSet::completed(std::vector<double> measured) const {
  measured.resize(length_);
  const Means means(*this, measured);
  for (const Observable& observable : list_) {
    if (!observable.derive) continue;
    observable.derive(means, std::span(measured).subspan(observable.offset, observable.size()));
  }
  return measured;
}

std::vector<double> ObservableSet::remainders(std::span<const double> values) const {
  std::vector<double> all(length_);
  const Means means(*this, values);
  for (const Observable& own : list_) {
    if (own.remainder) own.remainder(means, std::span(all).subspan(own.offset, own.size()));
  }
  return all;
}

std::span<const double> Means::operator[](std::string_view name) const {
  const Observable* observable = set_.find(name);
  if (observable == nullptr) throw std::logic_error("no observable " + std::string(name));
  asked_.push_back(observable->name);
  return values_.subspan(observable->offset, observable->size());
}

}  // namespace dqmc
