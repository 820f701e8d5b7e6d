#pragma once

#include "core/fermion/fermion_matrix.hpp"
#include "core/stabilize/ring_passes.hpp"
#include "core/stabilize/vector_tile.hpp"

namespace dqmc {

// Some stages in a row, none of them dense, as one kernel. It takes them round rings if that makes
// fewer passes over the matrices.
template <class Scalar>
class SparseProduct {
 public:
  // The last three are as for single_passes(). On the right it multiplies by the adjoint.
  SparseProduct(Backend& backend, const FermionMatrix<Scalar>& matrix, Side side, int start,
                int length, bool dual);

  // The start lies in this slice.
  void apply(int slice, const TiledMatrices<Scalar>& matrices) const;

 private:
  Backend& backend_;
  const FermionMatrix<Scalar>& matrix_;
  bool dual_;
  Buffer<GatePass> gate_passes_;
  Buffer<RingPass> ring_passes_;
  Buffer<RingPlan::Word> ring_tables_;
  int bytes_before_rings_ = 0;
  int bytes_before_steps_ = 0;
};

}  // namespace dqmc
