#pragma once

#include <map>
#include <string>

#include "core/config/config.hpp"
#include "core/config/document.hpp"
#include "core/measure/user_operator.hpp"

namespace dqmc {

// The section `operators`, and operators that are written out in place of a name.
class OperatorBook {
 public:
  static constexpr std::size_t kMostOperators = 256;

  // It needs the config's lattice and couplings.
  OperatorBook(const Value& section, const Config& config);

  // Null if there is none of that name.
  [[nodiscard]] const OperatorDefinition* find(const std::string& name) const;
  // Of a name, a formula or a list of terms.
  [[nodiscard]] OperatorDefinition definition_of(const Value& item);
  // The same, which may be a mere number.
  [[nodiscard]] OperatorDefinition term_of_model(const Value& item);
  // The same, which must be Hermitian and one-body.
  OperatorDefinition one_body_operator(const Value& item);
  [[nodiscard]] bool tells_many_flavors_apart(const OperatorDefinition& definition) const;
  // Refuses one that a field on the bonds would make vanish, or that depends on the gauge of a
  // magnetic field.
  void require_gauge_invariance(const Value& item, const OperatorDefinition& definition) const;
  // Terms or a formula in place of a name are operator1, operator2 and so on.
  std::string name_of(const Value& item);
  [[noreturn]] void refuse_unknown(const Value& item,
                                   const std::vector<std::string>& built_in) const;

 private:
  [[nodiscard]] bool is_written_out(const Value& item) const;
  void require_invariance_in_flux(const Value& item, const OperatorDefinition& definition) const;
  const OperatorDefinition& define(const Value& entry);
  OperatorDefinition read_definition(const Value& value);
  OperatorDefinition read_formula(const Value& value, bool may_be_number = false);
  [[nodiscard]] OperatorTerm read_term(const Value& entry) const;
  void read_flavors(const Value& entry, OperatorTerm& term) const;
  // Without the keys that have their default.
  [[nodiscard]] std::string text_of(const OperatorTerm& term) const;

  const Config& config_;
  const Value& section_;
  UnitCell cell_;
  std::vector<std::string> pending_;  // whose definitions led to the one in hand
  std::map<std::string, OperatorDefinition> defined_;
};

}  // namespace dqmc
