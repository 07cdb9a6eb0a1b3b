#pragma once

#include <string>
#include <string_view>

#include "compress/gzip_piece.h"

namespace gcsink {

// Cuts a stream into parts of a gzip member that can be compressed independently.
class BlockCutter {
 public:
  // Text that has yet to be compressed, and then pieces that are. Either may be empty.
  struct Cut {
    bool is_first = false;
    Deflater::Block text;
    Bytes pieces;
    GzipSum sum_of_pieces;
  };

  // It takes the pieces of that level, if `from` is a GzipPieceReader.
  BlockCutter(Reader& from, int level)
      : from_(from), pieces_(dynamic_cast<GzipPieceReader*>(&from)), level_(level) {}

  // The text and its history are kept in `room`.
  [[nodiscard]] Result<Cut> next(Bytes& room);

 private:
  Result<void> take_pieces(Cut& cut);

  Reader& from_;
  GzipPieceReader* pieces_;
  int level_;
  bool is_first_ = true;
  std::string_view unread_;
  std::string history_;
};

}  // namespace gcsink
