#pragma once

#include <optional>
#include <string>

namespace dqmc {

// Goes through a formula word by word, and writes it out again with even spacing.
class FormulaCursor {
 public:
  // Of what it reads, and of what it writes. Throws BadFormula.
  static constexpr std::size_t kLongest = 8000;

  explicit FormulaCursor(std::string text);

  // After any blanks.
  [[nodiscard]] std::size_t place() const { return place_; }
  [[nodiscard]] bool is_at_end() const { return place_ == text_.size(); }
  [[nodiscard]] bool is_at(std::string_view sign) const;
  // Each of these goes past what it finds. The first two write it too, or `as` in its place.
  bool take(std::string_view sign, std::string_view as = {});
  void require(std::string_view sign, std::string_view as = {});
  std::optional<double> number();
  // Empty if there is none.
  std::string name();
  // Up to the next of these signs.
  std::string word_before(std::string_view signs);

  void write(std::string_view text);
  [[nodiscard]] const std::string& written() const { return written_; }

  // Throws BadFormula, which marks this place, or else the present one.
  [[noreturn]] void fail(const std::string& cause, std::optional<std::size_t> place = {}) const;

 private:
  std::string advance(std::size_t length);

  std::string text_;
  std::size_t place_ = 0;
  std::string written_;
};

}  // namespace dqmc
