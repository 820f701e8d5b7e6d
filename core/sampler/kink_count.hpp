#pragma once

#include "core/field/boson_field.hpp"
#include "core/sampler/update.hpp"

namespace dqmc {

// It changes nothing, but counts the fields in which a spin turns over along τ. In a weak
// transverse field those are rare, and yet they carry nearly all of ⟨σ^x⟩, whose other samples
// don't scatter.
class KinkCount final : public Update {
 public:
  explicit KinkCount(std::shared_ptr<const SpinPlan> spins) : spins_(std::move(spins)) {}

  [[nodiscard]] Step bind(Walkers& walkers) const override;
  void conclude(const Sweep& sweep, const Algorithm& algorithm, const Outcomes& outcomes,
                ChainState& state) const override;
  [[nodiscard]] bool is_settled(const Algorithm& algorithm, const ChainState& state,
                                int walkers) const override;
  [[nodiscard]] std::vector<StoredNumber> stored(const Algorithm& algorithm,
                                                 ChainState& state) const override;
  void warn_of_run(const JudgedRun& run, Warnings& warnings) const override;

 private:
  // A boson with a field that has fewer than so many; empty if there is none.
  [[nodiscard]] std::string with_few(const std::vector<std::int64_t>& counts, int enough) const;

  std::shared_ptr<const SpinPlan> spins_;
};

}  // namespace dqmc
