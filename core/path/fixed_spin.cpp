#include "core/path/fixed_spin.hpp"

#include <algorithm>

#include "core/backend/buffer.hpp"
#include "core/backend/cpu/hermitian.hpp"
#include "core/backend/matrix_kernels.hpp"

namespace dqmc {

// Let Ψ↑†Ψ↑ = V p V†, so that Ψ↓†Ψ↓ = V (1 − p) V†. Both parts of ΨV then have orthogonal columns,
// and each column keeps the part that its share p favours.
template <class Scalar>
void fix_spin(Backend& backend, Matrices<Scalar> orbitals, int wanted_down) {
  constexpr double kLeastShare = 0.01;
  if (!backend.computes()) return;
  DenseAlgebra<Scalar>& dense = backend.dense<Scalar>();
  const int sites = orbitals.rows / 2;
  const MatrixBatch small{orbitals.columns, 1};
  Buffer<Scalar> square(backend, small.elements());
  const Matrices<Scalar> up = orbitals.row_range(0, sites);
  dense.multiply(up.adjoint(), up, small.at(square.data()), 1, 0);
  std::vector<Scalar> vectors = square.download();
  const std::vector<double> shares = diagonalize_hermitian(small.n, vectors);
  const auto below = [&](double share) {
    return std::ranges::lower_bound(shares, share) - shares.begin();
  };
  const Index down = std::clamp<Index>(wanted_down, below(kLeastShare), below(1 - kLeastShare));

  Buffer<Scalar> room(backend, Index{sites} * small.n);
  const auto kept = Matrices<Scalar>::packed(room.data(), 1, sites, small.n);
  for (const bool is_up : {true, false}) {
    std::vector<Scalar> weights(vectors.size());
    for (Index k = 0; k < std::ssize(vectors); ++k) {
      if (const Index column = k / small.n; is_up == (column >= down))
        weights[k] = 1 / std::sqrt(is_up ? shares[column] : 1 - shares[column]) * vectors[k];
    }
    square.upload(weights);
    const Matrices<Scalar> part = orbitals.row_range(is_up ? 0 : sites, sites);
    dense.multiply(part, small.at(square.data()), kept, 1, 0);
    copy_blocks(backend, kept, part);
  }
}

template void fix_spin(Backend&, Matrices<double>, int);
template void fix_spin(Backend&, Matrices<Complex>, int);

}  // namespace dqmc
