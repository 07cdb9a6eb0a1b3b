#include "compress/deflater.h"

#include <isa-l/igzip_lib.h>
#include <zlib-ng.h>

#include <memory_resource>
#include <new>

#include "compress/log_deflate/log_deflater.h"
#include "core/units.h"

namespace gcsink {
namespace {

constexpr std::size_t deflate_output_step = 128 * kib;
constexpr std::size_t zlib_ng_state_size = 512 * kib;
constexpr int zlib_ng_memory_level = 9;
constexpr int tuned_level = 5;
// It has no fixed Huffman codes, which suit shorter texts.
constexpr std::size_t least_for_log_deflater = 4 * kib;

// ISA-L's interface lacks const, but it does not write to its input.
std::uint8_t* as_octets(const char* bytes) {
  return reinterpret_cast<std::uint8_t*>(const_cast<char*>(bytes));
}

// Calls `deflate` with fresh room in `out` until it leaves some unused.
void deflate_into(auto& stream, std::string_view text, Bytes& out, auto deflate) {
  stream.next_in = as_octets(text.data());
  stream.avail_in = static_cast<std::uint32_t>(text.size());
  const std::size_t room = std::min(text.size() + kib, deflate_output_step);
  do {
    stream.next_out = as_octets(out.spare(room));
    stream.avail_out = static_cast<std::uint32_t>(room);
    deflate();
    out.advance(room - stream.avail_out);
  } while (stream.avail_out == 0);
}

}  // namespace

void Deflater::compress(const Block& block, int level, Bytes& out) {
  if (level == fast_gzip_level) return compress_with_isal(block, out);
  if (level != default_gzip_level) return compress_with_zlib_ng(block, level, out);
  const std::string_view all(block.text.data() - block.history.size(),
                             block.history.size() + block.text.size());
  if (block.text.size() < least_for_log_deflater || all.size() > MatchFinder::largest_text ||
      !LogDeflater::is_available()) {
    return compress_with_zlib_ng(block, tuned_level, out);
  }
  if (!for_logs_) for_logs_ = std::make_shared<LogDeflater>();
  for_logs_->compress(all, block.history.size(), block.is_last, out);
}

// A new stream in the old memory: a reset would leave text in the window, which can sway a match.
void Deflater::compress_with_zlib_ng(const Block& block, int level, Bytes& out) {
  std::pmr::monotonic_buffer_resource arena(memory_.spare(zlib_ng_state_size), zlib_ng_state_size);
  zng_stream stream{};
  stream.opaque = &arena;
  stream.zalloc = [](void* from, unsigned items, unsigned size) {
    return static_cast<decltype(arena)*>(from)->allocate(std::size_t{items} * size);
  };
  stream.zfree = [](void*, void*) {};
  if (zng_deflateInit2(&stream, level, Z_DEFLATED, -MAX_WBITS, zlib_ng_memory_level,
                       Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  // Logs repeat in long runs. A short search that does not settle for a short match, and that does
  // not index the inside of long ones, finds as much as zlib's level 6.
  if (level == tuned_level) {
    zng_deflateTune(&stream, /*good_length=*/8, /*max_lazy=*/10, /*nice_length=*/258,
                    /*max_chain=*/6);
  }
  if (!block.history.empty()) {
    zng_deflateSetDictionary(&stream, as_octets(block.history.data()),
                             static_cast<std::uint32_t>(block.history.size()));
  }
  deflate_into(stream, block.text, out,
               [&] { zng_deflate(&stream, block.is_last ? Z_FINISH : Z_SYNC_FLUSH); });
  zng_deflateEnd(&stream);
}

void Deflater::compress_with_isal(const Block& block, Bytes& out) {
  struct State {
    isal_zstream stream;
    std::uint8_t level_buffer[ISAL_DEF_LVL1_DEFAULT];
  };
  auto& [stream, level_buffer] = *new (memory_.spare(sizeof(State))) State;
  isal_deflate_init(&stream);
  stream.level = 1;
  stream.level_buf = level_buffer;
  stream.level_buf_size = sizeof level_buffer;
  stream.end_of_stream = block.is_last ? 1 : 0;
  stream.flush = block.is_last ? NO_FLUSH : SYNC_FLUSH;
  if (!block.history.empty()) {
    isal_deflate_set_dict(&stream, as_octets(block.history.data()),
                          static_cast<std::uint32_t>(block.history.size()));
  }
  deflate_into(stream, block.text, out, [&] { isal_deflate(&stream); });
}

GzipSum GzipSum::of(std::string_view text) {
  return {zng_crc32_z(0, as_octets(text.data()), text.size()), text.size()};
}

void GzipSum::extend(const GzipSum& following) {
  crc = zng_crc32_combine(crc, following.crc, static_cast<std::int64_t>(following.length));
  length += following.length;
}

void append_gzip_header(Bytes& out) {
  using namespace std::string_view_literals;
  out.append("\x1F\x8B\x08\0\0\0\0\0\0\x03"sv);
}

void append_gzip_trailer(const GzipSum& sum, Bytes& out) {
  const std::uint64_t fields = sum.crc | sum.length << 32;  // Both little-endian.
  for (int shift = 0; shift < 64; shift += 8) out.push_back(static_cast<char>(fields >> shift));
}

GzipSum read_gzip_trailer(std::string_view trailer) {
  const std::uint64_t fields = std::byteswap(load_big_endian<std::uint64_t>(trailer.data()));
  return {static_cast<std::uint32_t>(fields), fields >> 32};
}

}  // namespace gcsink
