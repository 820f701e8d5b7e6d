// model.potential: a list, a file or a formula of the position.
#include <fmt/ranges.h>

#include <algorithm>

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

struct Array {
  std::vector<double> values;
  std::vector<Index> shape;
};

Array nested_array(const Value& value) {
  if (!value.is_list()) return {{value.number(-kLargestEnergy, kLargestEnergy)}, {}};
  Array array;
  for (const Value& item : value.items()) {
    const Array part = nested_array(item);
    if (&item != &value.items().front() && part.shape != array.shape)
      item.fail("the rows of this array differ in length");
    array.shape = part.shape;
    array.values.insert(array.values.end(), part.values.begin(), part.values.end());
  }
  array.shape.insert(array.shape.begin(), std::ssize(value.items()));
  return array;
}

// Lines of unequal length are one long list.
Array array_in_file(const Value& value, const Config& config) {
  const Rows rows = read_real_rows(value, config.folder, "model.potential");
  Array array;
  bool is_table = !rows.empty();
  for (const auto& row : rows) {
    is_table = is_table && row.size() == rows.front().size();
    for (const Value& item : row)
      array.values.push_back(item.number(-kLargestEnergy, kLargestEnergy));
  }
  array.shape = is_table ? std::vector<Index>{std::ssize(rows), std::ssize(rows.front())}
                         : std::vector<Index>{std::ssize(array.values)};
  return array;
}

// Sites are numbered by x, y, z and the orbital. An array has those axes, or joins neighbours.
void require_shape(const Value& value, const std::vector<Index>& shape, const Crystal& crystal) {
  const Offset sides = crystal.grid.sides();
  std::vector<Index> axes(sides.begin(), sides.begin() + crystal.dimensions());
  if (crystal.orbitals() > 1) axes.push_back(crystal.orbitals());
  const auto strides = [](const std::vector<Index>& lengths) {
    std::set<Index> products{1};
    for (const Index length : lengths) products.insert(*products.rbegin() * length);
    return products;
  };
  const std::set<Index> given = strides(shape);
  const std::set<Index> allowed = strides(axes);
  if (std::ranges::count(shape, 1) + 1 >= std::ssize(shape) ||
      (std::ranges::includes(allowed, given) && *given.rbegin() == *allowed.rbegin()))
    return;
  value.fail(fmt::format(
      "has the shape [{}], but the lattice has the shape [{}], with x first{}; give that shape, as "
      "numpy.meshgrid does with indexing='ij', or one flat list in the order of the sites",
      fmt::join(shape, ", "), fmt::join(axes, ", "),
      crystal.orbitals() > 1 ? " and the orbital last" : ""));
}

std::vector<double> potential_of_list(const Value& value, const Config& config) {
  auto [values, shape] = value.is_map() ? array_in_file(value, config) : nested_array(value);
  // A file with too many numbers is more likely to have an index, or decimal commas.
  if (config.lattice.crystal && (value.is_list() || std::ssize(values) == config.lattice.ndim))
    require_shape(value, shape, *config.lattice.crystal);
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
