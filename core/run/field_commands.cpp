#include "core/run/field_commands.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/base/error.hpp"
#include "core/io/field_file.hpp"
#include "core/model/u1_gauge.hpp"
#include "core/run/memory_plan.hpp"
#include "core/solver/cr_solver.hpp"
#include "core/stabilize/green_functions.hpp"

namespace dqmc {
namespace {

// Scales each system by 2^(direction · exponent), which is exact.
void rescale(std::vector<Complex>& systems, const std::vector<int>& exponents, int direction) {
  const std::size_t length = systems.size() / exponents.size();
  for (std::size_t k = 0; k < systems.size(); ++k) {
    const int exponent = direction * exponents[k / length];
    systems[k] = {std::ldexp(systems[k].re, exponent), std::ldexp(systems[k].im, exponent)};
  }
}

// Of each system's largest element. CR squares its vectors, so it works on b of order 1.
std::vector<int> binary_exponents(const std::vector<Complex>& systems, Index count) {
  const Index length = std::ssize(systems) / count;
  std::vector<int> exponents(count);
  for (Index s = 0; s < count; ++s) {
    double largest = 0;
    for (Index k = 0; k < length; ++k)
      largest = std::max(largest, magnitude(systems[s * length + k]));
    std::frexp(largest, &exponents[s]);
  }
  return exponents;
}

}  // namespace

std::string solve_field(Backend& backend, const Config& config, const std::filesystem::path& input,
                        const std::filesystem::path& output) {
  const Hdf5Reader reader(input);
  const Shape shape = right_side_shape(reader, config);
  const Shape systems(shape.begin(), shape.end() - 2);
  const Index count = systems.empty() ? 1 : systems[0];
  require_memory(backend, memory_for_solve(config, count), config, "solve fewer systems at once");
  const std::vector<Complex> zep = read_phases(reader, config);
  std::vector<Complex> values = read_right_sides(reader, config);
  FieldOutput result(output, "solve", config, backend.description(), {zep, values});

  FermionMatrix<Complex> matrix = gauge_fermion_matrix(backend, config, 1);
  matrix.zep().upload(zep);
  const std::vector<int> exponents = binary_exponents(values, count);
  rescale(values, exponents, -1);
  const Buffer<Complex> b(backend, values);
  Buffer<Complex> x(backend, b.size());
  CrSolver solver(backend, matrix.op(), static_cast<int>(count));
  const SolverConfig& settings = config.solver;
  // One step first, so that loading the kernels is not timed.
  std::ignore = solver.solve(b.data(), x.data(), settings.tolerance, 1);
  const Stopwatch stopwatch;
  const auto reports =
      solver.solve(b.data(), x.data(), settings.tolerance, settings.max_iterations);
  const double seconds = stopwatch.seconds();

  std::vector<int> iterations;
  std::vector<double> residuals;
  for (const SolveReport& report : reports) {
    if (!report.converged) {
      throw SolveError(explain_failure(report, settings.tolerance, settings.max_iterations));
    }
    iterations.push_back(report.iterations);
    residuals.push_back(report.residual);
  }
  values = x.download();
  rescale(values, exponents, 1);
  result.contents().array("/x", shape, values.data());
  result.contents().array("/iterations", systems, iterations.data());
  result.contents().array("/residual", systems, residuals.data());
  result.contents().scalar("/seconds", seconds);
  result.save();
  return fmt::format("{} iterations, residual {:.2e}, {:.3g} s", std::ranges::max(iterations),
                     std::ranges::max(residuals), seconds);
}

std::string green_of_field(Backend& backend, const Config& config,
                           const std::filesystem::path& input,
                           const std::filesystem::path& output) {
  require_memory(backend, memory_for_green(config), config, "use a smaller lattice");
  const std::vector<Complex> zep = read_phases(Hdf5Reader(input), config);
  FieldOutput result(output, "green", config, backend.description(), {zep});

  FermionMatrix<Complex> matrix = gauge_fermion_matrix(backend, config, 1);
  matrix.zep().upload(zep);
  Profile profile(backend);
  auto [determinants, green] =
      GreenFunctions<Complex>(backend, profile, matrix.op(), stabilization_interval(config))
          .at_time_zero();
  const auto [log_abs, phase] = determinants.front();
  if (!std::isfinite(log_abs)) throw RunError("det M is 0 for this field, so G does not exist");
  // From column-major to C order.
  const Index n = config.lattice.ndim;
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < i; ++j) std::swap(green[i * n + j], green[j * n + i]);
  }
  result.contents().array("/green", {n, n}, green.data());
  result.contents().scalar("/log_abs_det", log_abs);
  result.contents().scalar("/det_phase", phase);
  result.save();
  return fmt::format("log|det M| = {:.12g}, phase = {:.6f}{:+.6f}i", log_abs, phase.re, phase.im);
}

}  // namespace dqmc
