#include "core/field/coupling.hpp"
#include "core/field/coupling_kernels.hpp"
#include "core/solver/fermion_kernels.hpp"

namespace dqmc {
namespace {

using TapLists = std::vector<std::vector<PlainTap>>;

std::vector<double> targets_at_rest(const Fermions& fermions) {
  std::vector<double> values = fermions.lattice.energy;
  for (double& value : values) value *= -fermions.time.dtau;
  for (const Complex hopping : fermions.lattice.hopping)
    values.push_back(fermions.time.dtau / 2 * hopping.re);
  return values;
}

TapLists taps_of_targets(const TapLists& of_modes, Index targets) {
  TapLists lists(targets);
  for (int mode = 0; mode < std::ssize(of_modes); ++mode) {
    for (const auto [target, slope] : of_modes[mode]) lists[target].push_back({mode, slope});
  }
  return lists;
}

class PlainCoupling final : public Coupling {
 public:
  PlainCoupling(const CouplingSetting& setting, const TapLists& taps)
      : backend_(setting.backend),
        fermions_(setting.fermions),
        matrix_(setting.complex_matrix()),
        components_(static_cast<int>(taps.size())),
        at_rest_(backend_, targets_at_rest(fermions_)),
        of_modes_(backend_, taps),
        of_targets_(backend_, taps_of_targets(taps, at_rest_.size())),
        stars_(backend_, fermions_.lattice.stars()),
        by_sites_(backend_, 0),
        by_bonds_(backend_, 0),
        left_(backend_, 0),
        right_(backend_, 0) {}

  void write(const double* field, double mu) override {
    const SliceOperator<Complex>& op = matrix_.op();
    const SetPlainFactors kernel{{op, components_, at_rest_.data(), of_targets_.begin.data(),
                                  of_targets_.items.data(), field},
                                 matrix_.links_in_slice(),
                                 mu * fermions_.time.dtau,
                                 stars_.begin.data(),
                                 stars_.items.data(),
                                 matrix_.diagonal().data(),
                                 matrix_.zep().data(),
                                 matrix_.links().data()};
    backend_.for_elements(Index{op.walkers} * op.ltrot * kernel.width(), kernel);
  }

  void pseudofermion_gradient(FermionOperator& matrix, const Complex* x, const Complex* m_x,
                              double* gradient) override {
    const SliceOperator<Complex>& op = matrix.op();
    const int systems = matrix.systems_per_walker();
    by_sites_.resize(matrix_.diagonal().size());
    if (fermions_.layers.on_bonds) {
      by_bonds_.resize(matrix_.zep().size());
      const PhaseGradient kernel{op, systems, x, m_x, by_bonds_.data(), by_sites_.data()};
      backend_.for_teams(kernel.launch(), kernel);
    } else {
      left_.resize(matrix.size());
      right_.resize(matrix.size());
      matrix.half_step(m_x, left_.data());
      matrix.half_step(x, right_.data());
      backend_.for_elements(by_sites_.size(), DiagonalGradient{op, systems, left_.data(),
                                                               right_.data(), by_sites_.data()});
    }
    backend_.for_elements(
        Index{op.walkers} * op.ltrot * components_,
        PlainGradient{op, components_, of_modes_.begin.data(), of_modes_.items.data(),
                      by_sites_.data(), by_bonds_.data(), gradient});
  }

 private:
  Backend& backend_;
  const Fermions& fermions_;
  FermionMatrix<Complex>& matrix_;
  int components_;
  Buffer<double> at_rest_;
  DeviceLists<PlainTap> of_modes_;
  DeviceLists<PlainTap> of_targets_;
  DeviceLists<Step> stars_;
  Buffer<Complex> by_sites_;
  Buffer<Complex> by_bonds_;
  Buffer<Complex> left_;
  Buffer<Complex> right_;
};

}  // namespace

CouplingMaker plain_coupling(TapLists taps) {
  return [taps = std::move(taps)](const CouplingSetting& setting) {
    return std::make_unique<PlainCoupling>(setting, taps);
  };
}

}  // namespace dqmc
