#include "core/measure/counting/condensate.hpp"

#include <fmt/format.h>

#include "core/backend/cpu/hermitian.hpp"
#include "core/base/error.hpp"
#include "core/measure/counting/density_reader.hpp"
#include "core/measure/counting/pair_matrix_kernel.hpp"
#include "core/measure/derived.hpp"

namespace dqmc {
namespace {

constexpr const char* kPairMatrix = "pair_matrix";
constexpr const char* kPairOccupations = "pair_matrix_occupations";

// As [spin, k, orbital, site]. The second spin has −k, and both have the twist.
std::vector<Complex> plane_waves(const Crystal& crystal) {
  const int orbitals = crystal.orbitals();
  const int sites = crystal.grid.cells() * orbitals;
  const Vector twist = crystal.angles(0, true);
  std::vector<Complex> waves;
  for (const double direction : {1, -1}) {
    for (int mode = 0; mode < sites; ++mode) {
      const Vector angles = crystal.angles(mode / orbitals, false);
      for (int site = 0; site < sites; ++site) {
        const auto [x, y, z] = crystal.grid.coordinates(site / orbitals);
        const Vector cell{1.0 * x, 1.0 * y, 1.0 * z};
        const double size =
            site % orbitals == mode % orbitals ? 1 / std::sqrt(crystal.grid.cells()) : 0;
        waves.push_back(size * unit_phase(direction * dot(angles, cell) + dot(twist, cell)));
      }
    }
  }
  return waves;
}

class PairMatrixMeasurement final : public Measurement {
 public:
  PairMatrixMeasurement(const Walkers& walkers, WalkerValues& values, const Crystal& crystal)
      : backend_(walkers.setting().backend),
        batch_{walkers.fermions().lattice.ndim, walkers.count()},
        orbitals_(crystal.orbitals()),
        reader_(walkers),
        modes_(backend_, computed_modes(walkers.fermions())),
        waves_(backend_, plane_waves(crystal)),
        densities_(backend_, 3 * batch_.elements()),
        pairs_(values.output(kPairMatrix)),
        occupations_(values.output(kPairOccupations)) {}

  void observe(const AnyGreenView& any) override {
    std::visit(
        [&](const auto& view) {
          if (view.weight == 0) return;
          for (const int spin : {0, 1}) {
            reader_.gather(view, modes_.data() + Index{spin} * batch_.n, density(spin));
            transform(spin);
          }
          backend_.for_elements(batch_.elements() * orbitals_ * orbitals_,
                                AddPairMatrix{density(0), density(1), orbitals_,
                                              reader_.factors(view), pairs_, occupations_});
        },
        any);
  }

 private:
  // Of each spin, and a third for work.
  Matrices<Complex> density(int number) {
    return batch_.at(densities_.data() + number * batch_.elements());
  }

  void transform(int spin) {
    Matrices<Complex> waves = batch_.at(waves_.data() + spin * batch_.area());
    waves.stride = 0;
    backend_.dense<Complex>().multiply(density(spin), waves, density(2), 1, 0);
    backend_.dense<Complex>().multiply(waves.adjoint(), density(2), density(spin), 1, 0);
  }

  Backend& backend_;
  MatrixBatch batch_;
  int orbitals_;
  DensityReader reader_;
  Buffer<ComputedMode> modes_;
  Buffer<Complex> waves_;
  Buffer<Complex> densities_;
  Output pairs_;
  Output occupations_;
};

// Of the mean matrix, less what independent fermions with the same occupations would give.
double largest_eigenvalue(const Means& means, int side, int orbitals) {
  Correlator matrix = correlator(means, kPairMatrix);
  const Correlator occupations = correlator(means, kPairOccupations);
  const int in_block = orbitals * orbitals;
  for (int p = 0; p < side; ++p) {
    const int first = p - p % in_block;
    for (int n = 0; n < in_block; ++n)
      matrix[Index{p} * side + first + n] +=
          -(occupations[p - p % orbitals + n / orbitals] *
            occupations[side + first + p % orbitals * orbitals + n % orbitals]);
  }
  for (Index p = 0; p < side; ++p) {
    for (Index q = 0; q <= p; ++q) {
      matrix[p * side + q] = 0.5 * (matrix[p * side + q] + conj(matrix[q * side + p]));
      matrix[q * side + p] = conj(matrix[p * side + q]);
    }
  }
  // As in a jackknife of a single bin.
  if (!std::isfinite(matrix.front().re)) return NAN;
  return diagonalize_hermitian(side, matrix).back();
}

}  // namespace

void add_condensate(Catalogue& catalogue) {
  constexpr int kMostPairs = 576;
  const char* key = "measure.condensate";
  const Fermions& fermions = *catalogue.fermions();
  if (!catalogue.cells_are_alike())
    throw Refusal(key, "needs a periodic lattice whose cells are all alike");
  if (fermions.flavors() != 2 || fermions.sectors.front().mixes ||
      fermions.layers.has_gauge_field())
    throw Refusal(key, "needs two flavours that do not mix, and no gauge field");
  const int orbitals = catalogue.crystal()->orbitals();
  const int sites = fermions.lattice.ndim;
  if (Index{sites} * orbitals > kMostPairs)
    throw Refusal(key, fmt::format("the limit is {} for the sites times the orbitals", kMostPairs));
  const Axis pairs{"pair", Index{sites} * orbitals};
  const auto add = [&](const std::string& name, const std::string& meaning,
                       const std::vector<Axis>& axes, int poles) {
    for (const bool is_imaginary : {false, true}) {
      catalogue.add(is_imaginary ? name + "_imag" : name,
                    is_imaginary ? "the imaginary part of " + name : meaning, axes);
      catalogue.list().back().poles = poles;
    }
  };
  add(kPairMatrix, "<D+_p D_q> for the pairs D = c_up(k, a) c_down(-k, b), numbered by k, a and b",
      {pairs, pairs}, 2);
  add(kPairOccupations, "<c+(a) c(b)> of the first spin at k, and of the second at -k",
      {{"spin", 2}, pairs}, 1);
  catalogue.add("condensate_fraction",
                "the largest eigenvalue of pair_matrix less its free part, over half the particles",
                {}, [=](const Means& means, std::span<double> out) {
                  out[0] = largest_eigenvalue(means, sites * orbitals, orbitals) /
                           (sites * means["density"][0] / 2);
                });
  catalogue.add_plan(
      where_green_is([crystal = catalogue.crystal()](Walkers& walkers, WalkerValues& values) {
        return std::make_unique<PairMatrixMeasurement>(walkers, values, *crystal);
      }));
}

}  // namespace dqmc
