#include "core/io/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace dqmc {
namespace {

using Json = nlohmann::ordered_json;

Json nested(std::span<const double> values, std::span<const Axis> axes) {
  if (axes.empty()) return values[0];
  Json list = Json::array();
  const std::size_t stride = values.size() / axes[0].length;
  for (std::size_t first = 0; first < values.size(); first += stride) {
    list.push_back(nested(values.subspan(first, stride), axes.subspan(1)));
  }
  return list;
}

std::span<const Observable> reported(const Analysis& analysis) {
  if (analysis.samples == 0) return {};
  return analysis.observables.list();
}

// To two digits of the error.
std::string mean_and_error(double mean, double error) {
  const int digits =
      error > 0 ? std::clamp(1 - static_cast<int>(std::floor(std::log10(error))), 0, 10) : 6;
  return fmt::format("{:>16.{}f} {:>14.{}f}", mean, digits, error, digits);
}

}  // namespace

std::string format_table(const Analysis& analysis) {
  std::string table = fmt::format("{:<20} {:>16} {:>14}\n", "observable", "mean", "error");
  std::string arrays;
  for (const Observable& observable : reported(analysis)) {
    const Index k = observable.offset;
    if (observable.axes.empty()) {
      table += fmt::format("{:<20} {}\n", observable.name,
                           mean_and_error(analysis.estimates.mean[k], analysis.estimates.error[k]));
    } else {
      const bool full = arrays.size() - arrays.rfind('\n') > 64;
      arrays += (arrays.empty() || full ? "\n  " : " ") + observable.name;
    }
  }
  table += fmt::format("\n{} samples from {} walkers; largest wrap error {:.1e}\n",
                       analysis.samples, analysis.walkers, analysis.largest_wrap_error);
  for (const MoveRate& move : analysis.moves) {
    if (move.proposed == 0) continue;
    table += fmt::format("{} moves: {} of {} accepted\n", move.name, move.accepted, move.proposed);
  }
  if (!arrays.empty())
    table += "arrays, shown by `dqmc analyze --format json` or csv:" + arrays + "\n";
  return table;
}

std::string format_json(const Analysis& analysis) {
  const Means mean(analysis.observables, analysis.estimates.mean);
  const Means error(analysis.observables, analysis.estimates.error);
  Json report{{"observables", Json::object()},
              {"warnings", analysis.warnings},
              {"samples", analysis.samples},
              {"walkers", analysis.walkers},
              {"largest_wrap_error", analysis.largest_wrap_error}};
  for (const Observable& observable : reported(analysis)) {
    report["observables"][observable.name] = {
        {"mean", nested(mean[observable.name], observable.axes)},
        {"error", nested(error[observable.name], observable.axes)}};
  }
  for (const MoveRate& move : analysis.moves) {
    report["moves"][move.name] = {{"proposed", move.proposed}, {"accepted", move.accepted}};
  }
  return report.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string format_csv(const Analysis& analysis) {
  std::string csv = "observable,index,mean,error\n";
  for (const Observable& observable : reported(analysis)) {
    for (Index k = 0; k < observable.size(); ++k) {
      std::vector<Index> index = observable.shape();
      Index rest = k;
      for (std::size_t axis = index.size(); axis-- > 0;) {
        rest /= std::exchange(index[axis], rest % index[axis]);
      }
      csv += fmt::format("{},{},{},{}\n", observable.name, fmt::join(index, " "),
                         analysis.estimates.mean[observable.offset + k],
                         analysis.estimates.error[observable.offset + k]);
    }
  }
  return csv;
}

void print_warnings(const Analysis& analysis) {
  std::fflush(stdout);
  for (const std::string& warning : analysis.warnings) fmt::print(stderr, "warning: {}\n", warning);
}

}  // namespace dqmc
