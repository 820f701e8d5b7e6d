#include "core/measure/normal_form.hpp"

#include <algorithm>

#include "core/measure/operator.hpp"

namespace dqmc {

NormalForm::NormalForm(const LadderProduct& product) {
  add({}, product.coefficient);
  for (const CellLadder& ladder : product.ladders) *this = times(ladder);
}

NormalForm::NormalForm(const std::vector<LadderProduct>& products, int flavors) {
  for (const LadderProduct& product : products) {
    const bool is_summed = !product.ladders.empty() && product.ladders[0].flavor == kEachFlavor;
    for (int flavor = 0; flavor < (is_summed ? flavors : 1); ++flavor) {
      LadderProduct own = product;
      for (CellLadder& ladder : own.ladders) ladder.flavor = is_summed ? flavor : ladder.flavor;
      *this += NormalForm(own);
    }
  }
}

// What rounding leaves of two terms that cancel is dropped.
void NormalForm::add(const LadderString& ladders, Complex coefficient) {
  constexpr double kLeftByRounding = 1e-13;
  const auto place = terms_.try_emplace(ladders).first;
  place->second += coefficient;
  if (magnitude(place->second) <= kLeftByRounding * magnitude(coefficient)) terms_.erase(place);
}

// The ladder moves left to its place. A creator that passes its own annihilator leaves a term
// without either.
NormalForm NormalForm::times(CellLadder ladder) const {
  NormalForm result;
  for (const auto& [ladders, coefficient] : terms_) {
    Index place = std::ssize(ladders);
    double sign = 1;
    const auto belongs_before = [&](const CellLadder& other) {
      return ladder.creates != other.creates ? ladder.creates : ladder < other;
    };
    for (; place > 0 && belongs_before(ladders[place - 1]); --place, sign = -sign) {
      if (ladders[place - 1] !=
          CellLadder{!ladder.creates, ladder.flavor, ladder.orbital, ladder.offset})
        continue;
      LadderString shorter = ladders;
      shorter.erase(shorter.begin() + place - 1);
      result.add(shorter, sign * coefficient);
    }
    if (place > 0 && ladders[place - 1] == ladder) continue;
    LadderString longer = ladders;
    longer.insert(longer.begin() + place, ladder);
    result.add(longer, sign * coefficient);
  }
  return result;
}

NormalForm NormalForm::changed(const std::function<void(LadderProduct&)>& change) const {
  NormalForm result;
  for (const auto& [ladders, coefficient] : terms_) {
    LadderProduct product{coefficient, ladders};
    change(product);
    result += NormalForm(product);
  }
  return result;
}

NormalForm NormalForm::adjoint() const {
  return changed([](LadderProduct& product) {
    product.coefficient = conj(product.coefficient);
    std::ranges::reverse(product.ladders);
    for (CellLadder& ladder : product.ladders) ladder.creates = !ladder.creates;
  });
}

NormalForm NormalForm::shifted(Offset step) const {
  return changed([&](LadderProduct& product) {
    for (CellLadder& ladder : product.ladders)
      std::ranges::transform(ladder.offset, step, ladder.offset.begin(), std::plus());
  });
}

NormalForm NormalForm::wrapped(const Crystal& crystal) const {
  const auto wrap = [&](CellLadder& ladder, Complex& coefficient, int axis) {
    const Boundary boundary = crystal.boundaries.at(axis);
    if (boundary.open) return;
    const int side = crystal.grid.sides().at(axis);
    const Complex phase = ladder.creates ? conj(boundary.phase()) : boundary.phase();
    int& step = ladder.offset.at(axis);
    for (; 2 * step > side; step -= side) coefficient = coefficient * phase;
    for (; 2 * step <= -side; step += side) coefficient = coefficient * conj(phase);
  };
  return changed([&](LadderProduct& product) {
    for (CellLadder& ladder : product.ladders) {
      for (int axis = 0; axis < 3; ++axis) wrap(ladder, product.coefficient, axis);
    }
  });
}

NormalForm NormalForm::interaction() const {
  const auto share_mode = [](CellLadder created, CellLadder destroyed) {
    created.creates = false;
    return created == destroyed;
  };
  const auto centred = [&](CellLadder created, CellLadder destroyed) {
    NormalForm move({{1, 0}, {created, destroyed}});
    if (share_mode(created, destroyed)) move.add({}, {-0.5, 0});
    return move;
  };
  NormalForm result;
  for (const auto& [ladders, coefficient] : terms_) {
    if (ladders.size() != 4) continue;
    // A creator is paired with its own annihilator, if it has one.
    const bool crosses = share_mode(ladders[0], ladders[2]) || share_mode(ladders[1], ladders[3]);
    result += (crosses ? -coefficient : coefficient) *
              centred(ladders[0], ladders[crosses ? 2 : 3]) *
              centred(ladders[1], ladders[crosses ? 3 : 2]);
  }
  return result;
}

std::vector<LadderProduct> NormalForm::products(int flavors) const {
  std::vector<LadderProduct> all;
  std::vector<LadderProduct> summed;
  bool is_one_body = flavors > 1;
  for (const auto& [ladders, coefficient] : terms_) {
    all.push_back({coefficient, ladders});
    is_one_body = is_one_body && ladders.size() <= 2 && added_fermions(ladders) == 0;
    if (std::ranges::any_of(ladders, &CellLadder::flavor)) continue;
    for (CellLadder& ladder : summed.emplace_back(all.back()).ladders) ladder.flavor = kEachFlavor;
  }
  return is_one_body && (*this - NormalForm(summed, flavors)).terms_.empty() ? summed : all;
}

NormalForm& NormalForm::operator+=(const NormalForm& other) {
  for (const auto& [ladders, coefficient] : other.terms_) add(ladders, coefficient);
  return *this;
}

NormalForm operator*(Complex factor, const NormalForm& a) {
  NormalForm result;
  for (const auto& [ladders, coefficient] : a.terms_) result.add(ladders, factor * coefficient);
  return result;
}

NormalForm operator*(const NormalForm& a, const NormalForm& b) {
  NormalForm result;
  for (const auto& [ladders, coefficient] : b.terms_) {
    NormalForm product = coefficient * a;
    for (const CellLadder& ladder : ladders) product = product.times(ladder);
    result += product;
  }
  return result;
}

}  // namespace dqmc
