// A run that measures the saved fields of another, in place of sampling.
#pragma once

#include "core/io/saved_fields.hpp"

namespace dqmc {

class Replay {
 public:
  // Reads the run of run.fields_from. InputError unless it saved fields of this config's physics.
  explicit Replay(const Config& asked);

  // That run's chains, with the measurements that were asked for on each saved field.
  [[nodiscard]] const Config& config() const { return config_; }
  // A new record takes over what that run tuned and counted.
  void join(RunRecord& record, bool is_new);
  StoredField::Values field_after(Index sweeps) { return reader_->after(sweeps); }

 private:
  RunRecord source_;
  Config config_;
  std::unique_ptr<FieldReader> reader_;
};

}  // namespace dqmc
