#include "core/field/gauge_moves.hpp"

#include <cmath>
#include <numeric>
#include <span>

#include "core/base/linked_sets.hpp"

namespace dqmc {
namespace {

int pick_by_chance(std::span<const double> chances, double uniform) {
  int picked = 0;
  for (; picked + 1 < std::ssize(chances) && uniform > chances[picked]; ++picked)
    uniform -= chances[picked];
  return picked;
}

std::vector<int> or_all(std::vector<int> chosen, int count) {
  return chosen.empty() ? consecutive(0, count) : std::move(chosen);
}

}  // namespace

GaugeMoves::GaugeMoves(const FieldSetting& setting, GaugeGeometry geometry,
                       GaugeCouplings couplings, const MovingParts& moving)
    : backend_(setting.backend),
      sites_(setting.fermions.lattice.ndim),
      time_(setting.time()),
      whole_(backend_, time_, setting.walkers, geometry.bonds),
      l_bonds_(backend_, setting.fermions.lattice.l_bonds),
      geometry_(geometry),
      couplings_(couplings),
      tries_(geometry.bonds),
      stars_(backend_, setting.fermions.lattice.stars()),
      moving_bonds_(backend_, or_all(moving.bonds, geometry.bonds)),
      moving_sites_(backend_, or_all(moving.sites, sites_)),
      made_(backend_, setting.walkers),
      weights_(backend_, made_.size() * tries_),
      moves_(backend_, made_.size()),
      wandered_(backend_, made_.size()) {}

Proposed GaugeMoves::wander(const MoveRequest& move, double more_magnetic,
                            const Buffer<double>& field, Buffer<double>& proposal) {
  RandomStream random = move.random;
  random.strand = move.attempt;
  RampCost cost{geometry_, couplings_, geometry_.ltrot, stars_.begin.data(), stars_.items.data()};
  cost.couplings.magnetic += more_magnetic;
  proposal.copy_from(field.data());
  backend_.for_teams({wandered_.size(), geometry_.ltrot},
                     WanderWindings{cost,
                                    {random, kBondWinding, static_cast<int>(moving_sites_.size()),
                                     static_cast<int>(moving_bonds_.size()), geometry_.ltrot},
                                    moving_bonds_.data(),
                                    moving_sites_.data(),
                                    move.trials,
                                    proposal.data(),
                                    wandered_.data()});
  Proposed proposed;
  for (const auto [own_cost, accepted] : wandered_.download()) {
    proposed.log_bias.push_back(own_cost);
    proposed.accepted_trials.push_back(accepted);
  }
  return proposed;
}

std::vector<double> GaugeMoves::propose(int kind, RandomStream random, int attempt,
                                        const Buffer<double>& field, Buffer<double>& proposal) {
  random.strand = attempt;
  const GaugeCandidates candidates{random, kind, sites_, geometry_.bonds, time_.ltrot};
  const double* whole_field = whole_.of(field);
  const Index walkers = made_.size();
  std::vector<int> picked(walkers);
  std::vector<double> log_ratios(walkers);
  if (kind == kReflection) {
    apply(candidates, picked, whole_field, proposal);
    return log_ratios;
  }

  const std::vector<double> there = chances(candidates, std::vector(walkers, -1), whole_field);
  for (Index w = 0; w < walkers; ++w) {
    picked[w] = pick_by_chance(std::span(there).subspan(w * tries_, tries_),
                               random.uniform(Purpose::kMovePick, w, 0).first);
  }
  apply(candidates, picked, whole_field, proposal);
  const std::vector<double> back = chances(candidates, picked, whole_.of(proposal));
  for (Index w = 0; w < walkers; ++w)
    log_ratios[w] = std::log(back[w * tries_ + picked[w]] / there[w * tries_ + picked[w]]);
  return log_ratios;
}

std::vector<double> GaugeMoves::chances(const GaugeCandidates& candidates,
                                        const std::vector<int>& made, const double* whole_field) {
  made_.upload(made);
  backend_.for_teams({weights_.size(), candidates.ltrot},
                     WeighWindings{{geometry_, couplings_, candidates.ltrot, stars_.begin.data(),
                                    stars_.items.data()},
                                   candidates,
                                   tries_,
                                   made_.data(),
                                   whole_field,
                                   weights_.data()});
  std::vector<double> weights = weights_.download();
  for (Index w = 0; w < made_.size(); ++w) {
    const auto own = std::span(weights).subspan(w * tries_, tries_);
    const double sum = std::accumulate(own.begin(), own.end(), 0.0);
    for (double& weight : own) weight /= sum;
  }
  return weights;
}

void GaugeMoves::apply(const GaugeCandidates& candidates, const std::vector<int>& picked,
                       const double* whole_field, Buffer<double>& proposal) {
  std::vector<GaugeMove> moves(picked.size());
  for (Index w = 0; w < moves_.size(); ++w) moves[w] = candidates.at(w, picked[w]);
  moves_.upload(moves);
  backend_.for_elements(
      proposal.size(),
      ProposeGaugeMove{geometry_, candidates.ltrot, time_.slices().first, l_bonds_.data(),
                       moves_.data(), whole_field, proposal.data()});
}

}  // namespace dqmc
