#include "core/io/scan_folder.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/json_text.hpp"
#include "core/config/words.hpp"
#include "core/io/hdf5.hpp"

namespace dqmc {
namespace {

// Format 1 wrote 1.0e-10 as 1e-10, and one size or boundary may stand for any number of directions.
std::string comparable(const std::string& key, std::string value) {
  for (std::size_t at = 0; (at = value.find(".0e", at)) != std::string::npos;) value.erase(at, 2);
  if (key != "lattice.size" && key != "lattice.boundary") return value;
  const std::vector<std::string> entries = split(value, "[], ");
  return std::set(entries.begin(), entries.end()).size() == 1 ? entries.front() : value;
}

bool is_definition(const std::string& key) {
  return key.starts_with("operators.") || key.starts_with("measure.regions.") ||
         key.starts_with("measure.totals.");
}

// From the text, so that no lattice is built.
PointSettings settings_in(const std::string& name, const std::string& point,
                          const std::string& formulas, const std::string& yaml) {
  PointSettings settings{name};
  const Json parameters = Json::parse(point, nullptr, false);
  if (!parameters.is_object()) throw DamagedFile(name + ": /scan_point: is damaged");
  for (const auto& entry : parameters.items()) settings.scanned.insert(entry.key());
  for (const std::string& key : settings.scanned) {
    if (key.starts_with("parameters."))
      settings.scanned_parameters += fmt::format("{}={} ", key, json_text(parameters.at(key)));
  }
  std::vector<std::string> path;
  for (const std::string& line : split(yaml, "\n")) {
    const std::size_t indent = std::min(line.find_first_not_of(' '), line.size());
    const std::size_t colon = line.find(':', indent);
    path.resize(indent / 2);
    path.push_back(line.substr(indent, colon - indent));
    if (colon == std::string::npos || colon + 1 >= line.size()) continue;
    std::string key = fmt::format("{}", fmt::join(path, "."));
    std::erase(key, '"');
    if (path[0] == "lattice" || path[0] == "model" || path[0] == "time")
      settings.physics[key] = comparable(key, line.substr(colon + 2));
    if (is_definition(key)) settings.definitions[key] = line.substr(colon + 2);
  }
  const Json typed = formulas.empty() ? Json::object() : Json::parse(formulas, nullptr, false);
  if (!typed.is_object()) throw DamagedFile(name + ": /scan_formulas: is damaged");
  for (const auto& entry : typed.items()) {
    if (is_definition(entry.key())) {
      settings.typed_definitions[entry.key()] = json_text(entry.value());
      continue;
    }
    std::erase_if(settings.physics,
                  [&](const auto& own) { return own.first.starts_with(entry.key() + "."); });
    settings.physics[entry.key()] = json_text(entry.value());
    settings.reached.insert(entry.key());
  }
  return settings;
}

// Whether a scan of these keys changes that one too.
bool follows_from(const std::set<std::string>& scanned, const std::string& key) {
  static const std::multimap<std::string, std::string> kLeaders{
      {"time.beta", "time.temperature"},
      {"time.ltrot", "time.temperature"},
      {"time.dtau", "time.temperature"},  // which is shortened to divide β
      {"model.t_perp", "lattice.type"},
      {"model.t_perp", "model.t"},
      {"lattice.orbitals", "model.t"},  // which scales a Wannier90 file's energies
      {"lattice.fitted", "model.V"},
      {"lattice.fitted", "model.type"},
      {"lattice.fitted", "lattice.size"},
      {"lattice.fitted", "lattice.boundary"},
      {"lattice.nfam", "lattice.l_bonds"},
      {"lattice.lfam", "lattice.l_bonds"},
      {"lattice.amplitudes", "lattice.l_bonds"}};
  const auto [first, last] = kLeaders.equal_range(key);
  return std::any_of(first, last, [&](const auto& own) { return scanned.contains(own.second); });
}

std::string value_of(const PointSettings& point, const std::string& key) {
  const auto found = point.physics.find(key);
  return found != point.physics.end() ? found->second : "not set";
}

std::string mixture(const std::string& key, const PointSettings& first, const std::string& value,
                    const PointSettings& other, const std::string& other_value) {
  return fmt::format(
      "{} and {} are of different scans: {} is {:.40} and {:.40}, and they do not all scan it. "
      "Give each scan a folder of its own, with -o.",
      first.name, other.name, key, value, other_value);
}

// All that may turn one typed definition into different ones, as the size does with a box of cells.
std::string setting_of_definitions(const PointSettings& point) {
  std::string text = point.scanned_parameters;
  for (const std::string& key : point.scanned) {
    if (key.starts_with("lattice.")) text += value_of(point, key) + " ";
  }
  return text;
}

// Each point is compared with the first one in its setting, and with the first that is as typed.
std::optional<std::string> mixture_of_definitions(const std::vector<PointSettings>& points,
                                                  const std::set<std::string>& scanned) {
  std::map<std::pair<std::string, std::string>, const PointSettings*> in_setting;
  std::map<std::string, const PointSettings*> as_typed;
  for (const PointSettings& point : points) {
    const std::string setting = setting_of_definitions(point);
    for (const auto& [key, value] : point.definitions) {
      if (scanned.contains(key) || scanned.contains(key.substr(0, key.rfind('.')))) continue;
      const PointSettings* first =
          in_setting.emplace(std::pair(key, setting), &point).first->second;
      if (const auto typed = point.typed_definitions.find(key);
          first == &point && typed != point.typed_definitions.end()) {
        first = as_typed.emplace(key, &point).first->second;
        if (first->typed_definitions.at(key) == typed->second) continue;
      }
      if (first->definitions.at(key) != value)
        return mixture(key, *first, first->definitions.at(key), point, value);
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::filesystem::path> results_in(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files(std::filesystem::directory_iterator(folder), {});
  std::erase_if(files, [](const auto& file) { return file.extension() != ".h5"; });
  std::ranges::sort(files);
  return files;
}

PointSettings point_settings(const Config& config) {
  return settings_in(config.source, config.scan_point, config.scan_formulas,
                     to_yaml(settings_of(config)));
}

std::optional<PointSettings> point_in(const std::filesystem::path& file) {
  try {
    const Hdf5Reader stored(file);
    if (!stored.has("scan_point")) return std::nullopt;
    return settings_in(file.string(), stored.text("/scan_point"),
                       stored.has("scan_formulas") ? stored.text("/scan_formulas") : "",
                       stored.text("/config"));
  } catch (const InputError&) {
    return std::nullopt;  // whoever reads its results reports it
  }
}

std::vector<PointSettings> points_in(const std::filesystem::path& folder, std::size_t most) {
  std::vector<PointSettings> points;
  for (const auto& path : results_in(folder)) {
    if (points.size() == most) break;
    if (auto point = point_in(path)) points.push_back(std::move(*point));
  }
  return points;
}

std::optional<std::string> mixture_of_scans(
    const std::vector<PointSettings>& points,
    const std::function<bool(const std::string&)>& is_given) {
  if (points.empty()) return std::nullopt;
  const PointSettings& first = points.front();
  std::set<std::string> scanned = first.scanned;
  std::map<std::string, const PointSettings*> differing;
  for (const PointSettings& point : points) {
    std::erase_if(scanned, [&](const std::string& key) { return !point.scanned.contains(key); });
    for (const PointSettings* own : {&first, &point}) {
      for (const auto& [key, value] : own->physics) {
        if (value_of(first, key) != value_of(point, key)) differing.emplace(key, &point);
      }
    }
  }
  std::set<std::string> varied = scanned;
  varied.insert(first.reached.begin(), first.reached.end());
  std::erase_if(differing, [&](const auto& own) {
    return scanned.contains(own.first) || follows_from(varied, own.first);
  });
  // A ground state among the temperatures has other keys.
  std::erase_if(differing, [&](const auto& own) {
    return varied.contains("time.temperature") &&
           first.physics.contains("time.beta") != own.second->physics.contains("time.beta") &&
           (own.first == "model.mu" || own.first == "time.window");
  });
  // Any two of β, dτ and ltrot give the third.
  const auto is_time = [](const std::string& key) { return key.starts_with("time."); };
  const auto has_time = [&](const auto& own) { return is_time(own.first); };
  if (first.physics.contains("time.beta") && std::ranges::any_of(varied, is_time) &&
      std::ranges::count_if(differing, has_time) == 1)
    std::erase_if(differing, [&](const auto& own) {
      return has_time(own) && !first.reached.contains(own.first) &&
             !(is_given && is_given(own.first));
    });
  if (differing.empty()) return mixture_of_definitions(points, scanned);
  const auto& [key, other] = *differing.begin();
  return mixture(key, first, value_of(first, key), *other, value_of(*other, key));
}

}  // namespace dqmc
