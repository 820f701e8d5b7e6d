#include "core/sampler/bridge.hpp"

#include <cmath>
#include <utility>

#include "core/sampler/bridge_kernels.hpp"

namespace dqmc {

template <class Scalar>
Bridge<Scalar>::Bridge(const WalkerSetting& setting, const Fermions& fermions,
                       Buffer<Insertion>& held, bool has_forces)
    : backend_(setting.backend),
      profile_(setting.profile),
      fermions_(fermions),
      held_(held),
      draws_worms_(setting.algorithm.measures_in_tau && !worm_kinds(fermions).empty()),
      worms_(backend_, fermions, setting.walkers, !has_forces),
      drawn_(backend_, std::vector<Insertion>(held.size())),
      of_modes_(backend_, held.size() * fermions.model_modes()),
      sums_(backend_, held.size()),
      factors_(backend_, held.size()),
      keeps_(backend_, held.size()),
      plain_determinants_(backend_, held.size() * fermions.matrices()) {}

template <class Scalar>
void Bridge<Scalar>::begin(const ChainState& state, const Segments& segments) {
  tuner_ = &state.of<BridgeTuner>();
  worms_.begin(state.of<WormTuner>(), segments);
  segments_ = &segments;
  if (std::exchange(first_boundary_, segments.boundary(1)) == segments.boundary(1)) return;
  std::vector<Insertion> all = held_.download();
  for (Insertion& insertion : all) {
    if (insertion.l != Insertion::kNowhere &&
        !(insertion.worm != Worm::kNone && worms_.end_anywhere()))
      insertion.l = segments.boundary_from(insertion.l);
  }
  held_.upload(all);
}

template <class Scalar>
HeldInsertions Bridge<Scalar>::held() const {
  return {held_.data(), fermions_.matrices(), fermions_.time.projection, fermions_.model_modes(),
          draws_worms_ && worms_.end_anywhere() && worms_.are_offered()};
}

// The two ends of a trace are one time, and share its odds.
template <class Scalar>
double Bridge<Scalar>::eta(int l) const {
  const double share = l == 0 || l == fermions_.time.ltrot ? 0.5 : 1;
  return BridgeTuner::odds(fermions_) * share * segments_->weight_at(l);
}

template <class Scalar>
double Bridge<Scalar>::log_odds(const Insertion& insertion) const {
  if (insertion.l == Insertion::kNowhere) return 0;
  return insertion.worm != Worm::kNone ? worms_.log_odds(insertion) : std::log(eta(insertion.l));
}

// Only a single shear is tuned.
template <class Scalar>
Insertion Bridge<Scalar>::adopted(Insertion insertion) const {
  if (insertion.ij != 0 && insertion.ji == 0)
    insertion.ij = std::copysign(tuner_->shears(fermions_).first, insertion.ij);
  return insertion;
}

template <class Scalar>
Candidates<Scalar> Bridge<Scalar>::sum_candidates(const GreenView<Scalar>& view,
                                                  const Insertion* held) {
  const int matrices = fermions_.matrices();
  const MatrixBatch batch{fermions_.modes(), static_cast<int>(held_.size()) * matrices};
  const auto [shear, double_shear] = tuner_->shears(fermions_);
  const Candidates<Scalar> candidates{batch.at(const_cast<Scalar*>(view.equal_time)),
                                      fermions_.model_modes(),
                                      matrices,
                                      fermions_.copies(),
                                      view.l + fermions_.time.projection,
                                      shear,
                                      double_shear};
  const ColumnSums sums{candidates.modes, of_modes_.data()};
  backend_.for_teams(sums.launch(held_.size()), SumCandidates<Scalar>{candidates, held, sums});
  return candidates;
}

template <class Scalar>
void Bridge<Scalar>::redraw(const Sweep& sweep, Direction direction, GreenMatrices<Scalar>& green,
                            GreenView<Scalar> view, const Scalar* phases, bool measures) {
  const int l = view.l + fermions_.time.projection;
  const auto change = [&](bool removes) {
    backend_.for_teams({green.batch.count, green.batch.area() / 16},
                       ChangeInsertion<Scalar>{held_.data(), keeps_.data(), fermions_.matrices(), l,
                                               direction == Direction::kUp, removes,
                                               green.batch.at(green.equal_time.data()),
                                               green.batch.at(green.fresh.data()),
                                               view.determinants, plain_determinants_.data()});
  };
  profile_.time("bridge", [&] {
    change(true);
    backend_.for_elements(
        held_.size(),
        DrawInsertion<Scalar>{sum_candidates(view, held_.data()), of_modes_.data(), eta(l),
                              view.weight, tuner_->scale(), phases, sweep.random, held_.data(),
                              keeps_.data(), factors_.data(), sums_.data()});
    if (measures) {
      GreenView<Scalar> plain = view;
      plain.determinants = plain_determinants_.data();
      plain.factors = factors_.data();
      sweep.observer(plain);
    }
    change(false);
  });
}

template <class Scalar>
std::vector<double> Bridge<Scalar>::take_sums() {
  std::vector<double> sums = sums_.download();
  sums_.zero();
  return sums;
}

// A singular matrix leaves no number, in the weight or in the row.
template <class Scalar>
void Bridge<Scalar>::report(bool has_measured, Outcomes& outcomes) {
  const double scale = tuner_->scale();
  for (Index w = 0; const double sum : take_sums()) {
    const bool is_sound = sum >= 0;
    outcomes[BridgeTuner::kPlainShare][w] = is_sound ? sum : 0;
    if (has_measured) {
      outcomes[kSampleWeight][w] = is_sound ? scale * sum : 0;
      outcomes[kRowFactor][w] = is_sound ? 1 : 0;
    }
    ++w;
  }
}

template <class Scalar>
bool Bridge<Scalar>::learns_in(const Sweep& sweep) const {
  return draws_worms_ && sweep.state.of<WormTuner>().learns_in(sweep);
}

template <class Scalar>
bool Bridge<Scalar>::has_worms_in(const Sweep& sweep) const {
  return worms_.are_offered() || learns_in(sweep);
}

template <class Scalar>
void Bridge<Scalar>::survey(const Sweep& sweep, const GreenView<Scalar>& view) {
  const bool has_worms = has_worms_in(sweep);
  const TimeGrid time = fermions_.time;
  const int l = view.l + time.projection;
  profile_.time("bridge", [&] {
    if (view.weight > 0)
      backend_.for_elements(
          sums_.size(), OfferInsertions<Scalar>{sum_candidates(view, nullptr), of_modes_.data(),
                                                BridgeTuner::odds(fermions_) * view.weight,
                                                l == 0 ? time.ltrot : l, sweep.random, sums_.data(),
                                                has_worms ? drawn_.data() : nullptr});
    if (has_worms) worms_.offer(sweep, view, sums_.data(), drawn_.data());
  });
}

// A walker whose matrix is singular keeps what it holds, which is valid since that depends on the
// field alone.
template <class Scalar>
std::vector<double> Bridge<Scalar>::end_survey(const Sweep& sweep, Outcomes* outcomes) {
  std::vector<double> sums = take_sums();
  if (has_worms_in(sweep)) {
    const std::vector<Insertion> drawn = drawn_.download();
    drawn_.upload(std::vector<Insertion>(drawn.size()));
    if (outcomes != nullptr && draws_worms_) {
      std::vector<Insertion> held = held_.download();
      for (std::size_t w = 0; w < held.size(); ++w) {
        if (std::isfinite(sums[w])) held[w] = drawn[w];
      }
      held_.upload(held);
      if (learns_in(sweep)) worms_.report(sums, *outcomes);
    }
  }
  for (double& sum : sums) sum = sum > 0 ? tuner_->weight(fermions_, sum, sweep.random.sweep) : 0;
  return sums;
}

template class Bridge<double>;
template class Bridge<Complex>;

}  // namespace dqmc
