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

bool is_sampler_statistic(std::string_view name) {
  return name == "sign" || name == "local_acceptance" || name.starts_with("hmc_") ||
         name.starts_with("cr_");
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

std::vector<double> ObservableSet::completed(std::vector<double> measured) const {
  measured.resize(length_);
  const Means means(*this, measured);
  for (const Observable& observable : list_) {
    if (!observable.derive) continue;
    observable.derive(means, std::span(measured).subspan(observable.offset, observable.size()));
  }
  return measured;
}

std::span<const double> Means::operator[](std::string_view name) const {
  const Observable* observable = set_.find(name);
  if (observable == nullptr) throw std::logic_error("no observable " + std::string(name));
  return values_.subspan(observable->offset, observable->size());
}

}  // namespace dqmc
