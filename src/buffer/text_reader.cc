#include "buffer/text_reader.h"

#include "compress/codec.h"

namespace gcsink {
namespace {

class ChunkTextReader final : public GzipPieceReader {
 public:
  ChunkTextReader(FrameReader frames, std::uint64_t text_bytes)
      : frames_(std::move(frames)), expected_(text_bytes) {}

  Result<std::string_view> next() override {
    TRY(look_ahead());
    if (const std::optional<Frame> frame = std::exchange(ahead_, std::nullopt)) {
      const std::string_view text = text_of(*frame);
      if (text.size() == frame->header.text_size) {
        seen_ += text.size();
        return text;
      }
    }
    if (seen_ == expected_) return std::string_view();
    return fail(ErrorKind::damaged, "the chunk has {} readable bytes of {}", seen_, expected_);
  }

  Result<std::optional<GzipPiece>> next_piece(int level) override {
    TRY(look_ahead());
    if (!ahead_ || ahead_->header.kind == FrameKind::text) return std::nullopt;
    const std::optional<GzipPiece> piece = GzipPiece::in(ahead_->payload, level);
    if (!piece) return std::nullopt;
    seen_ += piece->sum.length;
    ahead_.reset();
    return piece;
  }

 private:
  // To the next frame that has text, if there is one.
  Result<void> look_ahead() {
    while (!ahead_ || ahead_->header.text_size == 0) {
      ahead_ = TRY(frames_.next());
      if (!ahead_) break;
    }
    return {};
  }

  std::string_view text_of(const Frame& frame) {
    if (frame.header.kind == FrameKind::text) return frame.payload;
    ViewReader compressed(frame.payload);
    inflated_ =
        read_all(*decompress(Encoding::gzip, compressed), frame.header.text_size).value_or(Bytes());
    return inflated_.view();
  }

  FrameReader frames_;
  std::optional<Frame> ahead_;
  std::uint64_t expected_;
  std::uint64_t seen_ = 0;
  Bytes inflated_;
};

}  // namespace

std::unique_ptr<GzipPieceReader> read_chunk_text(FrameReader frames, std::uint64_t text_bytes) {
  return std::make_unique<ChunkTextReader>(std::move(frames), text_bytes);
}

}  // namespace gcsink
