#include "core/stats/jackknife.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace dqmc {
namespace {

struct Sum {
  std::vector<double> values;
  double samples = 0;

  // `times` is 1 to add the bin and −1 to take it away.
  void add(const Bins& bins, Index bin, double times) {
    const double weight = times * static_cast<double>(bins.samples(bin));
    const std::span<const double> means = bins.means(bin);
    values.resize(means.size());
    for (std::size_t k = 0; k < means.size(); ++k) values[k] += weight * means[k];
    samples += weight;
  }
};

Sum sum_of(const std::vector<Stretch>& runs) {
  Sum sum;
  for (const auto& [bins, first_row, end_row] : runs) {
    for (Index bin = first_row * bins.groups(); bin < end_row * bins.groups(); ++bin)
      sum.add(bins, bin, 1);
  }
  return sum;
}

constexpr Index kEnoughGroups = 16;

Index groups_of(const std::vector<Stretch>& runs) {
  Index groups = 0;
  for (const Stretch& run : runs) groups += run.rows() > 0 ? run.bins.groups() : 0;
  return groups;
}

// ⟨O⟩ = ⟨O · sign⟩/⟨sign⟩, and all that is derived from it.
std::vector<double> evaluate(const ObservableSet& observables, Sum sum) {
  const Means means(observables, sum.values);
  const double signs = means["sign"][0];
  const Observable* weight = observables.mean_weight();
  const double weights = weight != nullptr ? sum.values[weight->offset] : sum.samples;
  for (const Observable& observable : observables.list()) {
    if (observable.derive) continue;
    double divisor = observable.name == "sign" ? weights : sum.samples;
    if (observable.sign_weighted) divisor = signs;
    for (Index k = 0; k < observable.size(); ++k) sum.values[observable.offset + k] /= divisor;
  }
  return observables.completed(std::move(sum.values));
}

}  // namespace

std::vector<double> evaluate(const ObservableSet& observables, std::vector<double> means) {
  return evaluate(observables, Sum{std::move(means), 1});
}

std::vector<BinBlock> blocks_of(const std::vector<Stretch>& runs) {
  constexpr Index kBlocks = 32;
  const Index all = groups_of(runs);
  std::vector<BinBlock> blocks;
  for (const Stretch& run : runs) {
    const Index groups = run.bins.groups();
    const Index cuts =
        std::min(all >= kEnoughGroups ? 1 : kBlocks / std::max<Index>(all, 1), run.rows());
    for (Index number = 0; number < cuts * groups; ++number) {
      BinBlock& block = blocks.emplace_back(BinBlock{run.bins, {}});
      const Index cut = number / groups;
      for (Index row = cut * run.rows() / cuts; row < (cut + 1) * run.rows() / cuts; ++row)
        block.numbers.push_back((run.first_row + row) * groups + number % groups);
    }
  }
  return blocks;
}

std::vector<BinBlock> single_bins(const std::vector<Stretch>& runs) {
  std::vector<BinBlock> blocks;
  for (const auto& [bins, first_row, end_row] : runs) {
    for (Index bin = first_row * bins.groups(); bin < end_row * bins.groups(); ++bin)
      blocks.push_back({bins, {bin}});
  }
  return blocks;
}

void leave_out_each(const ObservableSet& observables, const std::vector<Stretch>& runs,
                    const std::vector<BinBlock>& blocks,
                    const std::function<void(double, const std::vector<double>&)>& visit) {
  const Sum total = sum_of(runs);
  for (const BinBlock& block : blocks) {
    Sum rest = total;
    for (const Index bin : block.numbers) rest.add(block.bins, bin, -1);
    const double samples = total.samples - rest.samples;
    visit(samples, evaluate(observables, std::move(rest)));
  }
}

double weight_of_part(double samples, double of_all, Index parts) {
  return (of_all / samples - 1) / static_cast<double>(parts);
}

double weight_of_scatter(double share_of_run) {
  return share_of_run < 1 ? abs2(share_of_run) / (1 - share_of_run) : 0;
}

Estimates run_by_run(const std::vector<Estimates>& runs) {
  const std::size_t length = runs.front().mean.size();
  Estimates result{std::vector<double>(length), std::vector<double>(length), 0, true};
  for (const Estimates& run : runs) {
    result.blocks += run.blocks;
    result.samples += run.samples;
    result.independent = result.independent && run.independent;
  }
  const auto share = [&](const Estimates& run) {
    return static_cast<double>(run.samples) / static_cast<double>(result.samples);
  };
  for (std::size_t k = 0; k < length; ++k) {
    for (const Estimates& run : runs) result.mean[k] += share(run) * run.mean[k];
    double within = 0;
    double between = 0;
    for (const Estimates& run : runs) {
      within += abs2(share(run) * run.error[k]);
      between += weight_of_scatter(share(run)) * abs2(run.mean[k] - result.mean[k]);
    }
    result.error[k] = std::sqrt(std::fmax(within, between));
  }
  return result;
}

Estimates estimate(const ObservableSet& observables, const std::vector<Stretch>& runs) {
  const Sum total = sum_of(runs);
  Estimates result{evaluate(observables, total), std::vector<double>(observables.length()), 0,
                   groups_of(runs) >= kEnoughGroups, static_cast<Index>(total.samples)};

  const std::vector<BinBlock> blocks = blocks_of(runs);
  result.blocks = std::ssize(blocks);
  leave_out_each(observables, runs, blocks,
                 [&](double samples, const std::vector<double>& without) {
                   const double weight = weight_of_part(samples, total.samples, result.blocks);
                   for (std::size_t k = 0; k < without.size(); ++k)
                     result.error[k] += weight * abs2(without[k] - result.mean[k]);
                 });
  result.remainder = observables.remainders(result.mean);
  for (std::size_t k = 0; double& error : result.error) {
    error = result.blocks > 1 ? std::sqrt(error + abs2(result.remainder[k++]))
                              : std::numeric_limits<double>::quiet_NaN();
  }
  return result;
}

std::vector<double> values_of(const ObservableSet& observables, const std::vector<Stretch>& runs) {
  return evaluate(observables, sum_of(runs));
}

std::vector<double> deviations_of_bins(const ObservableSet& observables, const Stretch& run) {
  const Sum total = sum_of({run});
  const std::vector<double> mean = evaluate(observables, total);
  std::vector<double> result;
  std::vector<double> bias(mean.size());
  leave_out_each(observables, {run}, single_bins({run}),
                 [&](double samples, const std::vector<double>& without) {
                   const double share = samples / total.samples;
                   for (std::size_t k = 0; k < mean.size(); ++k)
                     bias[k] +=
                         share * result.emplace_back((1 / share - 1) * (mean[k] - without[k]));
                 });
  for (std::size_t k = 0; k < result.size(); ++k) result[k] -= bias[k % bias.size()];
  return result;
}

std::vector<double> completed_bins(const ObservableSet& observables, const Bins& bins) {
  if (bins.count() == 0) return {};
  const Index length = observables.length();
  const std::vector<double> mean = values_of(observables, {{bins}});
  std::vector<double> result =
      bins.count() > 1 ? deviations_of_bins(observables, {bins}) : std::vector<double>(length);
  const double mean_sign = Means(observables, mean)["sign"][0];
  for (Index bin = 0; bin < bins.count(); ++bin) {
    double* values = result.data() + bin * length;
    const double sign = Means(observables, bins.means(bin))["sign"][0];
    std::ranges::copy(bins.means(bin), values);
    for (Index k = bins.length(); k < length; ++k) {
      values[k] = sign * mean[k] + mean_sign * values[k];
    }
  }
  return result;
}

}  // namespace dqmc
