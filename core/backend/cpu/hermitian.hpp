// Eigenvalues and eigenvectors on the host.
#pragma once

#include <vector>

#include "core/base/scalar.hpp"

namespace dqmc {

// Replaces a Hermitian matrix, stored by columns, with its eigenvectors, and returns the
// eigenvalues from the lowest up. The eigenvectors of a real matrix are real.
std::vector<double> diagonalize_hermitian(int side, std::vector<double>& matrix);
std::vector<double> diagonalize_hermitian(int side, std::vector<Complex>& matrix);

}  // namespace dqmc
