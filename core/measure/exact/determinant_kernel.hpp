// The correlator of long products, in the form of wick_determinants.hpp.
#pragma once

#include "core/backend/small_determinant.hpp"
#include "core/measure/exact/exact_kernels.hpp"

namespace dqmc {

// Their places are in one list of numbers.
struct DeterminantCode {
  int size;
  int first_entry;
  int value;  // where it goes
};

template <class Value>
struct SummandCode {
  Value coefficient;
  Range factors;
};

struct DeterminantSumCode {
  Range entries;  // among the terms
  Range determinants;
  Range summands;
};

// In place of CorrelatePairs, for a batch of one channel. One team for each of its elements, whose
// lanes share out the entries, the determinants and the summands of each pair of anchors.
template <class Scalar, class Value>
struct CorrelateDeterminants {
  static constexpr int kMostRows = 12;
  using Plain = CorrelatePairs<Scalar, Value>;

  Plain plain;
  Range own_sums;
  const DeterminantSumCode* sums;
  const DeterminantCode* determinants;
  const SummandCode<Value>* summands;
  const int* numbers;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index item, void* scratch) const {
    const PairBatch& batch = plain.batch;
    const Index element = item % batch.length();
    const Index walker = item / batch.length() / batch.parts();
    const int first = static_cast<int>(item / batch.length() % batch.parts()) * batch.cells_in_part;
    const int anchors = batch.kinds * batch.cells.cells();
    typename Plain::Walk walk(batch, element, first);
    Value totals[2]{};
    for (int cell = first; cell < first + batch.cells_in_part && cell < batch.cells.cells();
         ++cell) {
      typename Plain::template Pairs<1> pair{};
      pair.exists[0] = walk.step(batch, pair.later[0], pair.earlier[0]);
      if (!pair.exists[0]) continue;
      Value own{};
      for (int s = own_sums.first; s < own_sums.first + own_sums.count; ++s)
        own += share_of(team, sums[s], walker, pair, static_cast<Value*>(scratch));
      const Value values[1]{
          narrowed<Value>({team.sum(real(own)), kIsComplex<Value> ? team.sum(imag(own)) : 0})};
      if (team.leads()) plain.collect(batch.channels[0], walker, anchors, pair, values, totals);
    }
    for (int s = 0; s < batch.sums && team.leads(); ++s)
      plain.partial_sums[(item - element) * batch.sums + s * batch.length() + element] = totals[s];
  }

 private:
  // This lane's.
  template <class Team, class Pair>
  DQMC_KERNEL Value share_of(const Team& team, DeterminantSumCode sum, Index walker,
                             const Pair& pair, Value* values) const {
    team.sync();
    team.each(sum.entries.count, [&](Index k) {
      Value entry[1]{};
      plain.add_term(plain.terms[sum.entries.first + k], plain.of_walker(walker),
                     plain.batch.kinds * plain.batch.cells.cells(), pair, entry);
      values[k] = entry[0];
    });
    team.sync();
    team.each(sum.determinants.count, [&](Index k) {
      const DeterminantCode code = determinants[sum.determinants.first + k];
      const int* entry = numbers + code.first_entry;
      Value square[kMostRows][kMostRows];
      for (int i = 0; i < code.size; ++i) {
        for (int j = 0; j < code.size; ++j, ++entry)
          square[i][j] = *entry < 0 ? Value{} : values[*entry];
      }
      values[code.value] = small_determinant(square, code.size);
    });
    team.sync();
    Value share{};
    team.each(sum.summands.count, [&](Index k) {
      const SummandCode<Value> summand = summands[sum.summands.first + k];
      Value product = summand.coefficient;
      for (int n = 0; n < summand.factors.count; ++n)
        product = product * values[numbers[summand.factors.first + n]];
      share += product;
    });
    return share;
  }
};

}  // namespace dqmc
