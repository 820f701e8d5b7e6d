#include "core/measure/pairs.hpp"
#include "core/models/phonons.hpp"

namespace dqmc {
namespace {

// For each cell, the anchors of one family after another.
std::vector<int> modes_by_cell(const std::vector<PhononFamily>& families, Index cells) {
  std::vector<int> modes;
  for (Index cell = 0; cell < cells; ++cell) {
    for (const PhononFamily& family : families) {
      const Index kinds = std::ssize(family.mode_at) / cells;
      modes.insert(modes.end(), family.mode_at.begin() + cell * kinds,
                   family.mode_at.begin() + (cell + 1) * kinds);
    }
  }
  return modes;
}

// Less the product of the two kinds' means over the cells that have them.
Correlator connected(Correlator values, std::span<const double> means,
                     const std::vector<int>& modes, Index kinds, const Pairs& pairs) {
  std::vector<double> sums(kinds);
  std::vector<double> counts(kinds);
  for (Index anchor = 0; anchor < std::ssize(modes); ++anchor) {
    sums[anchor % kinds] += means[anchor];
    counts[anchor % kinds] += modes[anchor] >= 0 ? 1 : 0;
  }
  const Index cells = std::ssize(modes) / kinds;
  for (Index k = 0; k < std::ssize(values); ++k) {
    const Index a = k / cells / kinds % kinds;
    const Index b = k / cells % kinds;
    values[k].re -= pairs.exist(k) ? sums[a] / counts[a] * sums[b] / counts[b] : 0;
  }
  return values;
}

}  // namespace

void declare_phonon_observables(Catalogue& catalogue, const std::vector<PhononFamily>& families) {
  if (families.empty()) return;
  const auto& crystal = catalogue.crystal();
  const std::vector<int> modes = modes_by_cell(families, crystal ? crystal->grid.cells() : 1);
  const auto count = static_cast<int>(std::ssize(modes) - std::ranges::count(modes, -1));
  const Operator x = displacement_operator(modes);
  catalogue.add_mean("phonon_x", "<b + b+>, mean over the modes", {x}, count);
  catalogue.add_mean("phonon_x2", "<(b + b+)^2>, mean over the modes", {x * x}, count);

  Probe probe = catalogue.probe(x, "X");
  probe.is_complex = false;
  probe.kinds.name = "phonon";
  probe.anchors.name = "mode";
  probe.means = "phonon_mode";
  catalogue.offer("phonon", probe);
  catalogue.add_each(probe.means, "<X> of each mode, X = b + b+, cell by cell", {probe.anchors}, x);
  if (!catalogue.has_group("phonon") || !crystal) return;
  probe.exists = [modes](int anchor) { return modes[anchor] >= 0; };
  for (const bool in_tau : catalogue.times()) {
    const std::string full = "phonon_full_r" + Catalogue::suffix(in_tau);
    add_in_r(catalogue, "phonon_full", probe, in_tau);
    derive_in_r(catalogue, "phonon", probe, in_tau, "the connected part of " + full,
                [full, modes, kinds = probe.kinds.length](const Means& means, const Pairs& pairs) {
                  return connected(pairs.read(means, full), means["phonon_mode"], modes, kinds,
                                   pairs);
                });
    add_in_q(catalogue, "phonon", probe, in_tau);
  }
}

}  // namespace dqmc
