#include "core/config/operator_formula.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/config/formula_cursor.hpp"
#include "core/config/lattice_section.hpp"
#include "core/config/words.hpp"
#include "core/config/yaml_text.hpp"
#include "core/measure/magnetic_forms.hpp"
#include "core/measure/operator.hpp"

namespace dqmc {
namespace {

constexpr std::array<std::string_view, 9> kOwnWords{"c",  "cd", "n",   "Sx",    "Sy",
                                                    "Sz", "I",  "dag", kPeierls};
constexpr int kMostLadders = 12;
constexpr int kMostBosonsInProduct = 24;
constexpr double kMostProducts = 4096;
// Of the terms of two factors, over a whole formula. It bounds the time that one takes.
constexpr double kMostPairsOfTerms = 1 << 17;
constexpr int kDeepestBracket = 64;
constexpr int kFarthestStep = 1000;

// The value of a part of a formula.
struct Part {
  MixedForm form;
  std::optional<CellRange> range;  // empty for a number; it need not hold the operator's own cell
  bool has_phases = false;  // whether it has hops in a magnetic field, all with their Peierls phase

  static Part of(Complex number) { return {MixedForm(NormalForm({number, {}}))}; }
  [[nodiscard]] Complex number() const {
    return form.parts().empty() ? Complex{} : form.parts().begin()->second.terms().begin()->second;
  }
  void join(const std::optional<CellRange>& other) {
    if (!range) range = other;
    if (!range || !other) return;
    range->include(other->lowest);
    range->include(other->highest);
  }
};

CellRange range_of_ladders(const std::vector<LadderProduct>& products) {
  const Offset first = products.front().ladders.front().offset;
  CellRange range{first, first};
  for (const LadderProduct& product : products) {
    for (const CellLadder& ladder : product.ladders) range.include(ladder.offset);
  }
  return range;
}

class FormulaReader {
 public:
  FormulaReader(const std::string& text, const FormulaScope& scope) : at_(text), scope_(scope) {}

  OperatorDefinition read() {
    const Part whole = sum();
    if (at_.is_at(")") || at_.is_at("]")) at_.fail("this bracket closes none");
    if (!at_.is_at_end()) at_.fail("expected + - * / or ^ here");
    OperatorDefinition definition = whole.form.definition(scope_.flavors);
    definition.range = whole.range.value_or(CellRange{});
    definition.formula = at_.written();
    definition.text = yaml_text::quoted(definition.formula);
    definition.uses = uses_;
    const auto round = [](std::vector<LadderProduct>& products) {
      for (LadderProduct& own : products) own.coefficient = without_rounding(own.coefficient);
    };
    round(definition.products);
    for (BosonPart& part : definition.with_bosons) round(part.products);
    for (const auto& [coefficient, ladders] : definition.all_products()) {
      if (const int added = added_fermions(ladders); added != definition.added_fermions())
        throw BadFormula(
            fmt::format("all its terms must change the number of fermions alike, but one adds {} "
                        "and another {}",
                        definition.added_fermions(), added));
    }
    if (definition.degree() == 0 && definition.with_bosons.empty() && !scope_.may_be_number)
      throw BadFormula("this formula is a mere number, with no fermion operator left in it");
    return definition;
  }

 private:
  Part sum() {
    Part total = product();
    for (;;) {
      const std::size_t place = at_.place();
      const double sign = at_.take("+", " + ") ? 1 : at_.take("-", " - ") ? -1 : 0;
      if (sign == 0) return total;
      const bool is_conjugate =
          std::ranges::any_of(std::array{"h.c.", "H.c.", "h.c", "H.c"},
                              [&](auto own) { return at_.take(own, "h.c."); });
      if (is_conjugate && !at_.is_at_end() && !at_.is_at(")"))
        at_.fail("h.c. must come last in the formula, or in its bracket");
      const Part next = is_conjugate ? Part{total.form.adjoint(), {}, total.has_phases} : product();
      join_phases(total, next, place);
      total.form += Complex{sign, 0} * next.form;
      total.join(next.range);
      require_size(total.form, place);
    }
  }

  Part product() {
    Part total = signed_power();
    for (;;) {
      const std::size_t place = at_.place();
      if (at_.take("*", " * ")) {
        total = times(total, signed_power(), place);
      } else if (at_.take("/")) {
        const Complex divisor = number(signed_power(), place, "only a number can divide");
        if (abs2(divisor) == 0) at_.fail("this divides by zero", place);
        total = times(total, Part::of(reciprocal(divisor)), place);
      } else {
        return total;
      }
    }
  }

  Part signed_power() {
    if (++depth_ > kDeepestBracket) at_.fail("there are too many brackets within each other");
    Part value;
    if (at_.take("-")) {
      value = signed_power();
      value.form = Complex{-1, 0} * value.form;
    } else {
      value = at_.take("+") ? signed_power() : power();
    }
    --depth_;
    return value;
  }

  Part power() {
    Part base = atom();
    while (at_.is_at("[")) base = moved(base);
    const std::size_t place = at_.place();
    if (!at_.take("^") && !at_.take("**", "^")) return base;
    const Complex exponent = number(signed_power(), place, "an exponent must be a number");
    if (!base.range && base.number().im == 0 && exponent.im == 0)
      return checked(std::pow(base.number().re, exponent.re), place);
    Part result = Part::of({1, 0});
    for (int k = whole_number(exponent, 0, kMostLadders, place, "this power"); k > 0; --k)
      result = times(result, base, place);
    return result;
  }

  Part moved(const Part& part) {
    const std::size_t place = at_.place();
    const int dimensions = scope_.crystal.dimensions();
    if (!part.range) at_.fail("a number lies in no cell, so it takes no step");
    if (dimensions == 0) at_.fail("a step between cells needs a generated lattice");
    at_.require("[");
    Offset step{};
    for (int axis = 0; axis < dimensions; ++axis) {
      const std::size_t first = at_.place();
      step.at(axis) = whole_number(number(sum(), first, "a step must be a number"), -kFarthestStep,
                                   kFarthestStep, first, "a step");
      if (!(axis + 1 < dimensions ? at_.take(",", ", ") : at_.take("]")))
        at_.fail(fmt::format("expected a step of {} number{}, such as [{}]", dimensions,
                             dimensions == 1 ? "" : "s",
                             std::string("1, 0, 0").substr(0, 3 * dimensions - 2)));
    }
    spend(static_cast<double>(part.form.products()), place);
    CellRange range = *part.range;
    for (Offset* corner : {&range.lowest, &range.highest})
      std::ranges::transform(*corner, step, corner->begin(), std::plus());
    return {wrapped(part.has_phases ? translated(scope_.crystal, part.form, step)
                                    : part.form.shifted(step)),
            range, part.has_phases};
  }

  Part atom() {
    const std::size_t place = at_.place();
    if (const std::optional<double> value = at_.number()) {
      at_.write(yaml_text::text(*value));
      return checked(*value, place);
    }
    if (at_.is_at("(")) return bracket();
    const std::string name = at_.name();
    if (name.empty()) at_.fail("expected an operator, a number or a bracket here");
    const bool is_operator = std::ranges::count(scope_.operator_names, name) > 0;
    const bool is_parameter = scope_.parameters.values().contains(name);
    const auto boson = std::ranges::find(scope_.bosons, name, &Boson::name);
    const bool is_boson = boson != scope_.bosons.end();
    if (std::ranges::count(
            std::array{is_operator, is_parameter, is_boson, is_word_of_formulas(name)}, true) > 1)
      at_.fail(fmt::format("'{0}' has two meanings here; rename {1}.{0}", name,
                           is_parameter  ? "parameters"
                           : is_operator ? "operators"
                                         : "bosons"),
               place);
    if (is_operator) return named(name);
    if (is_parameter) {
      const double value = scope_.parameters.values().at(name);
      at_.write(value < 0 ? fmt::format("({})", value) : yaml_text::text(value));
      return checked(value, place);
    }
    at_.write(name);
    if (is_boson) {
      const CellBoson own{static_cast<int>(boson - scope_.bosons.begin()), {}, boson->is_spin};
      return {MixedForm(NormalForm({{1, 0}, {}}), {own}), CellRange{}};
    }
    if (name == "I") return Part::of({0, 1});
    if (name == "dag") {
      const Part inner = bracket();
      return {inner.form.adjoint(), inner.range, inner.has_phases};
    }
    if (name == kPeierls) return with_phases(bracket(), place);
    if (is_word_of_formulas(name)) return on_site(name, place);
    if (scope_.parameters.knows(name)) return checked(scope_.parameters.evaluate(name), place);
    if (is_function(name)) return function_of(name, place);
    std::vector<std::string_view> known = scope_.operator_names;
    known.insert(known.end(), kOwnWords.begin(), kOwnWords.end());
    for (const Boson& own : scope_.bosons) known.push_back(own.name);
    for (const auto& parameter : scope_.parameters.values()) known.push_back(parameter.first);
    at_.fail(fmt::format("there is no operator or parameter '{:.60}'{}", name,
                         suggestion(name.substr(0, 60), known)),
             place);
  }

  Part bracket() {
    at_.require("(");
    Part inner = sum();
    if (!at_.take(")")) at_.fail("expected + - * / ^ or a closing bracket here");
    return inner;
  }

  Part function_of(const std::string& name, std::size_t place) {
    const Complex argument = number(bracket(), place, "a function takes a number, not an operator");
    if (name == "exp")
      return times(checked(std::exp(argument.re), place), Part::of(unit_phase(argument.im)), place);
    if (argument.im != 0) at_.fail("of the functions, only exp takes a complex number", place);
    return checked(
        scope_.parameters.try_to_evaluate(fmt::format("{}({})", name, argument.re)).value_or(NAN),
        place);
  }

  Part named(const std::string& name) {
    const OperatorDefinition& other = scope_.find_operator(name);
    uses_.insert(name);
    uses_.insert(other.uses.begin(), other.uses.end());
    spend(static_cast<double>(other.all_products().size()), at_.place());
    const MixedForm form(other, scope_.flavors);
    const CellRange range = other.formula.empty() ? range_of_ladders(other.products) : other.range;
    if (other.formula.empty() && other.added_fermions() == 0 && is_neutral(scope_.crystal, form) &&
        !is_neutral_on_each_site(scope_.crystal, form)) {
      const NormalForm bare =
          without_peierls_phases(scope_.crystal, {other.products, scope_.flavors});
      at_.write(fmt::format("{}(", kPeierls));
      write_out(bare);
      at_.write(")");
      return with_phases({MixedForm(bare), range}, at_.place());
    }
    at_.write("(");
    other.formula.empty() ? write_out({other.products, scope_.flavors}) : at_.write(other.formula);
    at_.write(")");
    return {wrapped(form), range,
            scope_.crystal.has_flux() && !other.formula.empty() && has_peierls_phases(other)};
  }

  // In a magnetic field, the phase that a boundary gives a hop differs from cell to cell.
  [[nodiscard]] MixedForm wrapped(const MixedForm& form) const {
    return is_neutral_on_each_site(scope_.crystal, form) ? form.wrapped(scope_.crystal) : form;
  }

  [[nodiscard]] Part with_phases(const Part& part, std::size_t place) const {
    const OperatorDefinition own = part.form.definition(scope_.flavors);
    if (part.has_phases || !is_neutral(scope_.crystal, part.form) ||
        !std::ranges::all_of(own.all_products(), [](const LadderProduct& product) {
          return product.ladders.size() <= 2 && added_fermions(product.ladders) == 0;
        }))
      at_.fail(
          "peierls takes a one-body operator whose hops have no phase yet, and join flavours that "
          "feel the same flux",
          place);
    if (!scope_.crystal.has_flux()) return part;
    return {with_peierls_phases(scope_.crystal, part.form), part.range, true};
  }

  void join_phases(Part& part, const Part& other, std::size_t place) const {
    if (part.has_phases == other.has_phases) return;
    if (!is_neutral_on_each_site(scope_.crystal, part.has_phases ? other.form : part.form))
      at_.fail(
          "this is not gauge invariant with model.flux: one side has Peierls phases, and the other "
          "changes a site's charge without one",
          place);
    part.has_phases = true;
  }

  void write_out(const NormalForm& form) {
    at_.write("0");
    for (const auto& [ladders, value] : form.terms()) {
      at_.write(fmt::format(" + ({} + {} * I)", value.re, value.im));
      for (const auto& [creates, flavor, orbital, offset] : ladders) {
        at_.write(fmt::format(" * {}({}, {})", creates ? "cd" : "c",
                              scope_.crystal.cell.orbitals[orbital].name, flavor + 1));
        if (offset != Offset{})
          at_.write(yaml_text::list(std::span(offset).first(scope_.crystal.dimensions())));
      }
    }
  }

  // One of c, cd, n, Sx, Sy and Sz.
  Part on_site(const std::string& name, std::size_t place) {
    const auto [orbital, flavor] = arguments();
    const auto ladder = [&, orbital = orbital](bool creates, int own) {
      return CellLadder{creates, own, orbital, {}};
    };
    std::vector<LadderProduct> products;
    if (name == "n") {
      const int own = flavor.value_or(kEachFlavor);
      products = {{{1, 0}, {ladder(true, own), ladder(false, own)}}};
    } else if (name[0] == 'c') {
      if (!flavor && scope_.flavors > 1)
        at_.fail(fmt::format("{0} needs a flavour, as in {0}(up)", name), place);
      products = {{{1, 0}, {ladder(name == "cd", flavor.value_or(0))}}};
    } else {
      if (flavor || scope_.flavors != 2)
        at_.fail(name + " is the spin of two flavours, so it needs those and names none", place);
      const SpinBlock pauli = SpinBlock::of(static_cast<SpinMatrix>(name[1] - 'x' + 1));
      for (int k = 0; k < 4; ++k)
        products.push_back(
            {0.5 * pauli.at.at(k / 2).at(k % 2), {ladder(true, k / 2), ladder(false, k % 2)}});
    }
    return {MixedForm(NormalForm(products, scope_.flavors)), CellRange{}};
  }

  // The orbital, and the flavour if one is named.
  std::pair<int, std::optional<int>> arguments() {
    if (!at_.take("(")) return {};
    std::vector<std::string> names(scope_.crystal.orbitals());
    std::ranges::transform(scope_.crystal.cell.orbitals, names.begin(), &Orbital::name);
    std::size_t place = at_.place();
    std::string word = at_.word_before(",)");
    at_.write(word);
    const auto orbital = std::ranges::find(names, word) - names.begin();
    const bool has_orbital = orbital < std::ssize(names);
    if (has_orbital) {
      if (at_.take(")")) return {orbital, std::nullopt};
      at_.require(",", ", ");
      place = at_.place();
      at_.write(word = at_.word_before(",)"));
    }
    const double flavor = word == "up" ? 1 : word == "down" ? 2 : parse_number(word).value_or(0);
    if (flavor < 1 || flavor > scope_.flavors || flavor != std::round(flavor))
      at_.fail(fmt::format("expected {}a flavour: {}a number from 1 to {}",
                           has_orbital ? ""
                                       : fmt::format("an orbital ({:.200}) or ",
                                                     fmt::format("{}", fmt::join(names, ", "))),
                           scope_.flavors > 1 ? "up, down or " : "", scope_.flavors),
               place);
    if (!at_.take(")")) at_.fail("expected ')'; an orbital comes before the flavour");
    return {has_orbital ? orbital : 0, static_cast<int>(flavor) - 1};
  }

  Part times(Part a, const Part& b, std::size_t place) {
    // Each annihilator that meets its creator doubles the terms.
    const auto shared = [&](const auto& left, const auto& right) {
      return std::ranges::count_if(right.first, [&](CellLadder own) {
        return std::exchange(own.creates, false) && std::ranges::count(left.first, own) > 0;
      });
    };
    for (const auto& [bosons, first] : a.form.parts()) {
      for (const auto& [others, second] : b.form.parts()) {
        for (const auto& left : first.terms()) {
          for (const auto& right : second.terms()) spend(std::exp2(shared(left, right)), place);
        }
      }
    }
    join_phases(a, b, place);
    if (scope_.crystal.has_flux() && meet_round_the_lattice(scope_.crystal, a.form, b.form))
      at_.fail(
          "with model.flux, these two factors must not meet round the lattice; use a larger "
          "lattice.size",
          place);
    a.form = a.form * b.form;
    a.join(b.range);
    require_size(a.form, place);
    return a;
  }

  void spend(double work, std::size_t place) {
    work_ += work;
    if (work_ > kMostPairsOfTerms)
      at_.fail(fmt::format("multiplying it out passes the limit of {} steps", kMostPairsOfTerms),
               place);
  }

  void require_size(const MixedForm& form, std::size_t place) const {
    if (static_cast<double>(form.products()) > kMostProducts)
      at_.fail(fmt::format("multiplied out, it passes the limit of {} products", kMostProducts),
               place);
    for (const auto& [bosons, fermions] : form.parts()) {
      if (std::ssize(bosons) > kMostBosonsInProduct)
        at_.fail(fmt::format("a product may have at most {} bosons", kMostBosonsInProduct), place);
      for (const auto& [ladders, coefficient] : fermions.terms()) {
        if (std::ssize(ladders) > kMostLadders)
          at_.fail(fmt::format("a product may have at most {} fermion operators", kMostLadders),
                   place);
        std::ignore = checked(magnitude(coefficient), place);
      }
    }
  }

  [[nodiscard]] Part checked(double value, std::size_t place) const {
    constexpr double kLargestNumber = 1e12;
    if (!(std::abs(value) <= kLargestNumber))
      at_.fail("the value here is not a finite number of at most 1e12", place);
    return Part::of({value, 0});
  }

  Complex number(const Part& part, std::size_t place, const char* cause) const {
    if (part.range) at_.fail(cause, place);
    return part.number();
  }

  int whole_number(Complex value, int least, int most, std::size_t place, const char* what) const {
    if (value.im != 0 || value.re != std::round(value.re) || value.re < least || value.re > most)
      at_.fail(fmt::format("{} must be a whole number from {} to {}", what, least, most), place);
    return static_cast<int>(value.re);
  }

  FormulaCursor at_;
  const FormulaScope& scope_;
  std::set<std::string> uses_;
  int depth_ = 0;
  double work_ = 0;
};

}  // namespace

bool is_word_of_formulas(std::string_view word) { return std::ranges::count(kOwnWords, word) > 0; }

OperatorDefinition read_operator_formula(const std::string& text, const FormulaScope& scope) {
  return FormulaReader(text, scope).read();
}

}  // namespace dqmc
