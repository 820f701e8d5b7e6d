#include "core/field/coupling.hpp"
#include "core/field/coupling_kernels.hpp"

namespace dqmc {
namespace {

template <class Scalar>
class LayerCoupling final : public Coupling {
 public:
  LayerCoupling(const CouplingSetting& setting, FermionMatrix<Scalar>& matrix,
                const std::vector<std::vector<LayerPivot>>& pivots)
      : backend_(setting.backend),
        fermions_(setting.fermions),
        matrix_(matrix),
        lists_(backend_, among_all_modes(pivots, fermions_)),
        pivots_{static_cast<int>(pivots.size()),
                fermions_.time.ltrot,
                fermions_.matrices(),
                fermions_.modes() * static_cast<int>(fermions_.layers.of_fields.size()),
                lists_.begin.data(),
                lists_.items.data()} {}

  void write(const double* field, double mu) override {
    backend_.for_elements(
        length(), SetLayerFactors<Scalar>{pivots_, fermions_.modes(), fermions_.time.dtau * mu,
                                          field, matrix_.diagonal().data()});
  }

  void exact_gradient(const double* derivatives, double* gradient) override {
    backend_.for_elements(length(),
                          LayerGradient{pivots_, fermions_.copies(), matrix_.turns_phases() ? 2 : 1,
                                        derivatives, gradient});
  }

 private:
  [[nodiscard]] Index length() const {
    return Index{matrix_.op().walkers} / pivots_.matrices * pivots_.ltrot * pivots_.components;
  }

  Backend& backend_;
  const Fermions& fermions_;
  FermionMatrix<Scalar>& matrix_;
  DeviceLists<LayerPivot> lists_;
  LayerPivots pivots_;
};

}  // namespace

std::vector<std::vector<LayerPivot>> among_all_modes(std::vector<std::vector<LayerPivot>> pivots,
                                                     const Fermions& fermions) {
  for (std::vector<LayerPivot>& list : pivots) {
    for (LayerPivot& pivot : list)
      pivot.diagonal += pivot.diagonal / fermions.model_modes() * fermions.spare_modes;
  }
  return pivots;
}

CouplingMaker layer_coupling(std::vector<std::vector<LayerPivot>> pivots) {
  return [pivots = std::move(pivots)](const CouplingSetting& setting) {
    return std::visit(
        [&]<class Scalar>(FermionMatrix<Scalar>* matrix) -> std::unique_ptr<Coupling> {
          return std::make_unique<LayerCoupling<Scalar>>(setting, *matrix, pivots);
        },
        setting.matrix);
  };
}

}  // namespace dqmc
