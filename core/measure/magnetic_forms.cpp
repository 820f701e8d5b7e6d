#include "core/measure/magnetic_forms.hpp"

#include <algorithm>

#include "core/lattice/magnetic_field.hpp"
#include "core/measure/magnetic_charge.hpp"

namespace dqmc {
namespace {

using PhaseOfProduct = std::function<Complex(const LadderString&)>;

NormalForm with_phases(const NormalForm& form, const PhaseOfProduct& phase_of) {
  NormalForm sum;
  for (const auto& [ladders, coefficient] : form.terms())
    sum += NormalForm({coefficient * phase_of(ladders), ladders});
  return sum;
}

MixedForm with_phases(const MixedForm& form, const PhaseOfProduct& phase_of) {
  MixedForm sum;
  for (const auto& [bosons, fermions] : form.parts())
    sum += MixedForm(with_phases(fermions, phase_of), bosons);
  return sum;
}

Complex peierls_phase(const Crystal& crystal, const LadderString& hop) {
  if (hop.empty()) return {1, 0};
  return MagneticField(crystal, hop[1].flavor)
      .along(hop[0].offset, hop[0].orbital, hop[1].offset, hop[1].orbital);
}

bool all_products_of(const MixedForm& form, const std::function<bool(const LadderString&)>& hold) {
  return std::ranges::all_of(form.parts(), [&](const auto& part) {
    return std::ranges::all_of(part.second.terms(),
                               [&](const auto& own) { return hold(own.first); });
  });
}

std::set<CellLadder> ladders_in(const MixedForm& form, bool creators) {
  std::set<CellLadder> found;
  for (const auto& [bosons, fermions] : form.parts()) {
    for (const auto& [ladders, coefficient] : fermions.terms())
      std::ranges::copy_if(ladders, std::inserter(found, found.end()),
                           [&](const CellLadder& own) { return own.creates == creators; });
  }
  return found;
}

}  // namespace

// A stored formula has its names written out, and such a list as that word's argument.
bool has_peierls_phases(const OperatorDefinition& definition) {
  return definition.formula.empty() ||
         definition.formula.find(std::string(kPeierls) + "(") != std::string::npos;
}

bool is_neutral(const Crystal& crystal, const MixedForm& form) {
  return all_products_of(form, [&](const LadderString& own) { return is_neutral(crystal, own); });
}

bool is_neutral_on_each_site(const Crystal& crystal, const MixedForm& form) {
  return !crystal.has_flux() || all_products_of(form, [&](const LadderString& own) {
    return is_neutral_on_each_site(crystal, own);
  });
}

MixedForm with_peierls_phases(const Crystal& crystal, const MixedForm& form) {
  return with_phases(form, [&](const LadderString& hop) { return peierls_phase(crystal, hop); });
}

NormalForm without_peierls_phases(const Crystal& crystal, const NormalForm& form) {
  return with_phases(form,
                     [&](const LadderString& hop) { return conj(peierls_phase(crystal, hop)); });
}

MixedForm translated(const Crystal& crystal, const MixedForm& form, Offset step) {
  const std::array fields{MagneticField(crystal, 0), MagneticField(crystal, 1)};
  const auto phase_of = [&](const LadderString& ladders) {
    Complex phase{1, 0};
    for (const CellLadder& own : ladders) {
      const Complex of_c = fields.at(own.flavor % 2).of_step(step, own.offset, own.orbital);
      phase = phase * (own.creates ? conj(of_c) : of_c);
    }
    return phase;
  };
  return with_phases(form, phase_of).shifted(step);
}

bool meet_round_the_lattice(const Crystal& crystal, const MixedForm& first,
                            const MixedForm& second) {
  const std::set<CellLadder> creators = ladders_in(second, true);
  return std::ranges::any_of(ladders_in(first, false), [&](const CellLadder& one) {
    return std::ranges::any_of(creators, [&](const CellLadder& other) {
      Offset apart{};
      std::ranges::transform(one.offset, other.offset, apart.begin(), std::minus());
      return one.flavor == other.flavor && one.orbital == other.orbital && apart != Offset{} &&
             crystal.returns_to_its_cell(apart);
    });
  });
}

}  // namespace dqmc
