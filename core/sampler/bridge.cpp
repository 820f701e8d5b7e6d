#include "core/sampler/bridge.hpp"

#include <utility>

#include "core/sampler/bridge_kernels.hpp"

namespace dqmc {

template <class Scalar>
Bridge<Scalar>::Bridge(const WalkerSetting& setting, const Fermions& fermions,
                       Buffer<Insertion>& held)
    : backend_(setting.backend),
      profile_(setting.profile),
      fermions_(fermions),
      held_(held),
      of_modes_(backend_, held.size() * fermions.modes()),
      sums_(backend_, held.size()),
      factors_(backend_, held.size()),
      keeps_(backend_, held.size()),
      plain_determinants_(backend_, held.size() * fermions.matrices()) {}

template <class Scalar>
void Bridge<Scalar>::move_to(const Segments& segments) {
  if (std::exchange(first_boundary_, segments.boundary(1)) == segments.boundary(1)) return;
  std::vector<Insertion> all = held_.download();
  for (Insertion& insertion : all) {
    if (insertion.l != Insertion::kNowhere) insertion.l = segments.boundary_from(insertion.l);
  }
  held_.upload(all);
}

template <class Scalar>
Candidates<Scalar> Bridge<Scalar>::sum_candidates(const Sweep& sweep, const GreenView<Scalar>& view,
                                                  const Insertion* held) {
  const int matrices = fermions_.matrices();
  const MatrixBatch batch{fermions_.modes(), static_cast<int>(held_.size()) * matrices};
  const auto [shear, double_shear] = sweep.state.of<BridgeTuner>().shears(fermions_);
  const Candidates<Scalar> candidates{batch.at(const_cast<Scalar*>(view.equal_time)),
                                      matrices,
                                      fermions_.copies(),
                                      view.l + fermions_.time.projection,
                                      shear,
                                      double_shear};
  backend_.for_elements(of_modes_.size(),
                        SumCandidates<Scalar>{candidates, held, of_modes_.data()});
  return candidates;
}

template <class Scalar>
void Bridge<Scalar>::redraw(const Sweep& sweep, Direction direction, GreenMatrices<Scalar>& green,
                            GreenView<Scalar> view, const Scalar* phases, bool measures) {
  const TimeGrid time = fermions_.time;
  const int l = view.l + time.projection;
  const auto change = [&](bool removes) {
    backend_.for_teams({green.batch.count, green.batch.area()},
                       ChangeInsertion<Scalar>{held_.data(), keeps_.data(), fermions_.matrices(), l,
                                               direction == Direction::kUp, removes,
                                               green.batch.at(green.equal_time.data()),
                                               green.batch.at(green.fresh.data()),
                                               view.determinants, plain_determinants_.data()});
  };
  // The two ends of a trace are one time, and share its odds.
  const double share = (l == 0 || l == time.ltrot ? 0.5 : 1) * view.weight;
  profile_.time("bridge", [&] {
    change(true);
    backend_.for_elements(
        held_.size(),
        DrawInsertion<Scalar>{sum_candidates(sweep, view, held_.data()), of_modes_.data(),
                              BridgeTuner::odds(fermions_) * share, view.weight,
                              sweep.state.of<BridgeTuner>().scale(), phases, sweep.random,
                              held_.data(), keeps_.data(), factors_.data(), sums_.data()});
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
void Bridge<Scalar>::report(const Sweep& sweep, bool has_measured, Outcomes& outcomes) {
  const double scale = sweep.state.of<BridgeTuner>().scale();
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
void Bridge<Scalar>::survey(const Sweep& sweep, const GreenView<Scalar>& view) {
  if (view.weight == 0) return;
  profile_.time("bridge", [&] {
    sum_candidates(sweep, view, nullptr);
    backend_.for_elements(sums_.size(), AddMeanFactor{fermions_.modes(), of_modes_.data(),
                                                      view.weight, sums_.data()});
  });
}

template <class Scalar>
std::vector<double> Bridge<Scalar>::surveyed_weights(const Sweep& sweep) {
  std::vector<double> weights = take_sums();
  for (double& weight : weights)
    weight = weight > 0
                 ? sweep.state.of<BridgeTuner>().weight(fermions_, weight, sweep.random.sweep)
                 : 0;
  return weights;
}

template class Bridge<double>;
template class Bridge<Complex>;

}  // namespace dqmc
