#pragma once

#include "core/field/continuous_values.hpp"
#include "core/field/coupling.hpp"
#include "core/sampler/walkers.hpp"

namespace dqmc {

// M of the walkers' one continuous field on this rank's slices, for those who solve for vectors.
struct LinearSystem {
  explicit LinearSystem(Walkers& walkers)
      : walkers(walkers),
        time{walkers.fermions().time.ltrot, walkers.setting().ranks.along_time},
        matrix(walkers.setting().backend, walkers.fermions().lattice, walkers.fermions().time.dtau,
               time.slices().count, walkers.count(), walkers.fermions().layers,
               time.slices().holds(time.ltrot - 1)),
        coupling(walkers.continuous().kind().make_coupling(
            {walkers.setting().backend, walkers.fermions(), &matrix})) {}

  [[nodiscard]] const SliceOperator<Complex>& op() const { return matrix.op(); }
  void write(const double* field) const { coupling->write(field, walkers.mu()); }

  Walkers& walkers;
  TimeSplit time;
  FermionMatrix<Complex> matrix;
  std::unique_ptr<Coupling> coupling;
};

}  // namespace dqmc
