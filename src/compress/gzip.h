#pragma once

#include "core/stream.h"

namespace gcsink {

// Writes one gzip member, whose bytes depend on the text and the level alone. A Compressor.
[[nodiscard]] Result<void> compress_gzip(int level, Reader& from, const Writer& to);

}  // namespace gcsink
