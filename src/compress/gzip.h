#pragma once

#include "core/stream.h"

namespace gcsink {

// Writes one gzip member, whose bytes depend on the text, the level and the pieces that a
// GzipPieceReader has of it, and on nothing else. A Compressor.
[[nodiscard]] Result<void> compress_gzip(int level, Reader& from, const Writer& to);

}  // namespace gcsink
