#include "core/measure/resolved_correlators.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/error.hpp"
#include "core/measure/magnetic_charge.hpp"
#include "core/measure/pairs.hpp"

namespace dqmc {
namespace {

using Subtraction = std::function<void(std::span<const double> means, Correlator& values)>;

// Measures NAME_full_KIND and derives NAME_KIND, or just measures that if the operator has no mean.
void add_connected(Catalogue& catalogue, std::string Channel::* sum, const std::string& name,
                   const Probe& probe, const char* kind, const std::string& meaning,
                   const std::vector<Axis>& own_axes, const Subtraction& subtract) {
  if (!probe.means.empty() && !catalogue.has(probe.means))
    catalogue.add_each(probe.means, fmt::format("<{}> on each site", probe.earlier_symbol),
                       {probe.anchors}, *probe.channel.later);
  for (const bool in_tau : catalogue.times()) {
    std::vector<Axis> axes = own_axes;
    if (in_tau) axes.insert(axes.begin(), catalogue.tau());
    const std::string connected = fmt::format("{}_{}{}", name, kind, Catalogue::suffix(in_tau));
    const std::string full =
        probe.means.empty() ? connected
                            : fmt::format("{}_full_{}{}", name, kind, Catalogue::suffix(in_tau));
    catalogue.add_sum(sum, probe, in_tau, full,
                      fmt::format("<{}_i{} {}_j>{}", probe.later_symbol, in_tau ? "(tau)" : "",
                                  probe.earlier_symbol, meaning),
                      axes);
    if (!probe.means.empty()) {
      add_array(catalogue, connected, "the connected part of " + full, axes, probe.is_complex,
                [=, means_name = probe.means](const Means& means) {
                  Correlator values = correlator(means, full);
                  subtract(means[means_name], values);
                  return values;
                });
    }
    if (in_tau)
      add_integral(catalogue, fmt::format("chi_{}_{}", name, kind), connected, own_axes,
                   probe.is_complex);
  }
}

}  // namespace

void add_site_resolved(Catalogue& catalogue, const std::string& name, const Probe& probe) {
  constexpr double kMostValues = 1e8;
  const double values =
      abs2(static_cast<double>(probe.anchors.length)) *
      static_cast<double>(catalogue.options().time_displaced ? catalogue.tau().length : 1);
  if (values > kMostValues) {
    throw Refusal("measure.site_resolved",
                  fmt::format("{} would have {:.3g} values, and the limit is {:g}", name, values,
                              kMostValues));
  }
  Probe plain = probe;
  if (probe.untwisted_from) plain.channel.later = plain.channel.earlier = probe.untwisted_from;
  add_connected(catalogue, &Channel::pairs, name, plain, "ij", "", {probe.anchors, probe.anchors},
                [](std::span<const double> means, Correlator& pairs) {
                  for (std::size_t k = 0; k < pairs.size(); ++k)
                    pairs[k].re -= means[k / means.size() % means.size()] * means[k % means.size()];
                });
}

void add_unwrapped(Catalogue& catalogue, const std::string& name, const Probe& probe) {
  const auto& crystal = catalogue.crystal();
  if (!crystal || crystal->periodic())
    throw Refusal("measure.unwrapped", "needs a generated lattice with an open direction");
  if (!is_neutral(*crystal, *probe.channel.later))
    throw Refusal("measure.unwrapped",
                  fmt::format("with model.flux, a sum of {} over translations is not gauge "
                              "invariant; measure.site_resolved gives it between any two sites",
                              name));
  const Grid cells = crystal->grid;
  const Grid span = unwrapped_span(*crystal);
  std::vector<double> shares = pair_shares(catalogue, probe);
  // The estimators take one factor for all kinds, and the operators that are offered agree in it.
  shares.resize(span.cells());
  Probe wide = unwrapped(catalogue, probe);
  for (int d = 0; d < span.cells(); ++d)
    wide.channel.factors[d] = cells.cells() * shares[d] * wide.channel.factors[d];
  add_connected(catalogue, &Channel::correlator, name, wide, "d",
                ", mean over the cells with i = j + d that have it",
                unwrapped_axes(catalogue, probe, false),
                [=](std::span<const double> means, Correlator& values) {
                  const Correlator products = cross_correlation(cells, span, means, means);
                  for (std::size_t k = 0; k < values.size(); ++k)
                    values[k].re -= shares[k % shares.size()] * products[k % products.size()].re;
                });
}

}  // namespace dqmc
