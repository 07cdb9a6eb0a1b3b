#include "buffer/frame.h"

#include <algorithm>

#include "core/digest.h"
#include "core/units.h"

namespace gcsink {
namespace {

constexpr std::string_view frame_magic = "\xC1GCS";  // 0xC1 is in neither UTF-8 nor MessagePack.
constexpr std::size_t read_ahead = 16 * kib;

enum Field : std::size_t {
  kind_field = 4,
  payload_size_field = 8,
  text_size_field = 12,
  records_field = 16,
  payload_crc_field = 20,
  header_crc_field = 24,
};

void store_field(char* header, Field field, std::uint32_t value) {
  for (std::size_t i = 0; i < 4; ++i) header[field + i] = static_cast<char>(value >> (8 * i));
}

std::uint32_t load_field(std::string_view header, Field field) {
  std::uint32_t value = 0;
  for (std::size_t i = 4; i-- > 0;)
    value = value << 8 | static_cast<std::uint8_t>(header[field + i]);
  return value;
}

// The chunk's id is mixed in, so neither a record that imitates a frame nor a stale disk block of
// another chunk can pass for one.
std::uint32_t header_crc(const ChunkId& chunk, std::string_view header) {
  return crc32c(header.substr(0, header_crc_field), crc32c(chunk.bytes()));
}

void store_header(const ChunkId& chunk, const FrameHeader& header, std::size_t payload_size,
                  std::uint32_t payload_crc, char* to) {
  std::ranges::copy(frame_magic, to);
  store_field(to, kind_field, std::to_underlying(header.kind));
  store_field(to, payload_size_field, static_cast<std::uint32_t>(payload_size));
  store_field(to, text_size_field, header.text_size);
  store_field(to, records_field, header.records);
  store_field(to, payload_crc_field, payload_crc);
  store_field(to, header_crc_field, header_crc(chunk, {to, frame_header_size}));
}

}  // namespace

void start_frame(Bytes& frame) {
  frame.clear();
  std::ignore = frame.spare(frame_header_size);
  frame.advance(frame_header_size);
}

void finish_frame(const ChunkId& chunk, const FrameHeader& header, Bytes& frame) {
  const std::string_view payload = frame.view().substr(frame_header_size);
  store_header(chunk, header, payload.size(), crc32c(payload), frame.data());
}

void append_frame(const ChunkId& salt, FrameKind kind, std::string_view payload, Bytes& out) {
  store_header(salt, {kind}, payload.size(), crc32c(payload), out.spare(frame_header_size));
  out.advance(frame_header_size);
  out.append(payload);
}

Bytes state_frame_header(const ChunkId& chunk, std::uint32_t payload_size) {
  Bytes header;
  start_frame(header);
  store_header(chunk, {FrameKind::state}, payload_size, 0, header.data());
  return header;
}

Result<std::optional<Frame>> FrameReader::next() {
  const std::uint64_t start = position_;
  bool is_torn = false;
  while (position_ < size_) {
    const std::uint64_t skipped = position_ - start;
    Frame frame{};
    const Finding finding = TRY(examine(frame));
    if (finding == Finding::frame) {
      damaged_bytes_ += skipped;
      return frame;
    }
    // After a power cut, space that was allocated but never written reads as zeros.
    if (skipped == 0) is_torn = finding == Finding::cut_short || TRY(only_zeros_remain());
    TRY(skip_to_next_magic());
  }
  if (is_torn) size_ = position_ = start;
  damaged_bytes_ += position_ - start;
  return std::nullopt;
}

// Steps over the frame at the current position, if there is a whole one.
Result<FrameReader::Finding> FrameReader::examine(Frame& frame) {
  const std::string_view header = TRY(bytes_at(position_, frame_header_size));
  if (!frame_magic.starts_with(header.substr(0, frame_magic.size()))) return Finding::garbage;
  if (header.size() < frame_header_size) return Finding::cut_short;
  if (load_field(header, header_crc_field) != header_crc(chunk_, header)) return Finding::garbage;

  frame.header = {FrameKind{load_field(header, kind_field)}, load_field(header, text_size_field),
                  load_field(header, records_field)};
  const std::uint32_t payload_size = load_field(header, payload_size_field);
  const std::uint32_t payload_crc = load_field(header, payload_crc_field);
  const std::uint64_t payload_start = position_ + frame_header_size;
  if (payload_size > size_ - payload_start) return Finding::cut_short;
  // It has no checksum to show that it was cut short, and that another was then written after it.
  if (frame.header.kind == FrameKind::state) {
    const std::string_view state =
        TRY(bytes_at(position_, 2 * frame_header_size + payload_size - 1));
    if (state.substr(1).contains(state.substr(0, frame_header_size))) return Finding::garbage;
  }
  if (text_ == Text::read || frame.header.text_size == 0) {
    frame.payload = TRY(bytes_at(payload_start, payload_size));
    if (frame.header.kind != FrameKind::state && crc32c(frame.payload) != payload_crc)
      return Finding::garbage;
  }
  frame.payload_size = payload_size;
  position_ = payload_start + payload_size;
  return Finding::frame;
}

Result<bool> FrameReader::only_zeros_remain() {
  for (std::uint64_t offset = position_; offset < size_; offset += read_ahead) {
    const std::string_view piece = TRY(bytes_at(offset, read_ahead));
    if (piece.find_first_not_of('\0') != std::string_view::npos) return false;
  }
  return true;
}

Result<void> FrameReader::skip_to_next_magic() {
  constexpr std::size_t stride = read_ahead / 16;
  for (++position_; position_ < size_;) {
    const std::size_t found = TRY(bytes_at(position_, stride)).find(frame_magic.front());
    position_ = std::min(size_, position_ + std::min(found, stride));
    if (found != std::string_view::npos) break;
  }
  return {};
}

// Fewer than `count` only at the end of the file.
Result<std::string_view> FrameReader::bytes_at(std::uint64_t offset, std::size_t count) {
  count = std::min(count, size_ - offset);
  if (offset < window_start_ || offset + count > window_start_ + window_.size()) {
    const std::size_t wanted =
        std::min(std::max(count + frame_header_size, read_ahead), size_ - offset);
    window_.clear();
    window_start_ = offset;
    window_.advance(TRY(file_->read(offset, {window_.spare(wanted), wanted})));
  }
  return window_.view().substr(offset - window_start_, count);
}

}  // namespace gcsink
