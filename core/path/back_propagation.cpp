#include "core/path/back_propagation.hpp"

#include "core/backend/matrix_kernels.hpp"
#include "core/base/linked_sets.hpp"

namespace dqmc {

template <class Scalar>
BackPropagation<Scalar>::BackPropagation(const WalkerSetting& setting, const PathShape& shape,
                                         const Fermions& fermions, Stepper<Scalar>& stepper)
    : setting_(setting),
      shape_(shape),
      stepper_(stepper),
      copy_(setting.backend),
      batch_{fermions.modes(), setting.walkers * fermions.matrices()},
      left_(stepper.make_determinants(Index{shape.samples} * setting.walkers)),
      right_(stepper.make_determinants(setting.walkers)),
      green_(setting.backend, batch_.elements()),
      overlaps_(setting.backend, 2 * MatrixBatch{right_.shape().columns, batch_.count}.elements()),
      solved_(setting.backend, batch_.columns() * right_.shape().columns),
      determinants_(setting.backend, batch_.count),
      units_(setting.backend,
             std::vector(batch_.count, LogDeterminant<Scalar>{0, from_real<Scalar>(1)})),
      factors_(setting.backend, left_.count()),
      green_sum_(setting.backend, 0) {}

template <class Scalar>
std::vector<double> BackPropagation<Scalar>::show(const Sweep& sweep,
                                                  const std::vector<double>& population_weights,
                                                  FamilyTrees<Scalar>& trees,
                                                  Determinants<Scalar>& walkers,
                                                  const std::vector<int>& holders) {
  constexpr Index kAfterAllLegs = -1;
  const int populations = setting_.walkers;
  std::vector<int> paths(left_.count());
  std::vector<Scalar> factors(paths.size());
  std::vector<double> moduli(populations);
  for (int p = 0; p < populations; ++p) {
    const double uniform = sweep.random.uniform(Purpose::kComb, p, kAfterAllLegs).first;
    for (int k = 0; k < shape_.samples; ++k) {
      const int walker = static_cast<int>((k + uniform) / shape_.samples * shape_.members);
      const Complex weight = population_weights[p] * trees.lineages()[p].weights[walker];
      paths[k * populations + p] = p * shape_.members + walker;
      factors[k * populations + p] = narrowed<Scalar>(weight);
      weight_of_sum_ += weight.re;
      moduli[p] += magnitude(weight) / shape_.samples;
    }
  }
  factors_.upload(factors);
  left_.take(copy_, stepper_.trial(), std::vector<int>(paths.size()), {});
  for (const int l : {shape_.window, 0}) {
    trees.follow(paths, {l, l > 0 ? shape_.back : shape_.window}, true, left_,
                 consecutive(0, left_.count()));
    for (int k = 0; k < shape_.samples; ++k) {
      std::vector<int> earlier(populations);
      for (int p = 0; p < populations; ++p) {
        const int path = paths[k * populations + p];
        earlier[p] = l > 0 ? holders[path] : trees.ancestor_of(p, path % shape_.members);
      }
      right_.take(copy_, l > 0 ? walkers : trees.ancestors(), earlier, {});
      const GreenView<Scalar> green = view(l, k);
      if (const auto length = static_cast<int>(green_sum_.size()); l > 0 && length > 0) {
        setting_.backend.template dense<Scalar>().multiply(
            Matrices<Scalar>::packed(green_.data(), 1, length, populations),
            Matrices<Scalar>::packed(factors_.data() + Index{k} * populations, 1, populations, 1),
            Matrices<Scalar>::packed(green_sum_.data(), 1, length, 1), 1, 1);
      }
      sweep.observer(green);
    }
  }
  return moduli;
}

template <class Scalar>
void BackPropagation<Scalar>::collect_density() {
  green_sum_ = Buffer<Scalar>(setting_.backend, batch_.elements() / setting_.walkers);
  weight_of_sum_ = 0;
}

// The Hermitian part of 1 − G.
template <class Scalar>
std::vector<std::vector<Complex>> BackPropagation<Scalar>::density() const {
  const std::vector<Scalar> sum = green_sum_.download();
  std::vector<std::vector<Complex>> all;
  for (Index first = 0; first < std::ssize(sum); first += batch_.area()) {
    std::vector<Complex>& matrix = all.emplace_back();
    for (Index k = 0; k < batch_.area(); ++k) {
      const Index transposed = k % batch_.n * batch_.n + k / batch_.n;
      const Scalar green = 0.5 / weight_of_sum_ * (sum[first + k] + conj(sum[first + transposed]));
      matrix.push_back({(k == transposed ? 1 : 0) - real(green), -imag(green)});
    }
  }
  return all;
}

// G = 1 − R (L†R)⁻¹ L†
template <class Scalar>
GreenView<Scalar> BackPropagation<Scalar>::view(int l, int sample) {
  const int count = setting_.walkers;
  const Index first = Index{sample} * count;
  DenseAlgebra<Scalar>& dense = setting_.backend.template dense<Scalar>();
  const MatrixBatch small{right_.shape().columns, batch_.count};
  const Matrices<Scalar> inverse = small.at(overlaps_.data() + small.elements());
  const auto solved = Matrices<Scalar>::packed(solved_.data(), batch_.count, batch_.n, small.n);
  setting_.profile.time("Green's functions", [&] {
    dense.multiply(left_.basis(count, first).adjoint(), right_.basis(count),
                   small.at(overlaps_.data()), 1, 0);
    dense.invert(small, overlaps_.data(), inverse.data, determinants_.data());
    dense.multiply(right_.orbitals(count), inverse, solved, 1, 0);
    dense.multiply(solved, left_.orbitals(count, first).adjoint(), batch_.at(green_.data()), -1, 0);
    add_identity(setting_.backend, batch_.at(green_.data()));
  });
  return {.l = l,
          .weight = 0.5 / shape_.samples,
          .equal_time = green_.data(),
          .determinants = units_.data(),
          .factors = factors_.data() + first};
}

template class BackPropagation<double>;
template class BackPropagation<Complex>;

}  // namespace dqmc
