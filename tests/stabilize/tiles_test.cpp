#include "core/fermion/fermion_matrix.hpp"
#include "core/stabilize/propagator_kernels.hpp"
#include "core/stabilize/ring_kernels.hpp"
#include "tests/support.hpp"

namespace dqmc::test {
namespace {

// One slice with a random diagonal, applied to a few vectors and not to a square matrix.
template <class Scalar>
struct SliceOnVectors {
  static constexpr int kVectors = 19;

  SliceOnVectors(Lattice given, bool on_bonds)
      : lattice(std::move(given)), matrix(device(), lattice, 0.2, 1, 1, {on_bonds, true}) {
    for (Scalar& z : zep) z = on_bonds ? (1 / magnitude(z)) * z : from_real<Scalar>(1);
    if (on_bonds) matrix.zep().upload(zep);
    matrix.diagonal().upload(diagonal);
  }

  [[nodiscard]] SliceShape shape() const { return {n, true, matrix.op().zep_stride == 0}; }
  [[nodiscard]] std::vector<GatePass> singles() const {
    return single_passes(matrix.stages_on_host(), shape(), 0, matrix.stages().count, false);
  }

  template <class Kernel, class... Members>
  void check(Side side, const Members&... members) {
    const auto before = random.values<Scalar>(Index{n} * kVectors);
    Buffer<Scalar> values(device(), before);
    const bool is_left = side == Side::kLeft;
    const auto view =
        Matrices<Scalar>::packed(values.data(), 1, is_left ? n : kVectors, is_left ? kVectors : n);
    const Kernel kernel{members..., {side, view, view}};
    device().for_teams(kernel.launch(), kernel);
    const std::vector<Scalar> after = values.download();

    double worst = 0;
    for (int k = 0; k < kVectors; ++k) {
      const auto at = [&](const std::vector<Scalar>& all, int i) {
        return wide(is_left ? all[k * n + i] : conj(all[i * kVectors + k]));
      };
      std::vector<Wide> vector(n);
      for (int i = 0; i < n; ++i) vector[i] = at(before, i);
      apply_b(lattice, 0.2, zep.data(), diagonal.data(), false, vector.data());
      for (int i = 0; i < n; ++i) keep_worst(worst, std::abs(vector[i] - at(after, i)));
    }
    CHECK(worst < 1e-14);
  }

  Lattice lattice;
  int n = lattice.ndim;
  FermionMatrix<Scalar> matrix;
  Random random{3};
  std::vector<Scalar> zep = random.values<Scalar>(lattice.bonds());
  std::vector<Scalar> diagonal = random.values<Scalar>(n);
};

}  // namespace

TEMPLATE_TEST_CASE("tiles of every width apply a slice", "[green]", double, Complex) {
  const Side side = GENERATE(Side::kLeft, Side::kRight);
  SliceOnVectors<TestType> slice(square_lattice({6, 4}, {true, true}), true);
  const Buffer<GatePass> passes(device(), merged_passes(slice.singles(), slice.shape()));
  // The diagonal shares a pass with the family on both its sides.
  REQUIRE(passes.size() == 7);
  const auto check = [&]<class Kernel>() {
    slice.template check<Kernel>(side, slice.matrix.op(), slice.matrix.stages(), 0, passes.data(),
                                 7, false);
  };
  check.template operator()<ApplyToWideTile<TestType>>();
  check.template operator()<ApplyToHalfTile<TestType>>();
  check.template operator()<ApplyToThinTile<TestType>>();
}

TEMPLATE_TEST_CASE("rings apply the same slice in fewer passes", "[green]", double, Complex) {
  const Side side = GENERATE(Side::kLeft, Side::kRight);
  const auto [text, expected_passes] = GENERATE(
      table<std::string, std::size_t>({{"{type: square, size: [6, 4]}", 4},
                                       {"{type: square, size: [6, 5], boundary: [open, open]}", 4},
                                       {"{type: square, size: 2}", 4},
                                       {"{type: chain, size: 2, boundary: [open]}", 2},
                                       {"{type: honeycomb, size: [4, 3]}", 4},
                                       {"{type: cubic, size: 4}", 6}}));
  CAPTURE(text);
  SliceOnVectors<TestType> slice(hubbard_config({"lattice=" + text}).lattice, false);
  const bool conjugates = side == Side::kRight;
  const auto plan =
      ring_plan<TestType>(slice.singles(), slice.matrix.fixed_gates(), slice.n, conjugates);
  CHECK(plan.passes.size() == expected_passes);
  const Buffer<RingPass> passes(device(), plan.passes);
  const Buffer<RingPlan::Word> tables(device(), plan.tables);
  const RingRoute<TestType> route{.passes = passes.data(),
                                  .count = static_cast<int>(passes.size()),
                                  .tables = tables.data(),
                                  .words = static_cast<int>(tables.size()),
                                  .bytes_before_rings = plan.bytes_before_rings,
                                  .bytes_before_steps = plan.bytes_before_steps,
                                  .variants = 1,
                                  .diagonals = slice.matrix.op().diagonal,
                                  .diagonal_stride = 0,
                                  .layers = 1,
                                  .conjugates_diagonals = conjugates};
  slice.template check<RingsOfDoubleTile<TestType>>(side, route);
  slice.template check<RingsOfWideTile<TestType>>(side, route);
  slice.template check<RingsOfHalfTile<TestType>>(side, route);
}

}  // namespace dqmc::test
