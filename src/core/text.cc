#include "core/text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <simdjson.h>

#include <bit>
#include <cstring>

namespace gcsink {

std::string_view trim(std::string_view text) { return absl::StripAsciiWhitespace(text); }

std::string to_lower(std::string_view text) { return absl::AsciiStrToLower(text); }

std::vector<std::string_view> split(std::string_view text, char separator) {
  return absl::StrSplit(text, separator);
}

// Unlike find(), memmem() never takes quadratic time.
std::optional<std::string_view> take_until(std::string_view& text, std::string_view mark) {
  if (text.empty()) return std::nullopt;
  const void* found = ::memmem(text.data(), text.size(), mark.data(), mark.size());
  if (found == nullptr) return std::nullopt;
  const std::string_view before(text.data(), static_cast<const char*>(found));
  text.remove_prefix(before.size() + mark.size());
  return before;
}

std::string to_hex(std::string_view bytes) { return absl::BytesToHexString(bytes); }

std::optional<std::string> from_hex(std::string_view digits) {
  std::string bytes;
  if (!absl::HexStringToBytes(digits, &bytes)) return std::nullopt;
  return bytes;
}

std::string to_base64(std::string_view bytes) { return absl::Base64Escape(bytes); }

std::optional<std::string> from_base64(std::string_view text) {
  std::string bytes;
  if (!absl::Base64Unescape(text, &bytes)) return std::nullopt;
  return bytes;
}

bool is_utf8(std::string_view text) { return simdjson::validate_utf8(text.data(), text.size()); }

std::optional<CodePoint> first_code_point(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return CodePoint{lead, 1};
  const std::size_t length = std::countl_one(lead);
  if (length > text.size() || !is_utf8(text.substr(0, length))) return std::nullopt;
  char32_t value = lead & (0x7FU >> length);
  for (const char byte : text.substr(1, length - 1)) value = (value << 6) | (byte & 0x3F);
  return CodePoint{value, length};
}

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  return text.starts_with(mark) ? text.substr(mark.size()) : text;
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const auto point = first_code_point(text);
    const bool plain = point && point->value >= ' ' && (point->value < 0x7F || point->value > 0x9F);
    shown += plain ? std::string(text.substr(0, point->length))
                   : fmt::format("\\x{:02X}", static_cast<unsigned char>(text.front()));
    text.remove_prefix(plain ? point->length : 1);
  }
  return shown;
}

}  // namespace gcsink
