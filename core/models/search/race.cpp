#include "core/models/search/race.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/base/linked_sets.hpp"

namespace dqmc {

int Race::enter(Entrant entrant) {
  lanes_.push_back({std::move(entrant)});
  return size() - 1;
}

void Race::thin_out(std::vector<int>& field, int length, double margin, double precision) {
  constexpr double kErrors = 3;
  const auto energy = [&](int number) -> ProjectedEnergy& {
    return lanes_[number].energies.at(length);
  };
  for (const int number : field) {
    Projection& projection = lanes_[number].projections.at(length);
    if (projection) continue;
    projection = projector_(lanes_[number].entrant.trial, grids_.at(length));
    energy(number) = projection();
  }
  while (true) {
    const ProjectedEnergy lowest = energy(std::ranges::min(field, {}, [&](int number) {
      return energy(number).mean + kErrors * energy(number).error;
    }));
    std::erase_if(field, [&](int number) {
      const ProjectedEnergy& own = energy(number);
      return own.mean - lowest.mean > margin + kErrors * std::hypot(own.error, lowest.error);
    });
    const auto need = [&](int number) {
      return energy(number).is_final ? 0 : energy(number).error;
    };
    const int noisiest = std::ranges::max(field, {}, need);
    if (field.size() == 1 || need(noisiest) <= precision) return;
    // One that stays noisy makes more precision in the others useless.
    const auto others_gain = [&](int number) {
      return number != noisiest && energy(number).error < 3 * energy(noisiest).error;
    };
    if (std::ranges::none_of(field, others_gain)) return;
    energy(noisiest) = lanes_[noisiest].projections.at(length)();
  }
}

int Race::leader() {
  // What a short projection may leave of excited states, in the energy of up to this many sites.
  constexpr double kRemainder = 0.02;
  constexpr int kMostSites = 16;
  // The sign of a projection that is three times as long is about its cube.
  constexpr double kGoodSign = 0.6;
  // By this many errors, a later or an unprotected entrant must be lower.
  constexpr double kLead = 1.5;
  doubt_.reset();
  if (size() == 1) return 0;
  std::vector<int> field = consecutive(0, size());
  const double margin = kRemainder * scale_ * std::min(sites_, kMostSites) / sites_;
  thin_out(field, 0, margin, std::max(margin / 4, tolerance()));
  if (field.size() == 1) return field.front();
  const bool may_be_long = std::ranges::all_of(
      field, [&](int number) { return lanes_[number].energies[0].sign > kGoodSign; });
  const int length = may_be_long ? 1 : 0;
  thin_out(field, length, 0, tolerance());

  std::ranges::stable_partition(field, [&](int number) { return entrant(number).is_protected; });
  int best = field.front();
  for (const int number : field) {
    const ProjectedEnergy& own = lanes_[number].energies.at(length);
    const ProjectedEnergy& other = lanes_[best].energies.at(length);
    if (own.mean + kLead * std::hypot(own.error, other.error) + tolerance() / 10 < other.mean ||
        (std::isinf(other.error) && !std::isinf(own.error)))
      best = number;
  }
  note_doubt(field, length, best);
  return best;
}

void Race::note_doubt(const std::vector<int>& field, int length, int leader) {
  constexpr double kTolerances = 5;
  constexpr double kNoSignProblem = 0.9;
  const ProjectedEnergy& lowest = lanes_[leader].energies.at(length);
  const auto described = [&](int number) {
    const ProjectedEnergy& own = lanes_[number].energies.at(length);
    return std::isinf(own.error) ? fmt::format("{} (sign 0)", entrant(number).name)
                                 : fmt::format("{} (internal_energy {:.4f} +- {:.4f}, sign {:.2f})",
                                               entrant(number).name, own.mean, own.error, own.sign);
  };
  std::vector<std::string> rivals;
  double sign = lowest.sign;
  for (const int number : field) {
    const ProjectedEnergy& own = lanes_[number].energies.at(length);
    if (number == leader || own.mean - 2 * std::hypot(own.error, lowest.error) >
                                lowest.mean - kTolerances * tolerance())
      continue;
    rivals.push_back(described(number));
    sign = std::min(sign, own.sign);
  }
  if (rivals.empty()) return;
  doubt_ =
      fmt::format("{} kept short projections from deciding between {}, which the run has, and {}",
                  sign < kNoSignProblem ? "a sign problem" : "noise", described(leader),
                  fmt::join(rivals, " or "));
}

}  // namespace dqmc
