#pragma once

#include <functional>
#include <memory>

#include "bridge/call.h"
#include "bridge/request.h"
#include "core/stream.h"

namespace gcsink::bridge {

// Reads a chunk's text from its start, as often as it is called.
using ChunkText = std::function<Result<std::unique_ptr<Reader>>()>;

// Takes the chunk that follows a write request. A file is read where it lies.
[[nodiscard]] Result<ChunkText> receive_chunk_text(Call& call, const WriteRequest& request);

}  // namespace gcsink::bridge
