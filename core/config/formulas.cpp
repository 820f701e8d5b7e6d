#include "core/config/formulas.hpp"

#include <fmt/ranges.h>
#include <muParser.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <regex>

#include "core/base/scalar.hpp"
#include "core/config/words.hpp"

namespace dqmc {
namespace {

constexpr std::size_t kLongestFormula = 1000;
constexpr std::size_t kMostParameters = 1000;

constexpr std::array kKeysWithFormulas{"lattice",
                                       "bosons",
                                       "operators",
                                       "model",
                                       "time",
                                       "measure.operators",
                                       "measure.correlators",
                                       "measure.site_resolved",
                                       "measure.unwrapped",
                                       "measure.vertex",
                                       "measure.means",
                                       "measure.ratios",
                                       "measure.totals"};

// muParser's own list differs between versions, and some have random numbers.
const std::map<std::string, double (*)(double)>& functions() {
  static const std::map<std::string, double (*)(double)> kFunctions{
      {"abs", std::fabs},    {"sqrt", std::sqrt},   {"exp", std::exp},     {"log", std::log},
      {"log10", std::log10}, {"sin", std::sin},     {"cos", std::cos},     {"tan", std::tan},
      {"asin", std::asin},   {"acos", std::acos},   {"atan", std::atan},   {"sinh", std::sinh},
      {"cosh", std::cosh},   {"tanh", std::tanh},   {"asinh", std::asinh}, {"acosh", std::acosh},
      {"atanh", std::atanh}, {"floor", std::floor}, {"ceil", std::ceil},   {"round", std::round}};
  return kFunctions;
}

// A number, or in its first group a name; the e of 1e5 is none.
const std::regex& token_pattern() {
  static const std::regex kToken(R"([\d.]+(?:[eE][+-]?\d+)?|([A-Za-z_]\w*))");
  return kToken;
}

std::vector<std::string> names_in(const std::string& formula) {
  std::vector<std::string> names;
  if (formula.size() > kLongestFormula || parse_number(formula)) return names;
  for (std::sregex_iterator token(formula.begin(), formula.end(), token_pattern());
       token != std::sregex_iterator(); ++token) {
    if ((*token)[1].matched) names.push_back(token->str());
  }
  return names;
}

}  // namespace

bool is_function(const std::string& name) { return functions().contains(name); }

// To muParser, x = 2 assigns, and 1 < x < 4 compares the truth of 1 < x with 4.
std::optional<std::string> slip_in_formula(const std::string& formula) {
  static const std::regex kSigns(R"([<>=!]=|=[<>]|<>|&&|\|\||[<>=&|?:()]|\band\b|\bor\b)");
  if (formula.size() > kLongestFormula || formula.find_first_of("<>=&|") == std::string::npos)
    return std::nullopt;
  std::vector<bool> has_compared{false};  // within each open bracket
  for (std::sregex_iterator token(formula.begin(), formula.end(), kSigns);
       token != std::sregex_iterator(); ++token) {
    const std::string sign = token->str();
    if (sign == "=") return "a single = does not compare; write ==";
    if (sign == "=<" || sign == "=>" || sign == "<>") return "the comparisons are < <= > >= == !=";
    if (sign == "&" || sign == "|" || sign == "and" || sign == "or")
      return "write && for and, || for or, and abs() for a size";
    if (sign == "(") {
      has_compared.push_back(false);
    } else if (sign == ")") {
      if (has_compared.size() > 1) has_compared.pop_back();
    } else {
      const bool compares = sign.find_first_of("<>=") != std::string::npos;
      if (compares && has_compared.back())
        return "comparisons cannot be chained; for a < x < b, write a < x && x < b";
      has_compared.back() = compares;
    }
  }
  return std::nullopt;
}

struct Parameters::Parser : mu::Parser {
  Parser() {
    ClearFun();
    ClearConst();
    for (const auto& [name, function] : functions()) DefineFun(name, function);
    DefineConst("pi", kPi);
    DefineConst("e", std::exp(1.0));
  }

  // As Python and Fortran write a power too, and with blanks before a function's bracket.
  void read(const std::string& formula) {
    static const std::regex kStars(R"(\*\*)");
    static const std::regex kBlankBeforeBracket(R"(\s+\()");
    SetExpr(std::regex_replace(std::regex_replace(formula, kStars, "^"), kBlankBeforeBracket, "("));
  }

  double value() const {
    try {
      const double result = Eval();
      if (GetNumResults() != 1 || !std::isfinite(result))
        throw BadFormula("its value is not finite");
      return result;
    } catch (const mu::ParserError& error) {
      throw BadFormula(fmt::format("it cannot be read: {:.200}", error.GetMsg()));
    }
  }
};

Parameters::Parameters(const Value& section) : parser_(std::make_unique<Parser>()) {
  if (section.entries().size() > kMostParameters)
    section.fail(fmt::format("there may be at most {}", kMostParameters));
  for (const Value& entry : section.entries()) {
    if (parse_number(entry.name()))
      entry.fail("is no name; write decimals with a point, not a comma");
    if (!is_name(entry.name()))
      entry.fail("a name is a letter followed by letters, digits and underscores");
    if (entry.name() == "pi" || functions().contains(entry.name()))
      entry.fail("this name has a meaning in formulas already");
  }
  std::vector<std::string> pending;
  for (const Value& entry : section.entries()) define(section, entry, pending);
}

Parameters::~Parameters() = default;

void Parameters::define(const Value& section, const Value& entry,
                        std::vector<std::string>& pending) {
  const std::string& name = entry.name();
  if (values_.contains(name)) return;
  if (const auto start = std::ranges::find(pending, name); start != pending.end())
    entry.fail(fmt::format("is defined by itself: {:.200} -> {}",
                           fmt::format("{}", fmt::join(start, pending.end(), " -> ")), name));
  pending.push_back(name);
  std::set<std::string> sources{name};
  for (const std::string& used : names_in(entry.text())) {
    const Value* other = section.find(used);
    if (other == nullptr) continue;
    define(section, *other, pending);
    sources.insert(sources_[used].begin(), sources_[used].end());
  }
  pending.pop_back();
  Value formula = entry;
  // It is used at once, so it need not own the parameters.
  formula.allow_formulas("", {std::shared_ptr<const Parameters>(), this});
  parser_->DefineConst(name, values_[name] = formula.number(-HUGE_VAL, HUGE_VAL));
  sources_[name] = std::move(sources);
}

bool Parameters::knows(const std::string& name) const { return parser_->GetConst().contains(name); }

void Parameters::require_known_names(const std::string& formula,
                                     const std::vector<std::string>& variables) const {
  if (formula.size() > kLongestFormula)
    throw BadFormula(fmt::format("it is longer than the limit of {} characters", kLongestFormula));
  for (const std::string& name : names_in(formula)) {
    if (knows(name) || functions().contains(name) || std::ranges::count(variables, name) > 0)
      continue;
    if (name == "if") throw BadFormula("for b if a, and otherwise c, write a ? b : c");
    std::vector<std::string_view> known(variables.begin(), variables.end());
    for (const auto& constant : parser_->GetConst()) known.push_back(constant.first);
    for (const auto& function : functions()) known.push_back(function.first);
    throw BadFormula(fmt::format("it names '{:.60}', which is no parameter{}", name,
                                 suggestion(name.substr(0, 60), known)));
  }
}

double Parameters::evaluate(const std::string& formula) const {
  if (const auto slip = slip_in_formula(formula)) throw BadFormula(*slip);
  require_known_names(formula, {});
  parser_->read(formula);
  return parser_->value();
}

Sampled Parameters::sample(const std::string& formula, const std::vector<std::string>& variables,
                           const std::vector<Vector>& points) const {
  require_known_names(formula, variables);
  Sampled result;
  auto rest = formula.cbegin();
  for (std::sregex_iterator token(formula.begin(), formula.end(), token_pattern());
       token != std::sregex_iterator(); ++token) {
    const auto own = values_.find(token->str());
    if (own == values_.end()) continue;
    if (std::ranges::count(variables, own->first) > 0) {
      throw BadFormula(fmt::format(
          "'{0}' is both a parameter and the site's position; rename parameters.{0}, as to {0}0",
          own->first));
    }
    result.formula += fmt::format("{}({})", std::string(rest, (*token)[0].first), own->second);
    rest = (*token)[0].second;
  }
  result.formula.append(rest, formula.end());
  // A results file stores it in this form, and must read it back.
  require_known_names(result.formula, variables);

  Parser parser;
  Vector place{};
  for (std::size_t k = 0; k < variables.size(); ++k) parser.DefineVar(variables[k], &place.at(k));
  parser.read(result.formula);
  for (const Vector& point : points) {
    place = point;
    result.values.push_back(parser.value());
  }
  return result;
}

std::optional<double> Parameters::try_to_evaluate(const std::string& formula) const {
  try {
    return evaluate(formula);
  } catch (const BadFormula&) {
    return std::nullopt;
  }
}

std::set<std::string> Parameters::used_in(const Value& value) const {
  std::set<std::string> used;
  if (values_.empty()) return used;
  value.for_words([&](const std::string& word) {
    for (const std::string& name : names_in(word)) {
      if (const auto own = sources_.find(name); own != sources_.end())
        used.insert(own->second.begin(), own->second.end());
    }
  });
  return used;
}

Value with_formulas(Value root, const std::shared_ptr<const Parameters>& parameters) {
  for (const char* key : kKeysWithFormulas) root.allow_formulas(key, parameters);
  return root;
}

std::vector<std::string> unused_parameters(const Value& root, const Parameters& parameters) {
  std::set<std::string> used;
  for (const char* key : kKeysWithFormulas) {
    const Value* value = &root;
    for (const std::string& name : split(key, ".")) value = &value->or_empty(name);
    used.merge(parameters.used_in(*value));
  }
  std::vector<std::string> unused;
  for (const auto& [name, value] : parameters.values()) {
    if (!used.contains(name)) unused.push_back(name);
  }
  return unused;
}

}  // namespace dqmc
