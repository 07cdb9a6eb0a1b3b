#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace gcsink {

// Takes the pieces of a time off the front of a text. Words match in any case.
class TimeCursor {
 public:
  static constexpr std::array<std::string_view, 12> months{
      "January", "February", "March",     "April",   "May",      "June",
      "July",    "August",   "September", "October", "November", "December"};
  static constexpr std::array<std::string_view, 7> weekdays{
      "Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"};

  static bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
  static bool is_letter(char byte) { return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z'; }
  static bool is_space(char byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }
  // Two digits are a year from 1969 to 2068.
  static int full_year(int digits) { return digits + (digits >= 69 ? 1900 : 2000); }

  explicit TimeCursor(std::string_view text) : rest_(text) {}

  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] char peek(std::size_t ahead = 0) const {
    return ahead < rest_.size() ? rest_[ahead] : '\0';
  }
  [[nodiscard]] std::size_t count_digits() const {
    std::size_t count = 0;
    while (is_digit(peek(count))) ++count;
    return count;
  }

  void advance(std::size_t count) { rest_.remove_prefix(count); }
  bool skip(char byte) {
    if (!rest_.starts_with(byte)) return false;
    advance(1);
    return true;
  }
  void skip_spaces() {
    while (is_space(peek())) advance(1);
  }
  bool skip_word(std::string_view word) {
    const auto lower = [](char byte) { return is_letter(byte) ? byte | 0x20 : byte; };
    if (!std::ranges::equal(rest_.substr(0, word.size()), word, {}, lower, lower)) return false;
    advance(word.size());
    return true;
  }
  bool skip_universal_zone() { return skip_word("gmt") || skip_word("utc") || skip_word("ut"); }

  // From one to `width` digits.
  template <typename Number = int>
  std::optional<Number> number(std::size_t width, Number lowest, Number highest) {
    Number value = 0;
    std::size_t count = 0;
    for (; count < width && is_digit(peek(count)); ++count) value = value * 10 + rest_[count] - '0';
    advance(count);
    if (count == 0 || value < lowest || value > highest) return std::nullopt;
    return value;
  }

  // The digits after a decimal point, at most `width` of them, as nanoseconds.
  std::optional<std::uint32_t> fraction(std::size_t width = std::string_view::npos) {
    const std::size_t count = std::min(count_digits(), width);
    if (count == 0) return std::nullopt;
    std::uint32_t value = 0;
    for (std::size_t at = 0; at < 9; ++at) value = value * 10 + (at < count ? rest_[at] - '0' : 0);
    advance(count);
    return value;
  }

  // The index of a name, which may be cut to three letters.
  std::optional<int> name(std::span<const std::string_view> names) {
    for (std::size_t index = 0; index < names.size(); ++index) {
      if (!skip_word(names[index].substr(0, 3))) continue;
      skip_word(names[index].substr(3));
      return static_cast<int>(index);
    }
    return std::nullopt;
  }

  // Whether am, pm, a.m. or p.m. is the afternoon.
  std::optional<bool> half_of_day() {
    if (skip_word("am") || skip_word("a.m.")) return false;
    if (skip_word("pm") || skip_word("p.m.")) return true;
    return std::nullopt;
  }

  // A word or an offset. Empty if there is neither.
  std::string_view zone() {
    TimeCursor end = *this;
    if (is_letter(peek())) end.skip_universal_zone();
    if ((end.peek() == '+' || end.peek() == '-') && is_digit(end.peek(1))) {
      do {
        end.advance(1);
        end.advance(end.count_digits());
      } while (end.peek() == ':' && is_digit(end.peek(1)));
    } else {
      while (is_letter(end.peek())) end.advance(1);
    }
    const std::string_view text = rest_.substr(0, rest_.size() - end.rest_.size());
    *this = end;
    return text;
  }

 private:
  std::string_view rest_;
};

}  // namespace gcsink
