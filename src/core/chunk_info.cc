#include "core/chunk_info.h"

#include <algorithm>

#include "core/bytes.h"
#include "core/digest.h"
#include "core/text.h"

namespace gcsink {

ChunkId ChunkId::generate(TimePoint now) {
  ChunkId id;
  std::ranges::copy(random_bytes(id.bytes_.size()), id.bytes_.begin());
  const std::uint64_t head = (static_cast<std::uint64_t>(now.time_since_epoch().count()) << 12) |
                             (load_big_endian<std::uint64_t>(id.bytes_.data()) & 0xFFF);
  store_big_endian(head, id.bytes_.data());
  return id;
}

std::optional<ChunkId> ChunkId::from_hex(std::string_view digits) {
  ChunkId id;
  const auto bytes = gcsink::from_hex(digits);
  if (!bytes || bytes->size() != id.bytes_.size()) return std::nullopt;
  std::ranges::copy(*bytes, id.bytes_.begin());
  return id;
}

std::string ChunkId::hex() const { return to_hex(bytes()); }

TimePoint ChunkId::created() const {
  return TimePoint(Duration(load_big_endian<std::uint64_t>(bytes_.data()) >> 12));
}

}  // namespace gcsink
