// Next to a zero of the weight W, G has a pole, and a product of two G has an infinite variance. So
// each walker's product of slices gets one further factor, an insertion that mixes two modes at one
// of the measured times. The field then has the distribution W F, where F is the mean, over all
// insertions, of the factor by which each changes |W|. F grows with G as W vanishes, and a sample
// counts 1/F times. Before each sweep the insertion is drawn anew, given the field, so a run need
// not store it.
#pragma once

#include "core/sampler/bridge_kernels.hpp"
#include "core/sampler/walkers.hpp"

namespace dqmc {

template <class Scalar>
class Bridge {
 public:
  Bridge(const Workplace& place, const Fermions& fermions)
      : backend_(place.backend),
        profile_(place.profile),
        fermions_(fermions),
        of_modes_(place.backend, Index{place.walkers} * fermions.modes()),
        sums_(place.backend, place.walkers),
        chosen_(place.backend, place.walkers) {}

  // A survey sees each view of a pass without insertions, and draws those of the sweep with this
  // stream.
  void begin_survey(RandomStream random, const BridgeTuner& tuner) {
    shear_ = tuner.shear(fermions_.modes());
    random_ = random;
    sums_.zero();
  }
  void survey(const GreenView<Scalar>& view) {
    if (view.weight == 0) return;
    const int modes = fermions_.modes();
    const int matrices = fermions_.matrices();
    // These keep a typical F near 2, however many determinants it has.
    const double softness = std::min(1.0, std::sqrt(2.0 / (matrices * fermions_.copies())));
    const Candidates<Scalar> candidates{
        MatrixBatch{modes, static_cast<int>(sums_.size()) * matrices}.at(
            const_cast<Scalar*>(view.equal_time)),
        matrices,
        fermions_.copies(),
        view.l + fermions_.time.projection,
        shear_ * softness * softness,
        1.5 * softness};
    profile_.time("bridge", [&] {
      backend_.for_elements(of_modes_.size(), SumCandidates<Scalar>{candidates, of_modes_.data()});
      backend_.for_elements(
          sums_.size(), ChooseInsertion<Scalar>{candidates, of_modes_.data(), view.weight, random_,
                                                sums_.data(), chosen_.data()});
    });
  }

  [[nodiscard]] Insertions insertions() const {
    return {chosen_.data(), 1, static_cast<int>(chosen_.size())};
  }
  // Gives these walkers' insertions the opposite shear, which is a candidate too.
  void mirror(const std::vector<Index>& walkers) {
    std::vector<Insertion> all = chosen_.download();
    for (const Index w : walkers) {
      all[w].ij = -all[w].ij;
      all[w].ji = -all[w].ji;
    }
    chosen_.upload(all);
  }
  // 1/F of the last survey.
  [[nodiscard]] std::vector<double> weights() const {
    std::vector<double> values = sums_.download();
    for (double& value : values) value = value > 0 ? 1 / value : 0;
    return values;
  }

 private:
  Backend& backend_;
  Profile& profile_;
  const Fermions& fermions_;
  RandomStream random_{};
  double shear_ = 0;
  Buffer<double> of_modes_;
  Buffer<double> sums_;
  Buffer<Insertion> chosen_;
};

}  // namespace dqmc
