#include "core/measure/mixed_form.hpp"

#include <algorithm>

namespace dqmc {

MixedForm::MixedForm(const OperatorDefinition& definition, int flavors) {
  add({}, NormalForm(definition.products, flavors));
  for (const auto& [bosons, products] : definition.with_bosons)
    add(bosons, NormalForm(products, flavors));
}

void MixedForm::add(BosonString bosons, const NormalForm& fermions) {
  std::ranges::sort(bosons);
  BosonString rest;
  for (const CellBoson& boson : bosons) {
    if (boson.is_spin && !rest.empty() && rest.back() == boson) {
      rest.pop_back();
    } else {
      rest.push_back(boson);
    }
  }
  const NormalForm& sum = parts_[rest] += fermions;
  if (sum.terms().empty()) parts_.erase(rest);
}

std::size_t MixedForm::products() const {
  std::size_t count = 0;
  for (const auto& [bosons, fermions] : parts_) count += fermions.terms().size();
  return count;
}

OperatorDefinition MixedForm::definition(int flavors) const {
  OperatorDefinition result;
  for (const auto& [bosons, fermions] : parts_) {
    std::vector<LadderProduct>& products =
        bosons.empty() ? result.products
                       : result.with_bosons.emplace_back(BosonPart{bosons}).products;
    products = fermions.products(flavors);
  }
  return result;
}

MixedForm MixedForm::adjoint() const {
  MixedForm result;
  for (const auto& [bosons, fermions] : parts_) result.add(bosons, fermions.adjoint());
  return result;
}

MixedForm MixedForm::shifted(Offset step) const {
  MixedForm result;
  for (const auto& [bosons, fermions] : parts_) {
    BosonString moved = bosons;
    for (CellBoson& boson : moved)
      std::ranges::transform(boson.offset, step, boson.offset.begin(), std::plus());
    result.add(moved, fermions.shifted(step));
  }
  return result;
}

MixedForm MixedForm::wrapped(const Crystal& crystal) const {
  MixedForm result;
  for (const auto& [bosons, fermions] : parts_) {
    BosonString moved = bosons;
    for (CellBoson& boson : moved) {
      for (int axis = 0; axis < 3; ++axis) {
        if (crystal.boundaries.at(axis).open) continue;
        const int side = crystal.grid.sides().at(axis);
        int& step = boson.offset.at(axis) = (boson.offset.at(axis) % side + side) % side;
        if (2 * step > side) step -= side;
      }
    }
    result.add(moved, fermions.wrapped(crystal));
  }
  return result;
}

MixedForm& MixedForm::operator+=(const MixedForm& other) {
  for (const auto& [bosons, fermions] : other.parts_) add(bosons, fermions);
  return *this;
}

MixedForm operator*(const MixedForm& a, const MixedForm& b) {
  MixedForm result;
  for (const auto& [left, first] : a.parts_) {
    for (const auto& [right, second] : b.parts_) {
      BosonString both = left;
      both.insert(both.end(), right.begin(), right.end());
      result.add(std::move(both), first * second);
    }
  }
  return result;
}

}  // namespace dqmc
