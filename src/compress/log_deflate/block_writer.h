#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "compress/log_deflate/match_finder.h"
#include "core/bytes.h"

namespace gcsink {

// Spells text and its matches as the blocks of RFC 1951.
class BlockWriter {
 public:
  // The text from `start` to `end`, with Huffman codes of its own, or stored if that is smaller.
  void write(std::string_view text, std::uint32_t start, std::uint32_t end,
             std::span<const Match> matches, Bytes& out);

  // Ends on a whole byte, with an empty block that may be the last of its stream.
  void finish(bool is_last, Bytes& out);

  // The bits that do not fill a byte yet.
  struct Rest {
    std::uint64_t bits = 0;
    unsigned count = 0;
  };

 private:
  std::vector<std::uint32_t> tokens_;
  Rest rest_;
};

}  // namespace gcsink
