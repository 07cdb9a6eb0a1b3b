#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/clock.h"

namespace gcsink {

// Sixteen bytes laid out as Fluentd's: the microsecond of creation, then 76 random bits.
class ChunkId {
 public:
  static ChunkId generate(TimePoint now);
  static std::optional<ChunkId> from_hex(std::string_view digits);

  [[nodiscard]] std::string_view bytes() const { return {bytes_.data(), bytes_.size()}; }
  [[nodiscard]] std::string hex() const;
  [[nodiscard]] TimePoint created() const;

  auto operator<=>(const ChunkId& other) const { return bytes() <=> other.bytes(); }
  bool operator==(const ChunkId&) const = default;

 private:
  std::array<char, 16> bytes_{};
};

// What the events of a chunk have in common. A part is absent unless it is a chunk key.
struct ChunkKey {
  std::optional<std::int64_t> slice;  // Its start, in Unix seconds.
  std::optional<std::string> tag;
  // Each record field as the configuration spells it, and its value as text.
  std::vector<std::pair<std::string, std::string>> fields;

  auto operator<=>(const ChunkKey&) const = default;
};

// All that an object's name can depend on.
struct ChunkInfo {
  ChunkId id;
  ChunkKey key;
};

// The name under which a chunk was last offered, and by whom, so that a retry can repeat it.
struct NameClaim {
  std::string claimant;
  std::string name;

  bool operator==(const NameClaim&) const = default;
};

}  // namespace gcsink
