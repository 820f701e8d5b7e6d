#include "core/field/boson_field.hpp"
#include "core/field/boson_kernels.hpp"
#include "core/field/coupling.hpp"
#include "core/field/polynomial_table.hpp"

namespace dqmc {
namespace {

// Σ_d (∂S/∂drive_d) ∂drive_d/∂component, with the former as the extra array.
std::vector<FieldPolynomial> chain_rule(const BosonDrives& own) {
  std::vector<FieldPolynomial> sums(own.drives.empty() ? 0 : own.components);
  for (int drive = 0; drive < std::ssize(own.drives); ++drive) {
    for (const auto& [component, slope] : derivatives_of(own.drives[drive])) {
      for (const auto& [factors, coefficient] : slope) {
        FieldProduct longer = factors;
        longer.push_back({drive, FieldFactor::kOfExtra});
        add_product(sums[component], std::move(longer), coefficient);
      }
    }
  }
  return sums;
}

template <class Scalar>
class BosonCoupling final : public Coupling {
 public:
  BosonCoupling(const CouplingSetting& setting, FermionMatrix<Scalar>& matrix,
                std::unique_ptr<Coupling> inner, const BosonDrives& own)
      : backend_(setting.backend),
        matrix_(matrix),
        inner_(std::move(inner)),
        components_(own.components),
        scalars_(own.scalars),
        walkers_(matrix.op().walkers / matrix.matrices_of_walker()),
        drives_(backend_, setting.fermions.time, components_, own.drives),
        chain_rule_(backend_, setting.fermions.time, components_, chain_rule(own)),
        phase_(backend_, setting.fermions.time, components_, {own.phase}),
        values_(backend_, Index{walkers_} * matrix.op().ltrot * std::ssize(own.drives)),
        slopes_(backend_, 0),
        phases_(backend_, own.phase.empty() ? 0 : walkers_) {}

  void write(const double* field, double mu) override {
    field_ = field;
    if (const int links = matrix_.oscillators(); links > 0)
      backend_.for_elements(
          matrix_.links().size(),
          SetLinks<Scalar>{drives_.view().shape, links, scalars_, field, matrix_.links().data()});
    drives_.evaluate(walkers_, field, values_.data());
    inner_->write(values_.size() > 0 ? values_.data() : field, mu);
  }

  void exact_gradient(const double* derivatives, double* gradient) override {
    through_drives(gradient, [&](double* out) { inner_->exact_gradient(derivatives, out); });
  }
  void pseudofermion_gradient(FermionOperator& matrix, const Complex* x, const Complex* m_x,
                              double* gradient) override {
    through_drives(gradient,
                   [&](double* out) { inner_->pseudofermion_gradient(matrix, x, m_x, out); });
  }

  const Complex* phases(const double* field, const Complex* others) override {
    if (phases_.size() == 0) return others;
    backend_.for_elements(
        walkers_, TurnPhases{matrix_.op().ltrot, phase_.sum_on_slices(walkers_, field).data(),
                             others, phases_.data()});
    return phases_.data();
  }

 private:
  template <class Gradient>
  void through_drives(double* out, const Gradient& by_drives) {
    if (values_.size() == 0) return by_drives(out);
    slopes_.resize(values_.size());
    by_drives(slopes_.data());
    chain_rule_.evaluate(walkers_, field_, out, slopes_.data(), drives_.view().count);
  }

  Backend& backend_;
  FermionMatrix<Scalar>& matrix_;
  std::unique_ptr<Coupling> inner_;
  int components_;
  int scalars_;
  int walkers_;
  PolynomialTable drives_;
  PolynomialTable chain_rule_;
  PolynomialTable phase_;
  Buffer<double> values_;
  Buffer<double> slopes_;
  Buffer<Complex> phases_;
  const double* field_ = nullptr;  // that was written last
};

}  // namespace

CouplingMaker boson_coupling(CouplingMaker inner, BosonDrives drives) {
  return [inner = std::move(inner), own = std::make_shared<const BosonDrives>(std::move(drives))](
             const CouplingSetting& setting) {
    return std::visit(
        [&]<class Scalar>(FermionMatrix<Scalar>* matrix) -> std::unique_ptr<Coupling> {
          return std::make_unique<BosonCoupling<Scalar>>(setting, *matrix, inner(setting), *own);
        },
        setting.matrix);
  };
}

}  // namespace dqmc
