#include "core/config/operator_book.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/config/lattice_section.hpp"
#include "core/config/operator_formula.hpp"
#include "core/config/words.hpp"
#include "core/config/yaml_text.hpp"
#include "core/measure/magnetic_charge.hpp"
#include "core/measure/magnetic_forms.hpp"

namespace dqmc {
namespace {

std::string mention_of(const Value& item) {
  return item.is_list() || item.is_map() ? "this operator" : item.text().substr(0, 60);
}

}  // namespace

OperatorBook::OperatorBook(const Value& section, const Config& config)
    : config_(config), section_(section), cell_(config.given.cell) {
  constexpr std::size_t kLongestName = 48;
  if (cell_.orbitals.empty()) cell_.orbitals = {{"A"}};
  if (section.entries().size() > kMostOperators)
    section.fail(fmt::format("there may be at most {}", kMostOperators));
  for (const Value& entry : section.entries()) {
    if (!is_name(entry.name()) || entry.name().size() > kLongestName)
      entry.fail(fmt::format(
          "a name is a letter followed by letters, digits and underscores, at most {} in all",
          kLongestName));
  }
  for (const Value& entry : section.entries()) define(entry);
}

const OperatorDefinition& OperatorBook::define(const Value& entry) {
  constexpr std::size_t kDeepest = 32;
  const std::string& name = entry.name();
  if (const OperatorDefinition* known = find(name)) return *known;
  if (const auto start = std::ranges::find(pending_, name); start != pending_.end())
    entry.fail(fmt::format("is defined by itself: {:.200} -> {}",
                           fmt::format("{}", fmt::join(start, pending_.end(), " -> ")), name));
  if (pending_.size() == kDeepest)
    entry.fail(fmt::format("operators may lie at most {} deep within each other", kDeepest));
  pending_.push_back(name);
  OperatorDefinition definition = read_definition(entry);
  pending_.pop_back();
  return defined_[name] = std::move(definition);
}

// A single word is a name, unless only formulas know it.
bool OperatorBook::is_written_out(const Value& item) const {
  if (item.is_list() || item.is_map()) return true;
  const bool is_boson = std::ranges::count(config_.couplings.bosons, item.text(), &Boson::name) > 0;
  return !is_name(item.text()) ||
         ((is_word_of_formulas(item.text()) || is_boson) && find(item.text()) == nullptr);
}

const OperatorDefinition* OperatorBook::find(const std::string& name) const {
  const auto found = defined_.find(name);
  return found != defined_.end() ? &found->second : nullptr;
}

OperatorDefinition OperatorBook::definition_of(const Value& item) {
  if (is_written_out(item)) return read_definition(item);
  const OperatorDefinition* named = find(item.text());
  if (named == nullptr) refuse_unknown(item, {});
  return *named;
}

OperatorDefinition OperatorBook::term_of_model(const Value& item) {
  return item.is_list() || item.is_map() ? read_definition(item) : read_formula(item, true);
}

OperatorDefinition OperatorBook::one_body_operator(const Value& item) {
  OperatorDefinition definition = definition_of(item);
  if (!definition.with_bosons.empty())
    item.fail("must be an operator of the fermions alone; bosons couple through model.terms");
  if (definition.added_fermions() != 0)
    item.fail(fmt::format(
        "{}, so it is not Hermitian; such an operator can only be measured",
        definition.formula.empty() ? "has a term with pair" : "changes the number of fermions"));
  if (definition.degree() > 2)
    item.fail(
        fmt::format("must be a one-body operator, but it has a product of {} fermion operators",
                    definition.degree()));
  if (!definition.formula.empty() &&
      !is_hermitian(config_.lattice, config_.couplings.flavors, definition))
    item.fail("is not Hermitian; a final + h.c. adds its conjugate");
  require_invariance_in_flux(item, definition);
  return definition;
}

bool OperatorBook::tells_many_flavors_apart(const OperatorDefinition& definition) const {
  return config_.couplings.flavors > 2 &&
         std::ranges::any_of(definition.all_products(), [](const LadderProduct& own) {
           return !own.ladders.empty() && own.ladders.front().flavor != kEachFlavor;
         });
}

void OperatorBook::require_invariance_in_flux(const Value& item,
                                              const OperatorDefinition& definition) const {
  const std::optional<Crystal>& crystal = config_.lattice.crystal;
  if (!crystal || !crystal->has_flux()) return;
  const auto refuse = [&](const char* cause) {
    item.fail(
        fmt::format("{} is not gauge invariant with model.flux: {}", mention_of(item), cause));
  };
  for (const auto& [coefficient, ladders] : definition.all_products()) {
    if (!is_neutral(*crystal, ladders))
      refuse(added_fermions(ladders) == 0 ? "it turns spins, which feel different fluxes"
                                          : "the fermions that it adds or removes feel a net flux");
    if (is_neutral_on_each_site(*crystal, ladders)) continue;
    if (added_fermions(ladders) != 0) refuse("the two fermions of a pair must lie on one site");
    if (!has_peierls_phases(definition))
      refuse("a hop needs its phase, which a list of terms has and peierls(...) gives");
  }
}

void OperatorBook::require_gauge_invariance(const Value& item,
                                            const OperatorDefinition& definition) const {
  require_invariance_in_flux(item, definition);
  if (!config_.model.fermions || !config_.fermions().layers.has_gauge_field()) return;
  const NormalForm form(definition.products, 1);
  if (!OperatorDefinition{form.wrapped(cells_of(config_.lattice)).products(1)}.is_gauge_invariant())
    item.fail(fmt::format(
        "{} is not gauge invariant; with a field on the bonds, each term must keep the number of "
        "fermions on every site",
        mention_of(item)));
}

std::string OperatorBook::name_of(const Value& item) {
  if (!is_written_out(item)) return item.text();
  const OperatorDefinition definition = read_definition(item);
  for (std::size_t number = 1; number <= kMostOperators; ++number) {
    const auto entry = defined_.emplace(fmt::format("operator{}", number), definition).first;
    if (entry->second.text == definition.text) return entry->first;
  }
  item.fail(fmt::format("there may be at most {} operators without a name", kMostOperators));
}

void OperatorBook::refuse_unknown(const Value& item,
                                  const std::vector<std::string>& built_in) const {
  std::vector<std::string_view> names(built_in.begin(), built_in.end());
  for (const auto& [name, definition] : defined_) names.push_back(name);
  const std::string word = item.text().substr(0, 60);
  if (names.empty())
    item.fail(fmt::format("there is no operator '{}'; define it under the top-level key operators",
                          word));
  item.fail(fmt::format("there is no operator '{}'{} The operators here are {}.", word,
                        suggestion(word, names), fmt::join(names, ", ")));
}

OperatorDefinition OperatorBook::read_formula(const Value& value, bool may_be_number) {
  const Crystal crystal = cells_of(config_.lattice);
  FormulaScope scope{crystal,
                     config_.couplings.flavors,
                     *value.parameters(),
                     {},
                     [&](const std::string& name) -> auto& { return define(section_.at(name)); },
                     config_.couplings.bosons,
                     may_be_number};
  for (const Value& entry : section_.entries()) scope.operator_names.push_back(entry.name());
  try {
    OperatorDefinition definition = read_operator_formula(value.text(), scope);
    // A results file stores it with its names written out, and must read that back.
    if (!definition.uses.empty()) {
      const Parameters none{Value{}};
      std::ignore = read_operator_formula(
          definition.formula, {crystal, scope.flavors, none, {}, {}, scope.bosons, may_be_number});
    }
    return definition;
  } catch (const BadFormula& error) {
    value.fail(error.what());
  }
}

OperatorDefinition OperatorBook::read_definition(const Value& value) {
  constexpr std::size_t kMostTerms = 128;
  if (!value.is_map() && !value.is_list() && !value.is_empty()) return read_formula(value);
  const std::vector<Value> items = value.is_map() ? std::vector{value} : value.items();
  if (items.empty() || items.size() > kMostTerms)
    value.fail(fmt::format("an operator has 1 to {} terms, not {}", kMostTerms, items.size()));
  std::vector<OperatorTerm> terms(items.size());
  std::ranges::transform(items, terms.begin(), [&](const Value& item) { return read_term(item); });
  OperatorDefinition definition = sum_of_terms(config_.lattice, terms);
  definition.text = yaml_text::list(terms, [&](const OperatorTerm& term) { return text_of(term); });
  return definition;
}

OperatorTerm OperatorBook::read_term(const Value& entry) const {
  entry.allow_keys({"from", "at", "to", "offset", "amplitude", "phase", "spin", "pair"});
  OperatorTerm term;
  if (const Value* value = entry.find("from")) term.from = term.to = find_orbital(*value, cell_);
  if (const Value* value = entry.find("to")) term.to = find_orbital(*value, cell_);
  term.at = read_offset(entry.find("at"), cell_);
  term.offset = read_offset(entry.find("offset"), cell_);
  term.amplitude = without_rounding(read_amplitude_and_phase(entry));
  read_flavors(entry, term);
  if (!config_.couplings.flux.empty() && term.offset != Offset{} &&
      phase_on_one_site(config_.lattice, term))
    entry.fail_at("offset", "reaches round the lattice to its own site, which model.flux forbids");
  if (const auto phase = phase_on_one_site(config_.lattice, term);
      phase && !term.pair && without_rounding(term.amplitude * *phase).im != 0) {
    entry.fail_at(entry.find("phase") != nullptr ? "phase" : "amplitude",
                  term.offset == Offset{} ? "is complex, but a term on one site must be real"
                                          : "is complex, but this term reaches round the lattice "
                                            "to its own site, where it must be real");
  }
  return term;
}

void OperatorBook::read_flavors(const Value& entry, OperatorTerm& term) const {
  const Value* spin = entry.find("spin");
  const Value* pair = entry.find("pair");
  if (spin == nullptr && pair == nullptr) return;
  if (spin != nullptr && pair != nullptr) spin->fail("give either spin or pair, not both");
  require_two_flavors(spin != nullptr ? *spin : *pair, config_);
  if (spin != nullptr) {
    term.spin = read_spin(*spin);
    return;
  }
  if (!pair->is_list() || pair->items().size() != 2)
    pair->fail("expected two spins, such as [up, down]");
  const auto flavor = [&](int k) {
    return pair->items()[k].choice({"up", "down"}) == "up" ? 0 : 1;
  };
  term.pair = {flavor(0), flavor(1)};
}

std::string OperatorBook::text_of(const OperatorTerm& term) const {
  std::vector<std::string> parts;
  const auto orbital = [&](int number) { return yaml_text::quoted(cell_.orbitals[number].name); };
  const auto cells = [&](const Offset& offset) {
    return yaml_text::list(std::span(offset).first(cell_.vectors.size()));
  };
  if (term.from != 0) parts.push_back("from: " + orbital(term.from));
  if (term.at != Offset{}) parts.push_back("at: " + cells(term.at));
  if (term.to != term.from) parts.push_back("to: " + orbital(term.to));
  if (term.offset != Offset{}) parts.push_back("offset: " + cells(term.offset));
  if (term.spin != SpinMatrix::kIdentity)
    parts.push_back(fmt::format("spin: {}", yaml_text::name_of(term.spin)));
  if (term.pair)
    parts.push_back("pair: " + yaml_text::list(*term.pair, [](int flavor) {
                      return flavor == 0 ? "up" : "down";
                    }));
  parts.push_back("amplitude: " + yaml_text::text(term.amplitude));
  return fmt::format("{{{}}}", fmt::join(parts, ", "));
}

}  // namespace dqmc
