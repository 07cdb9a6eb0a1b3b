#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "core/bytes.h"
#include "core/result.h"

namespace gcsink {

// Turns JSON text into MessagePack. It keeps its working memory between calls.
class JsonReader {
 public:
  JsonReader();
  ~JsonReader();

  // Appends the one value that `json` holds, or on an error nothing. Fails with `too_large` if it
  // nests deeper than `max_depth`, and otherwise with `invalid`.
  // An integer beyond 64 bits becomes the string of its digits.
  [[nodiscard]] Result<void> append(std::string_view json, std::size_t max_depth, Bytes& out);

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace gcsink
