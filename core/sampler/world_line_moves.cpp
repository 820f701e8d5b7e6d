#include "core/sampler/world_line_moves.hpp"

#include "core/field/discrete_values.hpp"
#include "core/sampler/determinant.hpp"

namespace dqmc {

// The two wells of a bond's field differ by its hopping, so about half of the stiff ones start in
// the wrong well, and warm-up must reach each. Without a hopping at one end they are gauge copies.
WorldLineMoves::WorldLineMoves(const Fermions& fermions, const DiscreteField& field)
    : lone_sites_(
          static_cast<int>(field.lone_vertices(fermions.matrices() * fermions.copies()).size())) {
  constexpr int kBondsForMove = 8;
  for (const WorldLines& lines : field.world_lines()) {
    if (lines.is_stiff) stiff_.push_back(static_cast<int>(active_.size()));
    active_.push_back(static_cast<int>(active_.size()));
  }
  const std::vector<double> hoppings = fermions.lattice.hopping_sums();
  const auto has_wrong_well = [&](const Moment& moment) {
    return moment.hops && moment.is_stiff &&
           std::ranges::all_of(moment.sites, [&](int site) { return hoppings[site] > 0; });
  };
  if (!stiff_.empty())
    usual_moves_ =
        2 + static_cast<int>(std::ranges::count_if(field.moments, has_wrong_well)) / kBondsForMove;
}

void WorldLineMoves::apply(Walkers& walkers, RandomStream random, Outcomes& outcomes) const {
  const int attempts = walkers.setting().algorithm.global_moves();
  if (attempts == 0 || active_.empty()) return;
  std::vector<double> current = walkers.determinant().action();
  std::vector<int> chosen(current.size());
  DiscreteValues& field = walkers.discrete();
  for (int attempt = 0; attempt < (lone_sites_ > 0 ? 2 : 1) * attempts; ++attempt) {
    const bool redraws = attempt >= attempts;
    // A few stiff moments among many others would seldom get their turn.
    const bool for_stiff = (random.sweep + attempt) % 2 == 0 && !stiff_.empty();
    const std::vector<int>& candidates = for_stiff ? stiff_ : active_;
    for (Index w = 0; w < std::ssize(chosen); ++w) {
      const double place = random.uniform(Purpose::kMoveProposal, w, attempt).first;
      chosen[w] =
          redraws ? static_cast<int>(place * lone_sites_)
                  : candidates[static_cast<Index>(place * static_cast<double>(candidates.size()))];
    }
    RandomStream of_line = random;
    of_line.strand = attempt;
    const std::vector<double> own_change =
        redraws ? field.redraw_world_lines(chosen, of_line) : field.flip_world_lines(chosen);
    const std::vector<double> proposed = walkers.determinant().action();
    for (Index w = 0; w < std::ssize(chosen); ++w) {
      const bool accepted =
          accepts_move(random, w, attempt, current[w] - proposed[w] + own_change[w]);
      outcomes.add_move(kName, w, accepted);
      if (!accepted) continue;
      current[w] = proposed[w];
      chosen[w] = -1;
    }
    // The declined ones go back.
    redraws ? field.redraw_world_lines(chosen, std::nullopt) : field.flip_world_lines(chosen);
  }
}

Update::Step WorldLineMoves::bind(Walkers& walkers) const {
  return [this, &walkers](const Sweep& sweep, Outcomes& outcomes) {
    walkers.setting().profile.time("global moves", [&] { apply(walkers, sweep.random, outcomes); });
  };
}

}  // namespace dqmc
