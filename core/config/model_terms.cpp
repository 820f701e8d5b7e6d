// The keys of `model` that name sites, cells or operators.
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "core/config/lattice_section.hpp"
#include "core/config/sections.hpp"
#include "core/measure/user_operator.hpp"

namespace dqmc {
namespace {

constexpr std::size_t kMostModelTerms = 256;
// Beyond this, a slice that is not plain takes long to set up, and its matrices fit nowhere.
constexpr int kMostSitesWithTerms = 65536;

Disorder read_disorder(const Value& section) {
  section.allow_keys({"W", "t", "U", "seed"});
  const auto width = [&](const char* key) {
    return section.find(key) != nullptr ? section.at(key).number(0, kLargestEnergy) : 0;
  };
  if (section.find("t") == nullptr && section.find("U") == nullptr) std::ignore = section.at("W");
  Disorder disorder{width("W"), width("t"), width("U")};
  if (const Value* seed = section.find("seed"))
    disorder.seed = seed->wide_integer(0, std::numeric_limits<std::int64_t>::max());
  return disorder;
}

std::vector<int> read_cells(const Value& list, const UserOperator& op, const Lattice& lattice) {
  std::set<int> cells;
  for (const Value& item : list.items()) {
    const int cell = read_cell_number(item, lattice);
    if (!op.exists(cell)) item.fail("in this cell the operator would cross an open edge");
    if (!cells.insert(cell).second) item.fail("a cell is given twice");
  }
  return {cells.begin(), cells.end()};
}

// `entry` may have a shift and cells.
ModelTerm term_of(const Value& named, double strength, const Value* entry, OperatorBook& book,
                  const Lattice& lattice) {
  ModelTerm term{book.one_body_operator(named), strength};
  if (book.tells_many_flavors_apart(term.op))
    named.fail("with more than two flavours, a term of the model must treat them all alike");
  const UserOperator op = expand(lattice, term.op);
  if (op.cells_with_it == 0)
    named.fail("crosses an open edge in every cell; use a larger lattice.size");
  if (entry == nullptr) return term;
  if (const Value* shift = entry->find("shift"))
    term.shift = shift->number(-kLargestEnergy, kLargestEnergy);
  if (const Value* cells = entry->find("cells")) term.cells = read_cells(*cells, op, lattice);
  return term;
}

// `keys` are those of the operator, the strength, and any that only this kind of term has.
ModelTerm read_term(const Value& entry, const std::vector<std::string_view>& keys,
                    OperatorBook& book, const Lattice& lattice) {
  entry.allow_keys(keys);
  const Value& named = entry.at(keys.front());
  ModelTerm term = term_of(named, entry.at(keys[1]).number(-kLargestEnergy, kLargestEnergy), &entry,
                           book, lattice);
  if (keys.back() == "omega") term.omega = entry.at("omega").number(kSlowestPhonon, kLargestEnergy);
  return term;
}

std::vector<Value> limited(const Value& list, std::vector<Value> entries) {
  if (entries.size() <= kMostModelTerms) return entries;
  list.fail(fmt::format("there may be at most {}", kMostModelTerms));
}

std::vector<ModelTerm> read_terms(const Value& list, const std::vector<std::string_view>& keys,
                                  OperatorBook& book, const Lattice& lattice) {
  if (list.is_empty()) return {};
  std::vector<ModelTerm> terms;
  for (const Value& entry : limited(list, list.is_map() ? std::vector{list} : list.items()))
    terms.push_back(read_term(entry, keys, book, lattice));
  return terms;
}

// A formula, or one with its cells.
void read_formula_term(const Value& entry, OperatorBook& book, Config& config) {
  const bool has_cells =
      entry.is_map() && (entry.find("term") != nullptr || entry.find("cells") != nullptr);
  if (has_cells) entry.allow_keys({"term", "cells"});
  const Value& formula = has_cells ? entry.at("term") : entry;
  ModelTerm term{book.term_of_model(formula), 1};
  if (term.op.added_fermions() != 0)
    formula.fail("changes the number of fermions, which the Hamiltonian must keep");
  const OperatorDefinition coupled{.range = term.op.range, .with_bosons = term.op.with_bosons};
  if (term.op.degree() > 4 || coupled.degree() > 2)
    formula.fail(fmt::format(
        "has a product of {} fermion operators; the limit is four, or two beside bosons",
        coupled.degree() > 2 ? coupled.degree() : term.op.degree()));
  if (book.tells_many_flavors_apart(coupled))
    formula.fail("with more than two flavours, bosons must couple to them all alike");
  const UserOperator op = expand(config.lattice, term.op);
  if (op.cells_with_it == 0)
    formula.fail("crosses an open edge in every cell; use a larger lattice.size");
  book.require_gauge_invariance(formula, term.op);
  if (has_cells && entry.find("cells") != nullptr)
    term.cells = read_cells(entry.at("cells"), op, config.lattice);
  if (!coupled.with_bosons.empty())
    config.couplings.boson_terms.push_back({coupled, 1, 0, term.cells});
  term.op.with_bosons.clear();
  config.couplings.terms.push_back(std::move(term));
}

// Each entry is an operator, a single term, an entry as in `fields`, or the word for K.
void read_trial(const Value& list, OperatorBook& book, const Lattice& lattice,
                GroundStateOptions& options) {
  if (list.is_empty() || list.is("auto")) return;
  for (const Value& entry : limited(list, list.is_list() ? list.items() : std::vector{list})) {
    if (entry.is("hoppings")) {
      if (std::exchange(options.trial_has_hoppings, true)) entry.fail("hoppings is given twice");
    } else if (entry.is_map() &&
               (entry.find("operator") != nullptr || entry.find("strength") != nullptr)) {
      options.trial.push_back(read_term(entry, {"operator", "strength", "cells"}, book, lattice));
    } else {
      options.trial.push_back(term_of(entry, 1, nullptr, book, lattice));
    }
  }
}

void read_particles(const Value& value, int flavors, int sites, GroundStateOptions& options) {
  if (value.is_empty() || value.is("auto")) return;
  if (!value.is_list()) {
    options.total = value.integer(0, static_cast<int>(std::min<Index>(
                                         Index{flavors} * sites, std::numeric_limits<int>::max())));
    return;
  }
  if (std::ssize(value.items()) != flavors)
    value.fail(fmt::format("a list has one number for each flavour, so {} and not {}", flavors,
                           value.items().size()));
  for (const Value& item : value.items()) options.of_flavor.push_back(item.integer(0, sites));
}

void read_canonical(const Value& section, Config& config) {
  const Value& value = section.or_empty("particles");
  if (value.is_empty() || value.is("auto")) return;
  for (const char* key : {"mu", "density"}) {
    if (const Value* other = section.find(key))
      other->fail("cannot stand beside model.particles, which fixes the number of particles");
  }
  GroundStateOptions numbers;
  read_particles(value, config.couplings.flavors, config.lattice.ndim, numbers);
  config.couplings.canonical = numbers.total ? std::vector{*numbers.total} : numbers.of_flavor;
}

}  // namespace

// A cell of a chain or a table may be a plain number.
int read_cell_number(const Value& value, const Lattice& lattice) {
  const std::vector<Value> place = value.is_list() ? value.items() : std::vector{value};
  const Offset sides = lattice.crystal ? lattice.crystal->grid.sides() : Offset{lattice.ndim, 1, 1};
  const int dimensions = lattice.crystal ? lattice.crystal->dimensions() : 1;
  if (std::ssize(place) != dimensions)
    value.fail(fmt::format(
        "a cell has {} coordinate{}, counted from 0; write a list of cells, as in [[{}]]",
        dimensions, dimensions == 1 ? "" : "s", fmt::join(std::vector(dimensions, 0), ", ")));
  int cell = 0;
  for (int axis = 0; axis < dimensions; ++axis)
    cell = cell * sides.at(axis) + place[axis].integer(0, sides.at(axis) - 1);
  return cell;
}

bool names_interaction(const Value& section) {
  return std::ranges::any_of(
      std::array{"U", "V", "interactions", "phonons", "g", "terms", "long_range"},
      [&](const char* key) { return section.find(key) != nullptr; });
}

void read_model_terms(const Value& section, OperatorBook& book, Config& config) {
  ModelOptions& model = config.couplings;
  if (const Value* value = section.find("h"); value != nullptr && model.h != 0)
    require_two_flavors(*value, config);
  if (const Value* value = section.find("potential")) read_potential(*value, config);
  if (const Value& value = section.or_empty("disorder"); !value.is_empty())
    model.disorder = read_disorder(value);
  model.fields = read_terms(section.or_empty("fields"), {"operator", "strength", "cells"}, book,
                            config.lattice);
  model.interactions = read_terms(section.or_empty("interactions"),
                                  {"square", "strength", "shift", "cells"}, book, config.lattice);
  model.phonons = read_terms(section.or_empty("phonons"), {"operator", "g", "shift", "omega"}, book,
                             config.lattice);
  if (const Value& list = section.or_empty("terms"); !list.is_empty()) {
    for (const Value& entry : limited(list, list.is_list() ? list.items() : std::vector{list}))
      read_formula_term(entry, book, config);
  }
  read_long_range(section.or_empty("long_range"), config);
  if (config.lattice.ndim > kMostSitesWithTerms &&
      (model.v != 0 || !model.fields.empty() || !model.interactions.empty() ||
       model.has_phonons() || !model.terms.empty()))
    section.fail(
        fmt::format("with V, fields, interactions, terms or phonons the limit is {} sites, and the "
                    "lattice has {}",
                    kMostSitesWithTerms, config.lattice.ndim));
}

void read_ground_state(const Value& section, OperatorBook& book, Config& config) {
  if (config.time.is_thermal()) {
    if (const Value* value = section.find("trial"))
      value->fail("belongs to a ground state, which needs time.theta in place of beta");
    read_canonical(section, config);
    return;
  }
  for (const char* key : {"mu", "density"}) {
    if (const Value* value = section.find(key))
      value->fail(
          "cannot stand beside time.theta, since a ground state has a fixed number of particles; "
          "give model.particles");
  }
  GroundStateOptions& options = config.couplings.ground_state.emplace();
  read_particles(section.or_empty("particles"), config.couplings.flavors, config.lattice.ndim,
                 options);
  read_trial(section.or_empty("trial"), book, config.lattice, options);
}

}  // namespace dqmc
