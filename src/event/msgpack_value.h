#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "event/msgpack.h"

namespace gcsink {

// Looks into a checked value, where convenience matters more than speed. What is missing, or of
// another type than the one asked for, reads as absent.
class MsgpackValue {
 public:
  // The caller keeps `bytes` alive. Empty ones stand for a missing value.
  explicit MsgpackValue(std::string_view bytes)
      : bytes_(bytes), head_(MsgpackReader(bytes).peek()) {}
  // The first value of bytes that may be anything. Missing if it is malformed or nests deeper.
  static MsgpackValue from_unchecked(std::string_view bytes, std::size_t max_depth) {
    return MsgpackValue(MsgpackReader(bytes).checked_value(max_depth).value_or(""));
  }

  MsgpackValue operator[](std::string_view key) const {
    return MsgpackValue(find_in_map(bytes_, key).value_or(""));
  }

  [[nodiscard]] std::string_view bytes() const { return bytes_; }
  [[nodiscard]] bool is_map() const { return head_.type == Token::Type::map; }
  [[nodiscard]] bool is_true() const {
    return head_.type == Token::Type::boolean && head_.number != 0;
  }
  [[nodiscard]] std::optional<std::string> text() const {
    return head_.is_text() ? std::optional(std::string(head_.bytes)) : std::nullopt;
  }
  [[nodiscard]] std::optional<std::int64_t> integer() const {
    return head_.is_integer() ? std::optional(head_.integer()) : std::nullopt;
  }
  // 0 unless it is a positive integer.
  [[nodiscard]] std::uint64_t count() const {
    return head_.type == Token::Type::positive ? head_.number : 0;
  }

  // An array's elements, or a map's keys and values in turn.
  [[nodiscard]] std::vector<MsgpackValue> children() const;
  [[nodiscard]] std::vector<std::pair<MsgpackValue, MsgpackValue>> pairs() const;
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> text_pairs() const;

 private:
  std::string_view bytes_;
  Token head_;
};

}  // namespace gcsink
