#include "core/config/wannier_matrix.hpp"

#include <fmt/ranges.h>

#include <climits>
#include <set>

#include "core/config/fortran_records.hpp"
#include "core/config/lattice_section.hpp"
#include "core/config/words.hpp"

namespace dqmc {
namespace {

constexpr const char* kWannierKey = "lattice.hoppings";

Offset lattice_vector_in(const std::vector<Value>& row) {
  Offset vector{};
  for (int axis = 0; axis < 3; ++axis)
    vector[axis] = row[axis].integer(-kLongestOffset, kLongestOffset);
  return vector;
}

// Within its block, of the element that a row names after its lattice vector.
int place_in_block(const std::vector<Value>& row, int functions) {
  return (row[3].integer(1, functions) - 1) * functions + row[4].integer(1, functions) - 1;
}

void read_wannier_block(FortranRecords& records, int degeneracy, WannierMatrix& matrix) {
  std::vector<bool> is_read(Index{matrix.functions} * matrix.functions);
  auto block = matrix.blocks.end();
  for (std::size_t k = 0; k < is_read.size(); ++k) {
    const std::vector<Value> row =
        records.line("the 7 numbers of an element: R, m, n, and its real and imaginary part", 7);
    const Offset vector = lattice_vector_in(row);
    if (k == 0 && matrix.blocks.contains(vector))
      records.fail("this lattice vector is given twice");
    if (k == 0) block = matrix.blocks.emplace(vector, is_read.size()).first;
    if (vector != block->first)
      records.fail(fmt::format("the lattice vector ({}) has only {} of its {} elements",
                               fmt::join(block->first, ", "), k, is_read.size()));
    const int place = place_in_block(row, matrix.functions);
    if (is_read[place]) records.fail("this element is given twice");
    is_read[place] = true;
    block->second[place] = (1.0 / degeneracy) * read_amplitude({row[5], row[6]});
  }
}

WannierMatrix read_hr_file(FortranRecords records, int functions) {
  const Value stated = records.line("the number of Wannier functions", 1).front();
  if (const int count = stated.integer(1, INT_MAX); count != functions)
    stated.fail(
        fmt::format("the file has {} Wannier functions, and the config needs {}; list one orbital "
                    "for each, or with spinors: true one for each two",
                    count, functions));
  constexpr int kMostVectors = 1000000;
  const int points =
      records.line("the number of lattice vectors", 1).front().integer(1, kMostVectors);
  std::vector<int> degeneracies;
  for (const Value& item : records.list("a degeneracy for each lattice vector", points))
    degeneracies.push_back(item.integer(1, INT_MAX));
  WannierMatrix matrix{functions};
  for (const int degeneracy : degeneracies) read_wannier_block(records, degeneracy, matrix);
  if (records.has_more_numbers())
    records.fail(fmt::format("the file goes on after its {} lattice vectors", points));
  return matrix;
}

// Each element is shared equally among the vectors R + T that bring its two functions closest.
WannierMatrix with_shifts(const WannierMatrix& matrix, FortranRecords records, int dimensions) {
  // Wannier90 has then put the shifts into _hr.dat already.
  if (lower_case(records.title()).find("write_ndegen_applied=.true.") != std::string::npos)
    return matrix;
  const auto refuse = [&](const std::string& cause) {
    records.fail(cause +
                 "; take both files from one run of Wannier90, or remove this one to do without "
                 "its shifts");
  };
  const int functions = matrix.functions;
  WannierMatrix result{functions};
  std::set<std::pair<Offset, int>> shifted;
  while (records.has_more_numbers()) {
    const std::vector<Value> row = records.line("the 5 numbers of an element: R, m and n", 5);
    const Offset vector = lattice_vector_in(row);
    const auto block = matrix.blocks.find(vector);
    if (block == matrix.blocks.end() ||
        std::max(row[3].integer(1, INT_MAX), row[4].integer(1, INT_MAX)) > functions)
      refuse("the _hr.dat beside it has no such element");
    const int place = place_in_block(row, functions);
    if (!shifted.emplace(vector, place).second) records.fail("this element is given twice");
    const int count = records.line("the number of shifts", 1).front().integer(1, INT_MAX);
    for (int k = 0; k < count; ++k) {
      const std::vector<Value> shift = records.line("the 3 numbers of a shift", 3);
      Offset moved = vector;
      for (int axis = 0; axis < dimensions; ++axis)
        moved[axis] +=
            shift[axis].integer(-kLongestOffset - vector[axis], kLongestOffset - vector[axis]);
      result.blocks.try_emplace(moved, block->second.size()).first->second[place] +=
          (1.0 / count) * block->second[place];
    }
  }
  if (const std::size_t elements = matrix.blocks.size() * functions * functions;
      shifted.size() < elements)
    refuse(fmt::format("has shifts for only {} of the {} elements of the _hr.dat beside it",
                       shifted.size(), elements));
  return result;
}

// The mean of each element and of its conjugate, which rounding may tell apart.
WannierMatrix hermitian(const WannierMatrix& matrix, const Value& file, const std::string& name) {
  const int functions = matrix.functions;
  WannierMatrix result = matrix;
  for (auto& [vector, block] : result.blocks) {
    const auto back = matrix.blocks.find({-vector[0], -vector[1], -vector[2]});
    for (int k = 0; k < functions * functions; ++k) {
      const Complex image = back != matrix.blocks.end()
                                ? conj(back->second[k % functions * functions + k / functions])
                                : Complex{};
      if (magnitude(image - block[k]) > kWannierRounding) {
        file.fail(
            fmt::format("{} is not Hermitian: the element {}, {} at R = ({}) is not the conjugate "
                        "of the element {}, {} at -R",
                        name, k / functions + 1, k % functions + 1, fmt::join(vector, ", "),
                        k % functions + 1, k / functions + 1));
      }
      block[k] = 0.5 * (block[k] + image);
    }
  }
  return result;
}

}  // namespace

WannierMatrix read_wannier_matrix(const Value& file, const std::filesystem::path& folder,
                                  int functions, int dimensions) {
  constexpr std::string_view kEnding = "_hr.dat";
  const std::string& name = file.text();
  const WannierMatrix matrix = read_hr_file({folder / name, file, kWannierKey}, functions);
  if (!name.ends_with(kEnding)) return hermitian(matrix, file, name);
  const std::string shifts = name.substr(0, name.size() - kEnding.size()) + "_wsvec.dat";
  // A link to nothing is there too, and is reported.
  std::error_code missing;
  if (!exists(symlink_status(folder / shifts, missing))) return hermitian(matrix, file, name);
  return hermitian(with_shifts(matrix, {folder / shifts, file, kWannierKey}, dimensions), file,
                   fmt::format("{} with the shifts of {}", name, shifts));
}

}  // namespace dqmc
