#include "compress/gzip_piece.h"

#include <string>

#include "compress/log_deflate/log_deflater.h"

namespace gcsink {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view empty_last_block = "\x03\0"sv;

// With the extra field "gp", of one byte.
std::string piece_header(int level) {
  return std::string("\x1F\x8B\x08\x04\0\0\0\0\0\x03\x05\0gp\x01\0"sv) + static_cast<char>(level);
}

}  // namespace

std::optional<GzipPiece> GzipPiece::in(std::string_view member, int level) {
  const std::string header = piece_header(level);
  const std::size_t around = header.size() + empty_last_block.size() + gzip_trailer_size;
  if (member.size() < around || !member.starts_with(header)) return std::nullopt;
  return GzipPiece{member.substr(header.size(), member.size() - around),
                   read_gzip_trailer(member.substr(member.size() - gzip_trailer_size))};
}

bool is_quick_gzip_level(int level) {
  return level == fast_gzip_level || (level == default_gzip_level && LogDeflater::is_available());
}

void append_gzip_piece(std::string_view text, int level, Bytes& out) {
  thread_local Deflater deflater;
  out.append(piece_header(level));
  deflater.compress({.history = text.substr(0, 0), .text = text}, level, out);
  out.append(empty_last_block);
  append_gzip_trailer(GzipSum::of(text), out);
}

}  // namespace gcsink
