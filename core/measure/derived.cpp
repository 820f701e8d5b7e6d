#include "core/measure/derived.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/measure/pairs.hpp"

namespace dqmc {

Correlator correlator(const Means& means, const std::string& name) {
  const auto real_part = means[name];
  const auto imaginary =
      means.has(name + "_imag") ? means[name + "_imag"] : std::span<const double>{};
  Correlator result(real_part.size());
  for (std::size_t k = 0; k < result.size(); ++k)
    result[k] = {real_part[k], imaginary.empty() ? 0 : imaginary[k]};
  return result;
}

void add_array(Catalogue& catalogue, const std::string& name, const std::string& definition,
               const std::vector<Axis>& axes, bool with_imaginary, const Formula& formula) {
  const auto part = [&](double Complex::* member) -> Derive {
    return [=](const Means& means, std::span<double> out) {
      std::ranges::transform(formula(means), out.begin(), member);
    };
  };
  catalogue.add(name, definition, axes, part(&Complex::re));
  if (with_imaginary)
    catalogue.add(name + "_imag", "the imaginary part of " + name, axes, part(&Complex::im));
}

void add_integral(Catalogue& catalogue, const std::string& name, const std::string& source,
                  std::vector<Axis> axes, bool with_imaginary) {
  if (!catalogue.integrates()) return;
  catalogue.add(
      name, "integral over tau of " + source, axes,
      [source, dtau = catalogue.fermions()->time.dtau](const Means& means, std::span<double> out) {
        integrate_over_tau(dtau, means[source], out);
      });
  if (with_imaginary) add_integral(catalogue, name + "_imag", source + "_imag", std::move(axes));
}

// That of one operator with itself is real.
void add_in_q(Catalogue& catalogue, const std::string& stem, const Probe& probe, bool in_tau,
              bool is_fermion) {
  const std::string kind = is_fermion ? "k" : "q";
  const std::string source = stem + "_r" + Catalogue::suffix(in_tau);
  const std::string name = stem + "_" + kind + Catalogue::suffix(in_tau);
  const bool with_imaginary =
      probe.kinds.length > 1 || probe.channel.later != probe.channel.earlier;
  const Grid grid = catalogue.crystal()->grid;
  const Vector shift = catalogue.crystal()->angles(0, is_fermion);
  add_array(catalogue, name,
            fmt::format("sum_r exp(-i {}.r) {}{}", kind, source,
                        catalogue.unwraps() ? ", summed over all pairs" : ""),
            catalogue.axes(kind, in_tau, probe.kinds), with_imaginary,
            [grid, shift, in_r = wrapped_sum(catalogue, source)](const Means& means) {
              Correlator values = in_r(means);
              fourier_transform(grid, shift, values);
              return values;
            });
  if (in_tau && !is_fermion)
    add_integral(catalogue, "chi_" + stem + "_q", name, catalogue.axes("q", false, probe.kinds),
                 with_imaginary);
}

}  // namespace dqmc
