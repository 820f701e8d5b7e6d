#include "core/sampler/worms.hpp"

#include <cmath>

#include "core/sampler/worm_kernels.hpp"

namespace dqmc {

template <class Scalar>
Worms<Scalar>::Worms(Backend& backend, const Fermions& fermions, int walkers, bool end_anywhere)
    : backend_(backend),
      fermions_(fermions),
      walkers_(walkers),
      end_anywhere_(end_anywhere),
      kinds_(worm_kinds(fermions)),
      first_parities_(backend, Index{walkers} * fermions.matrices() * fermions.model_modes()),
      of_modes_(backend, std::ssize(kinds_) * walkers * fermions.model_modes()),
      mean_factors_(backend, 0) {}

template <class Scalar>
void Worms<Scalar>::begin(const WormTuner& tuner, const Segments& segments) {
  times_.clear();
  const TimeGrid time = fermions_.time;
  // The end of a trace is its start.
  for (int tau = 1; tau <= time.window() - (time.is_thermal() ? 1 : 0); ++tau) {
    if (end_anywhere_ || segments.weight_at(time.projection + tau) > 0) times_.push_back(tau);
  }
  odds_ = tuner.odds(time, std::ssize(times_));
}

template <class Scalar>
double Worms<Scalar>::odds(int kind, int tau) const {
  if (odds_.empty() || !std::ranges::binary_search(times_, tau)) return 0;
  return odds_[kind * (fermions_.time.window() + 1) + tau];
}

template <class Scalar>
double Worms<Scalar>::log_odds(const Insertion& worm) const {
  const auto kind = std::ranges::find(kinds_, worm.worm);
  if (kind == kinds_.end()) return -HUGE_VAL;
  const int tau = worm.l - fermions_.time.projection;
  // Within the worm, each of two determinants lacks the factors of its full spare mode.
  const double lacking = fermions_.trial ? fermions_.spare_modes * fermions_.growth * tau : 0;
  return std::log(odds(static_cast<int>(kind - kinds_.begin()), tau)) + lacking;
}

template <class Scalar>
void Worms<Scalar>::write_spare_modes(HeldInsertions held, FermionMatrix<Scalar>& matrix) {
  if (!fermions_.trial || fermions_.spare_modes == 0) return;
  const int ltrot = fermions_.time.ltrot;
  backend_.for_elements(
      Index{walkers_} * held.matrices * ltrot,
      SetSpareFactors<Scalar>{held, ltrot, matrix.stages().layers * fermions_.modes(),
                              std::exp(fermions_.growth), matrix.diagonal().data()});
  matrix.note_change();
}

template <class Scalar>
void Worms<Scalar>::offer(const Sweep& sweep, const GreenView<Scalar>& view, double* sums,
                          Insertion* drawn) {
  const MatrixBatch batch{fermions_.modes(), walkers_ * fermions_.matrices()};
  const auto at = [&](const Scalar* matrices) { return batch.at(const_cast<Scalar*>(matrices)); };
  const int kinds = static_cast<int>(kinds_.size());
  if (view.l == 0) {
    mean_factors_.resize(std::ssize(times_) * walkers_ * kinds);
    return backend_.for_elements(
        first_parities_.size(),
        NoteParities<Scalar>{at(view.equal_time), fermions_.model_modes(), first_parities_.data()});
  }
  if (!std::ranges::binary_search(times_, view.l)) return;
  const Index time = std::ranges::lower_bound(times_, view.l) - times_.begin();
  OfferWorms<Scalar> offer{
      {at(view.equal_time), at(view.particle), at(view.hole), first_parities_.data(),
       fermions_.model_modes(), fermions_.matrices(), fermions_.copies(),
       view.l + fermions_.time.projection, abs2(kWormShear) * (fermions_.trial ? 1 : 0.5), kinds},
      of_modes_.data(),
      {},
      sweep.random,
      sums,
      drawn,
      mean_factors_.data() + time * walkers_ * kinds};
  for (int kind = 0; kind < kinds; ++kind) {
    offer.candidates.worms[kind] = kinds_[kind];
    offer.odds[kind] = odds(kind, view.l);
  }
  const ColumnSums of_modes{offer.candidates.modes, of_modes_.data()};
  backend_.for_teams(of_modes.launch(Index{walkers_} * offer.candidates.kinds),
                     SumWorms<Scalar>{offer.candidates, of_modes});
  backend_.for_elements(walkers_, offer);
}

template <class Scalar>
void Worms<Scalar>::report(std::span<const double> sums, Outcomes& outcomes) {
  const std::vector<double> factors = mean_factors_.download();
  const int kinds = static_cast<int>(kinds_.size());
  std::vector<double>& without_worm = outcomes[WormTuner::kWithoutWorm];
  std::ranges::fill(without_worm, 1);
  for (int k = 0; k < std::ssize(times_) * kinds; ++k) {
    const int tau = times_[k / kinds];
    const double of_worm = odds(k % kinds, tau);
    std::vector<double>& shares = outcomes[{WormTuner::column_of(k % kinds, tau)}];
    for (int w = 0; w < walkers_; ++w) {
      if (!std::isfinite(sums[w])) continue;
      shares[w] = factors[(Index{k / kinds} * walkers_ + w) * kinds + k % kinds] / (1 + sums[w]);
      without_worm[w] = std::max(without_worm[w] - of_worm * shares[w], 0.0);
    }
  }
}

template class Worms<double>;
template class Worms<Complex>;

}  // namespace dqmc
