#pragma once

#include "core/field/boson_field.hpp"
#include "core/field/boson_kernels.hpp"
#include "core/field/field.hpp"

namespace dqmc {

// Between a field's components and its modes, on every walker's slices.
class NormalModes {
 public:
  NormalModes(const FieldSetting& setting, const BosonPlan& plan);

  // Of the modes of all walkers.
  [[nodiscard]] Index size() const { return Index{walkers_} * ltrot_ * modes_; }
  // It leaves the components alone that are no part of a mode.
  void to_field(const double* modes, double* field);
  void to_modes(const double* field, double* modes) { project(false, field, modes); }
  void gradient_to_modes(const double* gradient, double* out) { project(true, gradient, out); }

 private:
  struct Dense {
    int first_component;
    int first_mode;
    int size;
    Buffer<double> to_field;
    Buffer<double> to_modes;
  };

  void project(bool is_gradient, const double* field, double* modes);
  void copy(const Buffer<ScaledCopy>& copies, const double* from, int from_width, double* to,
            int to_width);
  [[nodiscard]] Matrices<double> slices(const double* values, int width) const {
    return Matrices<double>::packed(const_cast<double*>(values), walkers_, width, ltrot_);
  }
  [[nodiscard]] Matrices<double> basis(const Dense& block, Buffer<double>& values) const {
    return {values.data(), walkers_, block.size, block.size, block.size, 0};
  }

  Backend& backend_;
  int walkers_;
  int ltrot_;
  int components_;
  int modes_ = 0;
  std::vector<Dense> dense_;
  // Of the diagonal blocks, and the origins of all.
  Buffer<ScaledCopy> to_field_{backend_, 0};
  Buffer<ScaledCopy> to_modes_{backend_, 0};
  Buffer<ScaledCopy> of_gradient_{backend_, 0};
};

}  // namespace dqmc
