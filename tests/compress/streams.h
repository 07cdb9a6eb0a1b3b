#pragma once

#include <random>
#include <string>

#include "compress/codec.h"
#include "support/results.h"
#include "support/samples.h"

namespace gcsink::test {

// Hands out a text in pieces of one size, and then ends or fails.
class PieceReader final : public Reader {
 public:
  PieceReader(std::string_view text, std::size_t piece_size, bool fails = false)
      : rest_(text), piece_size_(piece_size), fails_(fails) {}

  Result<std::string_view> next() override {
    if (rest_.empty() && fails_) return fail(ErrorKind::damaged, "the disk is bad");
    const std::string_view piece = rest_.substr(0, piece_size_);
    rest_.remove_prefix(piece.size());
    return piece;
  }

 private:
  std::string_view rest_;
  std::size_t piece_size_;
  bool fails_;
};

inline std::string log_lines(std::size_t size, unsigned seed = 1) {
  std::minstd_rand random(seed);
  std::string text;
  while (text.size() < size) {
    text += R"({"log":"GET /api/orders answered by the primary","stream":"stdout","id":)";
    text += std::to_string(random()) + "}\n";
  }
  text.resize(size);
  return text;
}

inline ObjectFormat object_format(std::string_view options) {
  return must(read_object_format(section("match", options)));
}

inline Result<std::string> compressed(const Compressor& compress, std::string_view text,
                                      std::size_t piece_size = 100'000) {
  PieceReader reader(text, piece_size);
  std::string bytes;
  TRY(compress(reader, [&](std::string_view piece) -> Result<void> {
    bytes += piece;
    return {};
  }));
  return bytes;
}

inline Result<std::string> decompressed(Encoding encoding, std::string_view bytes,
                                        std::size_t piece_size = 100'000) {
  PieceReader reader(bytes, piece_size);
  return std::string(TRY(read_all(*decompress(encoding, reader), SIZE_MAX)).view());
}

}  // namespace gcsink::test
