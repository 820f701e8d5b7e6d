#include "core/measure/user_operator.hpp"

#include <algorithm>
#include <tuple>

#include "core/lattice/magnetic_field.hpp"
#include "core/measure/magnetic_charge.hpp"
#include "core/measure/magnetic_forms.hpp"

namespace dqmc {
namespace {

struct SpinElement {
  int row;
  int column;
  Complex value;
};

std::vector<SpinElement> elements_of(SpinMatrix spin, bool names_flavors) {
  if (spin == SpinMatrix::kIdentity && !names_flavors) return {{kEachFlavor, kEachFlavor, {1, 0}}};
  std::vector<SpinElement> elements;
  for (int k = 0; k < 4; ++k) {
    const Complex value = SpinBlock::of(spin).at.at(k / 2).at(k % 2);
    if (abs2(value) > 0) elements.push_back({k / 2, k % 2, value});
  }
  return elements;
}

// The cells from `first` up to `end` along each direction.
struct Box {
  Offset first{};
  Offset end;

  [[nodiscard]] int cells() const {
    int count = 1;
    for (int axis = 0; axis < 3; ++axis) count *= std::max(end[axis] - first[axis], 0);
    return count;
  }
  [[nodiscard]] bool holds(Offset at) const {
    for (int axis = 0; axis < 3; ++axis) {
      if (at[axis] < first[axis] || at[axis] >= end[axis]) return false;
    }
    return true;
  }
};

Box cells_that_hold(const Crystal& crystal, CellRange range) {
  const Offset sides = crystal.grid.sides();
  Box box{{}, sides};
  for (int axis = 0; axis < 3; ++axis) {
    if (!crystal.boundaries[axis].open) continue;
    box.first[axis] = std::max(-range.lowest[axis], 0);
    box.end[axis] = sides[axis] - std::max(range.highest[axis], 0);
  }
  return box;
}

// The flavours that feel different fluxes get products of their own.
std::vector<LadderProduct> by_flux(const Crystal& crystal, std::vector<LadderProduct> products) {
  if (!crystal.has_different_fluxes()) return products;
  std::vector<LadderProduct> named;
  for (LadderProduct& product : products) {
    const bool is_summed = !product.ladders.empty() && product.ladders[0].flavor == kEachFlavor;
    for (int flavor = 0; flavor < (is_summed ? 2 : 1); ++flavor) {
      for (CellLadder& ladder : product.ladders) ladder.flavor = is_summed ? flavor : ladder.flavor;
      named.push_back(product);
    }
  }
  return named;
}

// Of ends that differ in their place alone, each with an amplitude.
Ladder ladder_of(const std::shared_ptr<const Crystal>& crystal, Box box, bool feels_flux,
                 const std::vector<std::pair<CellLadder, Complex>>& ends) {
  std::optional<MagneticField> field;
  if (feels_flux) field.emplace(*crystal, ends.front().first.flavor);
  const auto tap = [=](int k, int cell) {
    const auto& [end, amplitude] = ends[k];
    const auto image = crystal->reach(cell, end.offset);
    if (!image || !box.holds(crystal->grid.coordinates(cell)))
      return Tap{cell * crystal->orbitals() + end.orbital, {}};
    const Complex phase =
        field ? image->phase * field->of_translation(cell, end.offset, end.orbital) : image->phase;
    return Tap{image->cell * crystal->orbitals() + end.orbital, amplitude * phase};
  };
  return {ends.front().first.creates, ends.front().first.flavor,
          make_stencil(static_cast<int>(ends.size()), tap)};
}

// Among the links, the bosons come first, each with one for every cell.
Multiplier multiplier_of(const std::shared_ptr<const Crystal>& crystal, CellBoson boson) {
  const auto tap = [=](int, int cell) {
    const auto image = crystal->reach(cell, boson.offset);
    return Tap{boson.number * crystal->grid.cells() + (image ? image->cell : cell), {1, 0}};
  };
  return {make_stencil(1, tap), true};
}

}  // namespace

Crystal cells_of(const Lattice& lattice) {
  return lattice.crystal.value_or(
      Crystal{.cell = {.orbitals = {{"A"}}}, .grid = {lattice.ndim, 1}});
}

std::optional<Complex> phase_on_one_site(const Lattice& lattice, const OperatorTerm& term) {
  if (term.from != term.to) return std::nullopt;
  if (!lattice.crystal) return Complex{1, 0};
  const auto image = lattice.crystal->reach(0, term.offset);
  return image && image->cell == 0 ? std::optional(image->phase) : std::nullopt;
}

OperatorDefinition sum_of_terms(const Lattice& lattice, const std::vector<OperatorTerm>& terms) {
  const Crystal crystal = cells_of(lattice);
  OperatorDefinition sum;
  const auto add = [&](Complex coefficient, CellLadder first, CellLadder second) {
    sum.products.push_back({coefficient, {first, second}});
    for (const CellLadder& ladder : {first, second}) sum.range.include(ladder.offset);
  };
  for (const OperatorTerm& term : terms) {
    Offset far{};
    std::ranges::transform(term.at, term.offset, far.begin(), std::plus());
    if (const auto& pair = term.pair) {
      add(term.amplitude, {false, (*pair)[0], term.from, term.at},
          {false, (*pair)[1], term.to, far});
      continue;
    }
    for (const auto [row, column, value] : elements_of(term.spin, crystal.has_different_fluxes())) {
      Complex amplitude = term.amplitude * value;
      if (crystal.has_flux())
        amplitude =
            amplitude * MagneticField(crystal, column).along(term.at, term.from, far, term.to);
      add(amplitude, {true, row, term.from, term.at}, {false, column, term.to, far});
      if (!phase_on_one_site(lattice, term))
        add(conj(amplitude), {true, column, term.to, far}, {false, row, term.from, term.at});
    }
  }
  return sum;
}

bool is_hermitian(const Lattice& lattice, int flavors, const OperatorDefinition& definition) {
  const Crystal crystal = cells_of(lattice);
  MixedForm form(definition, flavors);
  if (is_neutral_on_each_site(crystal, form)) form = form.wrapped(crystal);
  return std::ranges::all_of(form.parts(),
                             [](const auto& own) { return own.second.is_hermitian(); });
}

// Products of two ladders with the same first one become one term, whose second is their sum. A
// d-wave pair is then one term, and not four.
UserOperator expand(const Lattice& lattice, const OperatorDefinition& definition) {
  const auto crystal = std::make_shared<const Crystal>(cells_of(lattice));
  const bool feels_flux =
      crystal->has_flux() &&
      !std::ranges::all_of(definition.all_products(), [&](const LadderProduct& own) {
        return is_neutral_on_each_site(*crystal, own.ladders);
      });
  const std::vector<LadderProduct> products =
      feels_flux ? by_flux(*crystal, definition.products) : definition.products;
  const Box box = cells_that_hold(*crystal, definition.range);
  const auto exists = [box, grid = crystal->grid](int cell) {
    return box.holds(grid.coordinates(cell));
  };
  // The Wick engine tabulates each stencil once.
  std::map<std::tuple<int, Offset, double>, Stencil> stencils;
  const auto single = [&](const CellLadder& own) {
    Stencil& stencil =
        stencils[{own.orbital, own.offset, feels_flux ? crystal->flux_of(own.flavor) : 0}];
    if (!stencil) stencil = ladder_of(crystal, box, feels_flux, {{own, {1, 0}}}).stencil;
    return Ladder{own.creates, own.flavor, stencil};
  };
  Operator op{crystal->grid.cells()};
  std::map<std::pair<CellLadder, int>, std::map<CellLadder, Complex>> seconds;
  for (const auto& [coefficient, ladders] : products) {
    if (ladders.size() == 2) {
      seconds[{ladders[0], ladders[1].flavor}][ladders[1]] +=
          ladders[1].creates ? conj(coefficient) : coefficient;
    } else if (ladders.empty()) {
      op = op + weighted({op.anchors, {{coefficient}}}, exists);
    } else {
      std::ranges::transform(
          ladders, std::back_inserter(op.terms.emplace_back(Term{coefficient}).ladders), single);
    }
  }
  for (const auto& [key, ends] : seconds)
    op.terms.push_back(
        {{1, 0},
         {single(key.first), ladder_of(crystal, box, feels_flux, {ends.begin(), ends.end()})}});
  for (const auto& [bosons, of_fermions] : definition.with_bosons) {
    Term factor{{1, 0}};
    for (const CellBoson& boson : bosons)
      factor.multipliers.push_back(multiplier_of(crystal, boson));
    op = op + Operator{op.anchors, {factor}} * expand(lattice, {of_fermions, definition.range}).op;
  }
  const bool has_real_phases =
      !feels_flux &&
      std::ranges::all_of(crystal->boundaries, [](Boundary own) { return own.phase().im == 0; });
  const auto lacks = [&](double Complex::* part) {
    return has_real_phases &&
           std::ranges::all_of(definition.all_products(), [&](const LadderProduct& own) {
             return own.coefficient.*part == 0;
           });
  };
  return {std::move(op), exists, box.cells(), lacks(&Complex::im), lacks(&Complex::re)};
}

}  // namespace dqmc
