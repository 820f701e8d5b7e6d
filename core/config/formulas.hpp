// The section `parameters`, and formulas of its names.
#pragma once

#include <map>
#include <set>
#include <stdexcept>

#include "core/config/document.hpp"

namespace dqmc {

// What is wrong with a formula, as the end of a sentence.
struct BadFormula : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Parameters {
 public:
  // Each may be a formula of the others, in any order. Throws InputError.
  explicit Parameters(const Value& section);
  ~Parameters();

  [[nodiscard]] const std::map<std::string, double>& values() const { return values_; }
  // Whether it is a parameter or a constant.
  [[nodiscard]] bool knows(const std::string& name) const;
  // Throws BadFormula.
  [[nodiscard]] double evaluate(const std::string& formula) const;
  [[nodiscard]] std::optional<double> try_to_evaluate(const std::string& formula) const;
  // Throws BadFormula, also if it uses a variable that is a parameter too.
  [[nodiscard]] Sampled sample(const std::string& formula,
                               const std::vector<std::string>& variables,
                               const std::vector<Vector>& points) const;
  // Those that the words in a value name, and those that they are defined by.
  [[nodiscard]] std::set<std::string> used_in(const Value& value) const;

 private:
  struct Parser;

  // `pending` are those whose definitions led here.
  void define(const Value& section, const Value& entry, std::vector<std::string>& pending);

  void require_known_names(const std::string& formula,
                           const std::vector<std::string>& variables) const;

  std::unique_ptr<Parser> parser_;
  std::map<std::string, double> values_;
  std::map<std::string, std::set<std::string>> sources_;  // each with itself
};

// Whether formulas have a function of this name.
bool is_function(const std::string& name);
// What is wrong with a formula that has a value, but not the one that it seems to have.
std::optional<std::string> slip_in_formula(const std::string& formula);

// The config, with formulas allowed where they may stand.
Value with_formulas(Value root, const std::shared_ptr<const Parameters>& parameters);
std::vector<std::string> unused_parameters(const Value& root, const Parameters& parameters);

}  // namespace dqmc
