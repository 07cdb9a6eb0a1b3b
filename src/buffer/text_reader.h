#pragma once

#include <cstdint>
#include <memory>

#include "buffer/frame.h"
#include "compress/gzip_piece.h"

namespace gcsink {

// The text in a chunk's frames. It fails with `damaged`, in place of ending, unless that comes to
// `text_bytes`, so an upload is never finished with less than it claims.
std::unique_ptr<GzipPieceReader> read_chunk_text(FrameReader frames, std::uint64_t text_bytes);

}  // namespace gcsink
