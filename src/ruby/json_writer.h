#pragma once

#include <string_view>
#include <vector>

#include "core/bytes.h"
#include "event/msgpack.h"

namespace gcsink {

// Writes MessagePack as JSON in one pass. A huge value is rare, and so is one with a repeated key
// or a key that is not text. It is put right as Ruby would see it, and written token by token.
class JsonWriter {
 public:
  // `value` must have passed checked_value().
  void append(std::string_view value, Bytes& out);

 private:
  void append_by_token(MsgpackReader& reader, Bytes& out);
  bool try_append(std::string_view value, Bytes& out);
  // These return the new end, or null on meeting a key that must be put right. The maps
  // around the value have the first `taken` of `keys_`.
  char* write_value(MsgpackReader& reader, std::size_t taken, char* to);
  char* write_array(MsgpackReader& reader, std::uint64_t elements, std::size_t taken, char* to);
  char* write_map(MsgpackReader& outer, std::uint64_t pairs, std::size_t taken, char* to);

  std::vector<std::string_view> keys_;
};

}  // namespace gcsink
