#pragma once

#include "core/field/action.hpp"
#include "core/field/continuous_field.hpp"
#include "core/field/field.hpp"

namespace dqmc {

class ContinuousValues final : public Field {
 public:
  ContinuousValues(const FieldSetting& setting, const ContinuousField& kind)
      : setting_(setting),
        kind_(kind),
        action_(kind.make_action(setting)),
        values_(setting.backend, setting.walkers * length()),
        whole_(setting.backend, setting.time(), setting.walkers, kind.components) {}

  [[nodiscard]] const ContinuousField& kind() const { return kind_; }
  Action& own_action() { return *action_; }
  // Of one walker on this rank.
  [[nodiscard]] Index length() const {
    return Index{setting_.time().slices().count} * kind_.components;
  }
  [[nodiscard]] const Buffer<double>& values() const { return values_; }
  Buffer<double>& values_to_change() {
    note_change();
    return values_;
  }
  // For kernels that change the factors together with the values.
  double* values_with_factors() { return values_.data(); }
  // These or other values on all of τ, valid until the next call. It is collective.
  const double* whole(const Buffer<double>& values) { return whole_.of(values); }

  void draw_start(RandomStream random) override {
    if (!kind_.starts_at_random) return;
    PhasePoint point(setting_.backend, setting_.walkers, length());
    action_->make_motion(point)->draw_start(random, values_to_change());
  }
  std::vector<double> action() override { return action_->value(values_.data()); }
  WalkerArray array() override { return WalkerArray(values_); }

 private:
  FieldSetting setting_;
  const ContinuousField& kind_;
  std::unique_ptr<Action> action_;
  Buffer<double> values_;
  WholeField<double> whole_;
};

}  // namespace dqmc
