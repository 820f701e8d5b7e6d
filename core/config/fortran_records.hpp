#pragma once

#include <memory>
#include <sstream>
#include <string>
#include <vector>

#include "core/config/document.hpp"

namespace dqmc {

// A file with a title line, read as Fortran's READ (*, *) does: blanks or commas separate numbers,
// 3*1 is three ones, 1d-3 has an exponent, and what a line has beyond the wanted numbers is
// skipped.
class FortranRecords {
 public:
  // `named_by` is blamed if the file cannot be read. Other messages name the file's line and `key`.
  FortranRecords(const std::filesystem::path& file, const Value& named_by, std::string key);

  [[nodiscard]] const std::string& title() const { return title_; }
  // The first `count` numbers of the next line. `expected` describes them in messages.
  std::vector<Value> line(const char* expected, std::size_t count);
  // The same from as many lines as it takes.
  std::vector<Value> list(const char* expected, std::size_t count);
  // Skips the lines that do not begin with a number, and says whether any other is left.
  bool has_more_numbers();
  // On the line read last.
  [[noreturn]] void fail(const std::string& cause) const;

 private:
  // Of the next line that has any; none at the end.
  std::vector<std::string> next_words();
  std::vector<std::string> required_words(const char* expected);
  [[nodiscard]] Value value_of(std::string word) const;

  std::shared_ptr<const std::string> source_;
  std::string key_;
  std::istringstream lines_;
  std::string title_;
  std::vector<std::string> pending_;  // a line that was looked at, and not yet taken
  int line_ = 1;
  bool has_comma_ = false;  // of the line read last
};

}  // namespace dqmc
