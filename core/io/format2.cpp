#include "core/io/format2.hpp"

#include "core/models/search/trial_search.hpp"

namespace dqmc::format2 {

void migrate_config(Config& config) { config.measure.wrap_open = true; }

void add_notes(RunRecord& record) {
  const Config& config = record.config;
  if (!config.couplings.ground_state || usual_trial_is_safe(config.model_input())) return;
  record.notes.emplace_back(
      "an earlier dqmc took the usual trial state without a search, so this may be an excited "
      "state; compare internal_energy with a new run");
}

}  // namespace dqmc::format2
