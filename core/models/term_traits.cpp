#include "core/models/term_traits.hpp"

#include <algorithm>
#include <numeric>

#include "core/measure/mixed_form.hpp"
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

// The same for the sum of model.terms, where a turn may also reverse any of the bosons.
bool terms_survive_half_turns(const ModelOptions& options) {
  constexpr std::size_t kMostReversed = 10;
  MixedForm sum;
  for (const auto* terms : {&options.terms, &options.boson_terms}) {
    for (const ModelTerm& term : *terms) sum += MixedForm(term.op, 2);
  }
  return std::ranges::all_of(std::array{true, false}, [&](bool about_z) {
    std::vector<int> choices(std::size_t{1} << std::min(options.bosons.size(), kMostReversed));
    std::iota(choices.begin(), choices.end(), 0);
    for (const auto& [bosons, form] : sum.parts()) {
      const NormalForm image = turned(form, about_z);
      const std::array holds{(image - form).terms().empty(), (image + form).terms().empty()};
      std::erase_if(choices, [&, &factors = bosons](int reversed) {
        const auto is_reversed = [&](CellBoson own) { return (reversed >> own.number & 1) != 0; };
        return !holds.at(std::ranges::count_if(factors, is_reversed) % 2);
      });
    }
    return !choices.empty();
  });
}

// What normal order leaves on a site of a product such as (n↑ − ½)(n↓ − ½) belongs to it.
bool has_one_body_part(const ModelTerm& term) {
  return std::ranges::any_of(term.op.products, [&](const LadderProduct& own) {
    const LadderString& ends = own.ladders;
    return ends.size() == 2 && (term.op.degree() == 2 || ends[0].orbital != ends[1].orbital ||
                                ends[0].offset != ends[1].offset);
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
  if (options.flavors == 2 && !terms_survive_half_turns(options))
    traits.tell_flavors_apart.emplace_back("model.terms");
  if (std::ranges::any_of(options.terms, has_one_body_part))
    traits.hide_one_body_terms.emplace_back("model.terms");
  return traits;
}

}  // namespace dqmc
