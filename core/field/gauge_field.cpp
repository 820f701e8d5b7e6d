#include "core/field/gauge_field.hpp"

#include "core/backend/vector_kernels.hpp"
#include "core/field/coupling.hpp"
#include "core/field/gauge_action.hpp"
#include "core/field/gauge_patches.hpp"
#include "core/solver/fermion_kernels.hpp"

namespace dqmc {
namespace {

class GaugeCoupling final : public Coupling {
 public:
  explicit GaugeCoupling(const CouplingSetting& setting)
      : backend_(setting.backend),
        flavors_(setting.fermions.flavors()),
        zep_(setting.complex_matrix().zep()),
        by_phases_(backend_, 0) {}

  void write(const double* field, double /*mu*/) override {
    backend_.for_elements(zep_.size(), AnglesToPhases{field, zep_.data()});
  }

  void exact_gradient(const double* derivatives, double* gradient) override {
    backend_.for_elements(zep_.size(), Scale{-1.0 * flavors_, derivatives, gradient});
  }

  void pseudofermion_gradient(FermionOperator& matrix, const Complex* x, const Complex* m_x,
                              double* gradient) override {
    by_phases_.resize(zep_.size());
    const PhaseGradient kernel{matrix.op(), matrix.systems_per_walker(), x, m_x, by_phases_.data()};
    backend_.for_teams(kernel.launch(), kernel);
    backend_.for_elements(zep_.size(), PhaseChainRule{zep_.data(), by_phases_.data(), gradient});
  }

 private:
  Backend& backend_;
  int flavors_;
  Buffer<Complex>& zep_;
  Buffer<Complex> by_phases_;
};

std::vector<MoveKind> gauge_move_kinds(int bonds, bool is_compact, bool has_exact_forces) {
  constexpr Index kMovesForBond = 20;
  if (!is_compact) return {{"reflection"}};
  if (has_exact_forces) return {{"windings"}};
  return {{"reflection"}, {"bond_winding", kMovesForBond * bonds}, {"site_winding"}};
}

}  // namespace

ContinuousField gauge_field(const Fermions& fermions, const GaugeParameters& parameters,
                            bool has_exact_forces) {
  // A smaller problem takes too few steps for the further solves to pay.
  constexpr Index kLeastVolumeToSplit = 16384;
  const Lattice& lattice = fermions.lattice;
  const bool splits = Index{lattice.ndim} * fermions.time.ltrot >= kLeastVolumeToSplit;
  const bool has_windings = parameters.compact && has_exact_forces;
  return {
      .name = "angle",
      .components = lattice.bonds(),
      .make_action =
          [=](const FieldSetting& setting) {
            return std::make_unique<GaugeAction>(setting, parameters);
          },
      .make_coupling =
          [](const CouplingSetting& setting) { return std::make_unique<GaugeCoupling>(setting); },
      .moves = gauge_move_kinds(lattice.bonds(), parameters.compact, has_exact_forces),
      .roughness = (has_exact_forces ? 0.005 : 0.5) * fermions.flavors(),
      .hasenbusch_mass = splits ? lattice.hopping_bound() / 8 : 0,
      .zeros = Zeros::kWhereItsSignChanges,
      .is_phase = true,
      .has_windings = has_windings,
      .patches = has_windings ? gauge_patches(fermions, parameters) : nullptr};
}

}  // namespace dqmc
