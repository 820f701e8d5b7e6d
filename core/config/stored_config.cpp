#include "core/config/stored_config.hpp"

#include <fmt/format.h>

#include "core/config/formulas.hpp"
#include "core/config/yaml_text.hpp"

namespace dqmc {

Config parse_stored_config(const std::string& text, const std::string& source,
                           std::vector<std::string>& notes) {
  Value root = Value::parse(text, source, {});
  std::optional<std::string> slip;
  const Value& potential = root.or_empty("model").or_empty("potential");
  potential.for_words([&](const std::string& word) { slip = slip_in_formula(word); });
  if (!slip) return read_config(root, source);
  notes.push_back(fmt::format(
      "its model.potential, '{:.60}', is probably not what was meant: {}. /lattice/energy has the "
      "energies that it ran with",
      potential.text(), *slip));
  root.allow_slips();
  Config config = read_config(root, source);
  // A config can name that potential only as a list.
  config.couplings.potential_text = yaml_text::list(config.couplings.potential);
  return config;
}

}  // namespace dqmc
