// Operators that are typed as formulas. docs/operators.md has the language.
#pragma once

#include "core/config/formulas.hpp"
#include "core/measure/cell_operator.hpp"
#include "core/models/boson.hpp"

namespace dqmc {

// What the names in a formula stand for.
struct FormulaScope {
  const Crystal& crystal;
  int flavors;
  const Parameters& parameters;
  std::vector<std::string_view> operator_names;
  std::function<const OperatorDefinition&(const std::string&)> find_operator;
  std::span<const Boson> bosons;
  bool may_be_number = false;  // as a term of H may, where a scan takes its coefficient to 0
};

// Whether the language gives this word a meaning.
bool is_word_of_formulas(std::string_view word);

// Throws BadFormula, which shows the place.
OperatorDefinition read_operator_formula(const std::string& text, const FormulaScope& scope);

}  // namespace dqmc
