// Contractions on the exact Green's functions. Scalar is the type of those, and Value that of the
// contractions' numbers: real ones need no complex arithmetic on a real G.
#pragma once

#include <cstdint>

#include "core/backend/backend.hpp"
#include "core/fermion/fermions.hpp"
#include "core/measure/output.hpp"
#include "core/parallel/time_split.hpp"
#include "core/stabilize/green_view.hpp"

namespace dqmc {

// hole = (1 − G)†, so that equal times are a case of different ones. One team for a tile.
template <class Scalar>
struct HoleOfGreen {
  static constexpr int kTile = 32;
  MatrixBatch batch;
  const Scalar* green;
  Scalar* hole;

  [[nodiscard]] DQMC_HOST_DEVICE int tiles() const { return (batch.n + kTile - 1) / kTile; }
  [[nodiscard]] TeamLaunch launch() const {
    return {Index{batch.count} * tiles() * tiles(),
            std::min<Index>(batch.area(), kTile * kTile / 4),
            kTile * (kTile + 1) * Index{sizeof(Scalar)}};
  }

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index item, void* scratch) const {
    const Index first = item / tiles() / tiles() * batch.area();
    const int row = static_cast<int>(item % tiles()) * kTile;
    const int column = static_cast<int>(item / tiles() % tiles()) * kTile;
    const int rows = batch.n - row < kTile ? batch.n - row : kTile;
    const int columns = batch.n - column < kTile ? batch.n - column : kTile;
    auto* tile = static_cast<Scalar*>(scratch);
    team.each(columns, rows, [&](int j, int i) {
      tile[j * (kTile + 1) + i] = green[first + Index{column + j} * batch.n + row + i];
    });
    team.sync();
    team.each(rows, columns, [&](int i, int j) {
      hole[first + Index{row + i} * batch.n + column + j] =
          from_real<Scalar>(row + i == column + j ? 1 : 0) - conj(tile[j * (kTile + 1) + i]);
    });
  }
};

template <class Value>
struct alignas(16) WeightedSite {
  Value amplitude;
  int site;
};

// Tables of taps are filled up with zeros to a multiple of this width.
constexpr int kTapBlock = 4;

// A plain line has widths of 0, and its two ends are places in `sites`, or −1 for the anchor
// itself. The ends of any other are places in `taps`.
struct alignas(16) LineCode {
  int left;
  int right;
  std::uint8_t left_width;
  std::uint8_t right_width;
  std::uint8_t matrix;
  bool hole;
  bool conjugated;
  bool is_kept = false;  // as a profile of its own, whose place in a walker's row is `left`
};

template <class Value>
struct LineTables {
  const LineCode* lines;
  const int* sites;
  const WeightedSite<Value>* taps;

  [[nodiscard]] DQMC_HOST_DEVICE int site(int place, int anchor) const {
    return place < 0 ? anchor : sites[place + anchor];
  }

  // Of a line that is not plain. row(i)(j) is its element between two sites.
  template <class Row>
  [[nodiscard]] DQMC_KERNEL Value smeared(LineCode line, int anchors, int a, int b,
                                          const Row& row) const {
    return line.left_width > 2 && line.right_width > 2
               ? in_blocks<kTapBlock>(line, anchors, a, b, row)
               : in_blocks<2>(line, anchors, a, b, row);
  }

 private:
  // A block of taps stays in registers.
  template <int kBlock, class Row>
  [[nodiscard]] DQMC_KERNEL Value in_blocks(LineCode line, int anchors, int a, int b,
                                            const Row& row) const {
    Value sum{};
    for (int first = 0; first < line.left_width; first += kBlock) {
      for (int second = 0; second < line.right_width; second += kBlock) {
        const WeightedSite<Value>* left = settled(taps + (line.left + first * anchors + a));
        const WeightedSite<Value>* right = settled(taps + (line.right + second * anchors + b));
        WeightedSite<Value> columns[kBlock];
        DQMC_UNROLL
        for (int n = 0; n < kBlock; ++n) columns[n] = right[Index{n} * anchors];
        DQMC_UNROLL
        for (int m = 0; m < kBlock; ++m) {
          const WeightedSite<Value> tap = left[Index{m} * anchors];
          const auto element = row(tap.site);
          Value along{};
          DQMC_UNROLL
          for (const auto& column : columns) along += element(column.site) * column.amplitude;
          sum += tap.amplitude * along;
        }
      }
    }
    return sum;
  }
};

struct LinkCode {
  int bonds;  // as a plain line's end
  bool conjugated;
};

template <class Value>
struct MonomialCode {
  Value coefficient;
  int weight;  // a place in `taps`, or −1
  Range lines;
  Range links;
};

struct ProfileCode {
  Range values;  // in a walker's row of all profiles
  Range monomials;
};

// `phased_sectors` is 0 if the determinants' product is positive.
template <class Scalar>
DQMC_KERNEL Scalar phase_of_weight(const GreenView<Scalar>& view, const Sector* sectors,
                                   int phased_sectors, int matrices, Index walker) {
  Scalar product = view.factors != nullptr ? view.factors[walker] : from_real<Scalar>(1);
  for (int s = 0; s < phased_sectors; ++s) {
    const Scalar own = view.determinants[walker * matrices + sectors[s].matrix].phase;
    for (int copy = 0; copy < sectors[s].copies(); ++copy)
      product = (sectors[s].is_conjugated() ? conj(own) : own) * product;
  }
  return product;
}

// The weight's phase comes first in a walker's row.
constexpr int kPhasePlace = 0;

// One team for each walker and profile, and one more for the walker's phase.
template <class Scalar, class Value>
struct EvaluateProfiles {
  GreenView<Scalar> view;
  int ndim;
  int matrices;
  int phased_sectors;  // 0 if the weight is positive
  const Sector* sectors;
  LineTables<Value> tables;
  int count;
  const ProfileCode* profiles;
  const MonomialCode<Value>* monomials;
  const LinkCode* links;
  Index row_length;
  Value* rows;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index item, void* /*scratch*/) const {
    const Index walker = item / (count + 1);
    Value* row = rows + walker * row_length;
    if (item % (count + 1) == count) {
      if (team.leads())
        row[kPhasePlace] =
            phase_of_weight(view, sectors, phased_sectors, matrices, walker) * from_real<Value>(1);
      return;
    }
    const ProfileCode profile = profiles[item % (count + 1)];
    team.each(profile.values.count, [&](Index anchor) {
      Value sum{};
      for (int m = 0; m < profile.monomials.count; ++m)
        sum += evaluate(monomials[profile.monomials.first + m], walker, profile.values.count,
                        static_cast<int>(anchor));
      row[profile.values.first + anchor] = sum;
    });
  }

 private:
  [[nodiscard]] DQMC_KERNEL Value evaluate(const MonomialCode<Value>& monomial, Index walker,
                                           int anchors, int anchor) const {
    Value value = monomial.coefficient;
    if (monomial.weight >= 0) value = value * tables.taps[monomial.weight + anchor].amplitude;
    for (int k = 0; k < monomial.links.count; ++k) {
      const LinkCode link = links[monomial.links.first + k];
      const Scalar z = view.links[walker * view.link_stride + tables.site(link.bonds, anchor)];
      value = (link.conjugated ? conj(z) : z) * value;
    }
    for (int k = 0; k < monomial.lines.count; ++k) {
      const LineCode line = tables.lines[monomial.lines.first + k];
      if (line.is_kept) {
        value = rows[walker * row_length + line.left + anchor] * value;
        continue;
      }
      const Scalar* green = view.equal_time + (walker * matrices + line.matrix) * ndim * ndim;
      const auto element = [&](int i, int j) {
        const Scalar own = line.hole
                               ? from_real<Scalar>(i == j ? 1 : 0) - green[Index{i} * ndim + j]
                               : green[Index{j} * ndim + i];
        return line.conjugated ? conj(own) : own;
      };
      const auto row = [&](int i) { return [&element, i](int j) { return element(i, j); }; };
      value = line.left_width == 0
                  ? element(tables.site(line.left, anchor), tables.site(line.right, anchor)) * value
                  : tables.smeared(line, anchors, anchor, anchor, row) * value;
    }
    return value;
  }
};

template <class Value>
struct MeanCode {
  Value coefficient;
  int anchors;
  int profile;  // a place in a walker's row, or −1
  double scale;
  Output each, total;
};

// One team for each walker, since several means may add to one observable.
template <class Value>
struct AddMeans {
  double weight;
  int count;
  const MeanCode<Value>* means;
  Index row_length;
  const Value* rows;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index walker, void* /*scratch*/) const {
    const Value* row = rows + walker * row_length;
    for (int k = 0; k < count; ++k) {
      const MeanCode<Value>& mean = means[k];
      const Value factor = weight * (row[kPhasePlace] * mean.coefficient);
      double sum = 0;
      team.each(mean.anchors, [&](Index anchor) {
        const double own = real(mean.profile < 0 ? factor : factor * row[mean.profile + anchor]);
        mean.each.add(walker, anchor, own);
        sum += own;
      });
      sum = team.sum(sum);
      if (team.leads()) mean.total.add(walker, 0, mean.scale * sum);
    }
  }
};

template <class Value>
struct alignas(16) TermCode {
  Value coefficient;
  int later;  // places in a walker's row of profiles, or −1
  int earlier;
  Range lines;
};

struct ChannelCode {
  Range terms;
  int sum;            // which of the partial sums is its own
  int staggered_sum;  // or −1
  const Complex* factors;
  double scale;
  Output correlator, pairs, uniform, staggered, local, local_in_tau, uniform_in_tau;
};

// Channels whose pairs of anchors are visited together. Their partial sums are
// [walkers, parts, sums, kinds, kinds, displacements], where a part is some of the earlier cells.
struct PairBatch {
  static constexpr int kMostSums = 12;

  Grid cells;
  Grid span;
  int kinds;
  int displacements;  // all of the span, or the first alone
  int cells_in_part;
  int sums;
  int count;
  const ChannelCode* channels;

  [[nodiscard]] DQMC_HOST_DEVICE int parts() const {
    return (cells.cells() + cells_in_part - 1) / cells_in_part;
  }
  [[nodiscard]] DQMC_HOST_DEVICE Index length() const {
    return Index{kinds} * kinds * displacements;
  }
};

// What a view of the Green's functions counts for.
struct ViewWeights {
  int l;  // 0 at equal times
  double of_correlators;
  double of_sums;
};

// One element for each walker, part, two kinds and displacement, so neighbouring lanes read
// neighbouring rows. It reads each term once for several cells, whose loads then overlap.
template <class Scalar, class Value>
struct CorrelatePairs {
  // A GPU has registers for no more than the few.
  static constexpr int kFew = 4;
  static constexpr int kMany = DQMC_GPU_OR_CPU(kFew, 16);

  PairBatch batch;
  ViewWeights weights;
  int ndim;
  int matrices;
  const Scalar* particle;
  const Scalar* hole;  // conjugated, as in GreenView
  const int* signs;
  LineTables<Value> tables;
  const TermCode<Value>* terms;
  Index row_length;
  const Value* later_rows;
  const Value* earlier_rows;
  Value* partial_sums;

  DQMC_KERNEL void operator()(Index k) const {
    if (kMany > kFew && batch.cells_in_part >= kMany && batch.cells.cells() >= kMany)
      return correlate<kMany>(k);
    correlate<kFew>(k);
  }

  template <int kTogether>
  DQMC_KERNEL void correlate(Index k) const {
    const Index element = k % batch.length();
    const Index walker = k / batch.length() / batch.parts();
    const int first = static_cast<int>(k / batch.length() % batch.parts()) * batch.cells_in_part;
    const int end = first + batch.cells_in_part < batch.cells.cells() ? first + batch.cells_in_part
                                                                      : batch.cells.cells();
    const int anchors = batch.kinds * batch.cells.cells();
    const OfWalker own = of_walker(walker);
    Walk walk(batch, element, first);
    Value sums[PairBatch::kMostSums];
    for (int s = 0; s < batch.sums; ++s) sums[s] = {};
    for (int cell = first; cell < end; cell += kTogether) {
      Pairs<kTogether> pairs;
      DQMC_UNROLL
      for (int c = 0; c < kTogether; ++c) {
        pairs.exists[c] = walk.step(batch, pairs.later[c], pairs.earlier[c]) && cell + c < end;
        if (!pairs.exists[c]) pairs.later[c] = pairs.earlier[c] = 0;
      }
      for (int n = 0; n < batch.count; ++n) {
        const ChannelCode& channel = batch.channels[n];
        Value values[kTogether]{};
        const Range range = channel.terms;
        for (int t = range.first; t < range.first + range.count; ++t)
          add_term(terms[t], own, anchors, pairs, values);
        collect(channel, walker, anchors, pairs, values, sums);
      }
    }
    for (int s = 0; s < batch.sums; ++s)
      partial_sums[((k - element) * batch.sums) + s * batch.length() + element] = sums[s];
  }

  struct OfWalker {
    const Scalar* particle;
    const Scalar* hole;
    const Value* later_row;
    const Value* earlier_row;
  };

  [[nodiscard]] DQMC_KERNEL OfWalker of_walker(Index walker) const {
    const Index place = walker * matrices * ndim * ndim;
    return {settled(particle + place), settled(hole + place),
            settled(later_rows + walker * row_length), settled(earlier_rows + walker * row_length)};
  }

  template <int kTogether>
  struct Pairs {
    int later[kTogether];
    int earlier[kTogether];
    bool exists[kTogether];
  };

  // Through the earlier cells in order, with the later one at a fixed displacement.
  struct Walk {
    DQMC_KERNEL Walk(const PairBatch& batch, Index element, int first)
        : cell(first),
          later_kind(static_cast<int>(element / batch.displacements / batch.kinds)),
          earlier_kind(static_cast<int>(element / batch.displacements % batch.kinds)) {
      const int r = static_cast<int>(element % batch.displacements);
      const Grid span = batch.span;
      const Grid cells = batch.cells;
      shift[0] = r / (span.ly * span.lz);
      shift[1] = r / span.lz % span.ly;
      shift[2] = r % span.lz;
      here[0] = first / (cells.ly * cells.lz);
      here[1] = first / cells.lz % cells.ly;
      here[2] = first % cells.lz;
    }

    // Returns whether the later cell lies within the lattice.
    DQMC_KERNEL bool step(const PairBatch& batch, int& later, int& earlier) {
      const Grid cells = batch.cells;
      const auto there = [&](int axis, int side) {
        return here[axis] + shift[axis] - (here[axis] + shift[axis] < side ? 0 : side);
      };
      const int x = there(0, batch.span.lx);
      const int y = there(1, batch.span.ly);
      const int z = there(2, batch.span.lz);
      later = ((x * cells.ly + y) * cells.lz + z) * batch.kinds + later_kind;
      earlier = cell++ * batch.kinds + earlier_kind;
      if (++here[2] == cells.lz) {
        here[2] = 0;
        ++here[1];
      }
      if (here[1] == cells.ly) {
        here[1] = 0;
        ++here[0];
      }
      return x < cells.lx && y < cells.ly && z < cells.lz;
    }

    int cell;
    int later_kind;
    int earlier_kind;
    int shift[3];
    int here[3];
  };

  template <int kTogether>
  DQMC_KERNEL void add_term(TermCode<Value> term, const OfWalker& own, int anchors,
                            const Pairs<kTogether>& pairs, Value (&values)[kTogether]) const {
    Value products[kTogether];
    DQMC_UNROLL
    for (Value& product : products) product = term.coefficient;
    const auto times_profile = [&](const Value* rows, int place, const int (&at)[kTogether]) {
      if (place < 0) return;
      const Value* profile = settled(rows + place);
      DQMC_UNROLL
      for (int c = 0; c < kTogether; ++c) products[c] = profile[at[c]] * products[c];
    };
    times_profile(own.later_row, term.later, pairs.later);
    times_profile(own.earlier_row, term.earlier, pairs.earlier);
    for (int k = term.lines.first; k < term.lines.first + term.lines.count; ++k) {
      const LineCode line = tables.lines[k];
      const Scalar* matrix =
          settled((line.hole ? own.hole : own.particle) + Index{line.matrix} * ndim * ndim);
      const auto read = [&](Scalar value) {
        return line.conjugated != line.hole ? conj(value) : value;
      };
      const auto element = [&](int i, int j) {
        return read(matrix[static_cast<unsigned>(j) * ndim + i]);
      };
      const auto row = [&](int i) {
        return [&read, first = settled(matrix + i), side = ndim](int j) {
          return read(first[static_cast<unsigned>(j) * side]);
        };
      };
      if (line.left_width > 0) {
        DQMC_UNROLL
        for (int c = 0; c < kTogether; ++c)
          products[c] =
              tables.smeared(line, anchors, pairs.later[c], pairs.earlier[c], row) * products[c];
      } else if (line.left < 0 && line.right < 0) {
        DQMC_UNROLL
        for (int c = 0; c < kTogether; ++c)
          products[c] = element(pairs.later[c], pairs.earlier[c]) * products[c];
      } else {
        DQMC_UNROLL
        for (int c = 0; c < kTogether; ++c)
          products[c] = element(tables.site(line.left, pairs.later[c]),
                                tables.site(line.right, pairs.earlier[c])) *
                        products[c];
      }
    }
    DQMC_UNROLL
    for (int c = 0; c < kTogether; ++c) {
      if (pairs.exists[c]) values[c] += products[c];
    }
  }

  template <int kTogether>
  DQMC_KERNEL void collect(const ChannelCode& channel, Index walker, int anchors,
                           const Pairs<kTogether>& pairs, const Value (&values)[kTogether],
                           Value* sums) const {
    Value plain{};
    DQMC_UNROLL
    for (const Value& value : values) plain += value;
    sums[channel.sum] += plain;
    if (channel.staggered_sum >= 0) {
      Value staggered{};
      DQMC_UNROLL
      for (int c = 0; c < kTogether; ++c)
        staggered += signs[pairs.later[c]] == signs[pairs.earlier[c]] ? values[c] : -values[c];
      sums[channel.staggered_sum] += staggered;
    }
    if (!channel.pairs.wanted()) return;
    const Value factor = weights.of_correlators * later_rows[walker * row_length + kPhasePlace];
    DQMC_UNROLL
    for (int c = 0; c < kTogether; ++c) {
      if (pairs.exists[c])
        channel.pairs.add(
            walker, (Index{weights.l} * anchors + pairs.later[c]) * anchors + pairs.earlier[c],
            factor * values[c]);
    }
  }
};

// Adds up the parts. One team for each walker and channel.
template <class Value>
struct CollectPairs {
  PairBatch batch;
  ViewWeights weights;
  Index row_length;
  const Value* rows;
  const Value* partial_sums;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index item, void* /*scratch*/) const {
    const Index walker = item / batch.count;
    const ChannelCode& channel = batch.channels[item % batch.count];
    const Value phase = rows[walker * row_length + kPhasePlace];
    const auto total = [&](int sum, Index element) {
      Value value{};
      for (Index part = walker * batch.parts(); part < (walker + 1) * batch.parts(); ++part)
        value += partial_sums[(part * batch.sums + sum) * batch.length() + element];
      return phase * value;
    };
    double uniform = 0;
    double staggered = 0;
    double local = 0;
    team.each(batch.length(), [&](Index element) {
      const Value value = total(channel.sum, element);
      const Index r = element % batch.displacements;
      const Complex factor = channel.factors != nullptr ? channel.factors[r] : Complex{1, 0};
      channel.correlator.add(walker, weights.l * batch.length() + element,
                             (weights.of_correlators / batch.cells.cells()) * (value * factor));
      uniform += real(value);
      if (r == 0 && element / batch.displacements % (batch.kinds + 1) == 0) local += real(value);
      if (channel.staggered_sum >= 0) staggered += real(total(channel.staggered_sum, element));
    });
    const auto add = [&](const Output& output, Index element, double weight, double own) {
      if (!output.wanted()) return;
      own = team.sum(own);
      if (team.leads()) output.add(walker, element, weight * channel.scale * own);
    };
    add(channel.uniform, 0, weights.of_sums, uniform);
    add(channel.staggered, 0, weights.of_sums, staggered);
    add(channel.local, 0, weights.of_sums, local);
    add(channel.local_in_tau, weights.l, weights.of_correlators, local);
    add(channel.uniform_in_tau, weights.l, weights.of_correlators, uniform);
  }
};

}  // namespace dqmc
