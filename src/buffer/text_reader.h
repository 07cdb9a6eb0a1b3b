#pragma once

#include <cstdint>
#include <memory>

#include "buffer/frame.h"
#include "core/stream.h"

namespace gcsink {

// The text in a chunk's frames. It fails with `damaged`, in place of ending, unless that comes to
// `text_bytes`, so an upload is never finished with less than it claims.
std::unique_ptr<Reader> read_chunk_text(FrameReader frames, std::uint64_t text_bytes);

// The bytes of a whole file, as they are.
class FileReader final : public Reader {
 public:
  explicit FileReader(File& file) : file_(file) {}

  Result<std::string_view> next() override;
  [[nodiscard]] bool reached_end() const { return reached_end_; }

 private:
  File& file_;
  std::uint64_t offset_ = 0;
  bool reached_end_ = false;
  Bytes piece_;
};

}  // namespace gcsink
