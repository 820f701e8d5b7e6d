#include <fmt/ranges.h>

#include <fstream>

#include "app/commands.hpp"
#include "core/base/error.hpp"
#include "core/base/log.hpp"

namespace dqmc {
namespace {

// A config that its user has edited must not be lost.
void require_free(const std::filesystem::path& path, const std::string& text) {
  std::error_code absent;
  if (!std::filesystem::exists(path, absent)) return;
  if (std::filesystem::is_regular_file(path, absent)) {
    const std::uintmax_t size = std::filesystem::file_size(path);
    std::string held(text.size(), '\0');
    std::ifstream(path).read(held.data(), std::ssize(held));
    if (size == 0 || (size == text.size() && held == text)) return;
  }
  throw InputError(fmt::format(
      "{}: exists, and is not this example. It is left as it is; change -o, or remove it.",
      path.string()));
}

}  // namespace

ExitStatus example_command(const Arguments& arguments) {
  constexpr std::string_view kEnding = ".yaml";
  const std::map<std::string, std::string> files = example_files();
  std::vector<std::string_view> names;
  for (const auto& [file, text] : files) {
    if (file.ends_with(kEnding))
      names.push_back(std::string_view(file).substr(0, file.size() - kEnding.size()));
  }
  if (arguments.config.empty()) {
    for (const std::string_view name : names) {
      const std::string& text = files.at(fmt::format("{}{}", name, kEnding));
      fmt::print("{:<24}{}\n", name, text.substr(1, text.find('\n') - 1));
    }
    return kFinished;
  }
  const std::string name = std::filesystem::path(lower_case(arguments.config)).stem().string();
  const auto found = files.find(fmt::format("{}{}", name, kEnding));
  if (found == files.end()) {
    throw InputError(fmt::format("there is no example '{}'{} The examples are {}.",
                                 arguments.config, suggestion(name, names),
                                 fmt::join(names, ", ")));
  }
  const std::filesystem::path path = arguments.output.empty() ? found->first : arguments.output;
  std::map<std::filesystem::path, std::string> written{{path, found->second}};
  for (const auto& [file, text] : files) {
    if (!file.ends_with(kEnding) && found->second.find(file) != std::string::npos)
      written[path.parent_path() / file] = text;
  }
  for (const auto& [own, text] : written) require_free(own, text);
  for (const auto& [own, text] : written) {
    if (!(std::ofstream(own) << text << std::flush))
      throw InputError(own.string() + ": cannot be written");
    tell("wrote {}", own.string());
  }
  return kFinished;
}

}  // namespace dqmc
