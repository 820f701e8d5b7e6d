// What a config may do with the run that its output holds already.
#pragma once

#include "core/results/run_record.hpp"

namespace dqmc {

struct Sequel {
  enum Kind : std::uint8_t {
    kResumes,
    // The config follows a warning's advice, so a new warm-up begins from the stored fields.
    kBeginsAgain,
    // This point of a scan has followed such advice, and goes on with its own settings.
    kKeepsSettings,
    kIsOtherRun
  };

  Kind kind;
  std::string changes;  // each as "key (old, now new)"
};

// Of the record, it needs what read_configs() gives.
Sequel sequel_of(const RunRecord& stored, const Config& config);

// Why an output that holds another run is refused, and what to do.
std::string refusal_of_other_run(const RunRecord& stored, const Config& config);

constexpr const char* kOverwriteAdvice = "add --overwrite to set it aside and start anew";

}  // namespace dqmc
