#include "core/measure/pairs.hpp"

#include <fmt/format.h>

#include <cmath>

namespace dqmc {

Grid unwrapped_span(const Crystal& crystal) {
  const auto side = [&](int axis) {
    const int cells = crystal.grid.sides().at(axis);
    return crystal.boundaries.at(axis).open ? 2 * cells - 1 : cells;
  };
  return {side(0), side(1), side(2)};
}

Probe unwrapped(const Catalogue& catalogue, const Probe& probe) {
  Probe wide = probe;
  const Grid span = wide.channel.span = unwrapped_span(*catalogue.crystal());
  wide.channel.factors.clear();
  for (int d = 0; d < span.cells(); ++d) {
    const auto [x, y, z] = span.coordinates(d);
    wide.channel.factors.push_back(unit_phase(dot(probe.twist, {1.0 * x, 1.0 * y, 1.0 * z})));
  }
  return wide;
}

std::vector<Axis> unwrapped_axes(const Catalogue& catalogue, const Probe& probe, bool in_tau) {
  const Crystal& crystal = *catalogue.crystal();
  std::vector<Axis> axes = catalogue.axes("d", in_tau, probe.kinds);
  for (int axis = 0; axis < crystal.dimensions(); ++axis)
    axes[axes.size() - crystal.dimensions() + axis].length =
        unwrapped_span(crystal).sides().at(axis);
  return axes;
}

std::vector<double> pair_shares(const Catalogue& catalogue, const Probe& probe) {
  const Grid cells = catalogue.crystal()->grid;
  const Grid span = unwrapped_span(*catalogue.crystal());
  const auto presence = [&](const std::function<bool(int)>& exists) {
    std::vector<double> values(cells.cells() * probe.kinds.length);
    for (int anchor = 0; anchor < std::ssize(values); ++anchor)
      values[anchor] = !exists || exists(anchor) ? 1 : 0;
    return values;
  };
  std::vector<double> shares;
  for (const Complex count :
       cross_correlation(cells, span, presence(probe.exists),
                         presence(probe.earlier_exists ? probe.earlier_exists : probe.exists)))
    shares.push_back(count.re > 0.5 ? 1 / std::round(count.re) : 0);
  return shares;
}

Pairs::Pairs(const Catalogue& catalogue)
    : cells_(catalogue.crystal()->grid),
      span_(catalogue.unwraps() ? unwrapped_span(*catalogue.crystal()) : cells_),
      wrapped_(catalogue.wrapped_sums()) {}

Pairs::Pairs(const Catalogue& catalogue, const Probe& probe)
    : cells_(catalogue.crystal()->grid),
      span_(unwrapped_span(*catalogue.crystal())),
      shares_(pair_shares(catalogue, probe)) {}

Index Pairs::place_of(Index element) const {
  const auto [x, y, z] = cells_.coordinates(static_cast<int>(element % cells_.cells()));
  return ((element / cells_.cells() * span_.lx + x) * span_.ly + y) * span_.lz + z;
}

Correlator Pairs::of_sums(const Correlator& sums) const {
  if (span_ == cells_) return sums;
  Correlator values(sums.size() / span_.cells() * cells_.cells());
  for (Index k = 0; k < std::ssize(values) && !shares_.empty(); ++k)
    values[k] = cells_.cells() * shares_[place_of(k) % shares_.size()] * sums[place_of(k)];
  for (Index k = 0; k < std::ssize(sums) && shares_.empty(); ++k) {
    Index element = k / span_.cells();
    const Offset d = span_.coordinates(static_cast<int>(k % span_.cells()));
    for (int axis = 0; axis < 3; ++axis) {
      const int side = cells_.sides().at(axis);
      element = element * side + (d.at(axis) < side ? d.at(axis) : d.at(axis) + 1 - side);
    }
    values[element] += sums[k];
  }
  return values;
}

Correlator Pairs::read(const Means& means, const std::string& name) const {
  const auto found = wrapped_.find(name);
  return found != wrapped_.end() ? (*found->second)(means) : correlator(means, name);
}

void Pairs::subtract(std::span<const double> means, Correlator& correlator) const {
  const Correlator products = of_sums(cross_correlation(cells_, span_, means, means));
  for (std::size_t k = 0; k < correlator.size(); ++k)
    correlator[k].re -= products[k % products.size()].re / cells_.cells();
}

void add_in_r(Catalogue& catalogue, const std::string& stem, const Probe& probe, bool in_tau,
              const std::string& definition) {
  const std::string suffix = Catalogue::suffix(in_tau);
  const std::string meaning =
      !definition.empty() ? definition
                          : fmt::format("sum_i <{}_{{i+r}}{} {}_i>/cells", probe.later_symbol,
                                        in_tau ? "(tau)" : "", probe.earlier_symbol);
  if (!catalogue.unwraps()) {
    return catalogue.add_sum(&Channel::correlator, probe, in_tau, stem + "_r" + suffix, meaning,
                             catalogue.axes("r", in_tau, probe.kinds));
  }
  const std::string sums = stem + "_sum_d" + suffix;
  catalogue.add_sum(&Channel::correlator, unwrapped(catalogue, probe), in_tau, sums,
                    meaning + ", where r does not wrap round an open direction",
                    unwrapped_axes(catalogue, probe, in_tau));
  derive_in_r(catalogue, stem, probe, in_tau, sums + " as a mean over the pairs that exist",
              [sums](const Means& means, const Pairs& pairs) {
                return pairs.of_sums(correlator(means, sums));
              });
}

void derive_in_r(Catalogue& catalogue, const std::string& stem, const Probe& probe, bool in_tau,
                 const std::string& definition, const PairFormula& formula) {
  const auto over = [&](Pairs pairs) -> Formula {
    return
        [formula, pairs = std::move(pairs)](const Means& means) { return formula(means, pairs); };
  };
  const std::string name = stem + "_r" + Catalogue::suffix(in_tau);
  add_array(catalogue, name, definition, catalogue.axes("r", in_tau, probe.kinds), probe.is_complex,
            over(catalogue.unwraps() ? Pairs(catalogue, probe) : Pairs(catalogue)));
  if (catalogue.unwraps()) catalogue.set_wrapped_sum(name, over(Pairs(catalogue)));
}

Formula wrapped_sum(const Catalogue& catalogue, const std::string& name) {
  return [name, pairs = Pairs(catalogue)](const Means& means) { return pairs.read(means, name); };
}

}  // namespace dqmc
