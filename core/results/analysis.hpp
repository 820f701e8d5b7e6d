#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/results/run_record.hpp"
#include "core/stats/jackknife.hpp"

namespace dqmc {

struct Analysis {
  ObservableSet observables;
  Estimates estimates;  // of no samples if nothing is measured yet
  // Integrated, in measurements: ½ for independent ones. Of the scalars that scatter.
  std::map<std::string, double> autocorrelation_times;
  Index walkers = 0;
  std::vector<MoveRate> moves;
  double largest_wrap_error = 0;
  std::vector<std::string> warnings;
  ObservableSet catalogue = observables;  // with those that were not read
  bool is_constrained = false;
  bool has_populations = false;  // in place of the walkers
};

// The sweeps after warm-up to leave out of each run. They are rounded up to whole bins.
using Skip = Amount;

// For each run. They are the run's own, and no copy, where they hold just what is wanted.
using BinsOfRuns = std::vector<std::shared_ptr<const Bins>>;

// Independent runs of the same physics. InputError if they are not that.
class MergedRuns {
 public:
  // `names` label the runs in messages.
  MergedRuns(std::span<const RunRecord> runs, std::vector<std::string> names, Skip skip = {});

  [[nodiscard]] std::span<const RunRecord> runs() const { return runs_; }
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  // What every run measured.
  [[nodiscard]] const ObservableSet& observables() const { return observables_; }
  // Whether their bins can be pooled. Runs that froze different μ and are not moved to their
  // density cannot: the compressibility, for one, would count the differences as fluctuations.
  [[nodiscard]] bool share_mu() const;
  // One of the runs, with the same observables.
  [[nodiscard]] MergedRuns only(std::size_t run) const;
  [[nodiscard]] Skip skip() const { return skip_; }
  // Each run's bins of some of the observables.
  [[nodiscard]] BinsOfRuns bins(const ObservableSet& wanted) const;
  // The rows of bins() that are not skipped.
  [[nodiscard]] std::vector<Stretch> kept(const BinsOfRuns& bins) const;

 private:
  std::span<const RunRecord> runs_;
  std::vector<std::string> names_;
  Skip skip_;
  ObservableSet observables_;
};

Analysis analyze(const MergedRuns& merged);
// Of one run, such as scalars_of() gives.
Analysis analyze(const RunRecord& run);

}  // namespace dqmc
