// model.potential: a list, a file or a formula of the position.
#include <fmt/format.h>

#include "core/config/lattice_section.hpp"
#include "core/config/sections.hpp"
#include "core/config/table_file.hpp"
#include "core/config/yaml_text.hpp"

namespace dqmc {
namespace {

Sampled potential_of_formula(const Value& value, const Lattice& lattice) {
  std::vector<Vector> positions(lattice.ndim);
  if (!lattice.crystal) return value.sampled({}, positions);
  const Crystal& crystal = *lattice.crystal;
  for (int i = 0; i < lattice.ndim; ++i)
    positions[i] =
        crystal.position(crystal.grid.coordinates(i / crystal.orbitals()), i % crystal.orbitals());
  return value.sampled({"x", "y", "z"}, positions);
}

std::vector<double> potential_of_list(const Value& value, const Config& config) {
  std::vector<double> values;
  for (const auto& row : read_real_rows(value, config.folder, "model.potential")) {
    for (const Value& item : row) values.push_back(item.number(-kLargestEnergy, kLargestEnergy));
  }
  if (std::ssize(values) == config.lattice.ndim) return values;
  value.fail(fmt::format("has {} values, but there are {} sites{}", values.size(),
                         config.lattice.ndim,
                         std::ssize(values) > config.lattice.ndim
                             ? "; leave out any index, and write decimals with a point"
                             : ""));
}

}  // namespace

void read_potential(const Value& value, Config& config) {
  ModelOptions& model = config.couplings;
  if (value.is_list() || value.is_map()) {
    model.potential = potential_of_list(value, config);
    model.potential_text = yaml_text::list(model.potential);
    return;
  }
  if (value.is("0")) return;
  auto [values, formula] = potential_of_formula(value, config.lattice);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::abs(values[i]) > kLargestEnergy)
      value.fail(fmt::format("is {:.6g} on site {}, and the limit is {} in size", values[i], i + 1,
                             kLargestEnergy));
  }
  model.potential = std::move(values);
  model.potential_text = yaml_text::quoted(formula);
}

}  // namespace dqmc
