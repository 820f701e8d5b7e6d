#pragma once

#include <algorithm>
#include <array>

#include "core/backend/square.hpp"

namespace dqmc {

template <class Scalar>
class StackSquare {
 public:
  static constexpr int kSize = 32;
  struct Step {
    int index;
  };

  explicit StackSquare(void* /*scratch*/) {}

  template <class Body>
  void fill(int size, const Body& value) {
    size_ = size;
    for (int j = 0; j < size; ++j) {
      for (int i = 0; i < size; ++i) columns_[j][i] = value(i, j);
    }
  }
  template <class Body>
  void drain(int size, const Body& body) const {
    for (int j = 0; j < size; ++j) {
      for (int i = 0; i < size; ++i) body(i, j, columns_[j][i]);
    }
  }
  template <class Body>
  static void each_step(int size, const Body& body) {
    for (int index = 0; index < size; ++index) body(Step{index});
  }

  static void publish(Step /*step*/) {}
  [[nodiscard]] Scalar pivot(Step step) const { return columns_[step.index][step.index]; }

  template <class ColumnRule, class RowRule>
  void eliminate(Step step, Clear clear, const ColumnRule& of_column, const RowRule& of_row) {
    Column column;
    Column row;
    for (int k = 0; k < size_; ++k) {
      column[k] = of_column(k, columns_[step.index][k]);
      row[k] = -of_row(k, columns_[k][step.index]);
    }
    for (int k = 0; k < size_ && clear != Clear::kNothing; ++k) columns_[k][step.index] = {};
    if (clear == Clear::kRowAndColumn) std::fill_n(columns_[step.index].begin(), size_, Scalar{});
    // A fixed length lets the compiler keep the column in registers.
    const auto update = [&](auto rows) {
      for (int j = 0; j < size_; ++j) {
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

 private:
  using Column = std::array<Scalar, kSize>;
  alignas(64) std::array<Column, kSize> columns_;
  int size_ = 0;
};

// A team of one. On a GPU, `each` spreads the calls over the team's threads, the same index always
// to the same thread, and the reductions are collective.
struct SerialTeam {
  // How much of a row of scratch one call of `each` should work on.
  static constexpr int kPackBytes = 128;
  template <class Scalar>
  using Square = StackSquare<Scalar>;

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
  static void sync() {}
  static bool leads() { return true; }
  static double sum(double value) { return value; }
  static Complex sum(Complex value) { return value; }
  static double max(double value) { return value; }
};

}  // namespace dqmc
