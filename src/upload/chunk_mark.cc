#include "upload/chunk_mark.h"

#include "core/text.h"

namespace gcsink {

std::optional<ChunkMark> ChunkMark::of(const ObjectInfo& object) {
  const auto entry = object.metadata.find(metadata_key);
  if (entry == object.metadata.end()) return std::nullopt;
  const std::vector<std::string_view> parts = split(entry->second, ':');
  const auto id = ChunkId::from_hex(parts.front());
  const auto text_bytes = to_number<std::uint64_t>(parts.back());
  if (!id || !text_bytes) return std::nullopt;
  return ChunkMark{*id, *text_bytes};
}

std::string ChunkMark::text() const { return fmt::format("{}:{}", id.hex(), text_bytes); }

Result<std::optional<ObjectInfo>> look_up(ObjectStore& store, const std::string& name) {
  auto got = store.stat(name);
  if (!failed_with(got, ErrorKind::permission_denied)) return got;
  std::optional<ObjectInfo> found;
  // A name sorts before every longer name that starts with it.
  TRY(store.list(name, [&](ObjectInfo first) {
    if (first.name == name) found = std::move(first);
    return false;
  }));
  return found;
}

}  // namespace gcsink
