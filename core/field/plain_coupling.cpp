#include "core/field/coupling.hpp"
#include "core/field/coupling_kernels.hpp"
#include "core/solver/fermion_kernels.hpp"

namespace dqmc {
namespace {

using TapLists = std::vector<std::vector<PlainTap>>;

TapLists taps_of_targets(const TapLists& of_modes, Index targets) {
  TapLists lists(targets);
  for (int mode = 0; mode < std::ssize(of_modes); ++mode) {
    for (const auto [target, slope] : of_modes[mode]) lists[target].push_back({mode, slope});
  }
  return lists;
}

class PlainCoupling final : public Coupling {
 public:
  PlainCoupling(const CouplingSetting& setting, const std::vector<Complex>& at_rest,
                const TapLists& taps)
      : backend_(setting.backend),
        fermions_(setting.fermions),
        matrix_(setting.complex_matrix()),
        components_(static_cast<int>(taps.size())),
        at_rest_(backend_, at_rest),
        of_modes_(backend_, taps),
        of_targets_(backend_, taps_of_targets(taps, at_rest_.size())),
        stars_(backend_, (fermions_.layers.hoppings.empty() ? fermions_.lattice
                                                            : fermions_.layers.hoppings.front())
                             .stars()),
        by_sites_(backend_, 0),
        by_bonds_(backend_, 0),
        left_(backend_, 0),
        right_(backend_, 0) {}

  void write(const double* field, double mu) override {
    field_ = field;
    backend_.for_elements(
        Index{matrix_.op().walkers} * matrix_.op().ltrot * targets().width(),
        SetPlainFactors{targets(), mu * fermions_.time.dtau, stars_.begin.data(),
                        stars_.items.data(), matrix_.diagonal().data(), matrix_.zep().data()});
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
    backend_.for_elements(Index{op.walkers} * op.ltrot * components_,
                          PlainGradient{targets(), of_modes_.begin.data(), of_modes_.items.data(),
                                        by_sites_.data(), by_bonds_.data(), gradient});
  }

 private:
  [[nodiscard]] PlainTargets targets() const {
    return {matrix_.op(),
            components_,
            at_rest_.data(),
            of_targets_.begin.data(),
            of_targets_.items.data(),
            field_};
  }

  Backend& backend_;
  const Fermions& fermions_;
  FermionMatrix<Complex>& matrix_;
  int components_;
  Buffer<Complex> at_rest_;
  DeviceLists<PlainTap> of_modes_;
  DeviceLists<PlainTap> of_targets_;
  DeviceLists<Step> stars_;
  Buffer<Complex> by_sites_;
  Buffer<Complex> by_bonds_;
  Buffer<Complex> left_;
  Buffer<Complex> right_;
  const double* field_ = nullptr;  // that was written last
};

}  // namespace

CouplingMaker plain_coupling(std::vector<Complex> targets_at_rest, TapLists taps) {
  return [at_rest = std::move(targets_at_rest),
          taps = std::move(taps)](const CouplingSetting& setting) {
    return std::make_unique<PlainCoupling>(setting, at_rest, taps);
  };
}

}  // namespace dqmc
