#pragma once

#include <array>

#include "core/backend/pivot_block.hpp"

namespace dqmc {

constexpr int kStackBlockSize = 32;

template <class Scalar, Elimination kElimination>
class StackBlock {
 public:
  struct Step {
    int index;
  };

  explicit StackBlock(void* /*scratch*/) {}

  template <class Body>
  void fill(int size, const Body& value) {
    size_ = size;
    for (int j = 0; j < size; ++j) {
      for (int i = 0; i < size; ++i) columns_[j][i] = value(i, j);
    }
  }
  void take_from_one() {
    fill(size_, [&](int i, int j) { return from_real<Scalar>(i == j ? 1 : 0) - columns_[j][i]; });
  }
  template <class Body>
  void drain(int begin, int end, const Body& body) const {
    for (int j = begin; j < end; ++j) {
      for (int i = begin; i < end; ++i) body(i, j, columns_[j][i]);
    }
  }
  template <class Body>
  static void each_step(int size, const Body& body) {
    for (int index = 0; index < size; ++index) body(Step{index});
  }

  static void publish(Step /*step*/) {}
  [[nodiscard]] Scalar pivot(Step step) const { return columns_[step.index][step.index]; }

  void eliminate(Step step, Scalar gain) {
    const int own = step.index;
    Column column = columns_[own];
    Column row;
    for (int k = 0; k < size_; ++k) row[k] = -gain * columns_[k][own];
    column[own] = pivot_in_column<kElimination>(pivot(step));
    row[own] = -gain * pivot_in_row<kElimination>(pivot(step));
    for (int k = 0; k < size_ && kElimination != Elimination::kRankOne; ++k) columns_[k][own] = {};
    if (kElimination == Elimination::kInverse) columns_[own] = {};
    // A fixed length lets the compiler keep the column in registers.
    const auto update = [&](auto rows) {
      for (int j = kElimination == Elimination::kTriangular ? own + 1 : 0; j < size_; ++j) {
        for (int i = 0; i < rows; ++i) {
          columns_[j][i] = multiply_add(column[i], row[j], columns_[j][i]);
        }
      }
    };
    if (size_ == kSize) {
      update(std::integral_constant<int, kSize>{});
    } else {
      update(size_);
    }
  }

  static Scalar reciprocal_of(Scalar value) { return reciprocal(value); }
  template <int kBlocks, class Choose>
  static std::uint64_t eliminate_chosen(StackBlock (&blocks)[kBlocks], int size,
                                        const Choose& choose) {
    std::uint64_t chosen = 0;
    each_step(size, [&](Step step) {
      Scalar pivots[kBlocks];
      Scalar gains[kBlocks];
      for (int block = 0; block < kBlocks; ++block) pivots[block] = blocks[block].pivot(step);
      if (!choose(step.index, pivots, gains)) return;
      chosen |= std::uint64_t{1} << step.index;
      for (int block = 0; block < kBlocks; ++block) blocks[block].eliminate(step, gains[block]);
    });
    return chosen;
  }
  template <class Choose>
  static void eliminate_pairs(StackBlock (&block)[1], int size, const Choose& choose) {
    const auto& columns = block[0].columns_;
    for (int k = 0; k < size; k += 2) {
      const Scalar square[] = {columns[k][k], columns[k][k + 1], columns[k + 1][k],
                               columns[k + 1][k + 1]};
      Scalar gains[2];
      choose(k / 2, square, gains);
      block[0].eliminate(Step{k}, gains[0]);
      block[0].eliminate(Step{k + 1}, gains[1]);
    }
  }

 private:
  static constexpr int kSize = kStackBlockSize;
  using Column = std::array<Scalar, kSize>;
  alignas(64) std::array<Column, kSize> columns_;
  int size_ = 0;
};

// A team of one. On a GPU, `each` spreads the calls over the team's threads, the same index always
// to the same thread, and the reductions are collective.
struct SerialTeam {
  // How much of a row of scratch one call of `each` should work on.
  static constexpr int kPackBytes = 128;
  template <class Scalar, int kLanes, Elimination kElimination>
  using PivotBlock = StackBlock<Scalar, kElimination>;
  template <class Scalar, Elimination kElimination>
  using ChoiceBlock = StackBlock<Scalar, kElimination>;

  template <class Body>
  void each(Index count, const Body& body) const {
    for (Index k = 0; k < count; ++k) body(k);
  }
  template <class Body>
  void each(int outer, int inner, const Body& body) const {
    for (int a = 0; a < outer; ++a) {
      for (int b = 0; b < inner; ++b) body(a, b);
    }
  }
  // `kInner` is a power of two, up to 32.
  template <int kInner, class Body>
  void each(int outer, const Body& body) const {
    each(outer, kInner, body);
  }
  // A copy into the scratch, which is complete only after await_fetches().
  template <class T>
  static void fetch(T& to, const T& from) {
    to = from;
  }
  static void await_fetches() {}
  static void sync() {}
  static bool leads() { return true; }
  static double sum(double value) { return value; }
  static Complex sum(Complex value) { return value; }
  static double max(double value) { return value; }
  // The first place from `begin` on whose flag is not 0, or `end`.
  static int first_set(const std::uint8_t* flags, int begin, int end) {
    while (begin < end && flags[begin] == 0) ++begin;
    return begin;
  }
};

}  // namespace dqmc
