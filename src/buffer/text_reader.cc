#include "buffer/text_reader.h"

#include "compress/codec.h"
#include "core/units.h"

namespace gcsink {
namespace {

class ChunkTextReader final : public Reader {
 public:
  ChunkTextReader(FrameReader frames, std::uint64_t text_bytes)
      : frames_(std::move(frames)), expected_(text_bytes) {}

  Result<std::string_view> next() override {
    while (const std::optional<Frame> frame = TRY(frames_.next())) {
      if (frame->header.text_size == 0) continue;
      seen_ += frame->header.text_size;
      if (frame->header.kind == FrameKind::text) return frame->payload;
      ViewReader compressed(frame->payload);
      inflated_ = TRY(read_all(*decompress(Encoding::gzip, compressed), frame->header.text_size));
      return inflated_.view();
    }
    if (seen_ == expected_) return std::string_view();
    return fail(ErrorKind::damaged, "the chunk has {} readable bytes of {}", seen_, expected_);
  }

 private:
  FrameReader frames_;
  std::uint64_t expected_;
  std::uint64_t seen_ = 0;
  Bytes inflated_;
};

}  // namespace

std::unique_ptr<Reader> read_chunk_text(FrameReader frames, std::uint64_t text_bytes) {
  return std::make_unique<ChunkTextReader>(std::move(frames), text_bytes);
}

Result<std::string_view> FileReader::next() {
  constexpr std::size_t piece_size = 256 * kib;
  char* piece = piece_.spare(piece_size);
  const std::size_t count = TRY(file_.read(offset_, {piece, piece_size}));
  offset_ += count;
  reached_end_ = count == 0;
  return std::string_view(piece, count);
}

}  // namespace gcsink
