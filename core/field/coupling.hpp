// How a continuous field enters the fermions' slices, and the force that they give it in return.
#pragma once

#include <stdexcept>
#include <variant>

#include "core/solver/fermion_operator.hpp"

namespace dqmc {

// It is made for one FermionMatrix, whose slices the fields and gradients have. A gradient is that
// of the fermions' action. A coupling needs only the one that its sampler asks for.
class Coupling {
 public:
  virtual ~Coupling() = default;

  virtual void write(const double* field, double mu) = 0;
  // Each walker's phase besides those of its determinants, times `others`. Null stands for 1.
  virtual const Complex* phases(const double* /*field*/, const Complex* others) { return others; }
  // Of −ln |W|, from GreenFunctions::derivatives() at the field that was written.
  virtual void exact_gradient(const double* /*derivatives*/, double* /*gradient*/) {
    throw std::logic_error("this coupling has no exact force");
  }
  // Of Σ b†(M†M)⁻¹b at the field that was written, given x = (M†M)⁻¹b and M x.
  virtual void pseudofermion_gradient(FermionOperator& /*matrix*/, const Complex* /*x*/,
                                      const Complex* /*m_x*/, double* /*gradient*/) {
    throw std::logic_error("this coupling has no force from pseudofermions");
  }
};

struct CouplingSetting {
  Backend& backend;
  const Fermions& fermions;
  std::variant<FermionMatrix<double>*, FermionMatrix<Complex>*> matrix;

  [[nodiscard]] FermionMatrix<Complex>& complex_matrix() const {
    return *std::get<FermionMatrix<Complex>*>(matrix);
  }
};

}  // namespace dqmc
