#include "core/models/term_traits.hpp"

#include <algorithm>

#include "core/measure/user_operator.hpp"
#include "core/models/currents.hpp"

namespace dqmc {
namespace {

// By π about the spins' z axis, or about their x axis.
NormalForm turned(const NormalForm& form, bool about_z) {
  NormalForm sum;
  for (const auto& [ladders, coefficient] : form.terms()) {
    LadderProduct product{coefficient, ladders};
    for (CellLadder& own : product.ladders) {
      if (about_z && own.flavor == 1) product.coefficient = -product.coefficient;
      if (!about_z) own.flavor = 1 - own.flavor;
    }
    sum += NormalForm(product);
  }
  return sum;
}

// Those two turns make G the same for both spins. A square or a phonon takes up a sign.
bool survives_half_turns(const ModelTerm& term, bool may_change_sign) {
  const NormalForm form = NormalForm(term.op.products, 2) - NormalForm({{term.shift, 0}, {}});
  return std::ranges::all_of(std::array{true, false}, [&](bool about_z) {
    const NormalForm image = turned(form, about_z);
    return (image - form).terms().empty() || (may_change_sign && (image + form).terms().empty());
  });
}

}  // namespace

bool moves_particles(const Crystal& crystal, const ModelTerm& term) {
  return std::ranges::any_of(term.op.all_products(), [&](const LadderProduct& own) {
    return std::ranges::any_of(std::array{0, 1, 2}, [&](int axis) {
      return displacement_by(crystal, own.ladders, axis) != 0;
    });
  });
}

TermTraits traits_of(const Lattice& lattice, const ModelOptions& options) {
  const Crystal crystal = cells_of(lattice);
  const auto any_moves = [&](const std::vector<ModelTerm>& terms) {
    return std::ranges::any_of(terms,
                               [&](const ModelTerm& own) { return moves_particles(crystal, own); });
  };
  TermTraits traits;
  for (const auto& [key, terms] : {std::pair{"model.fields", &options.fields},
                                   {"model.interactions", &options.interactions},
                                   {"model.phonons", &options.phonons}}) {
    if (any_moves(*terms)) traits.carry_current.emplace_back(key);
    const bool may_change_sign = terms != &options.fields;
    if (options.flavors == 2 && !std::ranges::all_of(*terms, [&](const ModelTerm& own) {
          return survives_half_turns(own, may_change_sign);
        }))
      traits.tell_flavors_apart.emplace_back(key);
  }
  if (any_moves(options.terms) || any_moves(options.boson_terms))
    traits.carry_current.emplace_back("model.terms");
  return traits;
}

}  // namespace dqmc
