#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/chunk_info.h"
#include "store/object_store.h"

namespace gcsink {

// The custom metadata that says which chunk an object was made from: "<id>:<bytes of text>".
struct ChunkMark {
  static constexpr auto metadata_key = "gcsink-chunk";

  static std::optional<ChunkMark> of(const ObjectInfo& object);
  [[nodiscard]] std::string text() const;

  // A chunk can shrink through damage, and Fluentd can reopen one after a crash and add to it.
  [[nodiscard]] bool covers(const ChunkMark& chunk) const {
    return id == chunk.id && text_bytes >= chunk.text_bytes;
  }

  ChunkId id;
  std::uint64_t text_bytes = 0;
};

// Looks one object up, by listing if the account may not get. `permission_denied` means that it
// may do neither.
[[nodiscard]] Result<std::optional<ObjectInfo>> look_up(ObjectStore& store,
                                                        const std::string& name);

}  // namespace gcsink
