#include "compress/codec.h"

#include "compress/deflater.h"
#include "compress/program.h"
#include "compress/transform.h"
#include "core/units.h"

namespace gcsink {

std::unique_ptr<Reader> decompress(Encoding encoding, Reader& from) {
  switch (encoding) {
    case Encoding::gzip:
      return transformed(from, gzip_decoder());
    case Encoding::zstd:
      return transformed(from, zstd_decoder());
    case Encoding::xz:
      return transformed(from, xz_decoder());
    case Encoding::lzo:
      // Several members in a row are a warning to lzop; damage is an error.
      return piped_through(
          {.words = {"lzop", "-dc", "--ignore-warn"}, .refusal = ErrorKind::damaged}, from);
  }
  std::unreachable();
}

void append_gzip_member(std::string_view text, Bytes& out) {
  thread_local Deflater deflater;
  append_gzip_header(out);
  std::string_view rest = text;
  do {
    const std::string_view block = rest.substr(0, gib);
    rest.remove_prefix(block.size());
    deflater.compress({.text = block, .is_last = rest.empty()}, fast_gzip_level, out);
  } while (!rest.empty());
  append_gzip_trailer(GzipSum::of(text), out);
}

}  // namespace gcsink
