#include <fmt/core.h>

#include <cmath>

#include "core/backend/vectors.hpp"
#include "core/bench/bench.hpp"
#include "core/run/memory_plan.hpp"
#include "core/stabilize/jacobi_svd.hpp"

namespace dqmc {
namespace {

// On Gaussian random matrices, which need more sweeps than graded ones.
template <class Scalar>
Timing time_one_kind(const Bench& bench, Ceilings limits, MatrixBatch batch) {
  Backend& backend = bench.backend;
  Buffer<Scalar> matrices(backend, batch.elements());
  draw_normal(backend, 1,
              {{1, 0},
               Purpose::kBenchmark,
               matrices.size() * (kIsComplex<Scalar> ? 2 : 1),
               1,
               reinterpret_cast<double*>(matrices.data())});
  JacobiSvd<Scalar> svd(backend, batch);
  Factors<Scalar> factors(backend, batch);
  const auto reset = [&] {
    svd.set_identity(factors);
    factors.u.copy_from(matrices.data());
  };
  std::vector<double> expected;
  const double library_seconds = bench.median_seconds(
      reset, [&] { expected = bench.baselines.svd(batch.n, factors.u.data()); });
  int sweeps = 0;
  const double seconds = bench.median_seconds(reset, [&] { sweeps = svd.decompose(factors); });

  const std::vector<double> log_s = factors.log_s.download();
  double difference = 0;
  for (int k = 0; k < batch.n; ++k) {
    difference = std::max(difference, std::abs(std::exp(log_s[k]) / expected[k] - 1));
  }
  // For each row of each pair of columns: a product, and a rotation in each of two matrices.
  const double flops = (kIsComplex<Scalar> ? 48 : 14) * 0.5 * std::pow(batch.n, 3) * sweeps;
  return {fmt::format("Jacobi SVD, {} {}², each of {} ({} sweeps)",
                      kIsComplex<Scalar> ? "complex" : "real", batch.n, batch.count, sweeps),
          seconds / batch.count,
          bench.baselines.svd_name(kIsComplex<Scalar>),
          library_seconds,
          flops / limits.flops,
          difference};
}

}  // namespace

std::vector<Timing> Bench::time_svd(Ceilings limits) const {
  constexpr Index kElements = Index{128} * 256 * 256;
  const int n = config.lattice.ndim;
  const int count = backend.uses_host_memory()
                        ? backend.saturating_walkers(1)
                        : static_cast<int>(std::clamp<Index>(kElements / n / n, 1, 4096));
  const MemoryNeed one = memory_for_green(config);
  require_memory(backend, {count * one.device / 2, one.host}, config, "use a smaller lattice");
  return {time_one_kind<Complex>(*this, limits, {n, count}),
          time_one_kind<double>(*this, limits, {n, count})};
}

}  // namespace dqmc
