#include "core/config/fortran_records.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/base/error.hpp"
#include "core/config/words.hpp"

namespace dqmc {

FortranRecords::FortranRecords(const std::filesystem::path& file, const Value& named_by,
                               std::string key)
    : source_(std::make_shared<const std::string>(file.string())), key_(std::move(key)) {
  constexpr std::uintmax_t kLargestFile = 256U << 20U;
  // read_text() sets aside as much as its limit. The size of a pipe or a missing file is the
  // largest.
  std::error_code no_size;
  try {
    lines_.str(read_text(file, std::min(std::filesystem::file_size(file, no_size), kLargestFile)));
  } catch (const InputError& error) {
    named_by.fail(error.what());
  }
  std::getline(lines_, title_);
}

std::vector<Value> FortranRecords::line(const char* expected, std::size_t count) {
  std::vector<std::string> words = required_words(expected);
  if (words.size() < count)
    fail(fmt::format("expected {}, found {} word{}", expected, words.size(),
                     words.size() == 1 ? "" : "s"));
  if (has_comma_ && words.size() > count && parse_number(words[count]))
    fail(
        fmt::format("expected {}, found more; write decimals with a point, not a comma", expected));
  std::vector<Value> values;
  values.reserve(count);
  for (std::size_t k = 0; k < count; ++k) values.push_back(value_of(std::move(words[k])));
  return values;
}

std::vector<Value> FortranRecords::list(const char* expected, std::size_t count) {
  std::vector<Value> values;
  while (values.size() < count) {
    for (std::string& word : required_words(expected)) {
      if (values.size() < count) values.push_back(value_of(std::move(word)));
    }
  }
  return values;
}

bool FortranRecords::has_more_numbers() {
  while (!(pending_ = next_words()).empty() && !parse_number(pending_.front())) pending_.clear();
  return !pending_.empty();
}

void FortranRecords::fail(const std::string& cause) const { value_of("").fail(cause); }

std::vector<std::string> FortranRecords::next_words() {
  constexpr double kMostRepeats = 1e5;
  std::vector<std::string> words = std::exchange(pending_, {});
  for (std::string text; words.empty() && std::getline(lines_, text);) {
    ++line_;
    text.erase(std::min(text.find_first_of("!#"), text.size()));
    has_comma_ = text.find(',') != std::string::npos;
    for (std::string& word : split(text, " \t\r,")) {
      const std::size_t star = word.find('*');
      const double repeats =
          star == std::string::npos ? 0 : parse_number(word.substr(0, star)).value_or(0);
      if (repeats >= 1 && repeats <= kMostRepeats && word.find_first_not_of("0123456789") == star) {
        words.insert(words.end(), static_cast<std::size_t>(repeats), word.substr(star + 1));
      } else {
        words.push_back(std::move(word));
      }
    }
  }
  return words;
}

std::vector<std::string> FortranRecords::required_words(const char* expected) {
  std::vector<std::string> words = next_words();
  if (words.empty()) fail(fmt::format("the file ends where it should have {}", expected));
  return words;
}

Value FortranRecords::value_of(std::string word) const {
  if (const std::size_t exponent = word.find_first_of("dD"); exponent != std::string::npos) {
    std::string number = word;
    number[exponent] = 'e';
    if (parse_number(number)) word = number;
  }
  return Value::word(std::move(word), source_, line_, key_);
}

}  // namespace dqmc
