#include "core/field/normal_modes.hpp"

namespace dqmc {

NormalModes::NormalModes(const FieldSetting& setting, const BosonPlan& plan)
    : backend_(setting.backend),
      walkers_(setting.walkers),
      ltrot_(setting.fermions.time.ltrot),
      components_(plan.components) {
  std::vector<ScaledCopy> to_field;
  std::vector<ScaledCopy> to_modes;
  std::vector<ScaledCopy> of_gradient;
  for (const ModeBlock& block : plan.blocks) {
    // A product adds a dense block's part to these offsets.
    const Index size = block.size;
    for (int k = 0; k < size; ++k) {
      const double forth = block.is_diagonal ? block.to_field[k] : 0;
      const double back = block.is_diagonal ? block.to_modes[k] : 0;
      double offset = back * plan.origins[block.first + k];
      for (int j = 0; j < size && !block.is_diagonal; ++j)
        offset += block.to_modes[k * size + j] * plan.origins[block.first + j];
      to_field.push_back({modes_ + k, block.first + k, forth, plan.origins[block.first + k]});
      to_modes.push_back({block.first + k, modes_ + k, back, -offset});
      of_gradient.push_back({block.first + k, modes_ + k, forth});
    }
    if (!block.is_diagonal)
      dense_.push_back({block.first,
                        modes_,
                        block.size,
                        {backend_, block.to_field},
                        {backend_, block.to_modes}});
    modes_ += block.size;
  }
  to_field_ = {backend_, to_field};
  to_modes_ = {backend_, to_modes};
  of_gradient_ = {backend_, of_gradient};
}

void NormalModes::copy(const Buffer<ScaledCopy>& copies, const double* from, int from_width,
                       double* to, int to_width) {
  backend_.for_elements(
      copies.size() * walkers_ * ltrot_,
      CopyScaled{static_cast<int>(copies.size()), copies.data(), from, from_width, to, to_width});
}

void NormalModes::to_field(const double* modes, double* field) {
  copy(to_field_, modes, modes_, field, components_);
  for (Dense& block : dense_)
    backend_.dense<double>().multiply(
        basis(block, block.to_field), slices(modes, modes_).row_range(block.first_mode, block.size),
        slices(field, components_).row_range(block.first_component, block.size), 1, 1);
}

void NormalModes::project(bool is_gradient, const double* field, double* modes) {
  copy(is_gradient ? of_gradient_ : to_modes_, field, components_, modes, modes_);
  for (Dense& block : dense_)
    backend_.dense<double>().multiply(
        basis(block, is_gradient ? block.to_field : block.to_modes).adjoint(),
        slices(field, components_).row_range(block.first_component, block.size),
        slices(modes, modes_).row_range(block.first_mode, block.size), 1, 1);
}

}  // namespace dqmc
