#include "core/fermion/fermion_matrix.hpp"
#include "core/stabilize/green_functions.hpp"
#include "tests/wide_matrix.hpp"

namespace dqmc::test {
namespace {

constexpr double kHopping = 0.1;
// With the phase π/4 on the x families and −π/4 on the y families, every plaquette holds π, and B
// is a 2 × 2 matrix between the sublattices at each momentum, with the eigenvalues e^±ε.
class PiFlux {
 public:
  PiFlux(Grid grid, int ltrot) : grid_(grid), ltrot_(ltrot) {}

  static double angle(int family) { return family % 2 == 0 ? kPi / 4 : -kPi / 4; }

  // B^power (1 + B^ltrot)⁻¹
  [[nodiscard]] Matrix green(int power) const {
    const Index n = grid_.cells();
    Matrix result(n * n);
    for (int k = 0; k < n; ++k) {
      const auto [b, energy] = band(k);
      const auto f = [&](long double e) {
        return std::exp(power * e) / (1 + std::exp(ltrot_ * e));
      };
      const long double slope =
          energy > 1e-9 ? (f(energy) - f(-energy)) / (2 * std::sinh(energy)) : 0;
      for (int j = 0; j < n; ++j) {
        for (int i = 0; i < n; ++i) {
          Wide element = slope * b.at(2 * grid_.parity(i) + grid_.parity(j));
          if (grid_.parity(i) == grid_.parity(j)) {
            element += (f(energy) + f(-energy)) / 2 - slope * std::cosh(energy);
          }
          result[j * n + i] += wave(k, i / grid_.ly - j / grid_.ly, i % grid_.ly - j % grid_.ly) *
                               element / static_cast<long double>(n);
        }
      }
    }
    return result;
  }

  [[nodiscard]] double log_determinant() const {
    long double sum = 0;
    for (int k = 0; k < grid_.cells(); ++k)
      sum += std::log(2 + 2 * std::cosh(ltrot_ * band(k).second)) / 2;
    return static_cast<double>(sum);
  }

 private:
  [[nodiscard]] Wide wave(int k, int x, int y) const {
    const int kx = k / grid_.ly;
    const int ky = k % grid_.ly;
    return std::polar(1.0L, 2 * std::numbers::pi_v<long double> *
                                (1.0L * kx * x / grid_.lx + 1.0L * ky * y / grid_.ly));
  }

  [[nodiscard]] std::pair<std::array<Wide, 4>, long double> band(int k) const {
    const std::array<Wide, 4> steps{wave(k, 1, 0), wave(k, 0, 1), wave(k, -1, 0), wave(k, 0, -1)};
    const long double c = std::cosh(kHopping / 2.0L);
    std::array<Wide, 4> b{1, 0, 0, 1};
    for (const int f : {0, 1, 2, 3, 3, 2, 1, 0}) {
      const Wide hop = std::sinh(kHopping / 2.0L) * steps.at(f) * wide(unit_phase(angle(f)));
      b = {c * b[0] + hop * b[2], c * b[1] + hop * b[3], c * b[2] + std::conj(hop) * b[0],
           c * b[3] + std::conj(hop) * b[1]};
    }
    return {b, std::asinh(std::sqrt(std::norm(b[0] - b[3]) / 4 + std::norm(b[1])))};
  }

  Grid grid_;
  int ltrot_;
};

// Random site factors break every symmetry, and give the determinant a sign or a phase.
template <class Scalar>
void check_against_plain_products(Stabilization method, int interval) {
  constexpr int kSlices = 11;
  const Lattice lattice = square_lattice({3, 4}, {true, true});
  const Index n = lattice.ndim;
  Random random(5);
  auto zep = random.values<Scalar>(Index{kSlices} * lattice.bonds());
  for (Scalar& z : zep) z = (1 / magnitude(z)) * z;
  auto diagonal = random.values<Scalar>(kSlices * n, 0.5);
  for (Scalar& d : diagonal) d += from_real<Scalar>(1);
  diagonal[0] = -4 * diagonal[0];
  FermionMatrix<Scalar> matrix(device(), lattice, kHopping, kSlices, 1, {true, true});
  matrix.zep().upload(zep);
  matrix.diagonal().upload(diagonal);

  const auto product = [&](int first, int count, Matrix m) {
    for (Index l = first; l < first + count; ++l) {
      for (Index j = 0; j < n; ++j) {
        apply_b(lattice, kHopping, &zep[l % kSlices * lattice.bonds()], &diagonal[l % kSlices * n],
                false, &m[j * n]);
      }
    }
    return m;
  };
  const Matrix identity = identity_matrix(n);
  Wide determinant;
  const auto green_at = [&](int l) {
    Matrix m = product(l, kSlices, identity);
    for (Index i = 0; i < n; ++i) m[i * n + i] += 1;
    determinant = invert(n, m);
    return m;
  };

  Profile profile(device());
  GreenFunctions<Scalar> green(device(), profile, matrix, {method, interval});
  int visits = 0;
  const auto pass =
      green.run({.at_time =
                     [&](const GreenView<Scalar>& view) {
                       CHECK(view.l == visits++);
                       CHECK(difference(view.equal_time, green_at(view.l)) < 1e-12);
                       CHECK(difference(view.particle, product(0, view.l, green_at(0))) < 1e-12);
                       // ⟨c†_i(τ) c_j(0)⟩ = [G B(β, τ)]_ji
                       const Matrix rest = product(view.l, kSlices - view.l, identity);
                       const Matrix g = green_at(0);
                       Matrix hole(n * n);
                       for (Index k = 0; k < n * n; ++k) {
                         for (Index m = 0; m < n; ++m)
                           hole[k] += std::conj(g[m * n + k / n] * rest[k % n * n + m]);
                       }
                       CHECK(difference(view.hole, hole) < 1e-12);
                     },
                 .time_displaced = true});
  CHECK(visits == kSlices + 1);
  for (const auto& [log_abs, phase] : {pass[0].determinant, green.determinants()[0]}) {
    CHECK(std::abs(std::exp(wide(log_abs)) * wide(phase) / determinant - 1.0L) < 1e-12);
  }
}

}  // namespace

TEST_CASE("free π-flux fermions at β = 50 match the analytic result", "[green]") {
  constexpr int kSlices = 500;
  const auto method = GENERATE(Stabilization::kJacobiSvd, Stabilization::kQr);
  // The second has zero modes, and neither interval divides ltrot.
  const auto [lx, ly, interval] = GENERATE(table<int, int, int>({{6, 4, 12}, {4, 8, 7}}));
  const Lattice lattice = square_lattice({lx, ly}, {true, true});
  FermionMatrix<Complex> matrix(device(), lattice, kHopping, kSlices, 1, {true, false});
  std::vector<Complex> zep(matrix.zep().size());
  for (Index k = 0; k < std::ssize(zep); ++k) {
    zep[k] = unit_phase(PiFlux::angle(static_cast<int>(k / lattice.longest_family() % 4)));
  }
  matrix.zep().upload(zep);

  const PiFlux exact({lx, ly}, kSlices);
  const Matrix equal_time = exact.green(0);
  Profile profile(device());
  double worst = 0;
  int visits = 0;
  const auto pass =
      GreenFunctions<Complex>(device(), profile, matrix, {method, interval})
          .run({.at_time =
                    [&](const GreenView<Complex>& view) {
                      ++visits;
                      keep_worst(worst, difference(view.equal_time, equal_time));
                      if (view.l % 25 != 0) return;
                      keep_worst(worst, difference(view.particle, exact.green(view.l)));
                      keep_worst(worst, difference(view.hole, exact.green(kSlices - view.l)));
                    },
                .time_displaced = true});
  CHECK(visits == kSlices + 1);
  CHECK(worst < 1e-12);
  CHECK(pass[0].wrap_error < 1e-12);
  CHECK(std::abs(pass[0].determinant.log_abs - exact.log_determinant()) < 1e-10);
  CHECK(magnitude(pass[0].determinant.phase - Complex{1, 0}) < 1e-12);
}

TEST_CASE("Green's functions and determinants match plain products, at any interval", "[green]") {
  const auto method = GENERATE(Stabilization::kJacobiSvd, Stabilization::kQr);
  const int interval = GENERATE(1, 4, 11, 50);
  check_against_plain_products<double>(method, interval);
  check_against_plain_products<Complex>(method, interval);
}

}  // namespace dqmc::test
