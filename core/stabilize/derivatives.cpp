#include "core/stabilize/derivatives.hpp"

#include "core/backend/matrix_kernels.hpp"
#include "core/stabilize/derivative_kernels.hpp"

namespace dqmc {
namespace {

// Enough for one large matrix to fill a GPU. Sums depend on it, so it must not follow the batch.
int parts_for(int columns, int in_team) {
  constexpr Index kMostParts = 128;
  constexpr int kColumnsInPart = 8;
  return static_cast<int>(
      std::min(ceil_div(columns, std::max(in_team, kColumnsInPart)), kMostParts));
}

}  // namespace

template <class Scalar>
Derivatives<Scalar>::Derivatives(Backend& backend, Profile& profile, FermionMatrix<Scalar>& matrix)
    : backend_(backend),
      profile_(profile),
      matrix_(matrix),
      in_slice_(matrix.op().diagonal == nullptr
                    ? matrix.op().bonds
                    : (matrix.turns_phases() ? 2 : 1) * matrix.stages().layers * matrix.op().ndim),
      stages_(backend, matrix.stages_on_host()),
      values_(backend, Index{matrix.op().walkers} * matrix.op().ltrot * in_slice_),
      sums_(backend, 0) {}

template <class Scalar>
void Derivatives<Scalar>::collect(int from, int to, Matrices<Scalar> right, Matrices<Scalar> left,
                                  Matrices<Scalar> spare) {
  const SliceStages& stages = matrix_.stages();
  const auto made = [&]<class Kernel>() {
    return Kernel{matrix_.op(),
                  stages,
                  stages_.data(),
                  from * stages.count,
                  0,
                  matrix_.is_exact(),
                  matrix_.turns_phases(),
                  right,
                  left,
                  from,
                  parts_for(right.columns, Kernel::kVectors)};
  };
  const auto many = made.template operator()<FollowManyColumns<Scalar>>();
  const double operations = 16.0 * stages.gates * (to - from) * right.columns / abs2(right.rows);
  profile_.time("forces", cost_of<Scalar>({right.rows, right.count}, operations, 2), [&] {
    many.launch().scratch_bytes <= backend_.fast_scratch_bytes() / 3
        ? follow(many, to, spare)
        : follow(made.template operator()<FollowFewColumns<Scalar>>(), to, spare);
  });
}

template <class Scalar>
template <class Kernel>
void Derivatives<Scalar>::follow(Kernel kernel, int to, Matrices<Scalar> spare) {
  const int count = kernel.right.count;
  const int slices = to - kernel.first_slice;
  const Index size = Index{count} * kernel.parts * in_slice_ * slices;
  if (size > sums_.size()) sums_ = {backend_, size};
  sums_.zero();
  kernel.sums = Matrices<double>::packed(sums_.data(), count * kernel.parts, in_slice_, slices);

  const std::vector<Stage>& stages = matrix_.stages_on_host();
  const int last = to * matrix_.stages().count;
  for (; kernel.start < last; kernel.start = kernel.end + 1) {
    kernel.end = kernel.start;
    while (kernel.end < last && stages[kernel.end % stages.size()].layer != Stage::kDense)
      ++kernel.end;
    if (kernel.end > kernel.start) backend_.for_teams(kernel.launch(), kernel);
    if (kernel.end + 1 < last) cross_dense(kernel.right, kernel.left, spare);
  }
  const auto all = Matrices<double>::packed(values_.data(), count, in_slice_, matrix_.op().ltrot);
  backend_.for_elements(
      size / kernel.parts,
      SumDerivatives{kernel.parts, kernel.sums, all.column_range(kernel.first_slice, slices)});
}

template <class Scalar>
void Derivatives<Scalar>::cross_dense(Matrices<Scalar> right, Matrices<Scalar> left,
                                      Matrices<Scalar> spare) {
  const int variants = matrix_.stages().variants;
  for (const auto& [power, own] : {std::pair{1, right}, std::pair{-1, left}}) {
    for (int variant = 0; variant < variants; ++variant)
      backend_.dense<Scalar>().multiply(matrix_.exact_hopping(power, variant),
                                        own.every(variant, variants),
                                        spare.every(variant, variants), 1, 0);
    copy_blocks(backend_, spare, own);
  }
}

template class Derivatives<double>;
template class Derivatives<Complex>;

}  // namespace dqmc
