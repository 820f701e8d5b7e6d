#pragma once

#include <vector>

#include "core/base/scalar.hpp"

namespace dqmc {

using SmallMatrix = std::vector<std::vector<Complex>>;

struct Eigenpair {
  double value;
  std::vector<Complex> vector;
};

// Of a Hermitian matrix, by Jacobi's rotations. Unlike LAPACK, they never mix two directions that
// no element joins, so equal eigenvalues keep the plain axes.
std::vector<Eigenpair> eigenpairs_of(SmallMatrix matrix);

}  // namespace dqmc
