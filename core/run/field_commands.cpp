#include "core/run/field_commands.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/base/error.hpp"
#include "core/io/field_file.hpp"
#include "core/model/hubbard.hpp"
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

std::vector<Complex> read_field(const Hdf5Reader& file, const Config& config) {
  return config.is_gauge() ? read_phases(file, config) : read_site_factors(file, config);
}

FermionMatrix<Complex> matrix_of_field(Backend& backend, const Config& config,
                                       std::vector<Complex> zep) {
  const bool gauge = config.is_gauge();
  FermionMatrix<Complex> matrix(backend, config.lattice, config.time.dtau, config.time.ltrot, 1,
                                {gauge, !gauge, config.model.exact_kinetic});
  for (Index k = 0; !gauge && k < std::ssize(zep); ++k) {
    zep[k] = std::exp(log_fugacity(config, static_cast<int>(k % config.lattice.ndim))) * zep[k];
  }
  (gauge ? matrix.zep() : matrix.diagonal()).upload(zep);
  return matrix;
}

// The field need not be the model's own, so the interval follows from what is in it.
int interval_for_field(const Config& config, const std::vector<Complex>& zep) {
  constexpr double kLogCondition = 9.7;
  double largest = 0;
  for (const Complex z : zep) largest = std::max(largest, std::abs(std::log(magnitude(z))));
  Config without_field = config;
  std::ranges::fill(without_field.lattice.interaction, 0);
  return config.stabilization.interval.value_or(
      safe_interval(without_field.growth() + largest, config.time.ltrot, kLogCondition));
}

}  // namespace

std::string solve_field(Backend& backend, const Config& config, const std::filesystem::path& input,
                        const std::filesystem::path& output) {
  if (config.model.exact_kinetic) {
    throw InputError(config.source + ": model.kinetic: solve needs checkerboard");
  }
  const Hdf5Reader reader(input);
  const Shape shape = right_side_shape(reader, config);
  const Shape systems(shape.begin(), shape.end() - 2);
  const Index count = systems.empty() ? 1 : systems[0];
  require_memory(backend, memory_for_solve(config, count), config, "solve fewer systems at once");
  const std::vector<Complex> zep = read_field(reader, config);
  std::vector<Complex> values = read_right_sides(reader, config);
  FieldOutput result(output, "solve", config, backend.description(), {zep, values});

  FermionMatrix<Complex> matrix = matrix_of_field(backend, config, zep);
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
  const std::vector<Complex> zep = read_field(Hdf5Reader(input), config);
  FieldOutput result(output, "green", config, backend.description(), {zep});

  FermionMatrix<Complex> matrix = matrix_of_field(backend, config, zep);
  Profile profile(backend);
  // Nothing would show if QR lost its accuracy here, so `auto` is the Jacobi SVD.
  GreenFunctions<Complex> functions(backend, profile, matrix,
                                    config.stabilization.method.value_or(Stabilization::kJacobiSvd),
                                    interval_for_field(config, zep));
  const auto [log_abs, phase] = functions.determinants().front();
  std::vector<Complex> green = functions.at_time_zero();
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
