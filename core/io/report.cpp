#include "core/io/report.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/base/error.hpp"
#include "core/base/json_text.hpp"
#include "core/base/log.hpp"
#include "core/config/words.hpp"

namespace dqmc {
namespace {

using Words = std::vector<std::string>;

constexpr const char* kOfConstraint =
    "these results are constrained: they have a bias that no error bar shows; compare the released "
    "energies";

Json nested(std::span<const double> values, std::span<const Axis> axes) {
  if (axes.empty()) return values[0];
  Json list = Json::array();
  const std::size_t stride = values.size() / axes[0].length;
  for (std::size_t first = 0; first < values.size(); first += stride) {
    list.push_back(nested(values.subspan(first, stride), axes.subspan(1)));
  }
  return list;
}

std::vector<Observable> reported(const Analysis& analysis, const Words& only) {
  if (analysis.estimates.samples == 0) return {};
  std::vector<Observable> list = analysis.observables.list();
  std::erase_if(list, [&](const Observable& own) {
    return !only.empty() && std::ranges::count(only, own.name) == 0;
  });
  return list;
}

void check_names(const Words& only, const std::vector<const Analysis*>& analyses) {
  std::vector<std::string_view> known;
  for (const Analysis* analysis : analyses) {
    for (const Observable& observable : analysis->catalogue.list())
      known.push_back(observable.name);
  }
  for (const std::string& name : only) {
    if (std::ranges::count(known, name) > 0) continue;
    throw InputError(fmt::format("--only: there is no observable '{}'{}{}", name,
                                 suggestion(name, known),
                                 needs_beta(name) ? " A ground state has no chi_, compressibility "
                                                    "or stiffness, since they need time.beta."
                                                  : ""));
  }
}

// From 0, along each axis.
std::vector<Index> index_of(const Observable& observable, Index element) {
  std::vector<Index> index = observable.shape();
  for (std::size_t axis = index.size(); axis-- > 0;)
    element /= std::exchange(index[axis], element % index[axis]);
  return index;
}

// After the point, for two digits of the error.
int digits_at(const Estimates& estimates, Index place) {
  if (!estimates.scatters(place)) return 6;
  return std::clamp(1 - static_cast<int>(std::floor(std::log10(estimates.error[place]))), 0, 10);
}

// A row for each element.
std::string table_rows(const Analysis& analysis, const Observable& observable,
                       const std::string& prefix = "") {
  const auto time = analysis.autocorrelation_times.find(observable.name);
  std::string rows;
  for (Index k = 0; k < observable.size(); ++k) {
    const Index at = observable.offset + k;
    const double error = analysis.estimates.error[at];
    const int digits = digits_at(analysis.estimates, at);
    const std::string label =
        observable.axes.empty()
            ? observable.name
            : fmt::format("{}[{}]", observable.name, fmt::join(index_of(observable, k), ","));
    rows += fmt::format(
        "{}{:<20} {:>16.{}f} {:>14.{}f}{}\n", prefix, label, analysis.estimates.mean[at], digits,
        error, digits,
        time != analysis.autocorrelation_times.end() ? fmt::format(" {:>8.1f}", time->second) : "");
  }
  return rows;
}

// An array is in the table only if it is asked for.
std::vector<Observable> tabulated(const Analysis& analysis, const Words& only) {
  std::vector<Observable> list = reported(analysis, only);
  std::erase_if(list, [&](const Observable& own) { return only.empty() && !own.axes.empty(); });
  return list;
}

std::string table_head() {
  return fmt::format("{:<20} {:>16} {:>14} {:>8}\n", "observable", "mean", "error", "tau_int");
}

std::string table_of(const Analysis& analysis, const Words& only) {
  std::string table = table_head();
  for (const Observable& observable : tabulated(analysis, only))
    table += table_rows(analysis, observable);
  std::string arrays;
  for (const Observable& observable : analysis.catalogue.list()) {
    if (observable.axes.empty() || !only.empty() || analysis.estimates.samples == 0) continue;
    const bool full = arrays.size() - arrays.rfind('\n') > 64;
    arrays += (arrays.empty() || full ? "\n  " : " ") + observable.name;
  }
  table += fmt::format("\n{} samples from {} {}\n", analysis.estimates.samples, analysis.walkers,
                       analysis.has_populations ? "populations"
                                                : fmt::format("walkers; largest wrap error {:.1e}",
                                                              analysis.largest_wrap_error));
  if (analysis.is_constrained) table += fmt::format("{}\n", kOfConstraint);
  for (const MoveRate& move : analysis.moves) {
    if (move.proposed == 0) continue;
    table += fmt::format("{} moves: {} of {} accepted\n", move.name, move.accepted, move.proposed);
  }
  if (!arrays.empty())
    table += "arrays, shown by `dqmc analyze --only NAME`, or in json and csv:" + arrays + "\n";
  return table;
}

Json json_of(const Analysis& analysis, const Words& only) {
  const Means mean(analysis.observables, analysis.estimates.mean);
  const Means error(analysis.observables, analysis.estimates.error);
  Json report{{"observables", Json::object()},
              {"warnings", analysis.warnings},
              {"samples", analysis.estimates.samples},
              {"walkers", analysis.walkers},
              {"largest_wrap_error", analysis.largest_wrap_error}};
  if (analysis.is_constrained) report["constrained"] = true;
  for (const Observable& observable : reported(analysis, only)) {
    Json& own = report["observables"][observable.name];
    own = {{"mean", nested(mean[observable.name], observable.axes)},
           {"error", nested(error[observable.name], observable.axes)}};
    if (const auto time = analysis.autocorrelation_times.find(observable.name);
        time != analysis.autocorrelation_times.end()) {
      own["autocorrelation_time"] = time->second;
    }
  }
  for (const MoveRate& move : analysis.moves) {
    report["moves"][move.name] = {{"proposed", move.proposed}, {"accepted", move.accepted}};
  }
  return report;
}

constexpr const char* kCsvHead = "observable,index,mean,error\n";

void print_csv_rows(const Analysis& analysis, const Words& only, const std::string& prefix) {
  for (const Observable& observable : reported(analysis, only)) {
    for (Index k = 0; k < observable.size(); ++k) {
      fmt::print("{}{},{},{},{}\n", prefix, observable.name,
                 fmt::join(index_of(observable, k), " "),
                 analysis.estimates.mean[observable.offset + k],
                 analysis.estimates.error[observable.offset + k]);
    }
  }
}

// Quoted, and never a formula for a spreadsheet.
std::string csv_cell(const std::string& text) {
  if (text.empty() || parse_number(text)) return text;
  const bool is_formula = text.find_first_of("=+-@\t\r") == 0;
  if (!is_formula && text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string quoted = is_formula ? "\"'" : "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

// The keys, and then each point's values.
std::vector<Words> parameter_cells(const std::vector<ScanPoint>& points) {
  std::vector<Json> parameters;
  Words keys;
  for (const ScanPoint& point : points) {
    for (const auto& entry : parameters.emplace_back(Json::parse(point.parameters)).items()) {
      if (std::ranges::count(keys, entry.key()) == 0) keys.push_back(entry.key());
    }
  }
  std::vector<Words> cells{keys};
  for (const Json& own : parameters) {
    Words& row = cells.emplace_back();
    for (const std::string& key : keys) {
      const Json value = own.value(key, Json(""));
      row.push_back(value.is_string() ? value.get<std::string>() : json_text(value));
    }
  }
  return cells;
}

// Each row's cells, with what separates them from any further ones.
Words joined_cells(const std::vector<Words>& cells, bool csv) {
  Words prefixes(cells.size());
  for (std::size_t column = 0; column < cells[0].size(); ++column) {
    std::size_t width = 0;
    for (const Words& row : cells) width = std::max(width, row[column].size());
    for (std::size_t row = 0; row < cells.size(); ++row) {
      prefixes[row] += csv ? csv_cell(cells[row][column]) + ","
                           : fmt::format("{:<{}}  ", cells[row][column], width);
    }
  }
  return prefixes;
}

// Each observable's points stand together.
void print_rows_of_observables(const std::vector<ScanPoint>& points, const Words& only) {
  const Words prefixes = joined_cells(parameter_cells(points), false);
  Words names;
  std::map<std::string, std::string> rows;
  for (std::size_t k = 0; k < points.size(); ++k) {
    for (const Observable& observable : tabulated(points[k].analysis, only)) {
      if (!rows.contains(observable.name)) names.push_back(observable.name);
      rows[observable.name] += table_rows(points[k].analysis, observable, prefixes[k + 1]);
    }
  }
  fmt::print("{}{}", prefixes[0], table_head());
  for (const std::string& name : names) fmt::print("{}", rows[name]);
}

// A point that lacks an observable has nan.
void print_rows_of_points(const std::vector<ScanPoint>& points, const Words& names) {
  std::vector<Words> cells = parameter_cells(points);
  for (const std::string& name : names) {
    cells.front().insert(cells.front().end(), {name, "error"});
    for (std::size_t k = 0; k < points.size(); ++k) {
      const Estimates& estimates = points[k].analysis.estimates;
      const Observable* scalar =
          estimates.samples > 0 ? points[k].analysis.observables.find(name) : nullptr;
      for (const std::vector<double>* values : {&estimates.mean, &estimates.error}) {
        cells[k + 1].push_back(scalar == nullptr
                                   ? "nan"
                                   : fmt::format("{:.{}f}", (*values)[scalar->offset],
                                                 digits_at(estimates, scalar->offset)));
      }
    }
  }
  for (const std::string& row : joined_cells(cells, false))
    fmt::print("{}\n", row.substr(0, row.find_last_not_of(' ') + 1));
}

// Several points have a row each, unless an array is asked for.
void print_scan_table(const std::vector<ScanPoint>& points, const Words& only) {
  constexpr std::size_t kMostColumns = 5;
  static const Words kFirstShown{"sign", "density", "energy", "spin_af", "density_af"};
  Words scalars;
  bool has_array = false;
  for (const ScanPoint& point : points) {
    for (const Observable& observable : tabulated(point.analysis, only)) {
      has_array = has_array || !observable.axes.empty();
      if (std::ranges::count(scalars, observable.name) == 0) scalars.push_back(observable.name);
    }
  }
  if (points.size() == 1 || only.size() == 1 || has_array)
    return print_rows_of_observables(points, only);
  if (!only.empty()) return print_rows_of_points(points, only);
  std::ranges::stable_sort(scalars, {}, [](const std::string& name) {
    return std::ranges::find(kFirstShown, name) - kFirstShown.begin();
  });
  const auto rest = scalars.begin() + static_cast<Index>(std::min(kMostColumns, scalars.size()));
  print_rows_of_points(points, {scalars.begin(), rest});
  if (rest == scalars.end()) return;
  fmt::print("\nmore, shown by `dqmc analyze --only NAME,...`, or in json and csv: {}\n",
             fmt::join(rest, scalars.end(), " "));
}

void print_warnings(const Analysis& analysis, const std::string& place) {
  std::fflush(stdout);
  for (const std::string& warning : analysis.warnings) {
    warn("{}{}", place.empty() || warning.starts_with(place) ? "" : place + ": ", warning);
  }
}

}  // namespace

void print_report(const Analysis& analysis, const ReportStyle& style) {
  check_names(style.only, {&analysis});
  if (style.format == "json") {
    fmt::print("{}\n", json_text(json_of(analysis, style.only)));
  } else if (style.format == "csv") {
    fmt::print("{}", kCsvHead);
    print_csv_rows(analysis, style.only, "");
    if (analysis.is_constrained) tell("note: {}", kOfConstraint);
  } else {
    fmt::print("{}", table_of(analysis, style.only));
  }
  print_warnings(analysis, "");
}

void print_report(const std::vector<ScanPoint>& points, const ReportStyle& style,
                  const std::vector<std::string>& left_out) {
  std::vector<const Analysis*> analyses(points.size());
  std::ranges::transform(points, analyses.begin(),
                         [](const ScanPoint& point) { return &point.analysis; });
  check_names(style.only, analyses);
  if (style.format == "json") {
    Json list = Json::array();
    for (const ScanPoint& point : points) {
      list.push_back({{"name", point.name}, {"parameters", Json::parse(point.parameters)}});
      list.back().update(json_of(point.analysis, style.only));
    }
    fmt::print("{}\n", json_text({{"points", list}, {"warnings", left_out}}));
  } else if (style.format == "csv") {
    const Words prefixes = joined_cells(parameter_cells(points), true);
    fmt::print("{}{}", prefixes[0], kCsvHead);
    for (std::size_t k = 0; k < points.size(); ++k)
      print_csv_rows(points[k].analysis, style.only, prefixes[k + 1]);
  } else {
    print_scan_table(points, style.only);
  }
  std::fflush(stdout);
  if (std::ranges::any_of(analyses, &Analysis::is_constrained)) tell("note: {}", kOfConstraint);
  for (const ScanPoint& point : points) print_warnings(point.analysis, point.name);
  for (const std::string& warning : left_out) warn("{}", warning);
}

}  // namespace dqmc
