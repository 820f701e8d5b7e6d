#include "core/models/two_body.hpp"

#include <algorithm>

namespace dqmc {
namespace {

// With the sign of putting them in order.
std::pair<TwoBody::Modes, double> in_order(Move a, Move b) {
  return {{std::min(a.row, b.row), std::max(a.row, b.row), std::min(a.column, b.column),
           std::max(a.column, b.column)},
          (a.row < b.row) == (a.column < b.column) ? 1.0 : -1.0};
}

}  // namespace

std::set<SiteClass> TwoBody::site_classes() const {
  std::set<SiteClass> classes;
  for (const auto& [modes, value] : terms_)
    classes.insert(
        in_order({modes[0] % sites_, modes[2] % sites_}, {modes[1] % sites_, modes[3] % sites_})
            .first);
  return classes;
}

Complex TwoBody::without_rounding(Complex value) const {
  for (double* part : {&value.re, &value.im}) *part = std::abs(*part) > rounding() ? *part : 0;
  return value;
}

Complex TwoBody::at(Move a, Move b) const {
  const auto [modes, sign] = in_order(a, b);
  const auto found = terms_.find(modes);
  return found != terms_.end() ? sign * found->second : Complex{};
}

void TwoBody::add(Move a, Move b, Complex value) {
  if (a.row == b.row || a.column == b.column || abs2(value) == 0) return;
  const auto [modes, sign] = in_order(a, b);
  largest_ = std::max({largest_, std::abs(value.re), std::abs(value.im)});
  const auto place = terms_.try_emplace(modes).first;
  place->second = without_rounding(place->second + sign * value);
  if (abs2(place->second) == 0) terms_.erase(place);
}

void TwoBody::add_square(double strength, const OneBody& op) {
  for (auto a = op.begin(); a != op.end(); ++a) {
    for (auto b = op.begin(); b != a; ++b)
      add({a->row, a->column}, {b->row, b->column}, 2 * strength * (a->value * b->value));
  }
}

void TwoBody::add_alike(Move a, Move b, Complex value) {
  for (int first = 0; first < spins_; ++first) {
    for (int second = 0; second < spins_; ++second)
      add({mode(first, a.row), mode(first, a.column)},
          {mode(second, b.row), mode(second, b.column)}, value);
  }
}

}  // namespace dqmc
