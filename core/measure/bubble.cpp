#include "core/measure/bubble.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/error.hpp"
#include "core/measure/pairs.hpp"
#include "core/measure/wick.hpp"

namespace dqmc {
namespace {

// ⟨c†_i(τ) c_j(0)⟩ of one flavour, from the mean G: by displacement on a periodic crystal, and by
// sites on any other.
class MeanHoles {
 public:
  MeanHoles(const Crystal& crystal, bool is_periodic, const Means& means, bool in_tau)
      : crystal_(crystal),
        is_periodic_(is_periodic),
        in_tau_(in_tau),
        green_(
            correlator(means, (is_periodic_ ? "green_r" : "green_ij") + Catalogue::suffix(in_tau))),
        ndim_(Index{crystal.grid.cells()} * crystal.orbitals()),
        slice_(ndim_ * (is_periodic_ ? crystal.orbitals() : ndim_)) {}

  [[nodiscard]] bool is_periodic() const { return is_periodic_; }
  [[nodiscard]] Index slices() const { return std::ssize(green_) / slice_; }

  // It is G_ji(β − τ).
  Complex operator()(Index l, int i, int j) const {
    if (in_tau_) return green(slices() - 1 - l, j, i);
    return from_real<Complex>(i == j ? 1 : 0) - green(0, j, i);
  }

 private:
  // green_r holds a boundary's phase where i + r crosses it.
  [[nodiscard]] Complex green(Index l, int i, int j) const {
    if (!is_periodic_) return green_[l * slice_ + i * ndim_ + j];
    const int orbitals = crystal_.orbitals();
    const Offset to = crystal_.grid.coordinates(i / orbitals);
    const Offset from = crystal_.grid.coordinates(j / orbitals);
    Index place = Index{i % orbitals} * orbitals + j % orbitals;
    Complex phase{1, 0};
    for (int axis = 0; axis < 3; ++axis) {
      const int side = crystal_.grid.sides()[axis];
      place = place * side + (to[axis] - from[axis] + side) % side;
      if (to[axis] < from[axis] && crystal_.boundaries[axis].twist != 0)
        phase = phase * conj(crystal_.boundaries[axis].phase());
    }
    return phase * green_[l * slice_ + place];
  }

  const Crystal& crystal_;
  bool is_periodic_;
  bool in_tau_;
  Correlator green_;
  Index ndim_;
  Index slice_;
};

class Bubble {
 public:
  Bubble(Crystal crystal, int flavors, const Channel& channel)
      : crystal_(std::move(crystal)),
        kinds_(channel.kinds()),
        wick_({{flavors}}, {}, false),
        contraction_(wick_.contract(channel)) {}

  // Its sums over the earlier cell, by displacements that wrap round this span. On a periodic
  // crystal one cell stands for all.
  [[nodiscard]] Correlator of(const MeanHoles& holes, Grid span) const {
    const Grid grid = crystal_.grid;
    const int sources = holes.is_periodic() ? 1 : grid.cells();
    Correlator values(holes.slices() * kinds_ * kinds_ * span.cells());
    for (int k = 0; k < grid.cells() * sources; ++k) {
      const int later = k / sources;
      const int earlier = k % sources;
      int d = 0;
      for (int axis = 0; axis < 3; ++axis) {
        const int side = span.sides()[axis];
        d = d * side +
            (grid.coordinates(later)[axis] - grid.coordinates(earlier)[axis] + side) % side;
      }
      const Complex factor = holes.is_periodic() ? mean_twist(d) : Complex{1.0 / sources, 0};
      for (Index rest = 0; rest < holes.slices() * kinds_ * kinds_; ++rest) {
        values[rest * span.cells() + d] +=
            factor * between(holes, rest / kinds_ / kinds_,
                             later * kinds_ + static_cast<int>(rest / kinds_ % kinds_),
                             earlier * kinds_ + static_cast<int>(rest % kinds_));
      }
    }
    return values;
  }

 private:
  // A pair that wraps round a twisted boundary differs from its image beyond it by two phases.
  [[nodiscard]] Complex mean_twist(int r) const {
    Complex mean{1, 0};
    for (int axis = 0; axis < 3; ++axis) {
      if (crystal_.boundaries[axis].twist == 0) continue;
      const double share = 1.0 * crystal_.grid.coordinates(r)[axis] / crystal_.grid.sides()[axis];
      mean =
          mean * (Complex{1 - share, 0} + share * unit_phase(2 * crystal_.boundaries[axis].twist));
    }
    return mean;
  }

  // Those of a pair hold no lines.
  [[nodiscard]] Complex profile(int number, int anchor) const {
    if (number == kUnity) return {1, 0};
    const Polynomial& own = wick_.profile(number);
    Complex sum{};
    for (std::size_t m = 0; m < own.monomials.size(); ++m) {
      const int weight = own.monomials[m].weight;
      sum += weight == kUnity ? own.coefficients[m]
                              : own.coefficients[m] * wick_.table(weight).amplitudes[anchor];
    }
    return sum;
  }

  [[nodiscard]] Complex between(const MeanHoles& holes, Index l, int a, int b) const {
    Complex total{};
    for (const PairTerm& term : contraction_) {
      Complex product = term.coefficient * profile(term.later, a) * profile(term.earlier, b);
      for (const Line& line : term.across) {
        const TapTable& left = wick_.table(line.left);
        const TapTable& right = wick_.table(line.right);
        Complex sum{};
        for (Index k = 0; k < Index{left.width} * right.width; ++k) {
          const Tap later = left.at(k / right.width * left.anchors + a);
          const Tap earlier = right.at(k % right.width * right.anchors + b);
          sum += later.amplitude * earlier.amplitude * holes(l, later.site, earlier.site);
        }
        product = product * sum;
      }
      total += product;
    }
    return total;
  }

  Crystal crystal_;
  int kinds_;
  Wick wick_;
  Contraction contraction_;
};

void require_sources(const Catalogue& catalogue, const std::string& name, const Probe& probe) {
  const auto refuse = [&](const char* cause) {
    throw Refusal("measure.vertex", fmt::format("{}: {}", name, cause));
  };
  for (const Term& term : probe.channel.earlier->terms) {
    if (term.ladders.size() != 2 || std::ranges::any_of(term.ladders, &Ladder::creates))
      refuse("only a pair operator has a bubble here");
  }
  if (catalogue.crystal() && catalogue.crystal()->has_flux())
    refuse("with model.flux, the mean G that a bubble is made of is not gauge invariant");
  if (!catalogue.fermions()->has_spin_symmetry)
    refuse("the bubble needs a model with the symmetry of spin rotations");
  if (catalogue.fermions()->is_polarized)
    refuse("the bubble needs the same number of particles in each flavour");
  if (!catalogue.crystal()) refuse("the bubble needs a generated lattice");
  if (!catalogue.has(name + "_r")) refuse("the vertex part needs pair among measure.groups");
  if (catalogue.cells_are_alike() && !catalogue.has("green_r"))
    refuse("the bubble needs green among measure.groups");
  if (!catalogue.cells_are_alike() && !catalogue.has("green_ij"))
    refuse(
        "without the symmetry of translation, the bubble needs green among measure.site_resolved");
}

}  // namespace

void add_vertex(Catalogue& catalogue, const std::string& name, const Probe& probe) {
  require_sources(catalogue, name, probe);
  const auto crystal = catalogue.crystal();
  const bool is_periodic = catalogue.cells_are_alike();
  const auto bubble =
      std::make_shared<const Bubble>(*crystal, catalogue.fermions()->flavors(), probe.channel);
  // In τ it takes the holes from G(β − τ).
  for (const bool in_tau : catalogue.times_of_sums()) {
    const std::string whole = name + "_r" + Catalogue::suffix(in_tau);
    const std::string part = name + "_bubble_r" + Catalogue::suffix(in_tau);
    derive_in_r(catalogue, name + "_bubble", probe, in_tau, whole + " from the mean G",
                [=](const Means& means, const Pairs& pairs) {
                  return pairs.of_sums(
                      bubble->of(MeanHoles(*crystal, is_periodic, means, in_tau), pairs.span()));
                });
    derive_in_r(catalogue, name + "_vertex", probe, in_tau, fmt::format("{} - {}", whole, part),
                [=](const Means& means, const Pairs& pairs) {
                  Correlator values = pairs.read(means, whole);
                  std::ranges::transform(values, pairs.read(means, part), values.begin(),
                                         std::minus());
                  return values;
                });
    for (const std::string& stem : {name + "_bubble", name + "_vertex"}) {
      add_in_q(catalogue, stem, probe, in_tau);
      const std::string source = (in_tau ? "chi_" : "") + stem + "_q";
      catalogue.add((in_tau ? "chi_" : "") + stem + "_uniform",
                    source + " at q = 0, over all orbitals", {},
                    [=, kinds = probe.kinds.length](const Means& means, std::span<double> out) {
                      const auto values = means[source];
                      out[0] = 0;
                      for (std::size_t k = 0; k < values.size(); k += crystal->grid.cells())
                        out[0] += values[k] / static_cast<double>(kinds);
                    });
    }
  }
}

}  // namespace dqmc
