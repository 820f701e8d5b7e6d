#pragma once

#include "core/fermion/fermion_matrix.hpp"
#include "core/field/discrete_values.hpp"

namespace dqmc {

struct Slot;
template <class Scalar>
struct SlotFactor;
template <class Scalar>
struct FieldView;

// Writes every factor of the layers' diagonals, those without a vertex too.
template <class Scalar>
class DiscreteCoupling {
 public:
  DiscreteCoupling(Backend& backend, const Fermions& fermions, DiscreteValues& field,
                   FermionMatrix<Scalar>& matrix);

  FieldView<Scalar> view();
  void write(double mu);
  // Of each walker's weight apart from its determinants, as the field is now; null if that is
  // positive.
  const Scalar* phases();

 private:
  Backend& backend_;
  const Fermions& fermions_;
  DiscreteValues& field_;
  FermionMatrix<Scalar>& matrix_;
  double mu_;
  Buffer<Slot> slots_;
  Buffer<SlotFactor<Scalar>> factors_;
  Buffer<Scalar> phases_;
};

}  // namespace dqmc
