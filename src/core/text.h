#pragma once

#include <charconv>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gcsink {

// Without ASCII white space at either end.
std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);
// Whether `text` is not empty, and each of its bytes is in `alphabet`.
inline bool consists_of(std::string_view text, std::string_view alphabet) {
  return !text.empty() && text.find_first_not_of(alphabet) == std::string_view::npos;
}

// Every part, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);
// Removes the text up to the first `mark`, and the mark. Without one, `text` stays as it is.
std::optional<std::string_view> take_until(std::string_view& text, std::string_view mark);

// Lower-case digits.
std::string to_hex(std::string_view bytes);
std::optional<std::string> from_hex(std::string_view digits);
std::string to_base64(std::string_view bytes);
std::optional<std::string> from_base64(std::string_view text);

// The number that the whole of `text` spells.
template <typename Number>
std::optional<Number> to_number(std::string_view text) {
  Number number{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end) return std::nullopt;
  return number;
}

bool is_utf8(std::string_view text);

struct CodePoint {
  char32_t value;
  std::size_t length;  // In bytes.
};
// The character that `text` starts with, unless that is not valid UTF-8.
std::optional<CodePoint> first_code_point(std::string_view text);

// Without the mark that some editors put in front of UTF-8.
std::string_view without_byte_order_mark(std::string_view text);

// Safe for one line of a log or terminal: control bytes and invalid UTF-8 become \xNN.
std::string printable(std::string_view text);

}  // namespace gcsink
