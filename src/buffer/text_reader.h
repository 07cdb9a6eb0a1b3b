#pragma once

#include <cstdint>
#include <limits>
#include <memory>

#include "buffer/frame.h"
#include "core/stream.h"

namespace gcsink {

// The text in a chunk's frames. It fails with `damaged`, in place of ending, unless that comes to
// `text_bytes`, so an upload is never finished with less than it claims.
std::unique_ptr<Reader> read_chunk_text(FrameReader frames, std::uint64_t text_bytes);

// The bytes of a file as they are, up to `limit`.
class FileReader final : public Reader {
 public:
  explicit FileReader(File& file, std::uint64_t limit = std::numeric_limits<std::uint64_t>::max())
      : file_(file), limit_(limit) {}

  Result<std::string_view> next() override;

 private:
  File& file_;
  std::uint64_t limit_;
  std::uint64_t offset_ = 0;
  Bytes piece_;
};

}  // namespace gcsink
